/* The library's error bounds, as they apply to outcomes. N is the matrix's larger extent. */
#ifndef KETLA_TOOLS_FACTORIZATIONS_AGREEMENT_H
#define KETLA_TOOLS_FACTORIZATIONS_AGREEMENT_H

#include "tools/factorizations/factorization.h"

/* 30 N epsilon, for residuals and orthogonality. Only single precision reaches its cap of 0.01. */
double residual_tolerance(ketla_dtype dtype, int64_t order);

/* 30 sqrt(N) epsilon: a value's error, relative to the matrix's 2-norm. */
double value_tolerance(ketla_dtype dtype, int64_t order);

/* The error of the outcome's discarded weight. */
double weight_tolerance(const outcome *result);

/* Null, or which of its own bounds the outcome misses. */
const char *outcome_problem(const outcome *result);

/* NaN if any value is. */
double largest_difference(const double *first, const double *second, int64_t count);

/* Null if the two outcomes agree, else how they don't. */
const char *agreement_problem(const agreement *found);

#endif
