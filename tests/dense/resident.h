/* Matrices too large for the reference arithmetic, made and checked in the backend's memory. */
#ifndef KETLA_TESTS_DENSE_RESIDENT_H
#define KETLA_TESTS_DENSE_RESIDENT_H

#include "tests/support/support.h"

/* Both skip the test where memory is short. The matrix is all NaN, and lasts until the case ends,
 * when need_memory() also trims the context. */
const ketla_matrix *resident_matrix(ketla_dtype dtype, int64_t rows, int64_t cols);
void need_memory(int64_t bytes);

double norm_one(const ketla_matrix *a);

/* c += alpha a b */
void add_product(double alpha, ketla_matrix a, ketla_matrix b, const ketla_matrix *c);

/* a = diag(values) */
void set_diagonal(const ketla_matrix *a, host_matrix values);

/* `work` is square, with as many columns as q. */
void check_orthonormal_in_place(const ketla_matrix *q, const ketla_matrix *work);

#endif
