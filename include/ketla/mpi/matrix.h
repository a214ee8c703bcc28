/* Block-cyclic matrices in host memory: views, allocation, moving entries, and the product. */
#ifndef KETLA_MPI_MATRIX_H
#define KETLA_MPI_MATRIX_H

#include "ketla/basic.h"
#include "ketla/mpi/grid.h"

/* ScaLAPACK's layout. The stored rows are dealt to the grid's rows in blocks, in turn from
 * first_row_owner on, and the stored columns to its columns. Each rank keeps what it gets as one
 * column-major array. All fields but data and leading are the same on all ranks. */
typedef struct ketla_mpi_matrix {
    void *data; /* may be null on a rank that holds nothing */
    int64_t rows, cols;
    int64_t row_offset, col_offset; /* where a view starts among the stored rows and columns */
    int64_t row_block, col_block;
    int64_t leading; /* the elements from one column of data to the next */
    int32_t first_row_owner, first_col_owner;
    ketla_dtype dtype;
    uint32_t flags;      /* conjugate, transposed, allocated */
    int64_t reserved[2]; /* zero */
} ketla_mpi_matrix;

/* Allocates an uninitialised matrix in the grid's blocks. On failure *matrix is zeroed. A rank's
 * part that is too large for ScaLAPACK's 32-bit integers gives KETLA_ERROR_OVERFLOW, here and
 * elsewhere, and the message says how many ranks would do. */
KETLA_API ketla_status ketla_mpi_matrix_alloc(ketla_mpi_grid *grid, ketla_dtype dtype, int64_t rows,
                                              int64_t cols, ketla_mpi_matrix *matrix);

/* Local. Frees what ketla_mpi_matrix_alloc() gave, and zeroes *matrix. A null or zeroed matrix is
 * ignored; a view is an error. */
KETLA_API ketla_status ketla_mpi_matrix_free(ketla_mpi_matrix *matrix);

/* Describes an existing ScaLAPACK array, without a copy. Its descriptor's BLACS context must put
 * every rank in the same place as the grid does. */
KETLA_API ketla_status ketla_mpi_matrix_wrap(ketla_mpi_grid *grid, ketla_dtype dtype, void *data,
                                             const int32_t descriptor[9], ketla_mpi_matrix *matrix);

/* Local. This rank's entries of a, in their order; extents of -1 if a is not a valid matrix. */
KETLA_API ketla_matrix ketla_mpi_local(const ketla_mpi_grid *grid, const ketla_mpi_matrix *a);

/* Local. The row or the column of a that is number `local` among this rank's; -1 if there is none.
 */
KETLA_API int64_t ketla_mpi_global_row(const ketla_mpi_grid *grid, const ketla_mpi_matrix *a,
                                       int64_t local);
KETLA_API int64_t ketla_mpi_global_col(const ketla_mpi_grid *grid, const ketla_mpi_matrix *a,
                                       int64_t local);

/* target = source, between any two layouts and views. The types may differ, as in ketla_copy(). */
KETLA_API ketla_status ketla_mpi_copy(ketla_mpi_grid *grid, const ketla_mpi_matrix *source,
                                      const ketla_mpi_matrix *target);

/* The same from and to a host matrix on the rank `root`. Other ranks' `whole` is not read. */
KETLA_API ketla_status ketla_mpi_scatter(ketla_mpi_grid *grid, int32_t root,
                                         const ketla_matrix *whole, const ketla_mpi_matrix *target);
KETLA_API ketla_status ketla_mpi_gather(ketla_mpi_grid *grid, int32_t root,
                                        const ketla_mpi_matrix *source, const ketla_matrix *whole);

/* Sets each entry of a to what `entry` gives, which is asked once, on the rank that holds it, and
 * must not use the grid. A value that the type cannot hold is an error. */
KETLA_API ketla_status ketla_mpi_fill(ketla_mpi_grid *grid,
                                      ketla_scalar (*entry)(void *user, int64_t row, int64_t col),
                                      void *user, const ketla_mpi_matrix *a);

/* As ketla_scale_diagonal(). */
KETLA_API ketla_status ketla_mpi_scale_diagonal(ketla_mpi_grid *grid, const ketla_matrix *left,
                                                const ketla_matrix *right,
                                                const ketla_mpi_matrix *a);

/* As ketla_norm(), for every kind but the 2-norm. */
KETLA_API ketla_status ketla_mpi_norm(ketla_mpi_grid *grid, ketla_norm_kind kind,
                                      const ketla_mpi_matrix *a, double *result);

/* c = alpha a b + beta c, as ketla_gemm(). */
KETLA_API ketla_status ketla_mpi_gemm(ketla_mpi_grid *grid, ketla_scalar alpha,
                                      const ketla_mpi_matrix *a, const ketla_mpi_matrix *b,
                                      ketla_scalar beta, const ketla_mpi_matrix *c);

KETLA_INLINE ketla_mpi_matrix ketla_mpi_transpose(ketla_mpi_matrix a) {
    ketla_mpi_matrix view = a;
    view.rows = a.cols;
    view.cols = a.rows;
    view.row_offset = a.col_offset;
    view.col_offset = a.row_offset;
    view.row_block = a.col_block;
    view.col_block = a.row_block;
    view.first_row_owner = a.first_col_owner;
    view.first_col_owner = a.first_row_owner;
    view.flags = (a.flags ^ (uint32_t)KETLA_FLAG_TRANSPOSED) & ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return view;
}

KETLA_INLINE ketla_mpi_matrix ketla_mpi_conjugate(ketla_mpi_matrix a) {
    a.flags = (a.flags ^ (uint32_t)KETLA_FLAG_CONJUGATE) & ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

KETLA_INLINE ketla_mpi_matrix ketla_mpi_adjoint(ketla_mpi_matrix a) {
    return ketla_mpi_conjugate(ketla_mpi_transpose(a));
}

/* As ketla_block(). */
KETLA_INLINE ketla_mpi_matrix ketla_mpi_block(ketla_mpi_matrix a, int64_t row, int64_t col,
                                              int64_t rows, int64_t cols) {
    ketla_matrix shape =
        ketla_block(ketla_col_major(a.dtype, NULL, a.rows, a.cols), row, col, rows, cols);
    a.row_offset += shape.rows < 0 ? 0 : row;
    a.col_offset += shape.cols < 0 ? 0 : col;
    a.rows = shape.rows;
    a.cols = shape.cols;
    a.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

#endif
