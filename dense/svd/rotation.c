/* The rotation W diagonalises the Gram matrix: W^H G W is diagonal, for G = B^H B.
 *
 * A deep spectrum leaves much of G below its own rounding error, and the eigensolver would spend
 * most of its time there. So a large G of low numerical rank is first compressed to its range, by a
 * randomized subspace iteration:
 *
 *   range_width  estimates the rank k
 *   compress     Z = orth(G^2 X) for k random columns X, completed to a unitary [Z Z']
 *   diagonalize  Z^H G Z = Y D Y^H, and then W = [Z Y, Z']
 *
 * Nothing rests on that range being right: the level measures the couplings that remain, as it does
 * after a full diagonalisation. */
#include "dense/svd/rotation.h"

#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/orthonormality.h"
#include "dense/common/small.h"
#include "dense/eigh/one_stage.h"
#include "dense/eigh/two_stage.h"
#include "dense/qr/qr.h"

/* Eigenvalues below so many epsilon of G's norm may stay out of the range. The iteration squares
 * their share, which takes it below rounding for the eigenvalues that a level can accept. */
static const double rank_threshold = 1000;
/* A range wider than this share of the order saves less than it costs. The second share is for an
 * order that the one-stage reduction takes, which is hardly slower than the compression's QRs. */
static const double widest_range = 0.7;
static const double widest_range_of_one_stage = 0.4;

/* Counts the Cholesky pivots of G + shift I that stand out from the shift. Without pivoting, that
 * errs towards too many. `negated` holds both triangles of -G, and `trace` is G's. */
static int64_t range_width(kt_lane *lane, ketla_matrix negated, double trace) {
    int64_t order = negated.rows;
    double norm = sqrt(kt_reduce(lane, KT_SUM_SQUARES, 1.0, negated));
    if (4 * trace * trace > (double)order * norm * norm) {
        return order; /* So flat a spectrum cannot be of low rank. */
    }
    kt_mark mark = kt_scratch_mark(lane);
    double shift = rank_threshold * kt_epsilon(negated.dtype) * norm;
    ketla_matrix factor = kt_scratch(lane, negated.dtype, order, order);
    kt_identity(lane, factor);
    kt_axpby(lane, ketla_real(-1), negated, ketla_real(shift), factor);
    int64_t width = kt_vendor_cholesky(lane, factor) == 0 ? 8 + order / 64 : order;
    const double *pivots = kt_fetch_real(lane, kt_real_parts(ketla_diagonal(factor)));
    for (int64_t j = 0; j < order && pivots != NULL; j++) {
        width += pivots[j] * pivots[j] > 8 * shift;
    }
    kt_scratch_release(lane, mark);
    return width;
}

/* Replaces g by a unitary matrix whose leading columns Z span its range, and `compressed` by
 * Z^H g Z. */
static void compress(kt_lane *lane, ketla_matrix g, ketla_matrix compressed) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix image = kt_scratch(lane, g.dtype, g.rows, compressed.cols);
    ketla_matrix basis = kt_scratch(lane, g.dtype, g.rows, g.rows);
    ketla_matrix range = kt_columns(basis, 0, compressed.cols);
    kt_random(lane, KETLA_RANDOM_UNIFORM, 2, range);
    kt_multiply(lane, g, range, image);
    kt_orthonormalize(lane, KETLA_ALGORITHM_AUTO, image, range);
    kt_multiply(lane, g, range, image);
    kt_orthonormalize(lane, KETLA_ALGORITHM_AUTO, image, basis);
    kt_multiply(lane, g, range, image);
    kt_multiply(lane, ketla_adjoint(range), image, compressed);
    kt_copy(lane, basis, g);
    kt_scratch_release(lane, mark);
}

static kt_outcome diagonalize(kt_lane *lane, kt_attempt attempt, ketla_matrix g, int64_t size) {
    ketla_matrix eigenvalues = kt_scratch(lane, ketla_dtype_real(g.dtype), g.cols, 1);
    kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, g, g);
    if (attempt == KT_DITHERED) {
        kt_dither(lane, g);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, g, g);
    }
    if (attempt == KT_PLAIN && kt_small_wins(lane, KT_BLOCK_EIGH, g, true)) {
        ketla_matrix copy = kt_scratch(lane, g.dtype, g.rows, g.cols);
        kt_copy(lane, g, copy);
        return kt_factor_small(lane, KT_BLOCK_EIGH, copy, g, g) != NULL ? KT_SOLVED : KT_SPOILED;
    }
    if (attempt == KT_PLAIN && kt_one_stage_wins(lane, g.dtype, g.cols)) {
        return kt_one_stage(lane, g, (kt_selection){.count = g.cols}) != NULL ? KT_SOLVED
                                                                              : KT_SPOILED;
    }
    bool by_stages = attempt == KT_PLAIN && kt_two_stage_wins(lane, g.dtype, g.cols, g.cols);
    if (by_stages ? !kt_diagonalize_by_stages(lane, g)
                  : !kt_vendor_eigh(lane, KT_FIRST_ROUTINE, g, eigenvalues, 0, g.cols)) {
        return KT_DIVERGED;
    }
    return kt_seems_orthonormal(lane, g, size) ? KT_SOLVED : KT_SPOILED;
}

static kt_outcome try_rotation(kt_lane *lane, kt_attempt attempt, ketla_matrix b, double weight,
                               ketla_matrix rotation, int64_t *width) {
    /* G is negated, so that its largest values come first. */
    double scale = ldexp(1.0, -ilogb(weight));
    kt_gram(lane, -scale, b, rotation);
    *width = b.cols;
    if (b.cols >= kt_tuning_of(lane)->gram_compression_min_order && !kt_is_single(b.dtype)) {
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, rotation, rotation);
        *width = range_width(lane, rotation, scale * weight);
    }
    double widest =
        kt_one_stage_wins(lane, b.dtype, b.cols) ? widest_range_of_one_stage : widest_range;
    if ((double)*width > widest * (double)b.cols) {
        *width = b.cols;
        return diagonalize(lane, attempt, rotation, b.rows);
    }
    ketla_matrix compressed = kt_scratch(lane, b.dtype, *width, *width);
    compress(lane, rotation, compressed);
    kt_outcome outcome = diagonalize(lane, attempt, compressed, b.rows);
    ketla_matrix vectors = kt_scratch(lane, b.dtype, b.cols, *width);
    kt_multiply(lane, kt_columns(rotation, 0, *width), compressed, vectors);
    kt_copy(lane, vectors, kt_columns(rotation, 0, *width));
    return outcome;
}

int64_t kt_find_rotation(kt_lane *lane, ketla_matrix b, double weight, ketla_matrix rotation) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t width = 0;
    kt_outcome outcome = try_rotation(lane, KT_PLAIN, b, weight, rotation, &width);
    kt_scratch_release(lane, mark);
    if (outcome == KT_SPOILED) {
        outcome = try_rotation(lane, KT_DITHERED, b, weight, rotation, &width);
        kt_scratch_release(lane, mark);
    }
    return outcome == KT_SOLVED && kt_ok(lane) ? width : 0;
}
