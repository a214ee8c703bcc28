/* The SVD or eigh of one or more blocks, as their derivatives see it: A = U S V^H + D, where D is
 * the discarded part. For eigh, V is U. The factors that the caller has are L = U G and R = V H,
 * where G and H are 1, S or its root.
 *
 * All is scaled so that the largest value is at most 1. A problem whose right factor has absorbed S
 * is held as its adjoint, so that it is the left one. */
#ifndef KETLA_DERIVATIVES_SPECTRA_H
#define KETLA_DERIVATIVES_SPECTRA_H

#include <math.h>

#include "derivatives/algebra.h"
#include "derivatives/job.h"

enum { KT_U, KT_V };

typedef struct kt_spectral_side {
    ketla_matrix factor;  /* L or R */
    ketla_matrix vectors; /* U or V; a vector that a zero value has wiped out stays zero */
    ketla_matrix change;  /* of the factor */
    double *absorbed;     /* the diagonal of G or H */
    double *sizes;        /* pullback: the length of each column of the change */
} kt_spectral_side;

/* The arrays are on the host, and have an entry for each kept value. */
typedef struct kt_spectral_block {
    int64_t index; /* in the job */
    int64_t rank;
    ketla_matrix rest; /* D; in the end a pullback's result */
    kt_spectral_side sides[2];
    double *values, *value_changes;
    /* Pullback: whether the loss all but ignores a value and its vectors, which may then be
     * anywhere in a multiplet. */
    bool *ignored;
} kt_spectral_block;

typedef struct kt_spectra {
    const kt_derivative_job *job;
    ketla_dtype dtype;
    int sides;           /* 1 for eigh, and 2 for the SVD */
    ketla_absorb absorb; /* none, left or both */
    bool adjoint;
    int64_t count;
    kt_spectral_block *blocks;
    double unit;        /* the caller's a is this times ours */
    double output_unit; /* and the caller's values; it differs if they are renormalised */
    double tie;         /* values that are this close are equal */
    double width;       /* of the broadening */
    double tolerance;   /* for a dependence on the gauge */
    /* The smallest modulus that is kept, and whether the loss ignores each value that ties with it.
     */
    double least;
    bool ignores_least;
    /* Renormalising divides by a root of the sum of the kept values' powers, and may multiply by
     * that of all. */
    int power;
    double kept_sum, whole_sum;
    double cotangent_size; /* the largest of the sizes and of the values' cotangents */
} kt_spectra;

/* These return which of the job's factors a side is, whether the caller gave a change for it, and
 * the power of S that it holds. */
static inline int kt_factor_of(const kt_spectra *p, int side) {
    return side != p->adjoint ? KT_RIGHT_FACTOR : KT_LEFT_FACTOR;
}

static inline bool kt_has_change(const kt_spectra *p, int side) {
    return p->job->changes[kt_factor_of(p, side)] != NULL;
}

/* Returns whether the values have a change, and the caller has not vouched for their use. */
static inline bool kt_has_unvouched_values(const kt_spectra *p) {
    return p->job->changes[KT_VALUES] != NULL && p->job->options.assume_invariant == 0;
}

static inline double kt_absorbed_power(const kt_spectra *p, int side) {
    return p->absorb == KETLA_ABSORB_BOTH ? 0.5 : p->absorb == KETLA_ABSORB_LEFT && side == KT_U;
}

static inline bool kt_is_null(const kt_spectra *p, double value) {
    return fabs(value) <= p->tie;
}

/* A value this small cannot be divided out of a factor again. */
static inline bool kt_is_wiped_out(const kt_spectra *p, double value) {
    return value <= kt_least_divisor(p->dtype);
}

static inline bool kt_keeps_all(const kt_spectral_block *b) {
    return b->rank == kt_min(b->rest.rows, b->rest.cols);
}

/* Returns whether a side's vectors span their whole space. */
static inline bool kt_is_complete(const kt_spectral_block *b, int side) {
    return b->rank == b->sides[side].vectors.rows;
}

/* Returns a view of a block's matrix that has a's shape, or the adjoint's if the problem has. */
static inline ketla_matrix kt_oriented(const kt_spectra *p, ketla_matrix a) {
    return p->adjoint ? ketla_adjoint(a) : a;
}

/* If the lane has just failed in a batch, names the block. Returns kt_ok(). */
bool kt_blame_block(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b);

/* spectral_pullback.c and spectral_pushforward.c */
void kt_pull_back_spectra(kt_lane *lane, kt_spectra *p, ketla_report *report);
void kt_push_forward_spectra(kt_lane *lane, kt_spectra *p, ketla_report *report);

#endif
