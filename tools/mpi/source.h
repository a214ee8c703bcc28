/* The input file. All ranks read a .npy file together. The first reads any other, and a pipe,
 * whole.
 */
#ifndef KETLA_TOOLS_MPI_SOURCE_H
#define KETLA_TOOLS_MPI_SOURCE_H

#include "tools/formats/array.h"
#include "tools/mpi/team.h"

/* Starts zeroed. */
typedef struct source {
    const char *path;
    ketla_matrix shape; /* in the type that is asked for, without data */
    ketla_dtype stored_dtype;
    bool is_shared;
    array whole; /* on the first rank, if it is not; free this in any case */
} source;

/* Finds the shape. */
bool source_open(const team *ranks, const options *call, source *self, failure *why);

/* Allocates *a and fills it. Refuses NaN and Inf. */
bool source_read(const team *ranks, source *self, ketla_mpi_matrix *a, failure *why);

#endif
