/* The derivatives of Y = exp(t A). The exponential of [B, E; 0, B] has in its upper right block the
 * derivative of exp(B) along E (Mathias, 1996). The pushforward takes B = t A and E = t dA, and the
 * pullback takes B = (t A)^H and E = conj(t) Y_bar. */
#include "derivatives/expm.h"

#include <math.h>

#include "core/call.h"
#include "core/check.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "derivatives/algebra.h"
#include "ketla/derivatives.h"
#include "krylov/operator.h"

static ketla_status exponentiate(void *matrix, ketla_context *context) {
    return ketla_expm(context, ketla_real(1), matrix, matrix, NULL);
}

/* t need not fit a's type, and only a copy's scale is a double. */
static void multiply_by(kt_lane *lane, ketla_scalar t, double factor, ketla_matrix a) {
    double size = hypot(t.re, t.im);
    kt_apply_scale(lane, size * factor, a);
    if (t.re != size) {
        kt_axpby(lane, ketla_complex(t.re / size, t.im / size), a, ketla_real(0), a);
    }
}

void kt_differentiate_expm(kt_lane *lane, bool forward, ketla_scalar t, ketla_matrix a,
                           const ketla_matrix *given, const ketla_matrix *result) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t order = a.rows;
    ketla_matrix doubled = kt_scratch(lane, a.dtype, 2 * order, 2 * order);
    ketla_matrix b = ketla_block(doubled, 0, 0, order, order);
    ketla_matrix e = ketla_block(doubled, 0, order, order, order);
    t.im = forward ? t.im : -t.im;
    kt_load_finite(lane, "a", &a, forward ? b : ketla_adjoint(b));
    multiply_by(lane, t, 1, b);
    kt_copy(lane, b, ketla_block(doubled, order, order, order, order));
    kt_fill(lane, 0.0, ketla_block(doubled, order, 0, order, order));
    /* With a norm of 1, E adds no squarings. */
    double size = fmax(kt_load_finite(lane, forward ? "da" : "y_bar", given, e), DBL_MIN);
    kt_apply_scale(lane, 1 / size, e);
    double norm = fmax(kt_worst_column(lane, KT_SUM_MODULI, e), 1);
    kt_apply_scale(lane, 1 / norm, e);
    if (kt_check_fits(lane, "t a", a.dtype, kt_reduce(lane, KT_MAX_PART, 1.0, b))) {
        kt_call_back(lane, "the exponential of twice the order", exponentiate, &doubled);
    }
    multiply_by(lane, t, size * norm, e);
    kt_store_result(lane, forward ? "dy" : "a_bar", 1.0, e, result);
    kt_scratch_release(lane, mark);
}

static ketla_status run(kt_lane *lane, bool forward, ketla_scalar t, const ketla_matrix *a,
                        const ketla_matrix *given, const ketla_matrix *result) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    const char *input = forward ? "da" : "y_bar";
    const char *output = forward ? "dy" : "a_bar";
    if (KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {input, given, KT_OPTIONAL_INPUT},
                          {output, result, KT_OPTIONAL_OUTPUT}) &&
        kt_check_square(lane, "a", a) &&
        kt_check_matrix(lane, input, given, a->dtype, a->rows, a->rows) &&
        kt_check_matrix(lane, output, result, a->dtype, a->rows, a->rows) &&
        kt_check_time(lane, t, a->dtype)) {
        kt_differentiate_expm(lane, forward, t, *a, given, result);
    }
    return kt_call_end(lane);
}

ketla_status ketla_expm_pullback(ketla_context *context, ketla_scalar t, const ketla_matrix *a,
                                 const ketla_matrix *y_bar, const ketla_matrix *a_bar) {
    return run(kt_call_begin(context, __func__), false, t, a, y_bar, a_bar);
}

ketla_status ketla_expm_pushforward(ketla_context *context, ketla_scalar t, const ketla_matrix *a,
                                    const ketla_matrix *da, const ketla_matrix *dy) {
    return run(kt_call_begin(context, __func__), true, t, a, da, dy);
}
