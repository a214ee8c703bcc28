#!/usr/bin/env bash
# Checks which folder includes which. Every folder may include itself and the public headers, and
# all but those and the examples may include system/.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

table='core/(backend|bounds|default_tuning|program_lists|random|recurrences)\.h'
# libketla and libketla_mpi both link ketla_base, which needs no context. Of core/ and dense/, its
# files and distributed/ include only its own headers, and a few others for their types and inline code.
mapfile -t base_sources < <(grep -oP '^ +\K\S+\.c\b' cmake/Base.cmake)
base_headers=("${base_sources[@]/%.c/.h}" core/base_state.h dense/common/signs.h dense/ragged/batch.h
    dense/common/graded.h dense/svd/gram_operations.h)
base=$(printf '%s|' "${base_headers[@]}")'core/(bounds|random|scaling|view)\.h'
declare -A allowed=(
    [include]=""
    [cmake]='backends/cpu/vendor/routines\.h'
    [system]='core/view\.h'
    [core]=""
    [interchange]=""
    [lapack]=""
    [dense]='core/'
    [sparse]='core/'
    [tensor]='core/|dense/'
    [krylov]='core/|dense/|sparse/'
    [block_krylov]='core/|dense/|tensor/|krylov/'
    [derivatives]='core/|dense/|tensor/|krylov/'
    [distributed]="$base|interchange/"
    [backends/suitesparse]='core/suitesparse\.h'
    [examples]='\w+\.h"'
    [python]='\w+\.hpp"'
    [tools]='interchange/|examples/chain\.h'
    [bench]='backends/cpu/vendor/|interchange/|examples/chain\.h|tools/formats/|distributed/prototypes\.h'
)
# These include no vendor's header, but for the MPI headers' own mpi.h.
portable=(include core interchange dense sparse tensor krylov block_krylov derivatives examples ':!include/ketla/mpi')
vendors='cblas|lapack|omp|mpi|cu(da|blas|solver|sparse|b/)|suitesparse|cholmod|klu|cs\.h'

status=0
# refuse WHY PATTERN PATH...
refuse() {
    if git --no-pager grep --untracked --line-number --perl-regexp "^\s*#\s*include\s*$2" -- "${@:3}"; then
        echo "$1" >&2
        status=1
    fi
}

for folder in $(git ls-files '*.c' '*.h' '*.cu' '*.cpp' ':!tests' | grep -oP '^(backends/)?[^/]+' | sort -u); do
    if [[ $folder == backends/* ]]; then
        others=${allowed[$folder]-$table}
    else
        others=${allowed[$folder]?"is a folder without a rule"}
    fi
    if [[ $folder != @(include|examples) ]]; then
        others+=${others:+|}system/
    fi
    refuse "$folder may not include these" "\"(?!ketla/|$folder/${others:+|$others})" "$folder" ':!*.F90'
done
# Each folder of dense/ includes only itself and those before it here.
below=
for folder in common qr tridiagonal solve eig eigh svd subspace ragged basic; do
    below+="${below:+|}$folder/"
    refuse "dense/$folder may not include these" "\"dense/(?!$below)" "dense/$folder"
done
refuse "ketla_base may not include these" "\"(?!ketla/|core/backend\.h|$base)" "${base_sources[@]}" "${base_headers[@]}"
refuse "shared code may not include a vendor's header" "<($vendors)" "${portable[@]}"
exit $status
