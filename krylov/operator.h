/* The arguments that all solvers share: the operator, checked and staged, and the options. */
#ifndef KETLA_KRYLOV_OPERATOR_H
#define KETLA_KRYLOV_OPERATOR_H

#include <math.h>

#include "core/check.h"
#include "ketla/krylov.h"
#include "krylov/length.h"

typedef struct kt_operator {
    ketla_operator given; /* with the order and the type set, whatever its kind */
    ketla_matrix dense;   /* these two once it is staged */
    ketla_sparse sparse;
} kt_operator;

/* Checks a, also against outputs that have passed their own checks. Either of those may be null. */
bool kt_read_operator(kt_lane *lane, const ketla_operator *a, kt_operand first, kt_operand second,
                      kt_operator *ours);

/* Brings a matrix into the backend's memory, in the form that multiplies fastest. */
void kt_stage_operator(kt_lane *lane, kt_operator *a);

/* y = a x, for plain columns. */
void kt_apply_operator(kt_lane *lane, const kt_operator *a, ketla_matrix x, ketla_matrix y);

/* Fails for a result that is not finite, naming the matrix's entry if one is to blame. */
void kt_refuse_operator(kt_lane *lane, const kt_operator *a, int64_t step);

/* y = a x over its length, which it returns. NaN or Inf is refused as that of this step. */
kt_length kt_apply_and_normalize(kt_lane *lane, const kt_operator *a, ketla_matrix x,
                                 ketla_matrix y, int64_t step);

/* The t of an exponential must be finite, and real for a real type. */
bool kt_check_time(kt_lane *lane, ketla_scalar t, ketla_dtype dtype);

enum { KT_DEFAULT_EPSILONS = 32 }; /* in the default tolerance */

/* The largest estimate of a relative error from rounding with which a result counts as right. */
static inline double kt_largest_error(ketla_dtype dtype) {
    return cbrt(kt_epsilon(dtype));
}

typedef struct kt_krylov_needs {
    int64_t least_steps, least_basis, default_basis;
} kt_krylov_needs;

/* Checks the options' numbers and fills in the defaults. The basis is cut to what can be used. */
bool kt_settle_options(kt_lane *lane, const kt_operator *a, kt_krylov_needs needs,
                       ketla_krylov_options *options);

#endif
