#!/usr/bin/env bash
# moved.sh with_cuda|without_cuda
#
# An installed tree that was moved serves C and C++ programs, by find_package and by pkg-config.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

[[ $1 == without_cuda || -n $NVCC ]] || skip "this build has no CUDA plugin"
prefix=$scratch/moved
plugin=$prefix/$LIBDIR/ketla-backend-cuda.so
install_and_move "$prefix" runtime development

if [[ $1 == without_cuda ]]; then
    rm -f "$plugin"
    cuda_error='backend "cuda" was not built or installed'
else
    # Without its cache, the loader is one that was never told where the toolkit is.
    loader=$(readelf --program-headers "$prefix/$BINDIR/ketla" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
    "$loader" --inhibit-cache --list "$plugin" || fail "the plugin cannot find the toolkit"
    cuda_error="the cuda backend has no usable device"
    if [[ ,${KETLA_REQUIRE:-}, == *,cuda,* ]] || "$BUILD/bin/ketla" svd <(echo 1) --backend cuda; then
        cuda_error=
    fi
fi

build_by_find_package "$prefix"
expect_failure "compatible" cmake -S consumer -B found -DWANTED=0.0

export PKG_CONFIG_LIBDIR=$prefix/$LIBDIR/pkgconfig PKG_CONFIG_PATH=
expect "$VERSION" pkg-config --modversion ketla
read -ra flags <<<"$(pkg-config --cflags --libs ketla) -Wl,-rpath,$(pkg-config --variable=libdir ketla)"
"$CC" consumer/main.c -o from_c "${flags[@]}"
"$CXX" consumer/main.cpp -o from_cxx "${flags[@]}"

for program in {found,.}/from_{c,cxx}; do
    check_consumer "$program"
    if [[ -n $cuda_error ]]; then
        expect_failure "$cuda_error" env KETLA_BACKEND=cuda "$program"
        KETLA_BACKEND=auto check_consumer "$program"
    else
        expect "cuda: 5.0000 3.0000" env KETLA_BACKEND=cuda "$program"
    fi
done
check_command "$prefix"
