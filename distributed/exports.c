/* Exports the inline helpers of the MPI headers, as core/exports.c does the others. */
#include "ketla/ketla.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#undef KETLA_INLINE
#define KETLA_INLINE KETLA_API
#include "ketla/mpi.h"
