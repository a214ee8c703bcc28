/* The thresholds between algorithms. They change how long a call takes, never which bounds it
 * meets. A backend starts from kt_default_tuning in default_tuning.h, and overrides what it has
 * measured for its device.
 *
 * A field with "min" in its name is a lower bound for an algorithm, and one with "max" an upper
 * bound. Both are inclusive, and 0 is a number like any other. The order of a matrix is the smaller
 * of its extents. An aspect counts rows per column, in percent. Work counts multiplications. An
 * algorithm whose optional slots a backend lacks is not chosen, whatever its thresholds say. */
#ifndef KETLA_CORE_TUNING_H
#define KETLA_CORE_TUNING_H

#include <stdbool.h>

#include "core/ragged_table.h"
#include "ketla/types.h"

/* No problem reaches this lower bound, so it turns an algorithm off. */
#define KT_NEVER INT64_MAX
/* No problem exceeds this upper bound. */
#define KT_NO_LIMIT INT64_MAX

static inline bool kt_reaches_aspect(int64_t rows, int64_t cols, int64_t min_aspect) {
    return 100 * (double)rows >= (double)min_aspect * (double)cols;
}

/* The limits of Cholesky QR that differ between types. */
typedef struct kt_cholesky_limits {
    /* A larger square matrix goes to reflectors. For a tall matrix, this limit is multiplied by the
     * square of its rows per column. */
    int64_t square_max_cols;
    /* Shifted passes are made only for a matrix within these bounds. */
    int64_t shift_min_aspect, shift_max_cols;
} kt_cholesky_limits;

