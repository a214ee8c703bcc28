#!/usr/bin/env bash
# Compares the libraries of a build that has debugging information with each released interface.
#
#   tests/release/abi.sh check BUILD             functions may be added, and sized structs may grow
#   tests/release/abi.sh record BUILD RELEASE    writes the record of a release such as 1.1, and checks
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$(readlink -f "$2")
cd "$here/../.."

for library in libketla libketla_mpi; do
    abidw --suppressions "$here/private.abignore" --exported-interfaces-only --no-architecture \
        --no-corpus-path --no-comp-dir-path --short-locs --no-show-locs --no-elf-needed \
        --no-parameter-names --type-id-style hash "$build/lib/$library.so" >"$build/$library.abi"
done
# LAPACK fixes the arguments of this library's routines, so only their names are recorded.
nm --dynamic --defined-only --just-symbols "$build/lib/libketla_lapack.so" | LC_ALL=C sort >"$build/libketla_lapack.names"

if [[ $1 == record ]]; then
    mkdir -p "$here/$3"
    cp "$build"/libketla{.abi,_mpi.abi,_lapack.names} "$here/$3"
fi
for record in "$here"/*/*.abi; do
    echo "${record#"$here/"}"
    abidiff --no-added-syms --suppressions "$here/growth.abignore" "$record" "$build/${record##*/}"
done
for record in "$here"/*/*.names; do
    missing=$(LC_ALL=C comm -23 "$record" "$build/${record##*/}")
    echo "${record#"$here/"}: ${missing:-nothing} is missing"
    [[ -z $missing ]]
done
