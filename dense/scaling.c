#include "dense/scaling.h"

#include <inttypes.h>
#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"

/* Binary exponents: those that need no scaling, and the largest of a scale. */
enum { ORDINARY_SINGLE = 12, ORDINARY_DOUBLE = 100, LARGEST_SCALE = 1000 };

double kt_safe_scale(ketla_dtype dtype, double largest) {
    int exponent = largest > 0 ? ilogb(largest) : 0;
    if (kt_abs(exponent) <= (kt_is_single(dtype) ? ORDINARY_SINGLE : ORDINARY_DOUBLE)) {
        return 1.0;
    }
    return ldexp(1.0, (int)kt_max(-LARGEST_SCALE, kt_min(LARGEST_SCALE, -exponent / 2 * 2)));
}

static int64_t first_nonfinite_column(kt_lane *lane, ketla_matrix a) {
    const double *largest = kt_reduce_columns(lane, KT_MAX_PART, a);
    int64_t j = 0;
    while (largest != NULL && j + 1 < a.cols && isfinite(largest[j])) {
        j++;
    }
    return j;
}

double kt_inspect(kt_lane *lane, const char *name, ketla_matrix a) {
    double largest = kt_reduce(lane, KT_MAX_PART, 1.0, a);
    if (isfinite(largest)) {
        return kt_safe_scale(a.dtype, largest);
    }
    int64_t col = first_nonfinite_column(lane, a);
    int64_t row = first_nonfinite_column(lane, ketla_transpose(kt_columns(a, col, 1)));
    double entry = kt_reduce(lane, KT_MAX_PART, 1.0, ketla_block(a, row, col, 1, 1));
    kt_fail(lane, KETLA_ERROR_NONFINITE,
            "%s has a non-finite entry: %s at row %" PRId64 ", column %" PRId64 " (from 0)", name,
            isnan(entry) ? "NaN" : "Inf", row, col);
    return 1.0;
}

double kt_scale_safely(kt_lane *lane, const char *name, ketla_matrix work) {
    double scale = kt_inspect(lane, name, work);
    if (scale != 1.0) {
        kt_copy_part(lane, KT_ALL, scale, work, work);
    }
    return scale;
}

double kt_load_hermitian(kt_lane *lane, const char *name, ketla_triangle triangle,
                         ketla_matrix outside, ketla_matrix work) {
    bool lower = triangle == KETLA_LOWER;
    kt_load_part(lane, lower ? KT_HERMITIAN_LOWER : KT_HERMITIAN_UPPER, 1.0, outside, work);
    if (lower) {
        return kt_scale_safely(lane, name, work);
    }
    /* A message must name the entry that the caller gave, not its mirror image. */
    double largest = kt_reduce(lane, KT_MAX_PART, 1.0, work);
    if (!isfinite(largest)) {
        kt_copy_part(lane, KT_UPPER, 1.0, work, work);
    } else if (kt_safe_scale(work.dtype, largest) == 1.0) {
        return 1.0;
    }
    return kt_scale_safely(lane, name, work);
}

bool kt_is_finite(kt_lane *lane, ketla_matrix a) {
    return isfinite(kt_reduce(lane, KT_MAX_PART, 1.0, a));
}

bool kt_check_fits(kt_lane *lane, const char *name, ketla_dtype dtype, double value) {
    if (!(fabs(value) <= (kt_is_single(dtype) ? (double)FLT_MAX : DBL_MAX))) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "%s overflows: the result is too large for %s", name,
                ketla_dtype_name(dtype));
    }
    return kt_ok(lane);
}

void kt_unscale(kt_lane *lane, const char *name, double numerator, double denominator,
                ketla_matrix result) {
    double scale = numerator / denominator;
    if (!isnormal(scale)) {
        kt_copy_part(lane, KT_ALL, numerator, result, result);
        scale = 1 / denominator;
    }
    if (scale != 1.0) {
        kt_copy_part(lane, KT_ALL, scale, result, result);
    }
    kt_check_fits(lane, name, result.dtype, kt_reduce(lane, KT_MAX_PART, 1.0, result));
}
