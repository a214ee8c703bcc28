/* Random problems that are aimed at the guards of the fast paths. All last until the case ends. */
#ifndef KETLA_TESTS_STRESS_DRAWS_H
#define KETLA_TESTS_STRESS_DRAWS_H

#include "tests/dense/checked.h"
#include "tests/eigen/matrices.h"

#define DRAW_FROM(array) ((array)[sample_below(COUNT_OF(array))])

bool one_in(int64_t count);

/* Any type, layout and space. */
setting draw_setting(void);

/* Mostly small, and often beside an order at which some backend changes its algorithm. */
int64_t draw_order(void);
shape draw_shape(void);

/* A matrix of unit norm, at some condition number or with some pattern. Each of these opens a case
 * that names the kind, which the caller ends. */
host_matrix draw_general(ketla_dtype dtype, shape size);
host_matrix draw_hermitian(ketla_dtype dtype, int64_t order);

tridiagonal draw_tridiagonal(ketla_dtype dtype, int64_t order);

/* A power of two: often 1, and at times near overflow or underflow. */
double draw_scale(ketla_dtype dtype);
host_matrix at_any_scale(ketla_dtype dtype, host_matrix a);

/* Draws its operands and checks the result. It leaves one case open. */
typedef void drawn_operation(setting at);

/* KETLA_TEST_DRAWS is the number of cases, and KETLA_TEST_FIRST_DRAW that of the first. A case
 * depends on its own number alone. */
void run_draws(drawn_operation *const *operations, int operation_count);

#endif
