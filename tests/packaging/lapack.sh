#!/usr/bin/env bash
# A program that knows only LAPACK gets Ketla from a tree that was moved: by find_package, by
# pkg-config, and by LD_PRELOAD. Its own LAPACK still answers the small calls.
# shellcheck source=tests/packaging/common.sh
source "$(dirname "$0")/common.sh"

prefix=$scratch/moved
install_and_move "$prefix" runtime development
[[ -e $prefix/$LIBDIR/libketla_lapack.so ]] || skip "this build has no libketla_lapack"
lapack=$("$CC" -print-file-name=liblapack.so.3)
[[ -e $lapack ]] || skip "there is no liblapack.so.3"

cp -r "$here/lapack_user" .
cmake -S lapack_user -B found -DCMAKE_PREFIX_PATH="$prefix" -DLAPACK="$lapack"
cmake --build found

export PKG_CONFIG_LIBDIR=$prefix/$LIBDIR/pkgconfig PKG_CONFIG_PATH=
read -ra flags <<<"$(pkg-config --libs ketla-lapack) -Wl,-rpath,$(pkg-config --variable=libdir ketla-lapack)"
"$CC" -Wl,--as-needed lapack_user/main.c -o linked "${flags[@]}" "$lapack"
"$CC" lapack_user/main.c -o plain "$lapack"

# check COMMAND...
check() {
    expect $'2.0000\n1.0000 3.0000' env KETLA_LAPACK_MIN_ORDER=2 KETLA_LAPACK_REPORT=1 "$@" 2>report
    grep -E '^dsyev +1 +\S+ +1 +\S+ +0 ' report || fail "'$*' reported: $(cat report)"
}
check found/program
check ./linked
check LD_PRELOAD="$prefix/$LIBDIR/libketla_lapack.so.${VERSION%%.*}" ./plain

if command -v julia >/dev/null; then
    KETLA_LAPACK_MIN_ORDER=2 KETLA_LAPACK_REPORT=1 expect "[3.0, 1.0][2.0]" \
        julia --startup-file=no --load "$prefix/$LIBDIR/ketla_lapack.jl" --eval 'using LinearAlgebra
            print(round.(svdvals([2.0 1; 1 2]), digits=9), svdvals(fill(2.0, 1, 1)))' 2>report
    grep -E '^dgesdd +1 +\S+ +1 ' report || fail "Julia reported: $(cat report)"
else
    echo "SKIPPED: the check of ketla_lapack.jl, since there is no julia"
fi
