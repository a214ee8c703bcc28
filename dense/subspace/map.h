/* The matrix of a subspace iteration, which is either stored or only applied. */
#ifndef KETLA_DENSE_SUBSPACE_MAP_H
#define KETLA_DENSE_SUBSPACE_MAP_H

#include "core/lane.h"
#include "ketla/linear_map.h"

/* This is A: `scale` times the caller's matrix, or times the adjoint of a wide one. */
typedef struct kt_map {
    ketla_dtype dtype;
    int64_t rows, cols;
    double scale;        /* 0 until the first product of a map that is not stored has set it */
    ketla_matrix stored; /* A itself, as a BLAS operand, unless `given` is set */
    const ketla_linear_map *given; /* its factors are BLAS operands in the backend's memory */
    bool wide;
    int64_t products; /* how many vectors it has been applied to */
} kt_map;

/* These set y = A x and y = A^H x, for plain matrices without gaps. They refuse NaN and Inf from a
 * map that is not stored. */
void kt_apply_map(kt_lane *lane, kt_map *a, ketla_matrix x, ketla_matrix y);
void kt_apply_adjoint(kt_lane *lane, kt_map *a, ketla_matrix x, ketla_matrix y);

/* Writes A's columns, from `first` on, to such a matrix. */
void kt_load_columns(kt_lane *lane, kt_map *a, int64_t first, ketla_matrix target);

/* Returns all of A, in scratch. */
ketla_matrix kt_form_map(kt_lane *lane, kt_map *a);

#endif
