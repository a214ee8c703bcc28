/* libketla_mpi: matrices spread over the ranks of an MPI communicator, and factorised by ScaLAPACK.
 *
 * These rules hold for every function that takes a grid, unless it is marked "local":
 *  - It is collective: all ranks of the grid call it, in the same order, with the same extents,
 *    types and options. Each call checks that.
 *  - It gives the same status on all ranks, and ketla_mpi_error_message() the same message, also if
 *    only one rank had a bad argument, a NaN or no memory. The inputs are then intact, the outputs
 *    hold nothing of use, and the grid is still usable. A null grid is the one error that a rank
 *    cannot tell the others. A failure of MPI itself ends the job.
 *  - Vectors of values and reports are whole on every rank. The vectors are in host memory.
 *  - An output overlaps no other operand. A null output of a factorisation means "not wanted", null
 *    options mean all defaults, and a null report is not written.
 *
 * ScaLAPACK keeps global state, so one thread of a process calls this library at a time. */
#ifndef KETLA_MPI_H
#define KETLA_MPI_H

#include "ketla/ketla.h"
#include "ketla/mpi/factors.h"
#include "ketla/mpi/grid.h"
#include "ketla/mpi/matrix.h"
#include "ketla/mpi/npy.h"
#include "ketla/mpi/ragged.h"

#endif
