/* Sparse matrices: the descriptor, views, conversions, sums and Kronecker products.
 *
 * Input may have unsorted and repeated entries; repeats add up, in the order in which they are
 * stored. Its offsets and indices are checked before anything reads through them, which waits on
 * the stream, unless it is flagged canonical.
 *
 * Output is canonical, and keeps entries that cancel to zero, so that every backend gives the same
 * pattern. A call sets the output's count and its canonical flag. An output is one of two kinds:
 *  - The caller's arrays, with room for `capacity` entries. If they are too small, the call fails
 *    with KETLA_ERROR_CAPACITY and sets the count that it needs.
 *  - From ketla_sparse_new(). The call allocates it at its exact size, in the backend's memory.
 * A result whose count or extents do not fit the output's integers gives KETLA_ERROR_OVERFLOW, and
 * one that does not fit in memory KETLA_ERROR_MEMORY, before it is allocated. */
#ifndef KETLA_SPARSE_H
#define KETLA_SPARSE_H

#include "ketla/matrix.h"

typedef int32_t ketla_sparse_format;
enum { KETLA_CSR = 1, KETLA_CSC = 2, KETLA_COO = 3 };

/* Offsets and indices are signed integers, aligned to their size and counted from `base`. Values
 * are aligned to the real type. An array that the format lacks is null; an empty one may be.
 * Extents and counts may reach 2^53. */
typedef struct ketla_sparse {
    void *values;      /* count of them */
    void *offsets;     /* where each row (CSR) or column (CSC) starts, and then the end */
    void *row_indices; /* CSC and COO */
    void *col_indices; /* CSR and COO */
    int64_t rows, cols;
    int64_t count;    /* the entries that are stored */
    int64_t capacity; /* the entries that the arrays have room for; may be 0 in an input */
    ketla_sparse_format format;
    ketla_dtype dtype;
    int32_t offset_bits, index_bits; /* 32 or 64; COO ignores the first */
    int32_t base;                    /* 0 or 1 */
    ketla_space space;
    int32_t device; /* the ordinal, for KETLA_DEVICE */
    uint32_t flags;
    int64_t reserved[2]; /* zero */
} ketla_sparse;

/* An output for a call to allocate. It gets the result's extents and type, and for its offsets and
 * its indices 32 bits where they are enough. To choose the type, the bits or the base, set them.
 * A failure leaves it new. Once written it is an ordinary matrix, and an output of the first kind.
 */
KETLA_INLINE ketla_sparse ketla_sparse_new(ketla_sparse_format format) {
    ketla_sparse a = {NULL, NULL, NULL, NULL, 0, 0, 0, 0, format, 0, 0, 0, 0, 0, 0, 0, {0, 0}};
    a.flags = KETLA_FLAG_NEW;
    return a;
}

/* These describe host arrays whose integers all have so many bits, and count from 0. As an output,
 * the matrix has room for `count` entries. */
KETLA_INLINE ketla_sparse ketla_coo(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count,
                                    int32_t bits, const void *row_indices, const void *col_indices,
                                    const void *values) {
    ketla_sparse a = ketla_sparse_new(KETLA_COO);
    a.values = (void *)(uintptr_t)values;
    a.row_indices = (void *)(uintptr_t)row_indices;
    a.col_indices = (void *)(uintptr_t)col_indices;
    a.rows = rows;
    a.cols = cols;
    a.count = a.capacity = count;
    a.dtype = dtype;
    a.offset_bits = a.index_bits = bits;
    a.flags = 0;
    return a;
}

KETLA_INLINE ketla_sparse ketla_csr(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count,
                                    int32_t bits, const void *offsets, const void *col_indices,
                                    const void *values) {
    ketla_sparse a = ketla_coo(dtype, rows, cols, count, bits, NULL, col_indices, values);
    a.format = KETLA_CSR;
    a.offsets = (void *)(uintptr_t)offsets;
    return a;
}

