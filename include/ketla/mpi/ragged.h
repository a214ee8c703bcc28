/* Ragged batches whose blocks are spread over the ranks: ketla/ragged.h, with two more arguments.
 *
 * All ranks pass the same count and `owners`, the rank that holds each block. Arrays have an entry
 * for every block, and a rank reads only the descriptors of its own, which it factorises on its own
 * context. Weights, minima, ranks, reports and the spectrum are those of the whole batch, on every
 * rank, and do not depend on the owners beyond rounding. */
#ifndef KETLA_MPI_RAGGED_H
#define KETLA_MPI_RAGGED_H

#include "ketla/mpi/grid.h"
#include "ketla/ragged.h"

/* Chooses owners that give the ranks about equal work, the dearest block first. It reads the
 * extents of all blocks, and no data. No rank gets more than 4/3 of the best possible. */
KETLA_API ketla_status ketla_mpi_ragged_balance(ketla_mpi_grid *grid, int64_t count,
                                                const ketla_matrix *a, int32_t *owners);

KETLA_API ketla_status ketla_mpi_ragged_qr(ketla_mpi_grid *grid, ketla_context *context,
                                           int64_t count, const int32_t *owners,
                                           const ketla_matrix *a, const ketla_matrix *q,
                                           const ketla_matrix *r,
                                           const ketla_ragged_options *options,
                                           ketla_report *report);
KETLA_API ketla_status ketla_mpi_ragged_lq(ketla_mpi_grid *grid, ketla_context *context,
                                           int64_t count, const int32_t *owners,
                                           const ketla_matrix *a, const ketla_matrix *l,
                                           const ketla_matrix *q,
                                           const ketla_ragged_options *options,
                                           ketla_report *report);
KETLA_API ketla_status ketla_mpi_ragged_eigh(ketla_mpi_grid *grid, ketla_context *context,
                                             int64_t count, const int32_t *owners,
                                             const ketla_matrix *a, const ketla_matrix *w,
                                             const ketla_matrix *v,
                                             const ketla_ragged_options *options,
                                             ketla_report *report);
KETLA_API ketla_status ketla_mpi_ragged_svd(ketla_mpi_grid *grid, ketla_context *context,
                                            int64_t count, const int32_t *owners,
                                            const ketla_matrix *a, const ketla_matrix *u,
                                            const ketla_matrix *s, const ketla_matrix *vh,
                                            const ketla_ragged_options *options,
                                            ketla_report *report);

/* The factors of this rank's blocks, and the one cut across all ranks' blocks. */
typedef struct ketla_mpi_ragged_plan ketla_mpi_ragged_plan;

/* Only the blocks' extents and values travel between ranks. */
KETLA_API ketla_status ketla_mpi_plan_ragged_svd(
    ketla_mpi_grid *grid, ketla_context *context, int64_t count, const int32_t *owners,
    const ketla_matrix *a, const ketla_truncation *truncation, ketla_mpi_ragged_plan **plan,
    int64_t *ranks, const ketla_ragged_options *options, ketla_report *report);
KETLA_API ketla_status ketla_mpi_plan_ragged_eigh(
    ketla_mpi_grid *grid, ketla_context *context, int64_t count, const int32_t *owners,
    const ketla_matrix *a, const ketla_truncation *truncation, ketla_mpi_ragged_plan **plan,
    int64_t *ranks, const ketla_ragged_options *options, ketla_report *report);

/* Writes what was kept of this rank's blocks. */
KETLA_API ketla_status ketla_mpi_ragged_plan_extract(ketla_mpi_grid *grid, ketla_context *context,
                                                     const ketla_mpi_ragged_plan *plan,
                                                     const ketla_matrix *left,
                                                     const ketla_matrix *values,
                                                     const ketla_matrix *right);

/* Local, with its message in the context. Takes a null plan. */
KETLA_API ketla_status ketla_mpi_ragged_plan_free(ketla_context *context,
                                                  ketla_mpi_ragged_plan *plan);

#endif
