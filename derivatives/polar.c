/* The derivatives of the polar decomposition A = W P, from the SVD A = U S V^H. They divide by sums
 * of singular values and never by gaps, so multiplets do no harm. With C = U^H dA V:
 *
 *   dW = U [2 skew(C)_ij / (s_i + s_j)] V^H + (1 - U U^H) dA V S^-1 V^H + U S^-1 Y^H
 *   dP = V [2 herm(S C)_ij / (s_i + s_j)] V^H + 2 herm(Y V^H),   where Y = (1 - V V^H) dA^H U
 *
 * The first map is its own adjoint. */
#include "derivatives/polar.h"

#include <math.h>

#include "core/call.h"
#include "core/check.h"
#include "core/scaling.h"
#include "dense/common/single.h"
#include "derivatives/algebra.h"

/* The values are those of a over `unit`. */
typedef struct polar {
    ketla_matrix u, v;
    double *values, *inverses;
    double unit, width;
} polar;

static polar decompose(kt_lane *lane, const kt_polar_job *job) {
    ketla_matrix a = kt_scratch(lane, job->a->dtype, job->a->rows, job->a->cols);
    int64_t order = kt_min(a.rows, a.cols);
    polar f = {kt_scratch(lane, a.dtype, a.rows, order), kt_scratch(lane, a.dtype, a.cols, order),
               kt_host_scratch(lane, order, sizeof(double)),
               kt_host_scratch(lane, order, sizeof(double)),
               .unit = fmax(kt_load_finite(lane, "a", job->a, a), DBL_MIN)};
    kt_apply_scale(lane, 1 / f.unit, a);
    if (kt_ok(lane) && order > 0) {
        kt_single_svd(lane, KETLA_ALGORITHM_AUTO, true, a, f.u,
                      ketla_vector(KETLA_F64, f.values, order), ketla_adjoint(f.v),
                      &(ketla_report){0});
    }
    double tie = kt_degeneracy_of(&job->options, a.dtype, kt_max(a.rows, a.cols));
    for (int64_t j = 0; j < order && kt_ok(lane); j++) {
        f.width = job->options.broadening * f.values[0];
        f.inverses[j] = kt_broadened_inverse(f.values[j], f.width);
        if (f.width == 0 && f.values[j] <= tie * f.values[0]) {
            kt_fail(lane, KETLA_ERROR_NO_DERIVATIVE,
                    "singular value %" PRId64
                    " (from 0) of a is zero to rounding, where the isometry "
                    "jumps and the positive factor has a kink",
                    j);
        }
    }
    return f;
}

/* Multiplies entry (i, j) by 2 / (s_i + s_j). */
static ketla_matrix over_sums(kt_lane *lane, const polar *f, ketla_matrix a) {
    kt_divide_entries(lane, (kt_divisors){f->values, 1, f->values, .width = f->width}, a);
    kt_apply_scale(lane, 2, a);
    return a;
}

/* Returns (1 - V V^H) x for a new matrix x. */
static ketla_matrix outside_v(kt_lane *lane, const polar *f, ketla_matrix x) {
    kt_project_out(lane, f->v, x);
    return x;
}

/* Returns unit times dW for this tangent. */
static ketla_matrix vary_isometry(kt_lane *lane, const polar *f, ketla_matrix da) {
    ketla_matrix x = kt_new_product(lane, da, f->v);
    ketla_matrix twist = over_sums(lane, f, kt_skew_part(lane, kt_project_out(lane, f->u, x)));
    kt_scale_by(lane, f->inverses, x);
    kt_gemm(lane, ketla_real(1), f->u, twist, ketla_real(da.rows > da.cols), x);
    ketla_matrix result = kt_new_product(lane, x, ketla_adjoint(f->v));
    if (da.rows < da.cols) {
        ketla_matrix y = outside_v(lane, f, kt_new_product(lane, ketla_adjoint(da), f->u));
        kt_scale_by(lane, f->inverses, y);
        kt_add_product(lane, f->u, ketla_adjoint(y), result);
    }
    return result;
}

