/* Block-cyclic matrices in .npy files, through MPI-IO. All ranks see the file under the same path.
 * Each reads or writes its share in pieces of a few MiB, so none holds the whole matrix. A file's
 * failure is KETLA_ERROR_FILE, with a message that names it and the cause. */
#ifndef KETLA_MPI_NPY_H
#define KETLA_MPI_NPY_H

#include "ketla/mpi/matrix.h"

/* The type and the extents of a file's array, as a matrix without data. It may have either order
 * and either byte order. Integers count as f64, half precision as f32, and a vector as a column. */
KETLA_API ketla_status ketla_mpi_npy_shape(ketla_mpi_grid *grid, const char *path,
                                           ketla_matrix *shape);

/* Reads into a matrix of those extents, and of any type that can hold the entries. */
KETLA_API ketla_status ketla_mpi_npy_read(ketla_mpi_grid *grid, const char *path,
                                          const ketla_mpi_matrix *a);

/* Writes in Fortran order, under a temporary name beside the path, so that the file appears whole
 * or not at all. An empty file that is there already is filled in place. */
KETLA_API ketla_status ketla_mpi_npy_write(ketla_mpi_grid *grid, const char *path,
                                           const ketla_mpi_matrix *a);

#endif
