/* The truncation rule that the SVD and eigh share. For eigh, the field `by` says what sigma is.
 *
 * The rank is the smallest that max_rank, atol, rtol and discard allow, raised to min_rank, then
 * lowered by degeneracy. Zero turns a limit off. */
#ifndef KETLA_TRUNCATION_H
#define KETLA_TRUNCATION_H

#include "ketla/matrix.h"

typedef int32_t ketla_renormalize;
enum {
    KETLA_RENORMALIZE_NONE = 0,
    KETLA_RENORMALIZE_UNIT = 1,    /* the kept sigma^2 add up to 1 */
    KETLA_RENORMALIZE_PRESERVE = 2 /* they add up to what all of them did */
};

typedef int32_t ketla_absorb;
enum {
    KETLA_ABSORB_NONE = 0,
    KETLA_ABSORB_LEFT = 1,  /* u holds U S */
    KETLA_ABSORB_RIGHT = 2, /* vh holds S Vh */
    KETLA_ABSORB_BOTH = 3   /* each holds the root of S */
};

/* How eigh weighs an eigenvalue lambda. The SVD does the same with either. */
typedef int32_t ketla_truncate_by;
enum {
    /* For a density matrix: sigma^2 is lambda, and the values descend. A value below zero by more
     * than rounding plus 2^-14 of the largest modulus gives KETLA_ERROR_NOT_DEFINITE; one within
     * that is noise, and has no weight. A null truncation cuts nothing, and takes any values. */
    KETLA_TRUNCATE_BY_VALUE = 0,
    /* For any Hermitian matrix: sigma is |lambda|. The values keep their signs, and their moduli
     * descend. Of two in one matrix whose moduli are equal to rounding, the positive comes first.
     */
    KETLA_TRUNCATE_BY_MODULUS = 1
};

/* Which singular vectors the start of a truncated SVD holds. */
typedef int32_t ketla_start_side;
enum {
    KETLA_START_RIGHT = 0, /* as rows, like vh */
    KETLA_START_LEFT = 1   /* as columns, like u */
};

typedef struct ketla_truncation {
    int64_t size;
    int64_t max_rank; /* keep at most this many */
    int64_t min_rank; /* keep at least this many, where there are; 0 means 1, and -1 none */
    double atol;      /* keep sigma > atol */
    double rtol;      /* keep sigma > rtol * sigma_1 */
    double discard;   /* keep the fewest whose relative discarded weight is at most this */
    /* Lower the rank k while sigma_k - sigma_(k+1) <= degeneracy * sigma_k, so that no multiplet is
     * split; ignored if that breaks min_rank. */
    double degeneracy;
    ketla_renormalize renormalize; /* values that are all zero stay so */
    ketla_absorb absorb;           /* SVD only; comes after renormalising */
    /* An optional output: a real vector for all min(m, n) values, ordered like the kept ones and
     * not renormalised. Asking for it makes the SVD resolve the discarded values too, which takes
     * longer. */
    const ketla_matrix *spectrum;
    ketla_truncate_by by;
    int32_t reserved; /* zero */
} ketla_truncation;
#define KETLA_TRUNCATION_INIT                                                                      \
    { sizeof(ketla_truncation), 0, 0, 0.0, 0.0, 0.0, 0.0, 0, 0, NULL, 0, 0 }

#endif
