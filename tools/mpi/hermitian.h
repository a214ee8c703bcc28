/* make_hermitian(), for a square block-cyclic matrix. */
#ifndef KETLA_TOOLS_MPI_HERMITIAN_H
#define KETLA_TOOLS_MPI_HERMITIAN_H

#include "tools/mpi/source.h"

bool make_spread_hermitian(const team *ranks, const source *from, const ketla_mpi_matrix *a,
                           failure *why);

#endif
