#!/usr/bin/env bash
# Fuzzes the parsers. It needs Debian's clang, libclang-rt-dev and libomp-dev.
#
#   tests/fuzz/run.sh [SECONDS [NAME...]]    by default, 600 s for each of the names below
#
# What it learns, and any input that fails, stays in build-fuzz/NAME.
set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.."
seconds=${1:-600}
names=("${@:2}")
((${#names[@]} > 0)) || names=(csv mtx npy equation block_equation spec cgroup)

# Each argument is a first input, as a format of printf.
seed() {
    local number=0 format
    for format in "$@"; do
        # shellcheck disable=SC2059
        printf "$format" >"corpus/seed-$number"
        number=$((number + 1))
    done
}

seed_csv() {
    seed '1,2\n3,4\n' '\xef\xbb\xbfa;b\r\n1,5;"2,25"\r\n' '# c\n1.5D-3\t1.5-300\n(1,2) 1+2j\nnan -inf\n' \
        '"a" "b"\n"1" 2 3\n' '# Created by Octave\n# type: float matrix\n1 2\n' \
        ',0,1\n0,0.5,i\n1,,1-i\n,,\n' '1 - 2im\t0.5 +1j\n\t\n1 000\t2.0f0\n' '1;5.000\n2;6.250;\n'
}

seed_mtx() {
    local banner='%%%%MatrixMarket matrix'
    seed "$banner coordinate real general\n%% c\n3 3 2\n1 1 2.5\n3 2 1D2\n" \
        "$banner coordinate pattern symmetric\n2 2 1\n2 1\n" \
        "$banner array complex hermitian\n2 2\n1 0\n2 3\n4 0\n" \
        "$banner array integer skew-symmetric\n2 2\n7\n"
    gzip --keep --force corpus/seed-0
}

seed_npy() {
    local items=0123456789abcdef
    seed "\x93NUMPY\x01\x00\x3a\x00{'descr': '<f4', 'fortran_order': False, 'shape': (2, 2)}\n$items" \
        "\x93NUMPY\x02\x00\x38\x00\x00\x00{'descr': '>c16', 'fortran_order': True, 'shape': (1,)}\n$items" \
        "\x93NUMPY\x01\x00\x38\x00{'descr': '<f2', 'fortran_order': False, 'shape': (8,)}\n$items"
}

seed_equation() {
    seed '0ab,bc->ac' '1...a, a...b ->b...' '2aab,cb,cD,De,e' '3->'
}

seed_block_equation() {
    seed '0ab,bc->ac' '1abc,cbd,de->ea' '2aab,bc' '5abcd->dbca' '6ab,cd,bc,da->' '7a,b->ba'
}

seed_cgroup() {
    seed '0::/a/b\n\x001 2 0:3 /a /my\\040groups rw - cgroup2 none rw\n\x00anon 5\nshmem 7\n\x004096\n' \
        '4:cpu,memory:/a\n\x001 2 0:3 / /m rw - cgroup none rw,memory\n\x00hierarchical_memory_limit 9\n\x00max\n'
}

seed_spec() {
    seed cpu ' CUDA:1 ' auto cpu:0
}

cmake --preset fuzz --log-level=WARNING >/dev/null
cmake --build build-fuzz --target "${names[@]/#/fuzz-}"
for name in "${names[@]}"; do
    mkdir -p "build-fuzz/$name/corpus"
    (
        cd "build-fuzz/$name"
        "seed_$name"
        OMP_NUM_THREADS=1 "../tests/bin/fuzz-$name" corpus -max_total_time="$seconds" -max_len=1024 \
            -timeout=10 -malloc_limit_mb=256 -rss_limit_mb=1024 -print_final_stats=1
    )
done
