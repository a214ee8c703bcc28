/* The error bounds and conventions that hold on every backend. `order` is N = max(m, n). */
#ifndef KETLA_TESTS_BOUNDS_H
#define KETLA_TESTS_BOUNDS_H

#include "tests/support/host_matrix.h"

bool is_single(ketla_dtype dtype);
double epsilon_of(ketla_dtype dtype);

/* 30 N epsilon, capped at 1e-2: for residuals and orthogonality. */
double residual_bound(ketla_dtype dtype, int64_t order);

/* 30 sqrt(N) epsilon: for each singular value or eigenvalue, relative to the largest. */
double value_bound(ketla_dtype dtype, int64_t order);

/* For the relative discarded weight of an SVD. */
double weight_bound(ketla_dtype dtype, int64_t order, double weight);

/* Entries differ by at most `tolerance`; with 0, they are equal. */
void check_close(const char *what, host_matrix actual, host_matrix expected, double tolerance);

/* |a - left right| <= 30 N epsilon |a| in the 1-norm. `right` is the factor that has a's scale. */
void check_factors(ketla_dtype dtype, host_matrix a, host_matrix left, host_matrix right);

/* |I - qh q| <= 30 N epsilon in the 1-norm. */
void check_orthonormal(const char *what, ketla_dtype dtype, int64_t order, host_matrix q);

/* Each value is within value_bound() times `norm` of the expected one. */
void check_values(ketla_dtype dtype, int64_t order, host_matrix values, host_matrix expected,
                  double norm);

void check_ascending(host_matrix values);
void check_descending(host_matrix values);

/* In each column, the first entry within 1 - sqrt(epsilon) of the largest is real and positive. */
void check_phases(const char *what, ketla_dtype dtype, host_matrix vectors);

#endif
