/* The projected problem of the exponential: u(s) = exp(s t H) e1, for as long as V u(s) solves the
 * whole one well enough. */
#ifndef KETLA_KRYLOV_PROPAGATION_H
#define KETLA_KRYLOV_PROPAGATION_H

#include "krylov/basis.h"

typedef struct kt_substep {
    double span;      /* the s that was reached */
    double error;     /* relative to the solution */
    kt_length growth; /* the length of u */
    kt_small u;       /* over its length; in host scratch */
} kt_substep;

typedef struct kt_demand {
    double rate;        /* the error may be s times this, which may be infinite */
    double horizon;     /* the s of the final result, up to which errors grow */
    double most_weight; /* the most that this growth counts for; at least 1 */
} kt_demand;

/* Goes as far as `span`, or as the demand allows. With two columns or more in the basis, it always
 * gets somewhere. */
kt_substep kt_propagate(kt_lane *lane, const kt_basis *basis, double complex t, double span,
                        kt_demand demand);

/* The product of two lengths, with its mantissa near 1. */
kt_length kt_length_product(kt_length first, kt_length second);

#endif