typedef struct kt_tuning {
    /* Double precision is fast enough that the Gram SVD may widen single precision to it. */
    bool fast_double;
    /* Past so many rows, the vendor's QR and SVD lose digits in single precision. */
    int64_t vendor_single_max_rows;

    /* ---- QR ---- */

    /* Cholesky QR replaces Householder reflectors for a matrix within all three bounds. */
    int64_t cholesky_qr_min_rows, cholesky_qr_min_cols, cholesky_qr_min_aspect;
    /* From so many rows, Cholesky QR also takes a matrix with too few columns. */
    int64_t cholesky_narrow_min_rows;
    /* Cholesky QR always forms Q, so a call for R alone must meet these bounds as well. */
    int64_t cholesky_r_min_cols, cholesky_r_min_aspect;
    /* An ill-conditioned matrix of at least shift_min_rows gets up to so many shifted passes,
     * before reflectors take over. */
    int64_t cholesky_qr_max_shifts, shift_min_rows;
    kt_cholesky_limits cholesky_limits[KETLA_C128 + 1]; /* by type */
    /* From this aspect, a pass multiplies by the inverse of R instead of solving with R. */
    int64_t inverse_min_aspect;
    /* From so many columns, matrix products form Q from the reflectors, in groups of this size.
     * Below that, the vendor's routine does. */
    int64_t householder_min_cols, householder_group;

    /* ---- SVD ---- */

    /* The Gram SVD takes a matrix within these bounds. The second replaces the first in a call for
     * values alone. */
    int64_t gram_svd_min_order, gram_values_min_order, gram_svd_min_aspect;
    /* Beyond this order, the Gram SVD runs only if at most half of the values can be kept. */
    int64_t gram_svd_max_order;
    /* The vendor's SVD is the faster in KETLA_C64, which it does not widen. */
    bool gram_svd_loses_c64;
    /* From this order, a Gram matrix of low rank is compressed before it is diagonalised. */
    int64_t gram_compression_min_order;
    /* The slot bidiagonal_svd replaces the vendor's SVD for a matrix within these bounds. */
    int64_t bidiagonal_min_order, bidiagonal_max_aspect;
    /* A matrix with more entries outgrows the cache, which slows the bidiagonal reduction. */
    int64_t bidiagonal_cached_entries;

    /* ---- Hermitian eigenproblems ---- */

    /* The one-stage reduction replaces the vendor's eigh from this order, for a matrix of up to so
     * many bytes. It transforms the vectors back by groups of so many reflectors. */
    int64_t one_stage_min_order, one_stage_max_bytes, one_stage_group;
    /* The one-stage reduction also takes any call for vectors from both ends of the spectrum, since
     * the vendor's eigh would transform back all those in between. */
    bool one_stage_takes_both_ends;
    /* The two-stage reduction replaces the vendor's eigh from this order. The second bound replaces
     * the first in a call for values alone. Complex types scale both by the percentage. */
    int64_t two_stage_min_order, two_stage_values_min_order, two_stage_complex_percent;
    /* The two-stage reduction also takes a matrix that it may overwrite, to save memory: from this
     * order, and from this ratio of the order to the number of vectors. */
    int64_t in_place_min_order, in_place_min_order_per_vector;
    /* The first stage leaves a band of this width, which the slot chase must be written for. */
    int64_t band_width;
    /* From this order, by type, the band is twice as wide, and the slots must take that too. Its
     * products then read the matrix half as often, but the chase has twice the work. */
    int64_t wide_band_min_order[KETLA_C128 + 1];

    /* ---- Truncations that keep few values ---- */

    /* Subspace iteration is tried from this order, and from this ratio of the order to the width of
     * its block. The last bound is that ratio for a block that only looks for a low rank or a gap.
     */
    int64_t subspace_min_order, subspace_min_order_per_vector, subspace_probe_min_order_per_vector;
    /* It gives up rather than multiply the matrix by more vectors, in percent of its order. */
    int64_t subspace_svd_max_percent, subspace_eigh_max_percent;
    /* A step with a narrower block takes as long as one of this width. */
    int64_t subspace_step_cost;

    /* ---- Tridiagonal eigenproblems ---- */

    /* Inverse iteration takes n k^2 operations for k vectors of order n, and divide and conquer
     * n^2 k. The former runs from this ratio of n to k. */
    int64_t iteration_min_order_per_vector;
    /* The slot divide finds all vectors however few are wanted, so it is not called twice. */
    bool divide_finds_all_vectors;
    /* Bisection finds so many values between two progress reports: enough to fill the device. */
    int64_t bisection_values_at_once;
    /* So many Sturm counts take hardly longer than one. */
    int64_t sturm_counts_at_once;

    /* ---- Small matrices and ragged batches ---- */

    /* A single call borrows the ragged kernel up to this order, by kt_block_kind. The second bound
     * replaces the first in a call for values or R alone, which saves the kernel no work. */
    int64_t small_max_order[KT_BLOCK_SVD + 1], small_values_max_order[KT_BLOCK_SVD + 1];
    /* The kernel works down the columns, so the longer extent is limited too: to this multiple of
     * the largest order, and in QR to so many rows. */
    int64_t small_max_length_per_order, small_qr_max_rows;
    /* The slots reduce and expand take the blocks of a batch from this order, and up to so many
     * bytes in double precision. By kt_block_kind. */
    int64_t joint_min_order[KT_BLOCK_SVD + 1], joint_max_bytes[KT_BLOCK_SVD + 1];
    /* They take the blocks below that order too, while those are at most so many. */
    int64_t joint_max_small_blocks;
    /* A device runs so many of a batch's large blocks at once. The host has a lane for each thread.
     */
    int64_t batch_lanes;
    /* Blocks that fit the ragged kernel, but are above small_max_order, take single calls while
     * their number is at most this percentage of those lanes. By kt_block_kind. */
    int64_t slow_blocks_max_percent[3];
    /* A batch is shared out among those lanes from this work. The second bound is for products,
     * whose work is counted at a sixteenth. */
    int64_t batch_shared_min_work, products_shared_min_work;
    /* From this work, a block that would keep the other lanes waiting runs alone, on all threads.
     */
    int64_t block_alone_min_work;
    /* An output of a ragged GEMM goes to BLAS instead of the ragged kernel if its average product
     * reaches either this work or this inner length. */
    int64_t ragged_blas_min_work, ragged_blas_min_inner;

    /* ---- Plans ---- */

    /* From so many bytes, the factors of a step's products are offered to the backend to be
     * gathered while it multiplies, if they are much larger than the results. */
    int64_t fed_factors_min_bytes;

    /* ---- Long sums in single precision ---- */

    /* A long Gram matrix gains more from batches of full products than from skipping a triangle. */
    bool long_gram_in_batches;

    /* ---- Tensor contraction ---- */

    /* Reading or writing an entry, calling a slot, and starting each product of a batch cost as
     * much as so many multiplications of a large product. */
    int64_t entry_cost, call_cost, product_cost;
    /* A step that sums up to so many terms costs about as much as a copy, so the step before it
     * lays out its result to need none. */
    int64_t thin_step_max_inner;

    /* ---- Sparse products ---- */

    /* The slot small_product is tried on a product of up to this work. */
    int64_t small_product_max_work;
    /* One call of the vendor's product takes up to this work, and indices of so many bits. */
    int64_t vendor_product_limit;
    int32_t vendor_product_bits;
    /* The vendor's product lacks single precision. */
    bool vendor_product_double;

    /* ---- Krylov methods ---- */

    /* A vector is projected on a basis by dot_columns, where it would be by BLAS. */
    bool project_by_dots;
} kt_tuning;

#endif
