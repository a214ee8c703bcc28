#!/usr/bin/env bash
# Installs a wheel of dist/ in a root that has only glibc 2.28 and Python, and tests it there.
#
#   python/wheels/bare_root.sh PYTHON_VERSION [PYTEST_ARGUMENT...]
#
# It needs micromamba, the sysroot that build.sh has fetched, and root or user namespaces.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."
version=${1:?give a version of Python, such as 3.13}
(($# > 1)) || set -- "$version" tests/python/test_{linalg,neighbours,process,truncation}.py

root=$(mktemp --directory)
trap 'rm -rf --one-file-system "$root"' EXIT
mkdir -p "$root"/{dev,lib64,proc,tmp,ketla/tests}
cp -a build-wheels/tools/x86_64-conda-linux-gnu/sysroot/lib64/{ld,lib{c,dl,m,pthread,rt,util}}[-.]*so* "$root/lib64"
micromamba create --yes --quiet --prefix "$root/python" --override-channels --channel conda-forge \
    "python=$version" pip libstdcxx # which NumPy needs
pip=("$root/python/bin/python" -m pip install --quiet --no-compile --root-user-action ignore)
"${pip[@]}" numpy scipy pytest
"${pip[@]}" --no-index --find-links dist ketla
cp -r tests/python "$root/ketla/tests"
cp -r pyproject.toml README.md docs "$root/ketla"

inside() {
    # shellcheck disable=SC2016
    unshare --map-root-user --mount sh -c \
        'mount --rbind /proc "$0/proc" && mount --rbind /dev "$0/dev" && exec "$@"' "$root" \
        env --ignore-environment "$(command -v unshare)" --root "$root" --wd /ketla /python/bin/python "$@"
}
inside -c 'import os, sys; print(os.confstr("CS_GNU_LIBC_VERSION"), "and Python", sys.version)'
inside -m ketla info
inside -m ketla selftest --backend cpu
inside -m pytest --quiet "${@:2}"
