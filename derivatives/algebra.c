#include "derivatives/algebra.h"

#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"

ketla_matrix kt_new_copy(kt_lane *lane, ketla_matrix a) {
    ketla_matrix copy = kt_scratch(lane, a.dtype, a.rows, a.cols);
    kt_copy(lane, a, copy);
    return copy;
}

ketla_matrix kt_new_product(kt_lane *lane, ketla_matrix a, ketla_matrix b) {
    ketla_matrix product = kt_scratch(lane, a.dtype, a.rows, b.cols);
    kt_multiply(lane, a, b, product);
    return product;
}

static ketla_matrix mirrored_half(kt_lane *lane, double sign, ketla_matrix a) {
    ketla_matrix part = kt_new_copy(lane, a);
    kt_axpby(lane, ketla_real(sign / 2), ketla_adjoint(a), ketla_real(0.5), part);
    return part;
}

ketla_matrix kt_hermitian_part(kt_lane *lane, ketla_matrix a) {
    return mirrored_half(lane, 1, a);
}

ketla_matrix kt_skew_part(kt_lane *lane, ketla_matrix a) {
    return mirrored_half(lane, -1, a);
}

double kt_trace_of(kt_lane *lane, ketla_matrix a) {
    const double *diagonal = kt_fetch_real(lane, kt_real_parts(ketla_diagonal(a)));
    double trace = 0;
    for (int64_t i = 0; i < a.rows && kt_ok(lane); i++) {
        trace += diagonal[i];
    }
    return trace;
}

void kt_add(kt_lane *lane, double factor, ketla_matrix x, ketla_matrix y) {
    kt_axpby(lane, ketla_real(factor), x, ketla_real(1), y);
}

void kt_add_product(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c) {
    kt_gemm(lane, ketla_real(1), a, b, ketla_real(1), c);
}

ketla_matrix kt_project_out(kt_lane *lane, ketla_matrix basis, ketla_matrix x) {
    ketla_matrix inside = kt_new_product(lane, ketla_adjoint(basis), x);
    kt_subtract_product(lane, basis, inside, x);
    return inside;
}

void kt_scale_by(kt_lane *lane, const double *factors, ketla_matrix a) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_scale_columns(lane, kt_stage_values(lane, factors, a.cols), a);
    kt_scratch_release(lane, mark);
}

/* To scale the columns of this view is to scale each entry. */
static ketla_matrix as_one_row(ketla_matrix a) {
    a.cols *= a.rows;
    a.rows = a.row_stride = a.col_stride = 1;
    return a;
}

void kt_multiply_entries(kt_lane *lane, ketla_matrix factors, ketla_matrix a) {
    kt_scale_columns(lane, ketla_transpose(as_one_row(factors)), as_one_row(a));
}

void kt_divide_entries(kt_lane *lane, kt_divisors by, ketla_matrix a) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix x = kt_scratch(lane, KETLA_F64, a.rows, 1);
    kt_copy_part(lane, KT_ALL, -by.sign, kt_stage_values(lane, by.x, a.rows), x);
    double tie = by.width > 0 ? 0 : fmax(by.tie, kt_least_divisor(a.dtype));
    kt_differences differences = {x, kt_stage_values(lane, by.y, a.cols), by.width, tie};
    kt_divide_by_differences(lane, differences, a);
    kt_scratch_release(lane, mark);
}

double kt_load_finite(kt_lane *lane, const char *name, const ketla_matrix *outside,
                      ketla_matrix target) {
    if (outside == NULL) {
        kt_fill(lane, 0.0, target);
        return 0;
    }
    kt_load(lane, *outside, target);
    double largest = kt_reduce(lane, KT_MAX_PART, 1.0, target);
    if (!isfinite(largest)) {
        kt_refuse_nonfinite(lane, name, target, 0);
    }
    return kt_ok(lane) ? largest : 0;
}

double *kt_load_values(kt_lane *lane, const char *name, ketla_matrix outside, int64_t count) {
    double *values =
        kt_fetch_real(lane, kt_stage_input(lane, kt_rows(kt_as_column(outside), 0, count)));
    for (int64_t j = 0; j < count && kt_ok(lane); j++) {
        if (!isfinite(values[j])) {
            kt_fail(lane, KETLA_ERROR_NONFINITE,
                    "%s has a non-finite entry at %" PRId64 " (from 0)", name, j);
        }
    }
    return values;
}

void kt_store_result(kt_lane *lane, const char *name, double scale, ketla_matrix result,
                     const ketla_matrix *outside) {
    if (outside != NULL) {
        kt_apply_scale(lane, scale, result);
        kt_check_fits(lane, name, result.dtype, kt_reduce(lane, KT_MAX_PART, 1.0, result));
        kt_store_padded(lane, result, *outside);
    }
}
