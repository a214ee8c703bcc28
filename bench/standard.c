#include "bench/standard.h"

#include <stddef.h>

enum { F32 = DTYPE_BIT(KETLA_F32), F64 = DTYPE_BIT(KETLA_F64), C128 = DTYPE_BIT(KETLA_C128) };

static const standard_case dense_cases[] = {
    {"cuda", "svd-half/graded/1024", F64 | C128},
    {"cuda", "svd-half/graded/2048", F32 | F64 | C128},
    {"cuda", "svd-half/graded/4096", F64 | C128},
    {"cuda", "svd-half/theta/512", F64},
    {"cuda", "svd-eighth/graded/4096", F64 | C128},
    {"cuda", "svd-few/5184", F64 | C128},
    {"cuda", "corner/5184", F64 | C128},
    {"cuda", "svd/graded/2048", F64 | C128},
    {"cuda", "svd/gaussian/2048", F64 | C128},
    {"cuda", "qr/gaussian/2048x1024", F64 | C128},
    {"cuda", "qr/gaussian/8192x4096", F64},
    {"cuda", "qr/gaussian/16384x1024", F64 | C128},
    {"cuda", "qr/gaussian/262144x256", F64},
    {"cuda", "qr/graded/16384x1024", F64},
    {"cuda", "qr/rank-deficient/2048x1024", F64},
    {"cuda", "eigh/gaussian/2048", F64 | C128},
    {"cuda", "gemm/4096", F64 | C128},
    {"cpu", "svd-half/graded/2048", F64 | C128},
    {"cpu", "svd/gaussian/64", F64},
    {"cpu", "qr/gaussian/512x256", F64},
    {"cpu", "qr/gaussian/16384x256", F64 | C128},
    {"cpu", "eigh/gaussian/1024", F64},
    /* The rest have no target. */
    {"cuda", "fastest/svd-half/theta/512", F64},
    {"cuda", "fastest/svd/graded/256", F64},
    {NULL, NULL, 0},
};

static const standard_case sparse_cases[] = {
    {"cuda", "spgemm/stencil5/2048", F64},
    {"cuda", "spgemm/stencil27/100", F64 | C128},
    {"cuda", "spgemm/random16/1048576", F64},
    {"cuda", "spgemm/heisenberg/20", F64 | C128},
    {"cuda", "spgemm/rmat16/16", F64},
    {"cuda", "spgemm/rmat16/18", F64},
    {"cuda", "spmv/heisenberg/22", F64},
    {"cpu", "spgemm/stencil27/48", F64},
    {"cpu", "spgemm/heisenberg/18", F64},
    {"cpu", "spgemm/rmat16/14", F64},
    {"cpu", "spgemm-graphblas/stencil27/48", F64},
    {"cpu", "spgemm-graphblas/rmat16/14", F64},
    /* The rest have no target. */
    {"cpu", "one-thread/spgemm/stencil27/48", F64},
    {"cpu", "one-thread/spgemm/heisenberg/18", F64},
    {"cpu", "one-thread/spgemm/rmat16/14", F64},
    {"cpu", "one-thread/spmv/heisenberg/22", F64},
    {"cuda", "spmv/rmat16/20", F64},
    {"cpu", "one-thread/spmv/rmat16/20", F64},
    {"cuda", "spmv/stencil27/100", F64},
    {"cpu", "one-thread/spmv/stencil27/100", F64},
    {"cuda", "spmm8/heisenberg/20", F64},
    {"cpu", "one-thread/spmm8/heisenberg/20", F64},
    {"cuda", "spmm8-rows/heisenberg/20", F64},
    {"cpu", "one-thread/spmm8-rows/heisenberg/20", F64},
    {"cuda", "transpose/heisenberg/20", F64},
    {"cpu", "one-thread/transpose/heisenberg/20", F64},
    /* All of corpus/sparse but arrow.mtx, whose product has over 2^31 entries. */
    {NULL, "spgemm-corpus/1138_bus", F64},
    {NULL, "spgemm-corpus/494_bus", F64},
    {NULL, "spgemm-corpus/adder_dcop_05", F64},
    {NULL, "spgemm-corpus/ani4", F64},
    {NULL, "spgemm-corpus/ash219", F64},
    {NULL, "spgemm-corpus/bayer10", F64},
    {NULL, "spgemm-corpus/bcspwr10", F64},
    {NULL, "spgemm-corpus/bcsstk13", F64},
    {NULL, "spgemm-corpus/GD98_a", F64},
    {NULL, "spgemm-corpus/Groebner_id2003_aug", F64},
    {NULL, "spgemm-corpus/jagmesh7", F64},
    {NULL, "spgemm-corpus/lp_e226", F64},
    {NULL, "spgemm-corpus/mhd1280b", C128},
    {NULL, "spgemm-corpus/n3c4-b4", F64},
    {NULL, "spgemm-corpus/plsk1919", F64},
    {NULL, "spgemm-corpus/pts5ldd03", F64},
    {NULL, "spgemm-corpus/Ragusa16", F64},
    {NULL, "spgemm-corpus/west0479", F64},
    {NULL, "spgemm-corpus/young1c", C128},
    {NULL, NULL, 0},
};

