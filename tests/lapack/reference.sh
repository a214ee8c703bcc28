#!/usr/bin/env bash
# reference.sh LIBRARY BACKEND
#
# Runs LAPACK's own tests of its drivers and their error exits, with every order taken over.
set -euo pipefail

programs=(/usr/lib/*/lapack/xeigtstd)
folder=${KETLA_LAPACK_TESTS:-${programs[0]%/*}}
if [[ ! -x $folder/xeigtstd ]]; then
    echo "SKIPPED: LAPACK's tests are not installed. Debian has them in liblapack-test."
    exit 77
fi
# The complex programs keep large arrays on the stack.
ulimit -s "$(ulimit -H -s)"

# The inputs give the sizes, one set of block sizes, the threshold, what to test, the choice of
# seed, and how many kinds of matrix to take.
svd=(SVD 7 "1 2 3 10 16 16 40" "1 3 1 16 10 16 30" 1 3 2 0 2 50.0 F T T 1 "SVD 16")
sep=(SEP 5 "1 2 3 5 20" 1 3 2 0 50.0 F T T 1 "SEP 18" "$(seq -s ' ' 18)")

# check LETTER ROUTINES LINE...
check() {
    local output faults routine
    output=$(printf '%s\n' "${@:3}" | LD_PRELOAD=$library "$folder/xeigtst$1" 2>&1)
    if [[ $output == *"gets all calls"* && $KETLA_BACKEND == cuda && ,${KETLA_REQUIRE:-}, != *,cuda,* ]]; then
        echo "SKIPPED: the cuda backend does not work here"
        exit 77
    fi
    # Tests 24 and 25 are gesvdx's. They also read vectors that it does not write, and so expect an
    # earlier routine's basis for the zero matrix to fit its own.
    faults=$(grep -iE 'fail|test\(|returned info' <<<"$output" | grep -vE 'test\(2[45]\)|BD drivers: ' || true)
    for routine in $2; do
        if [[ -n $faults || $output != *"End of tests"* ]] ||
            ! grep -qE "^$1$routine +[1-9][0-9]* .* 0 +0.000$" <<<"$output"; then
            printf '%s\nFAILED: %s\n' "$output" "$1$routine"
            exit 1
        fi
    done
}

library=$1
export KETLA_BACKEND=$2 KETLA_LAPACK_MIN_ORDER=1 KETLA_LAPACK_REPORT=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1
for kind in s:sy d:sy c:he z:he; do
    check "${kind%:*}" "gesdd gesvd" "${svd[@]}"
    check "${kind%:*}" "${kind#*:}ev ${kind#*:}evd ${kind#*:}evr" "${sep[@]}"
done
