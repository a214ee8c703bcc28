/* Questions about matrix views, and shorthands for making them. Part of the table's header. */
#ifndef KETLA_CORE_VIEW_H
#define KETLA_CORE_VIEW_H

#include <float.h>
#include <stdbool.h>

#include "ketla/matrix.h"

static inline int64_t kt_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t kt_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t kt_abs(int64_t a) {
    return a < 0 ? -a : a;
}

/* Arithmetic on sizes saturates at INT64_MAX, which no allocation can satisfy. */
static inline int64_t kt_size_product(int64_t a, int64_t b) {
    int64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t kt_size_sum(int64_t a, int64_t b) {
    int64_t sum = 0;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

static inline int64_t kt_bytes(ketla_dtype dtype, int64_t rows, int64_t cols) {
    return kt_size_product(kt_size_product(rows, cols), ketla_dtype_size(dtype));
}

static inline bool kt_is_single(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32;
}

static inline ketla_dtype kt_double_of(ketla_dtype dtype) {
    return ketla_dtype_is_complex(dtype) ? KETLA_C128 : KETLA_F64;
}

static inline double kt_epsilon(ketla_dtype dtype) {
    return kt_is_single(dtype) ? (double)FLT_EPSILON : DBL_EPSILON;
}

static inline bool kt_is_zero(ketla_scalar value) {
    return value.re == 0 && value.im == 0;
}

static inline bool kt_is_empty(ketla_matrix a) {
    return a.rows <= 0 || a.cols <= 0;
}

static inline bool kt_is_conjugated(ketla_matrix a) {
    return (a.flags & KETLA_FLAG_CONJUGATE) != 0 && ketla_dtype_is_complex(a.dtype);
}

/* Whether each column is a run of adjacent elements, and the columns follow one another. */
static inline bool kt_has_dense_columns(ketla_matrix a) {
    return (a.rows <= 1 || a.row_stride == 1) && (a.cols <= 1 || a.col_stride >= a.rows);
}

/* Plain: what LAPACK takes. Column-major with a leading dimension, and not conjugated. */
static inline bool kt_is_plain(ketla_matrix a) {
    return kt_has_dense_columns(a) && !kt_is_conjugated(a);
}

/* What GEMM takes: a plain matrix, or the transpose or adjoint of one. */
static inline bool kt_is_blas_operand(ketla_matrix a) {
    return kt_is_plain(a) || kt_has_dense_columns(ketla_transpose(a));
}

/* The leading dimension of a BLAS operand's storage. */
static inline int64_t kt_leading(ketla_matrix a) {
    ketla_matrix stored = kt_is_plain(a) ? a : ketla_transpose(a);
    return kt_max(1, stored.cols <= 1 ? stored.rows : stored.col_stride);
}

/* Whether memory is better walked along a row than down a column. */
static inline bool kt_prefers_rows(ketla_matrix a) {
    return a.cols > 1 && (a.rows == 1 || kt_abs(a.col_stride) < kt_abs(a.row_stride));
}

static inline ketla_matrix kt_columns(ketla_matrix a, int64_t first, int64_t count) {
    return ketla_block(a, 0, first, a.rows, count);
}

static inline ketla_matrix kt_rows(ketla_matrix a, int64_t first, int64_t count) {
    return ketla_block(a, first, 0, count, a.cols);
}

static inline ketla_matrix kt_reversed_columns(ketla_matrix a) {
    if (!kt_is_empty(a)) {
        a.data = kt_columns(a, a.cols - 1, 1).data;
        a.col_stride = -a.col_stride;
    }
    return a;
}

static inline ketla_matrix kt_real_parts(ketla_matrix a) {
    int64_t parts = ketla_dtype_is_complex(a.dtype) ? 2 : 1;
    a.row_stride *= parts;
    a.col_stride *= parts;
    a.dtype = ketla_dtype_real(a.dtype);
    return a;
}

/* A vector, whichever way it lies, as a column. */
static inline ketla_matrix kt_as_column(ketla_matrix vector) {
    return vector.cols == 1 ? vector : ketla_transpose(vector);
}

#endif
