/* The leading singular values or eigenvalues of a matrix that is never formed, by subspace
 * iteration on a block of vectors. Memory grows as the block: a few times the result.
 *
 * The results have the bounds, order and signs of ketla_svd_truncated() and ketla_eigh_truncated().
 * The residuals are measured. That no larger value has been missed is proved by the norm of what is
 * left, or else tested with random vectors: a map that does not depend on the seed passes that test
 * wrongly with a probability below 1e-18. The map is trusted to be linear, and to have the adjoint
 * or the symmetry that it claims; only the block can show otherwise, as KETLA_ERROR_ARGUMENT.
 *
 * If the values fall too slowly for that, the call falls back: it forms the matrix after all, and
 * factors that. If memory is too short or max_width is set, it gives KETLA_ERROR_NO_CONVERGENCE.
 * The report's steps count the vectors that the map was applied to. */
#ifndef KETLA_LINEAR_MAP_H
#define KETLA_LINEAR_MAP_H

#include "ketla/matrix.h"
#include "ketla/report.h"
#include "ketla/truncation.h"

/* Sets y = A x, or y = A^H x if `adjoint` is nonzero, which it never is for eigh. Both are
 * column-major without gaps, in the backend's memory, and ordered on the context's stream. x must
 * not be written. The function may make any call on that context but to trim or destroy it. A
 * status other than KETLA_OK ends the call with that status. */
typedef ketla_status ketla_map_apply(void *user, ketla_context *context, int32_t adjoint,
                                     const ketla_matrix *x, const ketla_matrix *y);

/* The two functions below make these. Exactly one of apply and factors is set. */
typedef struct ketla_linear_map {
    /* The map is factors[0] factors[1] ... factors[count - 1]. They have one type. */
    const ketla_matrix *factors;
    int64_t count;
    /* The rest describes a callback. */
    ketla_map_apply *apply;
    void *user;
    int64_t rows, cols;
    /* Nonzero if x must always have just so many columns, as for a contraction's plan. */
    int64_t block;
    ketla_dtype dtype;
    uint32_t reserved[7]; /* zero */
} ketla_linear_map;

/* This keeps the pointer, so the descriptors must outlive the map. */
KETLA_INLINE ketla_linear_map ketla_product_map(int64_t count, const ketla_matrix *factors) {
    ketla_linear_map a = {factors, count, NULL, NULL, 0, 0, 0, 0, {0, 0, 0, 0, 0, 0, 0}};
    return a;
}

KETLA_INLINE ketla_linear_map ketla_callback_map(ketla_dtype dtype, int64_t rows, int64_t cols,
                                                 ketla_map_apply *apply, void *user) {
    ketla_linear_map a = {NULL, 0, apply, user, rows, cols, 0, dtype, {0, 0, 0, 0, 0, 0, 0}};
    return a;
}

typedef struct ketla_map_options {
    int64_t size;
    /* Below 1. An error of this share of the largest value is accepted in place of the bounds. A
     * map needs it if its own rounding errors exceed them, as where a product's terms cancel. */
    double tolerance;
    /* The most vectors in the block. The default is 1024, or 8 max_rank if that is more. If it is
     * set, the matrix is never formed. */
    int64_t max_width;
    uint64_t seed;
    const ketla_matrix *start;   /* as in ketla_svd_options, but NaN and Inf are refused */
    ketla_start_side start_side; /* SVD only */
    /* The discarded weight takes the map's product with each of min(m, n) unit vectors. If this is
     * nonzero, 64 random vectors estimate the part of it that is outside the block, with a standard
     * deviation of at most 18%. A cut by `discard` and KETLA_RENORMALIZE_PRESERVE then use the
     * estimate. */
    int32_t estimate_weight;
} ketla_map_options;
#define KETLA_MAP_OPTIONS_INIT                                                                     \
    { sizeof(ketla_map_options), 0.0, 0, 0, NULL, 0, 0 }

/* As ketla_svd_truncated(), but the truncation has no spectrum. */
KETLA_API ketla_status ketla_map_svd(ketla_context *context, const ketla_linear_map *a,
                                     const ketla_truncation *truncation, const ketla_matrix *u,
                                     const ketla_matrix *s, const ketla_matrix *vh,
                                     const ketla_map_options *options, ketla_report *report);

/* As ketla_eigh_truncated(), for a Hermitian map, but the truncation has no spectrum. A cut by
 * value may form the matrix to rule out negative values. If you set max_width or estimate_weight,
 * you vouch that it has none, and the call refuses only those that the block finds. */
KETLA_API ketla_status ketla_map_eigh(ketla_context *context, const ketla_linear_map *a,
                                      const ketla_truncation *truncation, const ketla_matrix *w,
                                      const ketla_matrix *v, const ketla_map_options *options,
                                      ketla_report *report);

#endif
