#!/usr/bin/env bash
# Each install component holds its own files and no others, and the runtime works alone.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"
shopt -s extglob

# Names the files under a folder, apart from the licence texts.
files_in() {
    find "$1" ! -type d ! -path '*/doc/ketla/*' -printf '%f\n' | sort
}

sorted_names() {
    printf '%s\n' "${@##*/}" | sort
}

lapack_runtime=() lapack_development=()
if [[ -e $BUILD/lib/libketla_lapack.so ]]; then
    lapack_runtime=("libketla_lapack.so.${VERSION%%.*}" ketla_lapack.jl)
    lapack_development=(libketla_lapack.so ketla-lapack.pc)
fi

install_and_move runtime runtime
expect "$(sorted_names ketla "libketla.so.${VERSION%%.*}" "libketla.so.$VERSION" "$BUILD"/lib/ketla-*.so \
    "${lapack_runtime[@]}")" files_in runtime
check_command "$scratch/runtime"

notices=(LICENSE)
if grep -q 'openblas64-openmp/libopenblas64\.a$' "$BUILD/CMakeCache.txt"; then
    notices+=(OpenBLAS LAPACK)
fi
for notice in "${notices[@]}" ${NVCC:+CUB}; do
    grep -q 'Redistributions in binary form' "runtime/share/doc/ketla/$notice.txt" ||
        fail "the notice $notice is missing"
done

install_and_move development development
expect "$(sorted_names "${lapack_development[@]}" libketla.so ketla.pc \
    ketla-{config,config-version,fortran,targets}.cmake "ketla-targets-${CONFIG,,}.cmake" \
    "$checkout"/include/ketla/{!(mpi).h,ketla.{hpp,F90},{cpp,fortran}/*})" files_in development

# A checkout in /ketla must not match the end of another path.
if grep -rP "(^|[^\\w}]|-[IL])(\\Q$checkout\\E|\\Q$BUILD\\E)|/first" development ||
    readelf --dynamic "runtime/$BINDIR/ketla" "runtime/$LIBDIR"/*.so* | grep -F "$BUILD"; then
    fail "an installed file names a folder that its user does not have"
fi
