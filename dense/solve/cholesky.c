/* A = L L^H for a positive definite A. The vendor's routine factors s A for a power of two s that
 * keeps the entries in range, and L is that factor over sqrt(s). */
#include "dense/solve/cholesky.h"

#include <inttypes.h>
#include <math.h>

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/solve/tiny.h"
#include "ketla/solve.h"

double kt_load_cholesky(kt_lane *lane, const char *name, ketla_triangle triangle,
                        ketla_matrix outside, ketla_matrix work) {
    double scale =
        kt_centred_scale(lane, kt_load_hermitian(lane, name, triangle, outside, work), work);
    kt_apply_scale(lane, scale, work);
    int64_t minor = kt_vendor_cholesky(lane, work);
    if (minor != 0) {
        kt_fail(lane, KETLA_ERROR_NOT_DEFINITE,
                "%s is not positive definite: its leading minor of order %" PRId64 " is not", name,
                minor);
    } else if (!kt_is_finite(lane, ketla_diagonal(work))) {
        /* A pivot that overflows to NaN passes some vendors' test for a positive one. */
        kt_fail(lane, KETLA_ERROR_NOT_DEFINITE, "%s is not positive definite: its factor overflows",
                name);
    }
    return scale;
}

static ketla_matrix as_lower(ketla_triangle triangle, ketla_matrix a) {
    return triangle == KETLA_LOWER ? a : ketla_adjoint(a);
}

static void factor_by_vendor(kt_lane *lane, ketla_triangle triangle, ketla_matrix a,
                             const ketla_matrix *factor) {
    ketla_matrix work = kt_scratch(lane, a.dtype, a.rows, a.rows);
    double scale = kt_load_cholesky(lane, "a", triangle, a, work);
    if (factor != NULL) {
        kt_copy_part(lane, KT_LOWER, 1 / sqrt(scale), work, work);
        kt_store(lane, as_lower(triangle, work), *factor);
    }
}

ketla_status ketla_cholesky(ketla_context *context, const ketla_matrix *a,
                            const ketla_matrix *factor, const ketla_cholesky_options *options,
                            ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_cholesky_options ours;
    ketla_report result = {.algorithm = KETLA_ALGORITHM_VENDOR};
    if (kt_read_struct(lane, "options", options, &ours, sizeof ours) &&
        kt_check_algorithm(lane, ours.algorithm, 0) &&
        kt_check_range(lane, "triangle", ours.triangle, KETLA_LOWER, KETLA_UPPER) &&
        kt_check_struct(lane, "report", report) &&
        KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"factor", factor, KT_OPTIONAL_OUTPUT}) &&
        kt_check_square(lane, "a", a) &&
        kt_check_matrix(lane, "factor", factor, a->dtype, a->rows, a->rows) &&
        kt_progress(lane, "cholesky", 0.0)) {
        if (ours.algorithm != KETLA_ALGORITHM_AUTO || factor == NULL ||
            !kt_tiny_cholesky(lane, as_lower(ours.triangle, *a),
                              as_lower(ours.triangle, *factor))) {
            factor_by_vendor(lane, ours.triangle, *a, factor);
        }
        result.rank = a->rows;
        kt_progress(lane, "cholesky", 1.0);
    }
    return kt_call_end_reporting(lane, &result, report);
}
