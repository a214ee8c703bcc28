#!/usr/bin/env bash
# The blocks of shell and of CMake in docs/embedding.md work as they are written.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

command -v dpkg-shlibdeps >/dev/null || skip "there is no dpkg-shlibdeps"
[[ $LIBDIR == lib ]] || skip "the page has the libraries in lib"
commit=$(git -C "$checkout" rev-parse HEAD) || skip "FetchContent needs a git checkout"

# block LANGUAGE NUMBER
block() {
    awk -v fence="\`\`\`$1" -v wanted="$2" \
        '/^```$/ { inside = 0 } inside; $0 == fence { inside = ++seen == wanted }' \
        "$checkout/docs/embedding.md"
}

# Makes a project of my_program in the folder $1, with the standard input as its last lines.
write_project() {
    mkdir "$1"
    printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(mine C)' \
        'add_executable(my_program ../main.c)' "$(cat)" >"$1/CMakeLists.txt"
}

mkdir build
ln -s "$BUILD/cmake_install.cmake" "$BUILD/CPackConfig.cmake" build
cp "$here/consumer/main.c" .
{ block sh 1 && block sh 2; } | sed 's/^sudo apt-get/apt-get --simulate/' >lines.sh
HOME=$scratch bash -ex lines.sh
check_consumer ./a.out

block cmake 1 | write_project found
cmake -S found -B found/build -DCMAKE_PREFIX_PATH="$scratch/ketla"
cmake --build found/build
check_consumer found/build/my_program

# subproject.sh compiles such a project.
{
    block cmake 2 | sed "s|<address>|\"$checkout\"|; s|<commit>|$commit|"
    block cmake 1 | grep -v find_package
} | write_project fetched
cmake -S fetched -B fetched/build -DKETLA_CUDA=OFF
