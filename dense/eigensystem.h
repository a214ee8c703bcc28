/* Solving the Hermitian eigenproblem that a caller has posed, by whichever algorithm. */
#ifndef KETLA_DENSE_EIGENSYSTEM_H
#define KETLA_DENSE_EIGENSYSTEM_H

#include "dense/two_stage.h"
#include "ketla/eigen.h"

typedef struct kt_eigenproblem {
    const ketla_matrix *a, *b; /* the caller's; b is null unless generalised */
    const ketla_eigh_options *options;
    /* The vectors that can turn out to be wanted, and how many of them at most. */
    int64_t first, span, most;
} kt_eigenproblem;

typedef struct kt_eigensystem {
    double *values; /* all of them, ascending, on the host, `scale` times their size */
    double scale;
    ketla_matrix work;
    ketla_matrix factor; /* the Cholesky factor of b_scale * b, or empty */
    double b_scale;
    kt_two_stage stages;
} kt_eigensystem;

/* Chooses the algorithm, which goes to the report, and finds the values. */
void kt_solve_eigenproblem(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                           ketla_report *report);

/* Once: some of the vectors, as a view in the backend's memory. */
ketla_matrix kt_eigenvectors(kt_lane *lane, const kt_eigensystem *system, int64_t first,
                             int64_t count, ketla_report *report);

#endif
