/* `auto` first tries subspace iteration if few values are kept. Otherwise it takes the first of
 * these that the tuning favours: the ragged kernels, the Gram SVD, the backend's bidiagonal SVD,
 * and the vendor's routine. The last is also the fallback of the others, and is itself tried in up
 * to three ways (see common/orthonormality.h). The randomized SVD runs only on request. */
#include "dense/svd/choice.h"

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/graded.h"
#include "dense/common/small.h"
#include "dense/common/subspace.h"
#include "dense/svd/backend.h"
#include "dense/svd/gram.h"
#include "dense/svd/randomized.h"

/* A single matrix takes the joint reduction up to this share of a block's largest size. */
enum { BATCHED_PER_SINGLE = 4 };

static bool has_bidiagonal(kt_lane *lane, const kt_svd_problem *problem) {
    return kt_factor_slots(lane)->bidiagonal_svd != NULL && !problem->full;
}

/* Each level of a deep spectrum costs another pass, which a truncation saves. */
static bool gram_wins(const kt_tuning *tuning, const kt_svd_problem *problem, int64_t order,
                      int64_t longer) {
    bool too_deep =
        order > tuning->gram_svd_max_order && 2 * kt_largest_rank(&problem->rule, order) > order;
    return !too_deep && !(problem->a.dtype == KETLA_C64 && tuning->gram_svd_loses_c64) &&
           order >=
               (problem->vectors ? tuning->gram_svd_min_order : tuning->gram_values_min_order) &&
           kt_reaches_aspect(longer, order, tuning->gram_svd_min_aspect);
}

/* The joint reduction of batches takes the same time for any spectrum. That beats the levels of the
 * Gram SVD where a matrix is truncated, since its values then fall as a rule. Single precision is
 * widened instead, and needs only one level. */
static bool joint_wins(kt_lane *lane, const kt_svd_problem *problem) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    const kt_ragged_table *slots = kt_ragged_slots(lane);
    ketla_matrix a = problem->a;
    int64_t order = kt_min(a.rows, a.cols);
    if (slots == NULL || slots->reduce == NULL || !problem->vectors || problem->all_values ||
        problem->options.algorithm != KETLA_ALGORITHM_AUTO || kt_is_single(a.dtype) ||
        order < tuning->joint_min_order[KT_BLOCK_SVD] ||
        kt_small_wins(lane, KT_BLOCK_SVD, a, true) ||
        kt_max(a.rows, a.cols) > kt_size_product(tuning->bidiagonal_max_aspect, order) / 100 ||
        kt_bytes(a.dtype, a.rows, a.cols) >
            tuning->joint_max_bytes[KT_BLOCK_SVD] / BATCHED_PER_SINGLE) {
        return false;
    }
    int64_t bytes = slots->reduction_bytes(lane, KT_BLOCK_SVD, a.dtype, a.rows, a.cols);
    int64_t total = bytes + 4 * kt_bytes(a.dtype, a.rows + 1, a.cols + 1) + KT_SMALL_WORKSPACE;
    return bytes >= 0 && total <= kt_scratch_available(lane, total);
}

static ketla_algorithm choose_algorithm(kt_lane *lane, const kt_svd_problem *problem) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    if (problem->options.algorithm != KETLA_ALGORITHM_AUTO &&
        problem->options.algorithm != KETLA_ALGORITHM_SUBSPACE) {
        return problem->options.algorithm;
    }
    if ((!problem->full && kt_small_wins(lane, KT_BLOCK_SVD, problem->a, problem->vectors)) ||
        joint_wins(lane, problem)) {
        return KETLA_ALGORITHM_RAGGED;
    }
    int64_t order = kt_min(problem->a.rows, problem->a.cols);
    int64_t longer = kt_max(problem->a.rows, problem->a.cols);
    if (gram_wins(tuning, problem, order, longer)) {
        return KETLA_ALGORITHM_GRAM;
    }
    /* LAPACK starts with a QR from 11/6 rows per column. That wins at once for values alone of a
     * matrix that outgrows the cache, and from 2 if only one of those holds. */
    bool cached = kt_size_product(order, longer) <= tuning->bidiagonal_cached_entries;
    bool near_square =
        longer <= kt_size_product(tuning->bidiagonal_max_aspect, order) / 100 &&
        ((cached && problem->vectors) ||
         (cached || problem->vectors ? longer <= 2 * order : longer < 11 * order / 6));
    bool suits = order >= tuning->bidiagonal_min_order && near_square;
    return suits && has_bidiagonal(lane, problem) ? KETLA_ALGORITHM_BIDIAGONAL
                                                  : KETLA_ALGORITHM_VENDOR;
}

bool kt_bidiagonal_wins(kt_lane *lane, ketla_matrix a) {
    const kt_svd_problem problem = {a, .vectors = true, .all_values = true};
    return !kt_is_empty(a) && choose_algorithm(lane, &problem) == KETLA_ALGORITHM_BIDIAGONAL;
}

