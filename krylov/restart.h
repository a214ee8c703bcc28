/* The restarted iteration behind both eigensolvers. */
#ifndef KETLA_KRYLOV_RESTART_H
#define KETLA_KRYLOV_RESTART_H

#include "krylov/basis.h"

typedef struct kt_search_result {
    bool complete; /* or else it ran out of steps */
    int64_t converged;
    double residual; /* the worst, over the norm */
} kt_search_result;

/* Eigenvalues within this of each other, over the norm, tie. */
double kt_tie_width(ketla_dtype dtype, double tolerance);

/* Looks for the lowest `count` eigenvalues with a Lanczos basis, and else for the dominant ones.
 * The basis is empty and has its v. It ends as a sorted Schur form of the best values that were
 * found: `count` of them, or one more to complete a conjugate pair. */
kt_search_result kt_search_pairs(kt_lane *lane, kt_basis *basis, int64_t count, double tolerance,
                                 bool random_start);

#endif
