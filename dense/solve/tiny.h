/* Cholesky, solves and determinants of tiny matrices on a backend that computes in host memory,
 * where the general stages cost many times the arithmetic. Each function takes checked operands,
 * and only those that need none of the general safeguards. For any others, it writes nothing and
 * returns false. */
#ifndef KETLA_DENSE_SOLVE_TINY_H
#define KETLA_DENSE_SOLVE_TINY_H

#include "core/lane.h"

/* Factors the lower triangle of a. */
bool kt_tiny_cholesky(kt_lane *lane, ketla_matrix a, ketla_matrix l);

bool kt_tiny_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix x);
bool kt_tiny_determinant(kt_lane *lane, ketla_matrix a, ketla_scalar *result);

#endif
