#!/usr/bin/env bash
# shared_blas.sh [MPIRUN]
#
# SuiteSparse and ScaLAPACK call OpenBLAS though the system's libblas.so.3 is the reference BLAS.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

grep -q '^KETLA_SHARED_OPENBLAS:.*=/usr/lib/' "$BUILD/CMakeCache.txt" || skip "this build leaves the BLAS alone"
system=/usr/lib/$("$CC" -print-multiarch)
reference=$system/blas/libblas.so.3
[[ -e $reference && -e $system/lapack/liblapack.so.3 ]] || skip "there is no reference BLAS in $system"
install_and_move installed runtime ${1:+mpi}
command=installed/$BINDIR/ketla
export LD_LIBRARY_PATH=$system/blas:$system/lapack

# check_binding LIBRARY ROUTINE COMMAND...: the loader gives the library OpenBLAS's routine.
check_binding() {
    rm -f bindings.*
    LD_BIND_NOW=1 LD_DEBUG=bindings LD_DEBUG_OUTPUT=bindings "${@:3}" >/dev/null
    grep -q "file [^ ]*/$1[^ ]* .* to [^ ]*/libopenblas[^ ]* .*\`$2'" bindings.* ||
        fail "$1 does not take $2 from OpenBLAS"
}

check_binding libcholmod dgemm_ "$command" info --backend cpu
check_binding libcholmod dpotrf_ "$command" info --backend cpu
if (($# > 0)); then
    check_binding libscalapack dgemm_ "$1" -n 1 "$command-mpi" --help
fi

"$command" info --backend cpu | grep '^sparse libraries .* on OpenBLAS ' || fail "OpenBLAS is not named"
# A host's own BLAS comes first, and is then the one that is named.
LD_PRELOAD=$reference "$command" info --backend cpu --json |
    grep -F "on the BLAS in $(readlink -f "$reference")\"" || fail "the host's BLAS is not named"

rm "installed/$LIBDIR/ketla-suitesparse.so"
"$command" info --backend cpu | grep '^sparse unavailable .*no ketla-suitesparse.so' ||
    fail "the missing module is not named"
"$command" demo --backend cpu --order 32 | grep 'no SuiteSparse' || fail "the demo needs the missing module"
"$command" selftest --backend cpu | grep '^skipped  spgemm-unsorted' || fail "the selftest needs the missing module"
