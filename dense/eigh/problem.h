/* A Hermitian eigenproblem, and the state of its solution. */
#ifndef KETLA_DENSE_EIGH_PROBLEM_H
#define KETLA_DENSE_EIGH_PROBLEM_H

#include "dense/eigh/arrow.h"
#include "dense/eigh/two_stage.h"
#include "ketla/eigen.h"

typedef struct kt_eigenproblem {
    const ketla_matrix *a, *b; /* the caller's; b is null unless generalised */
    const ketla_eigh_options *options;
    /* Only these vectors can turn out to be wanted, and no more than `most` of them. */
    kt_selection possible;
    int64_t most;
    bool dominant; /* whether the small values of a graded matrix may stay unresolved */
} kt_eigenproblem;

/* What levels.c keeps of a graded matrix. The arrays are on the host, and null for any other. */
typedef struct kt_levels {
    int64_t split;    /* how many values the levels before the last have split off */
    ketla_matrix tau; /* of their reflectors */
    int64_t *rows;    /* the caller's row for each row of the work matrix */
    int64_t *columns; /* the work matrix's column for each ascending value */
    kt_fold fold;     /* what made an arrow matrix graded */
} kt_levels;

typedef struct kt_eigensystem {
    double *values; /* all of them, ascending, on the host, `scale` times their size */
    double scale;
    double headroom;     /* the size that a huge matrix is scaled down to */
    ketla_matrix work;   /* in double precision for a graded matrix */
    bool unresolved;     /* whether it is graded, and kt_solve_by_levels() can still do better */
    ketla_matrix factor; /* the Cholesky factor of b_scale * b, or empty */
    double b_scale;
    kt_two_stage stages;
    kt_levels levels;
} kt_eigensystem;

#endif
