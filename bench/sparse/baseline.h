/* Direct calls of the vendors' sparse routines, ready to be timed. */
#ifndef KETLA_BENCH_SPARSE_BASELINE_H
#define KETLA_BENCH_SPARSE_BASELINE_H

#include "bench/cases.h"
#include "bench/sparse/csr.h"

/* The case sets the operands, which are in the backend's memory, and the routine the rest. */
typedef struct sparse_plan {
    ketla_sparse a, b;
    ketla_sparse c;    /* of a product that frees its result, only the count is set */
    ketla_matrix x, y; /* both plain, or both transposed views of plain matrices */
    int64_t products;

    const char *name;
    contender side;
    int64_t buffer_bytes; /* 0 where the routine takes its own */
} sparse_plan;

/* Makes all that the routine needs, or says through rig_fail() why it cannot run. */
typedef void sparse_routine(bench_rig *rig, sparse_plan *plan);

typedef struct sparse_vendor {
    sparse_routine *spgemm;    /* c = a b, sorted; it provides c */
    sparse_routine *spmm;      /* y = a x */
    sparse_routine *transpose; /* c = the transpose of a */
} sparse_vendor;

extern const sparse_vendor sparse_vendor_cpu, sparse_vendor_cuda;

/* A further SpGEMM for the CPU. Its library is large, and is loaded only when a case asks. */
sparse_routine graphblas_spgemm;

/* Loads it. Gives null, or why that failed. */
const char *graphblas_unavailable(void);

/* Times Ketla's call against the routine, or alone if the routine fails. Gives whether it ran. */
bool compare_with_routine(bench_rig *rig, const bench_case *task, contender ketla,
                          sparse_routine *routine, sparse_plan *plan, case_result *result);

/* A wrong answer is no baseline. */
void judge_baseline(accuracy_score score, case_result *result);

#endif
