/* exp(t A) x by substeps in Krylov spaces. */
#ifndef KETLA_KRYLOV_SUBSTEPS_H
#define KETLA_KRYLOV_SUBSTEPS_H

#include "krylov/propagation.h"

typedef struct kt_substeps {
    kt_scaled_vector solution; /* its direction is the basis's first column */
    kt_profile profile;
    /* Estimates of the two kinds of error, each part relative to the solution at its own time. */
    double truncation, rounding;
    bool hurried; /* whether a lack of steps made some substep longer than the tolerance allows */
    bool unitary; /* whether the evolution was, in every Krylov space */
} kt_substeps;

/* Evolves the vector that has been written to the basis's first column. The basis must have a step
 * left, and t must not be zero. */
kt_substeps kt_take_substeps(kt_lane *lane, kt_basis *basis, double complex t, double tolerance);

/* The same in one substep, which takes all the basis's steps and goes the whole way. */
kt_substeps kt_take_one_substep(kt_lane *lane, kt_basis *basis, double complex t);

/* A tolerance below this is raised to it, since rounding errors are as large. */
double kt_reachable_tolerance(const kt_basis *basis, double complex t);

#endif