KETLA_INLINE ketla_sparse ketla_csc(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count,
                                    int32_t bits, const void *offsets, const void *row_indices,
                                    const void *values) {
    ketla_sparse a = ketla_coo(dtype, rows, cols, count, bits, row_indices, NULL, values);
    a.format = KETLA_CSC;
    a.offsets = (void *)(uintptr_t)offsets;
    return a;
}

/* The same description, for arrays that are on a device. Nothing is moved. */
KETLA_INLINE ketla_sparse ketla_sparse_on_device(ketla_sparse a, int32_t device) {
    a.space = KETLA_DEVICE;
    a.device = device;
    return a;
}

/* A view of the same arrays, in which CSR and CSC change places. ketla_sparse_convert() turns it
 * into a transpose in the first format. */
KETLA_INLINE ketla_sparse ketla_sparse_transpose(ketla_sparse a) {
    ketla_sparse view = a;
    view.rows = a.cols;
    view.cols = a.rows;
    view.row_indices = a.col_indices;
    view.col_indices = a.row_indices;
    view.flags &= ~(uint32_t)KETLA_FLAG_ALLOCATED;
    if (a.format == KETLA_CSR || a.format == KETLA_CSC) {
        view.format = a.format == KETLA_CSR ? KETLA_CSC : KETLA_CSR;
    } else {
        view.flags &= ~(uint32_t)KETLA_FLAG_CANONICAL;
    }
    return view;
}

KETLA_INLINE ketla_sparse ketla_sparse_conjugate(ketla_sparse a) {
    a.flags = (a.flags ^ (uint32_t)KETLA_FLAG_CONJUGATE) & ~(uint32_t)KETLA_FLAG_ALLOCATED;
    return a;
}

KETLA_INLINE ketla_sparse ketla_sparse_adjoint(ketla_sparse a) {
    return ketla_sparse_conjugate(ketla_sparse_transpose(a));
}

/* The stored values as a dense column, to scale, replace or copy them. */
KETLA_INLINE ketla_matrix ketla_sparse_values(ketla_sparse a) {
    ketla_matrix values = ketla_vector(a.dtype, a.values, a.count);
    values.space = a.space;
    values.device = a.device;
    values.flags = a.flags & (uint32_t)KETLA_FLAG_CONJUGATE;
    return values;
}

/* Frees a matrix that a call has allocated, on any context of the same backend and device, and
 * zeroes *a. A null, zeroed or still new matrix is ignored; a view is an error. */
KETLA_API ketla_status ketla_sparse_free(ketla_context *context, ketla_sparse *a);

/* Checks a's arrays, whatever its flags say, and sets or clears KETLA_FLAG_CANONICAL. */
KETLA_API ketla_status ketla_sparse_check(ketla_context *context, ketla_sparse *a);

/* target = source, sorted and with repeats summed, between any formats, integers and memory spaces.
 * The types may differ, but a complex source needs a complex target. */
KETLA_API ketla_status ketla_sparse_convert(ketla_context *context, const ketla_sparse *source,
                                            ketla_sparse *target);

/* Keeps each entry whose modulus is above the threshold, and each NaN. 0 keeps the nonzeros. */
KETLA_API ketla_status ketla_sparse_from_dense(ketla_context *context, const ketla_matrix *source,
                                               double threshold, ketla_sparse *target);

KETLA_API ketla_status ketla_sparse_to_dense(ketla_context *context, const ketla_sparse *source,
                                             const ketla_matrix *target);

/* c = alpha a + beta b. Its pattern is the union of the two, also where a factor is zero. */
KETLA_API ketla_status ketla_sparse_add(ketla_context *context, ketla_scalar alpha,
                                        const ketla_sparse *a, ketla_scalar beta,
                                        const ketla_sparse *b, ketla_sparse *c);

/* The Kronecker product: c[i b.rows + k, j b.cols + l] = a[i, j] b[k, l]. */
KETLA_API ketla_status ketla_sparse_kron(ketla_context *context, const ketla_sparse *a,
                                         const ketla_sparse *b, ketla_sparse *c);

#endif
