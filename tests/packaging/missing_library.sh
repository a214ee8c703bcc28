#!/usr/bin/env bash
# Without a library that it needs, configuring stops and names the package to install. Without an
# optional one it goes on, unless that was asked for.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

[[ -e /usr/include/lapacke.h ]] || skip "this takes Debian's libraries"

# CMake then looks for that kind of file in an empty folder alone.
mkdir empty
expect_failure "have it in libopenblas64-openmp-dev" \
    configure_checkout -DCMAKE_FIND_ROOT_PATH="$scratch/empty" -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY
expect_failure "cannot find the BLAS and LAPACK of BLA_VENDOR=Intel" configure_checkout -DBLA_VENDOR=Intel
expect_failure "cannot find cblas.h" configure_checkout -UBLA_VENDOR \
    -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=NEVER -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY

# The headers of the BLAS and of zlib are then in the cache, and those of the optional libraries are not.
configure_checkout -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=NEVER -DKETLA_SUITESPARSE=OFF -DKETLA_MPI=OFF >/dev/null
expect_failure "have it in libsuitesparse-dev" \
    configure_checkout -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY -DKETLA_SUITESPARSE=ON
expect_output "no sparse factorisations, for want of SuiteSparse" -DKETLA_SUITESPARSE=AUTO
expect_output "no tests, for want of cmocka" -DKETLA_BUILD_TESTS=AUTO
expect_failure "have it in libcmocka-dev" configure_checkout -DKETLA_BUILD_TESTS=ON
expect_failure "have it in libscalapack-openmpi-dev" \
    configure_checkout -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DKETLA_MPI=ON
