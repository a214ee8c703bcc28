/* The element-wise slots. */
#include "tests/strict/strict.h"

static void copy(kt_lane *lane, kt_part part, double scale, ketla_matrix source,
                 ketla_matrix target) {
    EXPECT(source.rows == target.rows && source.cols == target.cols);
    EXPECT(ketla_dtype_is_complex(target.dtype) || !ketla_dtype_is_complex(source.dtype));
    kt_cpu_backend.elements->copy(strict_begin(lane), part, scale, USABLE(STRICT_STRIDED, source),
                                  USABLE(STRICT_STRIDED, target));
}

static void axpby(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
                  ketla_matrix y) {
    EXPECT(strict_has_shape(x, y.dtype, y.rows, y.cols));
    kt_cpu_backend.elements->axpby(strict_begin(lane), alpha, USABLE(STRICT_STRIDED, x), beta,
                                   USABLE(STRICT_STRIDED, y));
}

static void fill(kt_lane *lane, ketla_scalar value, ketla_matrix a) {
    kt_cpu_backend.elements->fill(strict_begin(lane), value, USABLE(STRICT_STRIDED, a));
}

static void fill_randomly(kt_lane *lane, ketla_distribution distribution, uint64_t seed,
                          ketla_matrix a) {
    kt_cpu_backend.elements->random(strict_begin(lane), distribution, seed,
                                    USABLE(STRICT_STRIDED, a));
}

static void scale_columns(kt_lane *lane, ketla_matrix factors, ketla_matrix a) {
    EXPECT(strict_has_shape(factors, a.dtype, a.cols, 1));
    kt_cpu_backend.elements->scale_columns(strict_begin(lane), USABLE(STRICT_STRIDED, factors),
                                           USABLE(STRICT_STRIDED, a));
}

static void reduce_columns(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a,
                           ketla_matrix results) {
    EXPECT(strict_has_shape(results, KETLA_F64, a.cols, 1));
    kt_cpu_backend.elements->reduce_columns(strict_begin(lane), reduction, scale,
                                            USABLE(STRICT_STRIDED, a),
                                            USABLE(STRICT_PLAIN, results));
}

static void dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results) {
    EXPECT(strict_has_shape(x, y.dtype, y.rows, y.cols));
    EXPECT(strict_has_shape(results, KETLA_C128, x.cols, 1));
    kt_cpu_backend.elements->dot_columns(strict_begin(lane), USABLE(STRICT_STRIDED, x),
                                         USABLE(STRICT_STRIDED, y), USABLE(STRICT_PLAIN, results));
}

static void align_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases) {
    EXPECT(strict_has_shape(phases, a.dtype, a.cols, 1));
    kt_cpu_backend.elements->align_columns(strict_begin(lane), share, USABLE(STRICT_STRIDED, a),
                                           USABLE(STRICT_PLAIN, phases));
}

const kt_element_table strict_elements = {
    .copy = copy,
    .axpby = axpby,
    .fill = fill,
    .random = fill_randomly,
    .scale_columns = scale_columns,
    .reduce_columns = reduce_columns,
    .dot_columns = dot_columns,
    .align_columns = align_columns,
};
