/* One case on all ranks. The first makes the input, and scores the results. */
#ifndef KETLA_BENCH_MPI_TRIAL_H
#define KETLA_BENCH_MPI_TRIAL_H

#include "bench/cases.h"
#include "ketla/mpi.h"

typedef enum spread_kind {
    SPREAD_EIGH,
    SPREAD_SVD,
    SPREAD_QR,
    SPREAD_GEMM,
    SPREAD_KIND_COUNT
} spread_kind;

typedef struct spread_rig {
    bench_rig *rig;
    ketla_mpi_grid *grid;
    ketla_mpi_grid_info info;
} spread_rig;

/* left = a right for the product. For the others, those are the factors that the method has. */
typedef struct spread_operands {
    spread_kind kind;
    ketla_mpi_matrix a, left, right;
    ketla_matrix values;
} spread_operands;

/* SPREAD_KIND_COUNT if the case does not run on a grid. */
spread_kind spread_kind_of(const bench_case *task);

/* Fails as rig_check() does. */
void spread_check(const spread_rig *ranks, ketla_status status);

/* Matrices that the rig releases, for factors of that rank. */
spread_operands spread_room(const spread_rig *ranks, spread_kind kind, int64_t rows, int64_t cols,
                            int64_t rank);

void measure_on_ranks(const spread_rig *ranks, const bench_case *task, case_result *result);

#endif
