#include "sparse/spmm.h"

#include "core/call.h"
#include "core/primitives.h"
#include "core/staging.h"
#include "ketla/sparse_product.h"
#include "sparse/descriptor.h"
#include "sparse/forms.h"
#include "sparse/input.h"

void kt_spmm(kt_lane *lane, ketla_scalar alpha, ketla_sparse a, ketla_matrix x, ketla_scalar beta,
             ketla_matrix y) {
    const kt_sparse_table *slots = kt_sparse_slots(lane);
    bool has_terms = a.count > 0 && !kt_is_zero(alpha) && !kt_is_empty(y);
    if (has_terms && a.format == KETLA_CSR) {
        KT_CALL_SLOT(lane, true, slots->multiply_rows(lane, alpha, a, x, beta, y));
        return;
    }
    if (beta.re != 1 || beta.im != 0) {
        kt_axpby(lane, ketla_real(0), y, beta, y);
    }
    KT_CALL_SLOT(lane, has_terms, slots->multiply_scattered(lane, alpha, a, x, y));
}

static bool check_call(kt_lane *lane, ketla_scalar alpha, const ketla_sparse *a,
                       const ketla_matrix *x, ketla_scalar beta, const ketla_matrix *y,
                       const ketla_spmm_options *given, ketla_spmm_options *options) {
    return kt_read_struct(lane, "options", given, options, sizeof *options) &&
           kt_check_range(lane, "reserved", options->reserved, 0, 0) &&
           KT_CHECK_SPARSE(lane, {"a", KT_INPUT, .sparse = a}, {"x", KT_INPUT, .dense = x},
                           {"y", KT_OUTPUT, .dense = y}) &&
           kt_check_scalar(lane, "alpha", alpha, a->dtype) &&
           kt_check_scalar(lane, "beta", beta, a->dtype);
}

static void multiply(kt_lane *lane, ketla_scalar alpha, ketla_sparse outside, ketla_matrix x,
                     ketla_scalar beta, ketla_matrix y, bool repeatable) {
    ketla_sparse a = kt_sparse_input(lane, "a", outside);
    if (repeatable && a.format != KETLA_CSR && kt_device_of(lane)->space != KETLA_HOST) {
        a = kt_sparse_rows(lane, a);
    }
    ketla_matrix staged = kt_stage_scaled(lane, beta, y);
    kt_spmm(lane, alpha, a, kt_stage_scaled(lane, alpha, x), beta, staged);
    kt_store(lane, staged, y);
}

ketla_status ketla_spmm(ketla_context *context, ketla_scalar alpha, const ketla_sparse *a,
                        const ketla_matrix *x, ketla_scalar beta, const ketla_matrix *y,
                        const ketla_spmm_options *options) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_spmm_options ours;
    if (check_call(lane, alpha, a, x, beta, y, options, &ours) &&
        kt_check_matrix(lane, "x", x, a->dtype, a->cols, x->cols) &&
        kt_check_matrix(lane, "y", y, a->dtype, a->rows, x->cols)) {
        multiply(lane, alpha, *a, *x, beta, *y, ours.repeatable != 0);
    }
    return kt_call_end(lane);
}

ketla_status ketla_spmv(ketla_context *context, ketla_scalar alpha, const ketla_sparse *a,
                        const ketla_matrix *x, ketla_scalar beta, const ketla_matrix *y,
                        const ketla_spmm_options *options) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_spmm_options ours;
    if (check_call(lane, alpha, a, x, beta, y, options, &ours) &&
        kt_check_vector(lane, "x", x, a->dtype, a->cols) &&
        kt_check_vector(lane, "y", y, a->dtype, a->rows)) {
        multiply(lane, alpha, *a, kt_as_column(*x), beta, kt_as_column(*y), ours.repeatable != 0);
    }
    return kt_call_end(lane);
}
