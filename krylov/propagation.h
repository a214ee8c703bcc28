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

/* Goes as far as `span`, or as the error stays within s times the rate, which may be infinite. With
 * two columns or more in the basis, it always gets somewhere. */
kt_substep kt_propagate(kt_lane *lane, const kt_basis *basis, double complex t, double span,
                        double rate);

/* How many times as much as the solution an error may grow under exp(t A), by what the basis has
 * seen. Infinite if that is too little to tell, and the basis is not yet full. */
double kt_amplification(kt_lane *lane, const kt_basis *basis, double complex t, bool full);

/* The product of two lengths, with its mantissa near 1. */
kt_length kt_length_product(kt_length first, kt_length second);

#endif
