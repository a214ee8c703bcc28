#!/usr/bin/env bash
# Builds the manylinux_2_28 wheels into dist/: one for Python 3.11, and one for 3.12 and later.
#
# It needs micromamba, and takes all else from conda-forge and PyPI into build-wheels/.
# CUDAARCHS chooses the cards, and KETLA_CUDA=OFF leaves the CUDA backend out.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."

if (($# > 0)) || [[ $(uname -sm) != "Linux x86_64" ]] || ! command -v micromamba >/dev/null; then
    echo "$0 takes no arguments, and needs Linux on x86-64 with micromamba on the path." >&2
    exit 2
fi

work=$PWD/build-wheels
tools=$work/tools
export KETLA_CUDA=${KETLA_CUDA:-ON}

# environment FOLDER PACKAGE...
environment() {
    if [[ $(cat "$1/packages.txt" 2>/dev/null) != "${*:2}" ]]; then
        rm -rf "$1"
        micromamba create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
        echo "${*:2}" >"$1/packages.txt"
    fi
}

packages=(gxx_linux-64=14 sysroot_linux-64=2.28 python=3.12 pip zlib cmake ninja patchelf)
if [[ $KETLA_CUDA != OFF ]]; then
    # The oldest release that the extra "cuda13" allows, so that the plugin loads with all of them.
    packages+=(cuda-version=13.0 cuda-nvcc cuda-cudart-dev libcublas-dev libcusolver-dev libcusparse-dev)
fi
environment "$tools" "${packages[@]}"
environment "$work/python3.11" python=3.11 pip

# Flags such as -march=native, and libraries of this machine, must not reach the wheels.
unset CFLAGS CXXFLAGS CPPFLAGS CUDAFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH PYTHONPATH
export PATH=$tools/bin:$PATH PIP_ROOT_USER_ACTION=ignore PYTHONNOUSERSITE=1
export CC=$tools/bin/x86_64-conda-linux-gnu-gcc CXX=$tools/bin/x86_64-conda-linux-gnu-g++
export CUDACXX=$tools/bin/nvcc CUDAHOSTCXX=$CXX CUDAARCHS=${CUDAARCHS:-75-real;80-real;90}
# The compiler's C++ library is newer than manylinux_2_28's.
export LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL"

python -m pip install --quiet auditwheel==6.8.2 wheel scipy-openblas64==0.3.34.481.3
site=$tools/lib/python3.12/site-packages
openblas=$site/scipy_openblas64
# auditwheel names its copy by a hash. An unchanged file could get the name of NumPy's copy, and the
# two packages would then share one library and its thread count.
patchelf --set-rpath "\$ORIGIN" "$openblas/lib/libscipy_openblas64_.so"
export CMAKE_PREFIX_PATH=$openblas:$tools:$tools/x86_64-conda-linux-gnu/sysroot/usr

# build PYTHON [OPTION...]
# Both builds use one folder, so the second does not compile the backends again.
build() {
    "$1" -m pip install --quiet nanobind==3.1.0 scikit-build-core
    "$1" -m pip wheel . --verbose --no-deps --no-build-isolation --wheel-dir "$scratch/plain" \
        -C build-dir="$work/cmake" -C cmake.define.CMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF \
        -C cmake.define.KETLA_SUITESPARSE=OFF -C cmake.define.ZLIB_USE_STATIC_LIBS=ON "${@:2}"
}

# Prints a header's opening comment.
notice_in() {
    sed '\|\*/|q' "$1"
}

# add_notices FOLDER
add_notices() {
    cp python/wheels/NOTICE.txt "$1"
    cp "$site"/scipy_openblas64-*.dist-info/licenses/LICENSE.txt "$1/OpenBLAS.txt"
    cp "$site"/nanobind-*.dist-info/licenses/LICENSE "$1/nanobind.txt"
    cp "$tools/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" "$1/GCC.txt"
    notice_in "$site/nanobind/ext/robin_map/include/tsl/robin_map.h" >"$1/robin-map.txt"
    notice_in "$tools/include/zlib.h" >"$1/zlib.txt"
}

# bundle WHEEL
# Takes the builder's folders out of the run paths, and adds the notices and the libraries.
bundle() {
    rm -rf "$scratch/unpacked"
    python -m wheel unpack "$1" --dest "$scratch/unpacked"
    local package=("$scratch"/unpacked/*/ketla)
    patchelf --set-rpath "\$ORIGIN" "${package[0]}"/lib/*.so*
    if [[ $KETLA_CUDA != OFF ]]; then
        # For programs that load the wheel's libraries without Python.
        patchelf --force-rpath --set-rpath "\$ORIGIN/../../nvidia/cu13/lib" "${package[0]}/lib/ketla-backend-cuda.so"
    fi
    patchelf --set-rpath "\$ORIGIN/lib" "${package[0]}"/_core.*so
    patchelf --set-rpath "\$ORIGIN/../lib" "${package[0]}/bin/ketla"
    add_notices "${package[0]}/share/doc/ketla"
    python -m wheel pack "${package[0]%/*}" --dest-dir "$scratch/unpacked"
    auditwheel repair "$scratch"/unpacked/*.whl --wheel-dir "$scratch/bundled" \
        --plat manylinux_2_28_x86_64 --only-plat --ldpaths "$openblas/lib:$tools/lib" --exclude 'libcu*'
}

# check PYTHON
# Installs the wheel that pip picks for that Python, and runs it.
check() {
    local target=$scratch/installed
    rm -rf "$target"
    "$1" -m pip install --quiet --target "$target" numpy
    "$1" -m pip install --quiet --target "$target" --upgrade --no-deps --no-index --find-links "$scratch/bundled" ketla
    if find "$target/ketla.libs" -type f | grep -v -e /libgomp- -e /libscipy_openblas64_-; then
        echo "The wheel carries these libraries, which python/wheels/NOTICE.txt does not cover." >&2
        exit 1
    fi
    PYTHONPATH=$target "$1" -P -m ketla selftest --backend cpu
}

scratch=$work/scratch
rm -rf "$scratch"
build "$tools/bin/python" -C wheel.py-api=cp312
build "$work/python3.11/bin/python"
for wheel in "$scratch"/plain/*.whl; do
    bundle "$wheel"
done
check "$tools/bin/python"
check "$work/python3.11/bin/python"
mkdir -p dist
cp --verbose "$scratch"/bundled/*.whl dist
