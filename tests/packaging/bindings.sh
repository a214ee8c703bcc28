#!/usr/bin/env bash
# bindings.sh cpp | fortran COMPILER
#
# The first program of that page of the manual builds against an installed tree that was moved, by
# find_package and by pkg-config, and prints what the page says.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

language=$1
prefix=$scratch/moved
install_and_move "$prefix" runtime development
cp -r "$here/$language" consumer
cmake -DPAGE="$checkout/docs/$language.md" -DNUMBER=1 -DLANGUAGE="$language" -DEXAMPLE=consumer/main \
    -DEXTENSION="${language/fortran/f90}" -P "$checkout/tests/docs/extract_example.cmake"

export PKG_CONFIG_LIBDIR=$prefix/$LIBDIR/pkgconfig PKG_CONFIG_PATH=
read -ra flags <<<"$(pkg-config --cflags --libs ketla) -Wl,-rpath,$(pkg-config --variable=libdir ketla)"
if [[ $language == cpp ]]; then
    "$CXX" -std=c++20 consumer/main.cpp -o by_hand "${flags[@]}"
else
    export FC=$2
    mkdir modules
    # Many codes make their default integers wide.
    wide=$("$FC" --version | sed -n '1s/^GNU.*/-fdefault-integer-8/p')
    (cd modules && "$FC" ${wide:+"$wide"} "$(pkg-config --variable=includedir ketla)/ketla/ketla.F90" \
        ../consumer/main.f90 -o ../by_hand "${flags[@]}")
fi
cmake -S consumer -B found -DCMAKE_PREFIX_PATH="$prefix"
grep -qF "ketla_DIR:PATH=$prefix/" found/CMakeCache.txt || fail "another Ketla was found"
cmake --build found

for program in ./by_hand found/main; do
    expect "$(<consumer/main.txt)" "$program"
    expect_failure "nowhere" env KETLA_BACKEND=nowhere "$program"
done
if [[ $language == fortran ]]; then
    expect_failure "Fortran" cmake -S consumer -B without -DCMAKE_PREFIX_PATH="$prefix" -DLANGUAGES=NONE
fi
