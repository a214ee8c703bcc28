# shellcheck shell=bash
# What the packaging tests share. Each runs in a folder of its own, outside the checkout, and takes
# the build's settings from the environment: see CMakeLists.txt.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
checkout=$(readlink -f "$here/../..")
scratch=$(readlink -f "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset KETLA_BACKEND KETLA_PLUGIN_PATH LD_LIBRARY_PATH CMAKE_BUILD_TYPE CUDAARCHS
export LC_ALL=C

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "SKIPPED: $*"
    exit 77
}

# expect TEXT COMMAND...: the command succeeds and prints just that.
expect() {
    local printed
    printed=$("${@:2}") || fail "'${*:2}' failed"
    [[ $printed == "$1" ]] || fail "'${*:2}' printed '$printed', not '$1'"
}

# expect_failure TEXT COMMAND...: the command exits with 1, and that is in its message.
expect_failure() {
    local printed status=0
    printed=$("${@:2}" 2>&1) || status=$?
    [[ $status == 1 && $printed == *"$1"* ]] ||
        fail "'${*:2}' gave $status and '$printed', not 1 and '$1'"
}

# install_and_move FOLDER COMPONENT...
install_and_move() {
    local component
    for component in "${@:2}"; do
        DESTDIR=$scratch/staged cmake --install "$BUILD" --config "$CONFIG" --prefix /first \
            --component "$component" >/dev/null
    done
    mv staged/first "$1"
}

# The C++ consumer includes DLPack's header.
need_dlpack() {
    [[ -n $DLPACK ]] || skip "there is no DLPack 0.6 to 1.x"
    export CPATH=$DLPACK
}

# Builds the C and the C++ consumer against a prefix, by find_package, into found/.
build_by_find_package() {
    need_dlpack
    cp -r "$here/consumer" .
    cmake -S consumer -B found -DCMAKE_PREFIX_PATH="$1" -DWANTED="${VERSION%.*}"
    grep -qF "ketla_DIR:PATH=$1/" found/CMakeCache.txt || fail "another Ketla was found"
    cmake --build found
}

check_consumer() {
    expect "cpu: 5.0000 3.0000" "$1"
}

# The command under a prefix takes libketla from there, and finds the CPU plugin and SuiteSparse.
check_command() {
    local command=$1/$BINDIR/ketla
    [[ $(ldd "$command") == *"libketla.so.${VERSION%%.*} => $1/"* ]] ||
        fail "$command does not load its own libketla"
    printf '%s\n' '%%MatrixMarket matrix coordinate real general' '2 2 2' '1 1 4' '2 2 16' >a.mtx
    printf '%s\n' 8 48 >b.txt
    "$command" solve a.mtx b.txt --algorithm cholesky -o x.txt
    expect $'2\n3' cat x.txt
}

# Configures Ketla in build/, with these arguments, and prints the output as one line.
configure_checkout() {
    cmake -S "$checkout" -B build -DKETLA_CUDA=OFF -DKETLA_BUILD_TESTS=OFF "$@" 2>&1 | tr -s '\n ' ' '
}

# expect_output TEXT ARGUMENT...: configuring succeeds, and that is in its output.
expect_output() {
    local printed
    printed=$(configure_checkout "${@:2}") || fail "configuring failed: $printed"
    [[ $printed == *"$1"* ]] || fail "configuring printed '$printed', not '$1'"
}

# Configures the parent project in parent/, with these arguments.
configure_parent() {
    cmake -S "$here/parent" -B parent -DCHECKOUT="$checkout" "$@"
}
