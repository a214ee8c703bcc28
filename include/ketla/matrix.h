/* The matrix descriptor, views of it, and allocation. */
#ifndef KETLA_MATRIX_H
#define KETLA_MATRIX_H

#include "ketla/context.h"
#include "ketla/types.h"

/* Entry (i, j) is element i * row_stride + j * col_stride from data. Strides may be negative, and
 * zero in an input. data is aligned to the real type, and may be null if the matrix is empty. */
typedef struct ketla_matrix {
    void *data;
    int64_t rows, cols;
    int64_t row_stride, col_stride;
    ketla_dtype dtype;
    ketla_space space;
    int32_t device; /* the ordinal, for KETLA_DEVICE */
    uint32_t flags;
    int64_t reserved[2]; /* zero */
} ketla_matrix;

/* Allocates an uninitialised column-major matrix in the backend's memory, ordered on the
 * context's stream. On failure *matrix is zeroed, so that it can still be freed. */
KETLA_API ketla_status ketla_matrix_alloc(ketla_context *context, ketla_dtype dtype, int64_t rows,
                                          int64_t cols, ketla_matrix *matrix);

/* Frees what ketla_matrix_alloc() gave, on any context of the same backend and device, and zeroes
 * *matrix. A null or zeroed matrix is ignored; a view is an error. */
KETLA_API ketla_status ketla_matrix_free(ketla_context *context, ketla_matrix *matrix);

/* Describes host memory with any strides. */
KETLA_INLINE ketla_matrix ketla_strided(ketla_dtype dtype, const void *data, int64_t rows,
                                        int64_t cols, int64_t row_stride, int64_t col_stride) {
    void *address = (void *)(uintptr_t)data;
    ketla_matrix a = {address, rows, cols, row_stride, col_stride, dtype, KETLA_HOST, 0, 0, {0, 0}};
    return a;
}

KETLA_INLINE ketla_matrix ketla_row_major(ketla_dtype dtype, const void *data, int64_t rows,
                                          int64_t cols) {
    return ketla_strided(dtype, data, rows, cols, cols, 1);
}

KETLA_INLINE ketla_matrix ketla_col_major(ketla_dtype dtype, const void *data, int64_t rows,
                                          int64_t cols) {
    return ketla_strided(dtype, data, rows, cols, 1, rows);
}

KETLA_INLINE ketla_matrix ketla_vector(ketla_dtype dtype, const void *data, int64_t length) {
    return ketla_col_major(dtype, data, length, 1);
}

/* The same description, for memory that is on a device. Nothing is moved. */
KETLA_INLINE ketla_matrix ketla_on_device(ketla_matrix a, int32_t device) {
    a.space = KETLA_DEVICE;
    a.device = device;
    return a;
}

KETLA_INLINE ketla_matrix ketla_transpose(ketla_matrix a) {
    ketla_matrix view = a;
    view.rows = a.cols;
    view.cols = a.rows;
    view.row_stride = a.col_stride;
    view.col_stride = a.row_stride;
    view.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return view;
}

KETLA_INLINE ketla_matrix ketla_conjugate(ketla_matrix a) {
    a.flags = (a.flags ^ (uint32_t)KETLA_FLAG_CONJUGATE) & ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

KETLA_INLINE ketla_matrix ketla_adjoint(ketla_matrix a) {
    return ketla_conjugate(ketla_transpose(a));
}

/* The rows x cols block that starts at (row, col). A block that leaves a gets extents of -1, which
 * every function refuses. */
KETLA_INLINE ketla_matrix ketla_block(ketla_matrix a, int64_t row, int64_t col, int64_t rows,
                                      int64_t cols) {
    int inside = row >= 0 && col >= 0 && rows >= 0 && cols >= 0 && row <= a.rows && col <= a.cols &&
                 rows <= a.rows - row && cols <= a.cols - col;
    if (inside && rows > 0 && cols > 0 && a.data != NULL) {
        int64_t offset = row * a.row_stride + col * a.col_stride;
        a.data = (char *)a.data + offset * ketla_dtype_size(a.dtype);
    }
    a.rows = inside ? rows : -1;
    a.cols = inside ? cols : -1;
    a.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

/* The main diagonal, as a column. */
KETLA_INLINE ketla_matrix ketla_diagonal(ketla_matrix a) {
    a.rows = a.rows < a.cols ? a.rows : a.cols;
    a.cols = 1;
    a.row_stride += a.col_stride;
    a.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

#endif
