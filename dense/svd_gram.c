/* The SVD from eigenvectors of Gram matrices, level by level.
 *
 * The eigenvectors of B^H B give the right singular vectors of B's large values, but rounding
 * hides the small ones. So a level rotates B by them, accepts the columns that have converged (see
 * svd_levels.h), and hands the others to the next level, where they are the large ones. Errors are
 * relative to the top of each level, so lower levels reach further: about three decades, then five.
 * Levels stop once the truncation is settled. U is what orthonormalising the accepted columns
 * gives.
 */
#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/qr.h"
#include "dense/svd_job.h"
#include "dense/svd_levels.h"
#include "dense/svd_rotation.h"

/* More than a spectrum of any depth needs, unless something is amiss. */
enum { MAX_LEVELS = 12 };

typedef struct levels {
    const kt_svd_job *job;
    ketla_matrix b; /* the scaled matrix times v */
    ketla_matrix v;
    double *squares;   /* the squared lengths of b's columns */
    int64_t accepted;  /* the leading columns that have converged */
    double unresolved; /* the weight of the columns that the latest rotation left in no order */
    double norm_one, norm_frobenius;
    kt_level_limits limits; /* set by the first level */
} levels;

static ketla_matrix remaining(const levels *state, ketla_matrix a) {
    return kt_columns(a, state->accepted, a.cols - state->accepted);
}

/* Renews the remaining squares, and gives their sum. */
static double measure_remainder(kt_lane *lane, levels *state) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix rest = remaining(state, state->b);
    const double *squares = kt_reduce_columns(lane, KT_SUM_SQUARES, rest);
    double sum = 0.0;
    for (int64_t j = 0; j < rest.cols && squares != NULL; j++) {
        state->squares[state->accepted + j] = squares[j];
        sum += squares[j];
    }
    kt_scratch_release(lane, mark);
    return sum;
}

/* The leading columns of a = a rotation, for a rotation that may have fewer columns. */
static void rotate(kt_lane *lane, ketla_matrix rotation, ketla_matrix a) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix product = kt_scratch(lane, a.dtype, a.rows, rotation.cols);
    kt_multiply(lane, a, rotation, product);
    kt_copy(lane, product, kt_columns(a, 0, rotation.cols));
    kt_scratch_release(lane, mark);
}

static bool rotate_remainder(kt_lane *lane, levels *state, double weight, ketla_matrix rotation) {
    ketla_matrix rest = remaining(state, state->b);
    int64_t resolved = kt_find_rotation(lane, rest, weight, rotation);
    if (resolved == 0) {
        return false;
    }
    rotate(lane, rotation, rest);
    measure_remainder(lane, state);
    state->unresolved = 0.0;
    for (int64_t j = state->accepted + resolved; j < state->b.cols; j++) {
        state->unresolved += state->squares[j];
    }
    return kt_ok(lane);
}

/* Fills in what the level selection needs, and gives the strictly lower part of those columns of H.
 */
static ketla_matrix measure_couplings(kt_lane *lane, ketla_matrix rest, kt_level *level) {
    int64_t count = level->candidates;
    ketla_matrix padded = kt_scratch(lane, rest.dtype, rest.cols + KT_LEVEL_BAND, count);
    ketla_matrix h = kt_rows(padded, 0, rest.cols);
    ketla_matrix leading = kt_columns(rest, 0, count);
    kt_gram(lane, 1.0, leading, kt_rows(h, 0, count));
    kt_multiply(lane, ketla_adjoint(kt_columns(rest, count, rest.cols - count)), leading,
                kt_rows(h, count, rest.cols - count));
    kt_fill(lane, 0.0, kt_rows(padded, rest.cols, KT_LEVEL_BAND));
    kt_copy_part(lane, KT_STRICT_LOWER, 1.0, h, h);

    ketla_matrix band = kt_rows(padded, 1, KT_LEVEL_BAND);
    band.col_stride += 1;
    level->band = kt_fetch_complex(lane, band);
    level->couplings = kt_reduce_columns(lane, KT_SUM_SQUARES, h);
    return h;
}

/* Takes the directions of the columns just accepted out of the others, where they would pass for
 * small singular values. h is the block of H that couples the two. */
static void project_remainder(kt_lane *lane, const levels *state, ketla_matrix h) {
    int64_t first = state->accepted - h.cols;
    double *inverses = kt_host_scratch(lane, h.cols, sizeof *inverses);
    for (int64_t j = 0; j < h.cols && kt_ok(lane); j++) {
        inverses[j] = 1 / state->squares[first + j];
    }
    kt_scale_columns(lane, kt_stage_values(lane, inverses, h.cols), h);
    kt_subtract_product(lane, kt_columns(state->b, first, h.cols), ketla_adjoint(h),
                        remaining(state, state->b));
}

/* Cuts the spectrum as it is known so far, and tells whether the remainder could move the cut. */
static bool cut_is_settled(const levels *state, kt_svd *svd) {
    for (int64_t j = 0; j < svd->count; j++) {
        svd->values[j] = sqrt(state->squares[j]);
    }
    kt_sort_descending(svd->values, svd->count);
    const ketla_truncation *rule = &state->job->rule;
    svd->cut = kt_truncate(rule, (kt_spectrum){svd->values, svd->count, 0.0, svd->scale, NULL});
    bool at_max_rank = state->accepted == rule->max_rank && rule->degeneracy == 0;
    return state->accepted == svd->count ||
           (!state->job->all_values && (svd->cut.limit < state->accepted || at_max_rank));
}

