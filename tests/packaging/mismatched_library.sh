#!/usr/bin/env bash
# mismatched_library.sh [OPEN_MPI]
#
# Configuring passes over a library that does not suit the others, or stops and says why. The
# libraries are stand-ins, with only the routines that are tried.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

# stand_in FILE SOURCE
stand_in() {
    mkdir -p "$(dirname "$1")"
    "$CC" -shared -fPIC -x c - -o "$1" <<<"$2"
}

mkdir -p odd/include/dlpack
echo '#define DLPACK_VERSION 050' >odd/include/dlpack/dlpack.h
stand_in odd/lib/libopenblas.so 'void ilaver_(long long *major) { *major = 3; }'
expect_failure "odd/lib/libopenblas.so has 64-bit integers" \
    configure_checkout -DCMAKE_PREFIX_PATH="$scratch/odd" -DKETLA_LAPACK64=OFF -DKETLA_MPI=OFF

stand_in libopenblas-narrow.so 'void ilaver_(int *major) { *major = 3; }'
expect_failure "libopenblas-narrow.so has 32-bit integers" configure_checkout -DKETLA_LAPACK64=ON \
    -DBLA_SIZEOF_INTEGER=8 -DKETLA_BLAS_LIBRARY="$scratch/libopenblas-narrow.so"

[[ -e /usr/include/lapacke.h ]] || skip "the rest takes Debian's libraries"
stand_in libopenblas-mixed.so 'void ilaver_(long long *major) { *major = 3; }
    void cblas_dscal(void) {}
    int LAPACKE_dgetrf_work(int o, int m, int n, double *a, int l, int *p) { return p[0] = p[1] = 2, a[3] = 2, 0; }'
# The trial program fails to run, or to compile where the system's cblas.h has no 64-bit form.
expect_failure "differ in the width of their integers" configure_checkout -DKETLA_BLAS_LIBRARY="$scratch/libopenblas-mixed.so"

# An MKL without headers is passed over.
mv odd/lib/libopenblas.so odd/lib/libmkl_core.so
expect_output "indices, from /usr/lib/" -UKETLA_BLAS_LIBRARY -UBLA_SIZEOF_INTEGER -DKETLA_BUILD_TESTS=ON
if [[ -n $DLPACK ]]; then
    cmp "$DLPACK/dlpack/dlpack.h" build/tests/dlpack-include/dlpack/dlpack.h || fail "the tests got the old DLPack"
fi
expect_failure "libopenblas-mixed.so has 64-bit integers" \
    configure_checkout -DKETLA_SHARED_OPENBLAS="$scratch/libopenblas-mixed.so"

(($# > 0)) || exit 0
rm -r build odd
open_mpi='char ompi_mpi_comm_world;' mpich='char mpich;'
if (($1)); then same=$open_mpi other=$mpich; else same=$mpich other=$open_mpi; fi
stand_in libother.so "$other"
stand_in libwide.so "$same void descset_(long long *d) { for (int i = 0; i < 9; i++) d[i] = 0; }"
expect_output "no libketla_mpi, as the MPI of" -DKETLA_SCALAPACK="$scratch/libother.so"
expect_failure "libother.so was built for" configure_checkout -DKETLA_MPI=ON
expect_failure "libwide.so has 64-bit integers" configure_checkout -DKETLA_SCALAPACK="$scratch/libwide.so"

stand_in odd/lib/libscalapack-openmpi.so "$other"
expect_output "libketla_mpi, on $(sed -n 's/^KETLA_SCALAPACK:.*=//p' "$BUILD/CMakeCache.txt")" \
    -UKETLA_SCALAPACK -DCMAKE_LIBRARY_PATH="$scratch/odd/lib"
