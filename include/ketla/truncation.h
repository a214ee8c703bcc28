/* The truncation rule that the SVD and eigh share. For eigh, sigma^2 is max(lambda, 0).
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
    /* An optional output: a real vector for all min(m, n) values, descending, not renormalised.
     * Asking for it makes the SVD resolve the discarded values too, which takes longer. */
    const ketla_matrix *spectrum;
} ketla_truncation;
#define KETLA_TRUNCATION_INIT                                                                      \
    { sizeof(ketla_truncation), 0, 0, 0.0, 0.0, 0.0, 0.0, 0, 0, NULL }

#endif
