/* ScaLAPACK's reduction loses the small eigenpairs of a graded matrix, so one rank solves that. */
#ifndef KETLA_DISTRIBUTED_GRADED_H
#define KETLA_DISTRIBUTED_GRADED_H

#include "distributed/spread.h"

/* Judges the Hermitian matrix of which a has that triangle. An arrow matrix counts as graded. */
bool kt_spread_is_graded(kt_lane *lane, ketla_triangle triangle, kt_spread a);

/* Gathers a on rank 0, which calls ketla_eigh() for so many pairs. The outputs, of which w and v
 * may be null, are as in ketla_mpi_eigh(). */
void kt_eigh_on_one_rank(kt_lane *lane, kt_spread a, ketla_eigh_options options, int64_t capacity,
                         const ketla_matrix *w, const kt_spread *v, ketla_report *report);

#endif
