/* The derivatives of A = L L^H. If F takes a lower triangle and halves its diagonal,
 *
 *   dL = L F(L^-1 dA L^-H),    A_bar = L^-H herm(F(L^H L_bar)) L^-1
 *
 * An upper factor is the adjoint of L. */
#include "core/call.h"
#include "core/check.h"
#include "core/scaling.h"
#include "dense/solve/elimination.h"
#include "derivatives/algebra.h"
#include "derivatives/job.h"

static ketla_matrix as_lower(ketla_triangle triangle, ketla_matrix a) {
    return triangle == KETLA_UPPER ? ketla_adjoint(a) : a;
}

static ketla_matrix vary_factor(kt_lane *lane, ketla_matrix l, ketla_matrix da) {
    ketla_matrix inner = kt_hermitian_part(lane, da);
    kt_refuse_zero_pivot(lane, kt_substitute(lane, KETLA_LOWER, l, inner));
    kt_solve_triangular(lane, KT_RIGHT, KETLA_UPPER, ketla_adjoint(l), inner);
    kt_copy_part(lane, KT_LOWER, 1.0, inner, inner);
    kt_apply_scale(lane, 0.5, ketla_diagonal(inner));
    return kt_new_product(lane, l, inner);
}

static ketla_matrix pull_back_factor(kt_lane *lane, ketla_matrix l, ketla_matrix l_bar) {
    kt_copy_part(lane, KT_LOWER, 0.5, l_bar, l_bar);
    ketla_matrix inner = kt_new_product(lane, ketla_adjoint(l), l_bar);
    kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, inner, inner);
    kt_refuse_zero_pivot(
        lane, kt_substitute(lane, KETLA_UPPER, kt_new_copy(lane, ketla_adjoint(l)), inner));
    kt_solve_triangular(lane, KT_RIGHT, KETLA_LOWER, l, inner);
    return kt_hermitian_part(lane, inner);
}

static ketla_status run(kt_lane *lane, bool forward, const ketla_matrix *factor,
                        const ketla_matrix *given, const ketla_matrix *result,
                        const ketla_derivative_options *options) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    const char *input = forward ? "da" : "factor_bar";
    const char *output = forward ? "dfactor" : "a_bar";
    ketla_derivative_options ours;
    if (kt_read_derivative_options(lane, options, &ours) &&
        KT_CHECK_OPERANDS(lane, {"factor", factor, KT_INPUT}, {input, given, KT_OPTIONAL_INPUT},
                          {output, result, KT_OPTIONAL_OUTPUT}) &&
        kt_check_square(lane, "factor", factor) &&
        kt_check_matrix(lane, input, given, factor->dtype, factor->rows, factor->rows) &&
        kt_check_matrix(lane, output, result, factor->dtype, factor->rows, factor->rows)) {
        ketla_matrix l = kt_scratch(lane, factor->dtype, factor->rows, factor->rows);
        ketla_matrix change = kt_scratch(lane, l.dtype, l.rows, l.rows);
        kt_load_finite(lane, "factor", factor, as_lower(ours.triangle, l));
        kt_load_finite(lane, input, given, as_lower(ours.triangle, change));
        kt_copy_part(lane, KT_LOWER, 1.0, l, l);
        change = forward ? vary_factor(lane, l, change) : pull_back_factor(lane, l, change);
        kt_store_result(lane, output, 1.0, as_lower(ours.triangle, change), result);
    }
    return kt_call_end(lane);
}

ketla_status ketla_cholesky_pullback(ketla_context *context, const ketla_matrix *factor,
                                     const ketla_matrix *factor_bar, const ketla_matrix *a_bar,
                                     const ketla_derivative_options *options) {
    return run(kt_call_begin(context, __func__), false, factor, factor_bar, a_bar, options);
}

ketla_status ketla_cholesky_pushforward(ketla_context *context, const ketla_matrix *factor,
                                        const ketla_matrix *da, const ketla_matrix *dfactor,
                                        const ketla_derivative_options *options) {
    return run(kt_call_begin(context, __func__), true, factor, da, dfactor, options);
}