/* For values alone, the vendor's routine keeps the small values of a graded matrix, which the Gram
 * SVD finds only to a rounding error of the largest. With vectors, LAPACK's gesdd loses them
 * too. */
static bool has_lost_small_values(kt_lane *lane, const kt_svd_problem *problem, const kt_svd *svd) {
    double small = kt_small_share(problem->a.dtype);
    if (problem->vectors || !problem->all_values ||
        problem->options.algorithm != KETLA_ALGORITHM_AUTO || !kt_ok(lane) ||
        svd->values[svd->count - 1] >= small * small * svd->values[0]) {
        return false;
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix a = kt_stage_input(lane, problem->a);
    bool graded = false;
    for (int side = 0; side < 2 && !graded; side++, a = ketla_transpose(a)) {
        const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, a);
        graded = sizes != NULL && kt_is_graded(a.dtype, sizes, a.cols);
    }
    kt_scratch_release(lane, mark);
    return graded;
}

/* Returns null on success, or else the reason why the algorithm has no result. */
static const char *try_own(kt_lane *lane, const kt_svd_problem *problem, ketla_algorithm algorithm,
                           kt_svd *svd) {
    if (algorithm == KETLA_ALGORITHM_GRAM) {
        if (!kt_svd_gram(lane, problem, svd)) {
            return "the Gram SVD could not meet its error bounds";
        }
        return has_lost_small_values(lane, problem, svd)
                   ? "the Gram SVD hides a graded matrix's small values"
                   : NULL;
    }
    if (algorithm == KETLA_ALGORITHM_RAGGED && joint_wins(lane, problem)) {
        return kt_svd_jointly(lane, problem, svd) ? NULL : "the joint reduction gave up";
    }
    if (algorithm == KETLA_ALGORITHM_RAGGED) {
        return kt_svd_small(lane, problem, svd) ? NULL : KT_NOT_SMALL;
    }
    if (!has_bidiagonal(lane, problem)) {
        return problem->full ? "the bidiagonal SVD gives no full factors"
                             : "this backend has no bidiagonal SVD";
    }
    return kt_svd_bidiagonal(lane, problem, svd)
               ? NULL
               : "the bidiagonal SVD did not converge to orthonormal vectors";
}

static void run_exactly(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd,
                        ketla_report *report) {
    kt_mark mark = kt_scratch_mark(lane);
    if (report->algorithm != KETLA_ALGORITHM_VENDOR) {
        const char *failure = try_own(lane, problem, report->algorithm, svd);
        if (failure == NULL) {
            return;
        }
        kt_fall_back(lane, report, failure);
        report->algorithm = KETLA_ALGORITHM_VENDOR;
    }
    kt_attempt attempt = KT_PLAIN;
    kt_outcome outcome = KT_SOLVED;
    do {
        kt_scratch_release(lane, mark);
        outcome = kt_svd_vendor(lane, problem, attempt, svd);
    } while (kt_try_again(lane, outcome, &attempt, report));
}

static void run_randomized(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd,
                           ketla_report *report) {
    kt_sketch sketch = kt_sketch_range(lane, problem);
    if (!kt_ok(lane)) {
        return;
    }
    kt_svd_problem small_problem = {
        .a = sketch.z, .vectors = problem->vectors, .all_values = true, .nested = true};
    ketla_report inner = {.algorithm = choose_algorithm(lane, &small_problem)};
    kt_svd small = {.scale = 1.0};
    run_exactly(lane, &small_problem, &small, &inner);
    if (kt_ok(lane)) {
        *svd = kt_svd_from_sketch(lane, problem, sketch, small, report);
        report->fell_back = inner.fell_back;
    }
}

kt_svd kt_run_svd(kt_lane *lane, const kt_svd_problem *problem, ketla_report *report) {
    ketla_matrix a = problem->a;
    kt_svd svd = {.scale = 1.0};
    report->algorithm = choose_algorithm(lane, problem);
    if (kt_is_empty(a)) {
        int64_t longer = kt_max(a.rows, a.cols);
        svd.u = kt_scratch(lane, a.dtype, longer, problem->full ? longer : 0);
        svd.v = kt_scratch(lane, a.dtype, 0, 0);
        kt_identity(lane, svd.u);
    } else if (report->algorithm == KETLA_ALGORITHM_RANDOMIZED) {
        run_randomized(lane, problem, &svd, report);
    } else if (!kt_svd_by_subspace(lane, problem, &svd, report)) {
        run_exactly(lane, problem, &svd, report);
    }
    if (a.rows < a.cols) {
        ketla_matrix left = svd.v;
        svd.v = svd.u;
        svd.u = left;
    }
    return svd;
}
