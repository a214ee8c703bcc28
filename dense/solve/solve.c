/* A X = B for a triangular or general A: the public calls. A general solve has these stages:
 *
 *   complete_system     scales copies of A and B into a safe range
 *   kt_eliminate        solves by LU, or by QR if the pivots grow (elimination.c)
 *   kt_settle_solution  refines or refuses the solution, if A may be singular (doubtful.c)
 *   store_solution      undoes the scales, and writes X */
#include "ketla/solve.h"

#include "core/bounds.h"
#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/singularity.h"
#include "core/staging.h"
#include "dense/solve/doubtful.h"
#include "dense/solve/elimination.h"
#include "dense/solve/tiny.h"

static bool check_system(kt_lane *lane, const ketla_matrix *a, const ketla_matrix *b,
                         const ketla_matrix *x) {
    return KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"b", b, KT_REUSABLE_INPUT},
                             {"x", x, KT_OUTPUT}) &&
           kt_check_square(lane, "a", a) &&
           kt_check_matrix(lane, "b", b, a->dtype, a->rows, b->cols) &&
           kt_check_matrix(lane, "x", x, a->dtype, a->rows, b->cols);
}

/* A system holds scaled copies of a and b. Since x may be b, it is written only once all is
 * well. */
typedef struct linear_system {
    ketla_matrix a, b;
    double a_scale, b_scale;
} linear_system;

/* Scales a system that has room for b, and whose a has been loaded. */
static void complete_system(kt_lane *lane, ketla_matrix b, linear_system *system) {
    system->a_scale = kt_centred_scale(lane, kt_inspect(lane, "a", system->a), system->a);
    kt_apply_scale(lane, system->a_scale, system->a);
    kt_load(lane, b, system->b);
    system->b_scale = kt_scale_safely(lane, "b", system->b);
}

static void store_solution(kt_lane *lane, const linear_system *system, ketla_matrix solution,
                           ketla_matrix x) {
    kt_unscale(lane, "x", system->a_scale, system->b_scale, solution);
    kt_store(lane, solution, x);
}

ketla_status ketla_solve_triangular(ketla_context *context, const ketla_matrix *a,
                                    const ketla_matrix *b, const ketla_matrix *x,
                                    const ketla_solve_triangular_options *options) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_solve_triangular_options ours;
    if (kt_read_struct(lane, "options", options, &ours, sizeof ours) &&
        kt_check_range(lane, "triangle", ours.triangle, KETLA_LOWER, KETLA_UPPER) &&
        check_system(lane, a, b, x)) {
        linear_system system = {.a = kt_scratch(lane, a->dtype, a->rows, a->rows),
                                .b = kt_scratch(lane, b->dtype, b->rows, b->cols)};
        kt_load_part(lane, ours.triangle == KETLA_LOWER ? KT_LOWER : KT_UPPER, 1.0, *a, system.a);
        if (ours.unit_diagonal != 0) {
            kt_fill(lane, 1.0, ketla_diagonal(system.a));
        }
        complete_system(lane, *b, &system);
        kt_refuse_zero_pivot(lane, kt_substitute(lane, ours.triangle, system.a, system.b));
        store_solution(lane, &system, system.b, *x);
    }
    return kt_call_end(lane);
}

/* A few random columns ride along with b. Their solutions estimate the condition number, which
 * clears most matrices of suspicion without a second pass. */
static void solve_general(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix x,
                          bool guarded, ketla_report *report) {
    int64_t probes = guarded && !kt_is_empty(b) ? KT_PROBES : 0;
    ketla_matrix right = kt_scratch(lane, b.dtype, b.rows, b.cols + probes);
    ketla_matrix solved = kt_scratch(lane, b.dtype, b.rows, right.cols);
    linear_system system = {.a = kt_scratch(lane, a.dtype, a.rows, a.rows),
                            .b = kt_columns(right, 0, b.cols)};
    kt_load(lane, a, system.a);
    complete_system(lane, b, &system);
    kt_random(lane, KETLA_RANDOM_UNIFORM, 0, kt_columns(right, b.cols, probes));
    double norm = probes > 0 ? sqrt(kt_reduce(lane, KT_SUM_SQUARES, 1.0, system.a)) : 0;
    bool by_qr = report->algorithm == KETLA_ALGORITHM_HOUSEHOLDER;
    kt_elimination job = {a, system.a_scale, system.a, .loaded = true, .by_qr = by_qr};
    int64_t pivot = kt_eliminate(lane, &job, right, solved);
    double condition = norm * kt_reduce(lane, KT_MAX_PART, 1.0, kt_columns(solved, b.cols, probes));
    ketla_matrix solution = kt_columns(solved, 0, b.cols);
    if (probes > 0 && (pivot != 0 || kt_may_be_singular(condition, kt_epsilon(a.dtype)))) {
        kt_settle_solution(lane, &job, pivot, system.b, solution);
    } else {
        kt_refuse_zero_pivot(lane, pivot);
    }
    if (job.by_qr != by_qr) {
        kt_fall_back(lane, report,
                     by_qr ? "the rows are too badly scaled for QR"
                           : "the pivots of LU grew too large");
        report->algorithm = by_qr ? KETLA_ALGORITHM_VENDOR : KETLA_ALGORITHM_HOUSEHOLDER;
    }
    kt_progress(lane, "solve", 1.0);
    store_solution(lane, &system, solution, x);
}

ketla_status ketla_solve(ketla_context *context, const ketla_matrix *a, const ketla_matrix *b,
                         const ketla_matrix *x, const ketla_solve_options *options,
                         ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_solve_options ours;
    ketla_report result = {0};
    if (kt_read_struct(lane, "options", options, &ours, sizeof ours) &&
        kt_check_range(lane, "reserved", ours.reserved, 0, 0) &&
        kt_check_algorithm(lane, ours.algorithm, 1U << KETLA_ALGORITHM_HOUSEHOLDER) &&
        kt_check_struct(lane, "report", report) && check_system(lane, a, b, x) &&
        kt_progress(lane, "solve", 0.0)) {
        bool automatic = ours.algorithm == KETLA_ALGORITHM_AUTO;
        result.algorithm = automatic ? KETLA_ALGORITHM_VENDOR : ours.algorithm;
        result.rank = a->rows;
        if (!automatic || !kt_tiny_solve(lane, *a, *b, *x)) {
            solve_general(lane, *a, *b, *x, ours.allow_nearly_singular == 0, &result);
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}
