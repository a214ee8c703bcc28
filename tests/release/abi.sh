#!/usr/bin/env bash
# Compares the libraries of a build that has debugging information with the released interface.
#
#   tests/release/abi.sh check BUILD     functions may be added, and sized structs may grow
#   tests/release/abi.sh record BUILD    at a release that passes the check, to cover what it adds
set -euo pipefail
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$(readlink -f "$2")
cd "$here/../.."

describe() {
    abidw --suppressions "$here/private.abignore" --exported-interfaces-only --no-architecture \
        --no-corpus-path --no-comp-dir-path --short-locs --no-show-locs --no-elf-needed \
        --no-parameter-names --type-id-style hash "$build/lib/$1.so"
}

for library in libketla libketla_mpi; do
    if [[ $1 == record ]]; then
        describe $library >"$here/$library.abi"
    else
        describe $library >"$build/$library.abi"
        abidiff --no-added-syms --suppressions "$here/growth.abignore" "$here/$library.abi" "$build/$library.abi"
    fi
done