static int64_t values_needed(const levels *state) {
    const kt_svd_job *job = state->job;
    return job->all_values ? state->b.cols : kt_largest_rank(&job->rule, state->b.cols);
}

/* Accepts what it can of the rotated remainder; gives false if that is nothing. */
static bool close_level(kt_lane *lane, levels *state, kt_svd *svd, bool *settled) {
    if (state->accepted == 0) {
        state->limits =
            kt_limits_for_levels(state->job->a.dtype, state->b.dtype, state->b.rows,
                                 state->norm_one, sqrt(state->squares[0]), state->norm_frobenius);
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix rest = remaining(state, state->b);
    kt_level level = {.count = rest.cols,
                      .squares = state->squares + state->accepted,
                      .unresolved = state->unresolved};
    level.candidates =
        kt_level_candidates(&level, &state->limits, values_needed(state) - state->accepted);
    ketla_matrix h = measure_couplings(lane, rest, &level);
    int64_t count = kt_ok(lane) ? kt_accept_level(&level, &state->limits) : 0;
    state->accepted += count;
    *settled = count > 0 && cut_is_settled(state, svd);
    if (!*settled) {
        project_remainder(lane, state, ketla_block(h, count, 0, h.rows - count, count));
    }
    kt_scratch_release(lane, mark);
    return count > 0;
}

static bool run_level(kt_lane *lane, levels *state, double weight, kt_svd *svd, bool *settled) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t first = state->accepted;
    ketla_matrix v = remaining(state, state->v);
    ketla_matrix rotation = first == 0 ? v : kt_scratch(lane, v.dtype, v.cols, v.cols);
    bool advanced =
        rotate_remainder(lane, state, weight, rotation) && close_level(lane, state, svd, settled);
    if (advanced && first > 0 && state->job->vectors) {
        rotate(lane, kt_columns(rotation, 0, *settled ? kt_max(svd->cut.rank - first, 0) : v.cols),
               v);
    }
    kt_scratch_release(lane, mark);
    return advanced;
}

static bool run_levels(kt_lane *lane, levels *state, kt_svd *svd) {
    double weight = measure_remainder(lane, state);
    state->norm_frobenius = sqrt(weight);
    if (weight == 0) {
        kt_identity(lane, state->v);
    }
    for (int level = 0; weight > state->limits.negligible; level++) {
        bool settled = false;
        if (level > 0 && !state->job->nested) {
            double share = (double)state->accepted / (double)values_needed(state);
            kt_progress(lane, "svd", 0.9 * fmin(share, 1.0));
        }
        if (level == MAX_LEVELS || !run_level(lane, state, weight, svd, &settled)) {
            return false;
        }
        if (settled) {
            return kt_ok(lane);
        }
        weight = measure_remainder(lane, state);
    }
    if (kt_ok(lane)) {
        cut_is_settled(state, svd);
    }
    return kt_ok(lane);
}

/* Columns past the accepted ones are rounding error, and random ones complete U as well. */
static void form_left_vectors(kt_lane *lane, const levels *state, kt_svd *svd) {
    int64_t rank = svd->cut.rank;
    int64_t known = kt_min(rank, state->accepted);
    ketla_matrix columns = kt_columns(state->b, 0, rank);
    for (int64_t j = 0; j < known; j++) {
        state->squares[j] = 1 / sqrt(state->squares[j]);
    }
    kt_scale_columns(lane, kt_stage_values(lane, state->squares, known),
                     kt_columns(columns, 0, known));
    kt_random(lane, KETLA_UNIFORM, UINT64_C(0x6b65746c61),
              kt_columns(columns, known, rank - known));
    svd->u = kt_scratch(lane, columns.dtype, columns.rows, state->job->full ? columns.rows : rank);
    bool nearly_orthonormal = known == svd->u.cols;
    kt_orthonormalize(lane, nearly_orthonormal ? KETLA_ALGORITHM_CHOLESKY : KETLA_ALGORITHM_AUTO,
                      columns, svd->u);
    svd->v = kt_columns(state->v, 0, rank);
}

bool kt_svd_gram(kt_lane *lane, const kt_svd_job *job, kt_svd *svd) {
    ketla_matrix a = job->a;
    int64_t n = kt_min(a.rows, a.cols);
    bool may_widen = !job->nested && !(job->full && a.rows != a.cols);
    ketla_dtype dtype =
        may_widen ? kt_gram_dtype(lane, a.dtype, kt_max(a.rows, a.cols), n) : a.dtype;
    levels state = {.job = job, .b = kt_load_tall(lane, job, dtype, &svd->scale)};
    state.v = kt_scratch(lane, dtype, n, n);
    state.squares = kt_host_scratch(lane, n, sizeof *state.squares);
    /* The residual is judged in the 1-norm of the matrix as it was given. */
    state.norm_one =
        kt_worst_column(lane, KT_SUM_MODULI, a.rows < a.cols ? ketla_transpose(state.b) : state.b);
    svd->values = kt_host_scratch(lane, n, sizeof *svd->values);
    svd->count = n;
    if (!kt_ok(lane) || !run_levels(lane, &state, svd)) {
        return false;
    }
    if (job->vectors) {
        form_left_vectors(lane, &state, svd);
    }
    return true;
}
