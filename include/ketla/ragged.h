/* Ragged batches: many matrices of one type and any shapes in one call, such as the blocks of a
 * tensor with a conserved charge.
 *
 * Operands are arrays of `count` descriptors, in host memory; the matrices themselves may be in
 * either space. Block by block, bounds and conventions are those of the single call, and factors
 * are thin, with k = min(m, n). A null array of outputs means "not wanted". An error names a bad
 * block, as "block N" from 0, and no output is written unless all blocks succeed. The report's rank
 * is the sum over the blocks, and its algorithm is `ragged`, or `vendor` if that was asked for. */
#ifndef KETLA_RAGGED_H
#define KETLA_RAGGED_H

#include "ketla/matrix.h"
#include "ketla/report.h"
#include "ketla/truncation.h"

typedef struct ketla_ragged_options {
    int64_t size;
    ketla_algorithm algorithm; /* auto or ragged; or vendor, the plain routine on each block */
    ketla_triangle triangle;   /* eigh: the one that is read */
    /* For a plan: each null, or with an entry for each block. A weight, such as a multiplet's
     * dimension, is at least 1, and multiplies each value's sigma^2 and its count towards max_rank
     * and min_rank; the cut comes before the first value that would pass max_rank, unless min_rank
     * needs it. A block keeps at least its minimum, where it has so many; the minima count towards
     * max_rank, and it is an error if they pass it. */
    const int64_t *weights;
    const int64_t *min_ranks;
    /* In place of `weights`: ones that need not be whole, such as quantum dimensions. Each is
     * from 2^-63 to 2^63. */
    const double *real_weights;
    /* Nonzero to count each value as one towards max_rank and min_rank, whatever its weight. */
    int32_t count_multiplets;
    /* For a plan: nonzero to do without ketla_ragged_plan_cut(). That saves time, since the plan
     * then needs no vectors but those that it keeps. */
    int32_t final_cut;
    /* For the splits of ketla/block_split.h, and null for all other calls. */
    const struct ketla_bond_options *bond;
    /* For a plan: null, or a warm start for each block, as `start` in ketla/svd.h and
     * ketla/eigen.h. A block without one has an empty matrix. */
    const ketla_matrix *starts;
    ketla_start_side start_side;
    /* For a plan, and for a block tensor's SVD and truncated eigh: above 0, the approximate method
     * of ketla/svd.h. Each block's rank may grow, also from zero. */
    int32_t approximate_steps;
} ketla_ragged_options;
#define KETLA_RAGGED_OPTIONS_INIT                                                                  \
    { sizeof(ketla_ragged_options), 0, 0, NULL, NULL, NULL, 0, 0, NULL, NULL, 0, 0 }

/* q[i] is m x k and r[i] is k x n. */
KETLA_API ketla_status ketla_ragged_qr(ketla_context *context, int64_t count, const ketla_matrix *a,
                                       const ketla_matrix *q, const ketla_matrix *r,
                                       const ketla_ragged_options *options, ketla_report *report);

/* l[i] is m x k and q[i] is k x n. */
KETLA_API ketla_status ketla_ragged_lq(ketla_context *context, int64_t count, const ketla_matrix *a,
                                       const ketla_matrix *l, const ketla_matrix *q,
                                       const ketla_ragged_options *options, ketla_report *report);

/* All pairs of each Hermitian block, with w[i] ascending. */
KETLA_API ketla_status ketla_ragged_eigh(ketla_context *context, int64_t count,
                                         const ketla_matrix *a, const ketla_matrix *w,
                                         const ketla_matrix *v, const ketla_ragged_options *options,
                                         ketla_report *report);

/* u[i] is m x k, s[i] has k entries, and vh[i] is k x n. */
KETLA_API ketla_status ketla_ragged_svd(ketla_context *context, int64_t count,
                                        const ketla_matrix *a, const ketla_matrix *u,
                                        const ketla_matrix *s, const ketla_matrix *vh,
                                        const ketla_ragged_options *options, ketla_report *report);

/* The factors of all blocks, in the backend's memory, and one cut across them. It holds no pointer
 * to the blocks, and serves any context of the same backend and device. */
typedef struct ketla_ragged_plan ketla_ragged_plan;

/* Factor all blocks, cut the union of their values by the truncation (null keeps all), and write
 * the rank of each block to `ranks`, which may be null. Values of different blocks that are within
 * the error bound and a thousandth of one another tie, and the earlier block goes first. The report
 * has the weighted discarded weight and norm. A truncation's spectrum gets all blocks' values,
 * descending, as moduli do for a cut by modulus. A cut by value judges a negative eigenvalue
 * against all blocks' values. On failure *plan is null. */
KETLA_API ketla_status ketla_plan_ragged_svd(ketla_context *context, int64_t count,
                                             const ketla_matrix *a,
                                             const ketla_truncation *truncation,
                                             ketla_ragged_plan **plan, int64_t *ranks,
                                             const ketla_ragged_options *options,
                                             ketla_report *report);
KETLA_API ketla_status ketla_plan_ragged_eigh(ketla_context *context, int64_t count,
                                              const ketla_matrix *a,
                                              const ketla_truncation *truncation,
                                              ketla_ragged_plan **plan, int64_t *ranks,
                                              const ketla_ragged_options *options,
                                              ketla_report *report);

/* Replaces a plan's cut by the caller's own: block i keeps its ranks[i] leading values, which may
 * be more than before. In place of renormalising, each sigma is divided by `divisor`; 1 leaves it.
 * A plan with starts or approximate_steps may hold just a few more values than it kept, and one
 * with final_cut is refused. */
KETLA_API ketla_status ketla_ragged_plan_cut(ketla_context *context, ketla_ragged_plan *plan,
                                             const int64_t *ranks, double divisor);

/* Writes what was kept, as often as wanted. For a block of rank r, left[i] is m x r, values[i] has
 * r entries, in the cut's order, and right[i] is r x n: u, s and vh, or for eigh v, w and null. */
KETLA_API ketla_status ketla_ragged_plan_extract(ketla_context *context,
                                                 const ketla_ragged_plan *plan,
                                                 const ketla_matrix *left,
                                                 const ketla_matrix *values,
                                                 const ketla_matrix *right);

/* Takes a null plan. */
KETLA_API ketla_status ketla_ragged_plan_free(ketla_context *context, ketla_ragged_plan *plan);

typedef struct ketla_ragged_product {
    ketla_matrix a, b;
    ketla_scalar alpha;
    int64_t target;   /* the output block that it adds into */
    int64_t reserved; /* zero */
} ketla_ragged_product;

/* c[t] = beta c[t] + the sum of alpha a b over the products whose target is t, in their order, for
 * each of the `count` outputs. With beta zero, c is not read. An error names "product N" or
 * "block N". It waits on the stream only if a matrix is in host memory, and long sums keep the
 * accuracy that ketla/basic.h states. */
KETLA_API ketla_status ketla_ragged_gemm(ketla_context *context, int64_t product_count,
                                         const ketla_ragged_product *products, ketla_scalar beta,
                                         int64_t count, const ketla_matrix *c);

#endif
