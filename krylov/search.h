/* The search for eigenpairs behind Lanczos and Arnoldi. Its parts share this state:
 *
 *   confirmation.c  searches, and again where rounding errors may hide the values
 *   restart.c       one search, as a series of restarted runs
 *   convergence.c   when a run has converged
 *   outliers.c      setting aside a few huge eigenvalues that are not wanted */
#ifndef KETLA_KRYLOV_SEARCH_H
#define KETLA_KRYLOV_SEARCH_H

#include "krylov/basis.h"
#include "krylov/schur.h"
#include "krylov/watch.h"

/* Two scales within this factor of each other count as one. */
enum { KT_LIKE_SCALE = 16 };

typedef enum kt_origin {
    KT_RANDOM_START,
    KT_GIVEN_START,
    KT_OUTLYING_START /* among huge values, of which some are negative */
} kt_origin;

/* A run goes from one start until it locks what it has found. */
typedef struct kt_run {
    kt_origin origin;
    int64_t first_step;    /* the basis's steps before the run */
    double least_coupling; /* near zero if the start lies in a small invariant subspace */
    int64_t deadline;      /* 0, or the step at which sharpening may end */
    double complex mark;   /* the last wanted value when the deadline was set */
} kt_run;

typedef struct kt_pair_search {
    kt_basis *basis;
    int64_t count;
    double tolerance;
    bool hermitian;
    bool trust_start;
    int64_t most_capacity; /* up to which the basis may grow */

    /* The size of the operator where the wanted vectors live, if that is far below its norm; else
     * infinite. */
    double local_norm;
    double least_outlier; /* infinite until there is reason to look for any */
    int repeats;          /* how many searches came before this one */
    int64_t outliers;     /* so many of the locked columns, the last, are no part of the result */
    double condition;     /* the worst of the values', as far as the projected problems show */
    double radius;        /* Arnoldi's largest modulus among the values at present */
    double fraction;      /* of the progress */

    kt_run run;
    kt_watch watch;
    kt_schur form;  /* of H from some column on, with room for all of it */
    kt_small start; /* the run's start, in the columns past the locked ones */
    /* By column of the basis. Those past the locked ones belong to the form. */
    double complex *values;
    double *residuals;
} kt_pair_search;

typedef enum kt_verdict {
    KT_FOUND,
    KT_UNCHECKED, /* the best that fixed steps give */
    KT_OUT_OF_STEPS,
    KT_HIDDEN_BY_ROUNDING /* independent searches give different values */
} kt_verdict;

typedef struct kt_search_result {
    kt_verdict verdict;
    int64_t converged;
    double residual; /* the worst, over its value's scale; or how far the searches differ */
    double margin;   /* within which values tie */
} kt_search_result;

/* Looks for the lowest `count` eigenvalues with a Lanczos basis, and else for the dominant ones.
 * The basis is empty, and has its v if the start is given. It ends as a sorted Schur form of the
 * best values that were found: `count` of them, or one more to complete a conjugate pair. */
kt_search_result kt_find_pairs(kt_lane *lane, kt_pair_search *s, bool given);

/* The same for a basis that has taken its steps: the best pairs in its space, converged or not. */
kt_search_result kt_extract_pairs(kt_lane *lane, kt_pair_search *s);

/* Cuts a basis without locked columns down to its best Ritz pairs. */
void kt_keep_ritz_pairs(kt_lane *lane, kt_pair_search *s);

/* One search, from an empty basis. Returns false if it ran out of steps. */
bool kt_search_once(kt_lane *lane, kt_pair_search *s, bool given);

/* Makes the search's arrays for the basis's capacity, with the contents of any earlier ones. */
void kt_search_allocate(kt_lane *lane, kt_pair_search *s);

/* Enlarges the basis towards that capacity. Returns false if it may not grow. */
bool kt_search_grow(kt_lane *lane, kt_pair_search *s, int64_t capacity);

/* Locks what outliers it can find beside the locked columns. Returns true if it has met huge
 * negative values, and has left a start among them in v. */
bool kt_lock_outliers(kt_lane *lane, kt_pair_search *s);

/* What a residual of that value is measured against. */
double kt_scale_of(const kt_pair_search *s, double complex value);

/* Eigenvalues within this of that one tie with it. */
double kt_margin_of(const kt_pair_search *s, double complex value);

/* Whether a Hermitian value is no larger than the error that its residual stands for. */
bool kt_is_zero_beside_residual(const kt_pair_search *s, int64_t column);

/* Whether a residual is so large that it may belong to a value that the operator lacks. Where the
 * norm is far above all values, it can move one by the root of its product with the norm. */
bool kt_may_mislead(const kt_pair_search *s, int64_t column);

bool kt_has_converged(const kt_pair_search *s, int64_t column);

/* Whether the run's start was the caller's, and close to its leading pair. */
bool kt_started_well(const kt_pair_search *s);

/* For a run whose leading `count` pairs have converged: whether more steps would gain nothing. */
bool kt_is_sharp(kt_pair_search *s, int64_t count);

#endif
