/* How much of the bounds of docs/accuracy.md a subspace iteration may spend. */
#ifndef KETLA_DENSE_SUBSPACE_MARGINS_H
#define KETLA_DENSE_SUBSPACE_MARGINS_H

#include "dense/subspace/problem.h"

/* Returns the Frobenius norm that the residuals of `kept` vectors may have, where A has this
 * 2-norm. */
double kt_residual_limit(const kt_subspace_problem *problem, int64_t kept, double norm);

/* Returns the ceiling: the largest modulus that a value of this sign may have, beside the kept
 * ones, without changing the cut or breaking a bound. */
double kt_ceiling(const kt_subspace_problem *problem, const kt_ritz *ritz, double sign);

#endif
