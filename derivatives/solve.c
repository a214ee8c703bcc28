/* The derivatives of the solution of A X = B, for a general or a triangular A:
 *
 *   dX = A^-1 (dB - dA X),    B_bar = A^-H X_bar,    A_bar = -B_bar X^H
 *
 * The solves are the public ones, with their scaling and their guards. */
#include "ketla/solve.h"

#include "core/call.h"
#include "core/check.h"
#include "derivatives/algebra.h"
#include "derivatives/job.h"

typedef struct solve_job {
    bool forward, triangular;
    const ketla_matrix *a, *x, *a_change, *b_change, *x_change;
    ketla_derivative_options options;
    ketla_matrix right; /* the right side, and then the solution */
} solve_job;

static ketla_status solve_in_place(void *subject, ketla_context *context) {
    const solve_job *job = subject;
    ketla_matrix a = job->forward ? *job->a : ketla_adjoint(*job->a);
    bool lower = (job->options.triangle == KETLA_LOWER) == job->forward;
    ketla_solve_triangular_options options = {sizeof options, lower ? KETLA_LOWER : KETLA_UPPER,
                                              job->options.unit_diagonal};
    return job->triangular ? ketla_solve_triangular(context, &a, &job->right, &job->right, &options)
                           : ketla_solve(context, &a, &job->right, &job->right, NULL, NULL);
}

/* Zeroes the entries that a triangular solve does not read. */
static void keep_read_part(kt_lane *lane, const solve_job *job, ketla_matrix a) {
    static const kt_part parts[][2] = {{KT_LOWER, KT_STRICT_LOWER}, {KT_UPPER, KT_STRICT_UPPER}};
    if (job->triangular) {
        kt_copy_part(lane, parts[job->options.triangle][job->options.unit_diagonal != 0], 1.0, a,
                     a);
    }
}

static void differentiate(kt_lane *lane, solve_job *job) {
    ketla_matrix x = kt_scratch(lane, job->x->dtype, job->x->rows, job->x->cols);
    ketla_matrix square = kt_scratch(lane, x.dtype, x.rows, job->a_change != NULL ? x.rows : 0);
    job->right = kt_scratch(lane, x.dtype, x.rows, x.cols);
    kt_load_finite(lane, "x", job->x, x);
    kt_load_finite(lane, job->forward ? "db" : "x_bar",
                   job->forward ? job->b_change : job->x_change, job->right);
    if (job->forward && job->a_change != NULL) {
        kt_load_finite(lane, "da", job->a_change, square);
        keep_read_part(lane, job, square);
        kt_subtract_product(lane, square, x, job->right);
    }
    if (kt_ok(lane)) {
        kt_call_back(lane, job->forward ? "the solve with a" : "the solve with a's adjoint",
                     solve_in_place, job);
    }
    if (!job->forward && job->a_change != NULL) {
        kt_gemm(lane, ketla_real(-1), job->right, ketla_adjoint(x), ketla_real(0), square);
        keep_read_part(lane, job, square);
        kt_store_result(lane, "a_bar", 1.0, square, job->a_change);
    }
    kt_store_result(lane, job->forward ? "dx" : "b_bar", 1.0, job->right,
                    job->forward ? job->x_change : job->b_change);
}

static ketla_status run(kt_lane *lane, solve_job job, const ketla_derivative_options *options) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    static const char *const names[][3] = {{"a_bar", "b_bar", "x_bar"}, {"da", "db", "dx"}};
    const char *const *name = names[job.forward];
    const ketla_matrix *a = job.a;
    kt_role of_inputs = job.forward ? KT_OPTIONAL_INPUT : KT_OPTIONAL_OUTPUT;
    kt_role of_x = job.forward ? KT_OPTIONAL_OUTPUT : KT_OPTIONAL_INPUT;
    if (kt_read_derivative_options(lane, options, &job.options) &&
        KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"x", job.x, KT_INPUT},
                          {name[0], job.a_change, of_inputs}, {name[1], job.b_change, of_inputs},
                          {name[2], job.x_change, of_x}) &&
        kt_check_square(lane, "a", a) &&
        kt_check_matrix(lane, "x", job.x, a->dtype, a->rows, job.x->cols) &&
        kt_check_matrix(lane, name[0], job.a_change, a->dtype, a->rows, a->rows) &&
        kt_check_matrix(lane, name[1], job.b_change, a->dtype, a->rows, job.x->cols) &&
        kt_check_matrix(lane, name[2], job.x_change, a->dtype, a->rows, job.x->cols)) {
        differentiate(lane, &job);
    }
    return kt_call_end(lane);
}

ketla_status ketla_solve_pullback(ketla_context *context, const ketla_matrix *a,
                                  const ketla_matrix *x, const ketla_matrix *x_bar,
                                  const ketla_matrix *a_bar, const ketla_matrix *b_bar) {
    solve_job job = {.a = a, x, a_bar, b_bar, x_bar};
    return run(kt_call_begin(context, __func__), job, NULL);
}

ketla_status ketla_solve_pushforward(ketla_context *context, const ketla_matrix *a,
                                     const ketla_matrix *x, const ketla_matrix *da,
                                     const ketla_matrix *db, const ketla_matrix *dx) {
    solve_job job = {.forward = true, .a = a, x, da, db, dx};
    return run(kt_call_begin(context, __func__), job, NULL);
}

ketla_status ketla_solve_triangular_pullback(ketla_context *context, const ketla_matrix *a,
                                             const ketla_matrix *x, const ketla_matrix *x_bar,
                                             const ketla_matrix *a_bar, const ketla_matrix *b_bar,
                                             const ketla_derivative_options *options) {
    solve_job job = {.triangular = true, a, x, a_bar, b_bar, x_bar};
    return run(kt_call_begin(context, __func__), job, options);
}

ketla_status ketla_solve_triangular_pushforward(ketla_context *context, const ketla_matrix *a,
                                                const ketla_matrix *x, const ketla_matrix *da,
                                                const ketla_matrix *db, const ketla_matrix *dx,
                                                const ketla_derivative_options *options) {
    solve_job job = {.forward = true, .triangular = true, a, x, da, db, dx};
    return run(kt_call_begin(context, __func__), job, options);
}