static ketla_matrix vary_modulus(kt_lane *lane, const polar *f, ketla_matrix da) {
    ketla_matrix y = kt_new_product(lane, ketla_adjoint(da), f->u);
    ketla_matrix coupling = kt_project_out(lane, f->v, y);
    kt_scale_by(lane, f->values, coupling);
    ketla_matrix stretch = over_sums(lane, f, kt_hermitian_part(lane, coupling));
    kt_gemm(lane, ketla_real(1), f->v, stretch, ketla_real(2), y);
    return kt_hermitian_part(lane, kt_new_product(lane, y, ketla_adjoint(f->v)));
}

static void pull_back_modulus(kt_lane *lane, const polar *f, ketla_matrix p_bar,
                              ketla_matrix a_bar) {
    ketla_matrix y = kt_new_product(lane, kt_hermitian_part(lane, p_bar), f->v);
    ketla_matrix stretch = over_sums(lane, f, kt_project_out(lane, f->v, y));
    kt_scale_by(lane, f->values, stretch);
    kt_gemm(lane, ketla_real(1), f->v, stretch, ketla_real(2), y);
    kt_add_product(lane, f->u, ketla_adjoint(y), a_bar);
}

void kt_differentiate_polar(kt_lane *lane, const kt_polar_job *job) {
    ketla_matrix a = *job->a;
    polar f = decompose(lane, job);
    ketla_matrix change = kt_scratch(lane, a.dtype, a.rows, a.cols);
    if (job->forward) {
        kt_load_finite(lane, "da", job->a_change, change);
        if (job->u_change != NULL) {
            kt_store_result(lane, "du", 1 / f.unit, vary_isometry(lane, &f, change), job->u_change);
        }
        if (job->p_change != NULL) {
            kt_store_result(lane, "dp", 1.0, vary_modulus(lane, &f, change), job->p_change);
        }
        return;
    }
    if (kt_load_finite(lane, "u_bar", job->u_change, change) > 0) {
        change = vary_isometry(lane, &f, change);
        kt_apply_scale(lane, 1 / f.unit, change);
    }
    if (job->p_change != NULL) {
        ketla_matrix p_bar = kt_scratch(lane, a.dtype, a.cols, a.cols);
        kt_load_finite(lane, "p_bar", job->p_change, p_bar);
        pull_back_modulus(lane, &f, p_bar, change);
    }
    kt_store_result(lane, "a_bar", 1.0, change, job->a_change);
}

static ketla_status run(kt_lane *lane, kt_polar_job *job, const ketla_derivative_options *options) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    static const char *const names[][3] = {{"a_bar", "u_bar", "p_bar"}, {"da", "du", "dp"}};
    const char *const *name = names[job->forward];
    const ketla_matrix *a = job->a;
    kt_role of_a = job->forward ? KT_OPTIONAL_INPUT : KT_OPTIONAL_OUTPUT;
    kt_role of_factors = job->forward ? KT_OPTIONAL_OUTPUT : KT_OPTIONAL_INPUT;
    if (kt_read_derivative_options(lane, options, &job->options) &&
        KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {name[0], job->a_change, of_a},
                          {name[1], job->u_change, of_factors},
                          {name[2], job->p_change, of_factors}) &&
        kt_check_matrix(lane, name[0], job->a_change, a->dtype, a->rows, a->cols) &&
        kt_check_matrix(lane, name[1], job->u_change, a->dtype, a->rows, a->cols) &&
        kt_check_matrix(lane, name[2], job->p_change, a->dtype, a->cols, a->cols)) {
        kt_differentiate_polar(lane, job);
    }
    return kt_call_end(lane);
}

ketla_status ketla_polar_pullback(ketla_context *context, const ketla_matrix *a,
                                  const ketla_matrix *u_bar, const ketla_matrix *p_bar,
                                  const ketla_matrix *a_bar,
                                  const ketla_derivative_options *options) {
    kt_polar_job job = {false, a, a_bar, u_bar, .p_change = p_bar};
    return run(kt_call_begin(context, __func__), &job, options);
}

ketla_status ketla_polar_pushforward(ketla_context *context, const ketla_matrix *a,
                                     const ketla_matrix *da, const ketla_matrix *du,
                                     const ketla_matrix *dp,
                                     const ketla_derivative_options *options) {
    kt_polar_job job = {true, a, da, du, .p_change = dp};
    return run(kt_call_begin(context, __func__), &job, options);
}
