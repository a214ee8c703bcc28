/* Triangular and general linear solves. */
#include "ketla/solve.h"

#include <inttypes.h>

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/qr.h"

static bool check_system(kt_lane *lane, const ketla_matrix *a, const ketla_matrix *b,
                         const ketla_matrix *x) {
    return KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"b", b, KT_REUSABLE_INPUT},
                             {"x", x, KT_OUTPUT}) &&
           kt_check_square(lane, "a", a) &&
           kt_check_matrix(lane, "b", b, a->dtype, a->rows, b->cols) &&
           kt_check_matrix(lane, "x", x, a->dtype, a->rows, b->cols);
}

/* Scaled copies of a and b. x may be b, so it is only written once all is well. */
typedef struct linear_system {
    ketla_matrix a, b;
    double a_scale, b_scale;
} linear_system;

/* For a system whose a has been loaded. */
static void complete_system(kt_lane *lane, ketla_matrix b, linear_system *system) {
    system->a_scale = kt_centred_scale(lane, kt_inspect(lane, "a", system->a), system->a);
    kt_apply_scale(lane, system->a_scale, system->a);
    system->b = kt_scratch(lane, b.dtype, b.rows, b.cols);
    kt_load(lane, b, system->b);
    system->b_scale = kt_scale_safely(lane, "b", system->b);
}

static void store_solution(kt_lane *lane, const linear_system *system, ketla_matrix x) {
    kt_unscale(lane, "x", system->a_scale, system->b_scale, system->b);
    kt_store(lane, system->b, x);
}

static void substitute(kt_lane *lane, ketla_triangle triangle, ketla_matrix t, ketla_matrix b) {
    const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, ketla_transpose(ketla_diagonal(t)));
    for (int64_t i = 0; i < t.rows && kt_ok(lane); i++) {
        if (sizes[i] == 0) {
            kt_fail(lane, KETLA_ERROR_SINGULAR,
                    "a is singular: diagonal entry %" PRId64
                    " (from 0) of its triangular form is 0",
                    i);
        }
    }
    kt_solve_triangular(lane, KT_LEFT, triangle, t, b);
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
        linear_system system = {.a = kt_scratch(lane, a->dtype, a->rows, a->rows)};
        kt_load_part(lane, ours.triangle == KETLA_LOWER ? KT_LOWER : KT_UPPER, 1.0, *a, system.a);
        if (ours.unit_diagonal != 0) {
            kt_fill(lane, 1.0, ketla_diagonal(system.a));
        }
        complete_system(lane, *b, &system);
        substitute(lane, ours.triangle, system.a, system.b);
        store_solution(lane, &system, *x);
    }
    return kt_call_end(lane);
}

/* The residual is about epsilon times the pivots' growth, which is near the root of the order for
 * ordinary matrices and up to 2^n for a few. Gives false past what the bound allows. */
static bool solve_by_lu(kt_lane *lane, const linear_system *system) {
    double before = kt_reduce(lane, KT_MAX_PART, 1.0, system->a);
    int64_t pivot = kt_vendor_solve(lane, system->a, system->b);
    kt_copy_part(lane, KT_UPPER, 1.0, system->a, system->a);
    if (!(kt_reduce(lane, KT_MAX_PART, 1.0, system->a) <= 4 * (double)system->a.rows * before)) {
        return false;
    }
    if (pivot != 0) {
        kt_fail(lane, KETLA_ERROR_SINGULAR, "a is singular: pivot %" PRId64 " (from 0) is 0",
                pivot - 1);
    }
    return true;
}

static void solve_by_qr(kt_lane *lane, const linear_system *system) {
    ketla_matrix a = system->a;
    ketla_matrix q = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix r = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix rotated = kt_scratch(lane, a.dtype, a.rows, system->b.cols);
    ketla_report inner = {0};
    kt_qr(lane, KETLA_ALGORITHM_HOUSEHOLDER, a, q, r, &inner);
    kt_multiply(lane, ketla_adjoint(q), system->b, rotated);
    substitute(lane, KETLA_UPPER, r, rotated);
    kt_copy(lane, rotated, system->b);
}

static linear_system load_system(kt_lane *lane, ketla_matrix a, ketla_matrix b) {
    linear_system system = {.a = kt_scratch(lane, a.dtype, a.rows, a.rows)};
    kt_load(lane, a, system.a);
    complete_system(lane, b, &system);
    return system;
}

static void solve_general(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix x,
                          ketla_report *report) {
    kt_mark mark = kt_scratch_mark(lane);
    linear_system system = load_system(lane, a, b);
    if (report->algorithm == KETLA_ALGORITHM_VENDOR && !solve_by_lu(lane, &system)) {
        kt_fall_back(lane, report, "the pivots of LU grew too large");
        report->algorithm = KETLA_ALGORITHM_HOUSEHOLDER;
        kt_scratch_release(lane, mark);
        system = load_system(lane, a, b);
    }
    if (report->algorithm == KETLA_ALGORITHM_HOUSEHOLDER) {
        solve_by_qr(lane, &system);
    }
    kt_progress(lane, "solve", 1.0);
    store_solution(lane, &system, x);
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
        solve_general(lane, *a, *b, *x, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}
