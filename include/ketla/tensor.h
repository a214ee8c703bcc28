/* The tensor descriptor, allocation and permutation. */
#ifndef KETLA_TENSOR_H
#define KETLA_TENSOR_H

#include "ketla/matrix.h"

enum { KETLA_MAX_MODES = 64 };

/* Entry (i, j, ...) is element i * strides[0] + j * strides[1] + ... from data, under the rules of
 * a matrix. With no modes it is a scalar. The two arrays are in host memory. An output's strides
 * must nest: taken by size, each passes all that the smaller ones span. */
typedef struct ketla_tensor {
    void *data;
    const int64_t *shape;
    const int64_t *strides; /* null for row-major order without gaps */
    int64_t modes;
    ketla_dtype dtype;
    ketla_space space;
    int32_t device; /* the ordinal, for KETLA_DEVICE */
    uint32_t flags;
    int64_t reserved[2]; /* zero */
} ketla_tensor;

/* Describes host memory. */
KETLA_INLINE ketla_tensor ketla_tensor_view(ketla_dtype dtype, const void *data, int64_t modes,
                                            const int64_t *shape, const int64_t *strides) {
    void *address = (void *)(uintptr_t)data;
    ketla_tensor a = {address, shape, strides, modes, dtype, KETLA_HOST, 0, 0, {0, 0}};
    return a;
}

/* An output that a call is to allocate: row-major, in the backend's memory, with the result's
 * extents and type. Its old value counts as zero, and a failure leaves it new. */
KETLA_INLINE ketla_tensor ketla_tensor_new(int64_t modes) {
    ketla_tensor a = ketla_tensor_view(0, NULL, modes, NULL, NULL);
    a.flags = KETLA_FLAG_NEW;
    return a;
}

/* The same, but column-major, as an array is in Fortran or Julia. The result has strides, which it
 * owns as it does its shape. */
KETLA_INLINE ketla_tensor ketla_tensor_new_col_major(int64_t modes) {
    ketla_tensor a = ketla_tensor_new(modes);
    a.flags |= KETLA_FLAG_COL_MAJOR;
    return a;
}

/* The same description, for memory that is on a device. Nothing is moved. */
KETLA_INLINE ketla_tensor ketla_tensor_on_device(ketla_tensor a, int32_t device) {
    a.space = KETLA_DEVICE;
    a.device = device;
    return a;
}

KETLA_INLINE ketla_tensor ketla_tensor_conjugate(ketla_tensor a) {
    a.flags = (a.flags ^ (uint32_t)KETLA_FLAG_CONJUGATE) & ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

/* A tensor with null strides as a row-major matrix, whose rows are its first so many modes.
 * Strides, or more modes than it has, give extents of -1, which every function refuses. */
KETLA_INLINE ketla_matrix ketla_tensor_as_matrix(ketla_tensor a, int64_t row_modes) {
    uint64_t sizes[2] = {1, 1};
    for (int64_t i = 0; i < a.modes && a.shape != NULL; i++) {
        sizes[i >= row_modes] *= (uint64_t)a.shape[i];
    }
    int fits = a.strides == NULL && row_modes >= 0 && row_modes <= a.modes;
    ketla_matrix matrix = ketla_row_major(a.dtype, a.data, fits ? (int64_t)sizes[0] : -1,
                                          fits ? (int64_t)sizes[1] : -1);
    matrix.space = a.space;
    matrix.device = a.device;
    matrix.flags = a.flags & (uint32_t)KETLA_FLAG_CONJUGATE;
    return matrix;
}

/* The same as one column, for the calls on vectors: sums, products, norms, random entries and the
 * Krylov solvers. */
KETLA_INLINE ketla_matrix ketla_tensor_values(ketla_tensor a) {
    return ketla_tensor_as_matrix(a, a.modes);
}

/* The reverse: the entries of a vector as a row-major tensor. Unless they are adjacent, and as many
 * as the shape has, it gets -1 modes, which every function refuses. */
KETLA_INLINE ketla_tensor ketla_tensor_over(ketla_matrix values, int64_t modes,
                                            const int64_t *shape) {
    ketla_tensor a = ketla_tensor_view(values.dtype, values.data, modes, shape, NULL);
    ketla_matrix column = values.cols == 1 ? values : ketla_transpose(values);
    int adjacent = column.cols == 1 && (column.rows <= 1 || column.row_stride == 1);
    a.modes = adjacent && column.rows == ketla_tensor_values(a).rows ? modes : -1;
    a.space = values.space;
    a.device = values.device;
    a.flags = values.flags & (uint32_t)KETLA_FLAG_CONJUGATE;
    return a;
}

/* Allocates an uninitialised row-major tensor in the backend's memory, with its own copy of the
 * shape. On failure *tensor is zeroed. */
KETLA_API ketla_status ketla_tensor_alloc(ketla_context *context, ketla_dtype dtype, int64_t modes,
                                          const int64_t *shape, ketla_tensor *tensor);

/* The same, but column-major, with its own strides too. */
KETLA_API ketla_status ketla_tensor_alloc_col_major(ketla_context *context, ketla_dtype dtype,
                                                    int64_t modes, const int64_t *shape,
                                                    ketla_tensor *tensor);

/* Frees a tensor that a call has allocated, on any context of the same backend and device, and
 * zeroes *tensor. A null, zeroed or still new tensor is ignored; a view is an error. */
KETLA_API ketla_status ketla_tensor_free(ketla_context *context, ketla_tensor *tensor);

/* b = alpha a' + beta b, where mode i of a' is mode order[i] of a; a null order keeps them. An
 * operand whose factor is zero is not read. With factors of 1 and 0, the entries are copied
 * exactly. */
KETLA_API ketla_status ketla_tensor_permute(ketla_context *context, ketla_scalar alpha,
                                            const ketla_tensor *a, const int32_t *order,
                                            ketla_scalar beta, ketla_tensor *b);

/* Contractions and splits name modes by labels: any integers but INT32_MIN, one for each mode.
 * This gives those of a string literal's characters, behind a mark that has a call check their
 * number. So pass the result whole, and do not index it. */
#define KETLA_LABELS(letters) ((const int32_t *)(const void *)U"\x80000000" letters)

#endif
