/* A = U diag(s) V^H: the public calls. A call has these stages:
 *
 *   kt_read_svd_options, check_operands  state the problem (problem.h)
 *   kt_run_svd                           chooses an algorithm, which factors and cuts (choice.c)
 *   kt_store_svd                         applies the conventions, and writes (outputs.c) */
#include "core/call.h"
#include "core/check.h"
#include "dense/common/single.h"
#include "dense/common/subspace.h"
#include "dense/svd/choice.h"
#include "dense/svd/outputs.h"

static bool check_operands(kt_lane *lane, const ketla_matrix *a, kt_svd_outputs out,
                           const kt_svd_problem *problem) {
    return KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"u", out.u, KT_OPTIONAL_OUTPUT},
                             {"s", out.s, KT_OPTIONAL_OUTPUT}, {"vh", out.vh, KT_OPTIONAL_OUTPUT},
                             {"spectrum", problem->rule.spectrum, KT_OPTIONAL_OUTPUT}) &&
           kt_check_vector(lane, "spectrum", problem->rule.spectrum, ketla_dtype_real(a->dtype),
                           kt_min(a->rows, a->cols));
}

static bool check_shapes(kt_lane *lane, const ketla_matrix *a, kt_svd_outputs out, int64_t u_cols,
                         int64_t length, int64_t vh_rows) {
    return kt_check_matrix(lane, "u", out.u, a->dtype, a->rows, u_cols) &&
           kt_check_vector(lane, "s", out.s, ketla_dtype_real(a->dtype), length) &&
           kt_check_matrix(lane, "vh", out.vh, a->dtype, vh_rows, a->cols);
}

static void factorize(kt_lane *lane, const kt_svd_problem *problem, kt_svd_outputs out,
                      int64_t capacity, ketla_report *report) {
    kt_progress(lane, "svd", 0.0);
    kt_svd svd = kt_run_svd(lane, problem, report);
    kt_store_svd(lane, problem, &svd, out, capacity, report);
    kt_progress(lane, "svd", 1.0);
}

void kt_single_svd(kt_lane *lane, ketla_algorithm algorithm, bool vectors, ketla_matrix a,
                   ketla_matrix u, ketla_matrix s, ketla_matrix vh, ketla_report *report) {
    kt_svd_problem problem = {a, .options.algorithm = algorithm, .vectors = vectors,
                              .all_values = true};
    factorize(lane, &problem, (kt_svd_outputs){&u, &s, &vh}, u.cols, report);
}

ketla_status ketla_svd(ketla_context *context, const ketla_matrix *a, const ketla_matrix *u,
                       const ketla_matrix *s, const ketla_matrix *vh,
                       const ketla_svd_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    kt_svd_outputs out = {u, s, vh};
    kt_svd_problem problem = {.vectors = u != NULL || vh != NULL, .all_values = true};
    ketla_report result = {0};
    if (kt_read_svd_options(lane, options, false, &problem) &&
        kt_check_struct(lane, "report", report) && check_operands(lane, a, out, &problem)) {
        int64_t order = kt_min(a->rows, a->cols);
        int64_t u_cols = u != NULL && u->cols == a->rows ? a->rows : order;
        int64_t vh_rows = vh != NULL && vh->rows == a->cols ? a->cols : order;
        problem.a = *a;
        problem.full = u_cols > order || vh_rows > order;
        if (check_shapes(lane, a, out, u_cols, order, vh_rows)) {
            factorize(lane, &problem, out, order, &result);
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}

static int64_t output_capacity(const ketla_matrix *a, kt_svd_outputs out) {
    if (out.u != NULL || out.vh != NULL) {
        return out.u != NULL ? out.u->cols : out.vh->rows;
    }
    return out.s != NULL ? out.s->rows * out.s->cols : kt_min(a->rows, a->cols);
}

static bool approximate(kt_lane *lane, const kt_svd_problem *problem, kt_svd_outputs out,
                        int64_t capacity, ketla_report *report) {
    const ketla_svd_options *own = &problem->options;
    ketla_ragged_options options = {.starts = own->start, own->start_side, own->approximate_steps};
    kt_approximation job = {KT_BLOCK_SVD, &problem->a, &problem->rule, options,
                            out.u,        out.s,       out.vh,         capacity};
    return kt_approximate_single(lane, &job, report);
}

void kt_checked_svd(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *truncation,
                    const ketla_matrix *u, const ketla_matrix *s, const ketla_matrix *vh,
                    const ketla_svd_options *options, ketla_report *report) {
    kt_svd_outputs out = {u, s, vh};
    kt_svd_problem problem = {.vectors = u != NULL || vh != NULL};
    if (kt_read_truncation(lane, truncation, &problem.rule) &&
        kt_read_svd_options(lane, options, true, &problem) &&
        check_operands(lane, a, out, &problem) &&
        kt_check_start(lane, problem.options.start, problem.options.start_side, a->dtype, a->rows,
                       a->cols)) {
        int64_t capacity = output_capacity(a, out);
        problem.a = *a;
        problem.all_values = problem.rule.spectrum != NULL;
        if (check_shapes(lane, a, out, capacity, capacity, capacity) &&
            !approximate(lane, &problem, out, capacity, report)) {
            factorize(lane, &problem, out, capacity, report);
        }
    }
}

ketla_status ketla_svd_truncated(ketla_context *context, const ketla_matrix *a,
                                 const ketla_truncation *truncation, const ketla_matrix *u,
                                 const ketla_matrix *s, const ketla_matrix *vh,
                                 const ketla_svd_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (kt_check_struct(lane, "report", report)) {
        kt_checked_svd(lane, a, truncation, u, s, vh, options, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}
