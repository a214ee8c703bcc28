/* Factorisations of block-cyclic matrices, on the processors. Shapes, capacities, options, bounds,
 * signs and the truncation rule are those of the call on one machine, whose name lacks the "mpi".
 * Operands may have any layouts. The algorithm `vendor` is ScaLAPACK's. */
#ifndef KETLA_MPI_FACTORS_H
#define KETLA_MPI_FACTORS_H

#include "ketla/eigen.h"
#include "ketla/mpi/matrix.h"
#include "ketla/qr.h"
#include "ketla/svd.h"

/* Algorithms: auto, vendor or householder, which are the same. */
KETLA_API ketla_status ketla_mpi_qr(ketla_mpi_grid *grid, const ketla_mpi_matrix *a,
                                    const ketla_mpi_matrix *q, const ketla_mpi_matrix *r,
                                    const ketla_qr_options *options, ketla_report *report);

/* Algorithms: auto or vendor, which are the same. docs/mpi.md says when `overwrite` saves a copy.
 */
KETLA_API ketla_status ketla_mpi_eigh(ketla_mpi_grid *grid, const ketla_mpi_matrix *a,
                                      const ketla_matrix *w, const ketla_mpi_matrix *v,
                                      const ketla_eigh_options *options, ketla_report *report);

/* A null truncation gives the thin SVD. Algorithms: auto, vendor or gram; each of the last two is
 * the other's fallback. */
KETLA_API ketla_status ketla_mpi_svd_truncated(ketla_mpi_grid *grid, const ketla_mpi_matrix *a,
                                               const ketla_truncation *truncation,
                                               const ketla_mpi_matrix *u, const ketla_matrix *s,
                                               const ketla_mpi_matrix *vh,
                                               const ketla_svd_options *options,
                                               ketla_report *report);

typedef int32_t ketla_mpi_task;
enum {
    KETLA_MPI_TASK_STORAGE = 0, /* allocation, the product, QR, and eigenvalues alone */
    KETLA_MPI_TASK_EIGH = 1,    /* with vectors */
    KETLA_MPI_TASK_SVD = 2,
    KETLA_MPI_TASK_VENDOR_SVD = 3 /* with vectors */
};

/* Gives the KETLA_ERROR_OVERFLOW that the task would give for such a matrix on this grid, before
 * there is one. */
KETLA_API ketla_status ketla_mpi_check_size(ketla_mpi_grid *grid, ketla_mpi_task task,
                                            ketla_dtype dtype, int64_t rows, int64_t cols);

#endif