static const standard_case eigen_cases[] = {
    {"cuda", "tridiag/uniform-1e-5/2048", F32},
    {"cuda", "tridiag/uniform-1e-5/16384", F32},
    {"cuda", "tridiag/uniform/100000", F64},
    {"cuda", "eigvalsh/gaussian/16384", F64},
    {"cuda", "eigvalsh/gaussian/8192", C128},
    {"cuda", "eigh-lowest100/gaussian/16384", F64},
    {"cuda", "eigh/gaussian/16384", F64},
    {"cuda", "eigh-lowest100/known/100000", F32},
    {"cpu", "tridiag/uniform/8192", F64},
    /* The rest have no target. */
    {"cpu", "one-thread/tridiag/uniform/8192", F64},
    {NULL, "tridiag-vectors/uniform/4096", F64},
    {NULL, NULL, 0},
};

static const standard_case ragged_cases[] = {
    {"cuda", "ragged-svd/theta", F64},
    {"cuda", "ragged-svd/bell700", F64 | C128},
    {"cuda", "ragged-svd/many96", F64 | C128},
    {"cuda", "ragged-eigh/bell700", F64},
    {"cuda", "ragged-eigh/many96", F64 | C128},
    {"cuda", "ragged-qr/many96", F64 | C128},
    {"cuda", "ragged-gemm/many96", F64 | C128},
    {"cpu", "ragged-svd/many96", F64},
    /* The rest have no target. */
    {NULL, "fastest/ragged-svd/theta", F64},
    {NULL, "fastest/ragged-svd/bell700", F64},
    {NULL, "fastest/ragged-svd/many96", F64 | C128},
    {"cuda", "fastest/ragged-eigh/bell700", F64},
    {NULL, "fastest/ragged-eigh/many96", F64},
    {NULL, "fastest/ragged-qr/many96", F64},
    {NULL, "fastest/ragged-gemm/many96", F64},
    {NULL, NULL, 0},
};

static const standard_case tensor_cases[] = {
    {NULL, "permute/reverse4", F64},       {NULL, "permute/mps", F64 | C128},
    {NULL, "permute/qubits24", F64},       {"cuda", "contract/two-site/1024", F64 | C128},
    {"cpu", "contract/two-site/256", F64}, {NULL, NULL, 0},
};

/* In this order, each state is grown once. tensor/tenpy_dmrg.py runs the cases that have TeNPy as
 * their baseline. */
static const standard_case dmrg_cases[] = {
    {"cuda", "update/hubbard/256", F64},     {"cuda", "bond/hubbard/256", F64},
    {"cuda", "bond/hubbard/512", F64},       {"cuda", "update/hubbard/1024", F64},
    {"cuda", "bond/hubbard/1024", F64},      {"cuda", "update/hubbard/4096", F64},
    {"cuda", "bond/hubbard/4096", F64},      {"cuda", "bond-warm/hubbard/4096", F64},
    {"cuda", "update/hubbard/8192", F64},    {"cuda", "update/hubbard/4096", C128},
    {"cuda", "update/heisenberg/1024", F64}, {"cuda", "update/heisenberg/4096", F64},
    {"cuda", "bond/heisenberg/4096", F64},   {"cuda", "bond-warm/heisenberg/4096", F64},
    {"cuda", "update/heisenberg/8192", F64}, {"cuda", "sweep/spin1/2048", F64},
    {"cpu", "sweep-1/hubbard/256", F64},     {NULL, NULL, 0},
};

/* python/processors.py runs the cases that have NumPy or TeNPy as their baseline. */
static const standard_case processor_cases[] = {
    {"cpu", "mkl-16/svd-half/graded/2048", F64},
    {"cpu", "mkl-16/svd/graded/300", F64},
    {"cpu", "mkl-16/eigh/gaussian/2048", F64},
    {"cpu", "mkl-16/qr/gaussian/4096x1024", F64},
    {NULL, NULL, 0},
};

const standard_area standard_areas[] = {{"dense", dense_cases},          {"sparse", sparse_cases},
                                        {"eigen", eigen_cases},          {"ragged", ragged_cases},
                                        {"tensor", tensor_cases},        {"dmrg", dmrg_cases},
                                        {"processors", processor_cases}, {NULL, NULL}};
