/* One pass of a dense solve, by LU or by QR. No factors are kept from one pass to the next. */
#ifndef KETLA_DENSE_SOLVE_ELIMINATION_H
#define KETLA_DENSE_SOLVE_ELIMINATION_H

#include "core/lane.h"

typedef struct kt_elimination {
    ketla_matrix a; /* the caller's */
    double scale;   /* the system's matrix is a times this */
    ketla_matrix work;
    bool loaded;              /* whether `work` holds the system's matrix */
    const double *row_scales; /* null, or the powers of two that steer the pivoting */
    bool by_qr;               /* a pass of LU sets this if its pivots grow too large */
} kt_elimination;

/* Solves for plain b and x of the type of `work`. Returns 0, or the number (from 1) of a pivot that
 * is zero, and then x means nothing. */
int64_t kt_eliminate(kt_lane *lane, kt_elimination *job, ketla_matrix b, ketla_matrix x);

/* Returns whether the entries of U have grown past what the error bounds allow, given leading rows
 * of the LU factors and the size of the largest entry before. It erases L. */
bool kt_has_grown(kt_lane *lane, ketla_matrix factors, double before);

/* Overwrites b with t^-1 b, and returns as kt_eliminate() does. */
int64_t kt_substitute(kt_lane *lane, ketla_triangle triangle, ketla_matrix t, ketla_matrix b);

/* Fails with KETLA_ERROR_SINGULAR unless a pass returned 0. */
void kt_refuse_zero_pivot(kt_lane *lane, int64_t pivot);

#endif
