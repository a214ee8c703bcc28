/* The baselines: ScaLAPACK's own calls, on the same grid and blocks, with workspace made
 * beforehand.
 */
#ifndef KETLA_BENCH_MPI_SCALAPACK_H
#define KETLA_BENCH_MPI_SCALAPACK_H

#include "bench/mpi/trial.h"

extern const char *const scalapack_names[SPREAD_KIND_COUNT];

/* It leaves the given operands as they are. */
contender scalapack_contender(const spread_rig *ranks, const spread_operands *given);

#endif
