#include "bench/inputs.h"

#include "bench/accuracy.h"
#include "bench/baseline.h"
#include "bench/corpus.h"

#include <math.h>

const char *const input_names[INPUT_KIND_COUNT] = {"gaussian", "graded", "rank-deficient", "theta",
                                                   "power"};

static ketla_matrix make_theta(bench_rig *rig, input_spec spec) {
    ketla_matrix theta = read_theta(rig);
    if (spec.rows != theta.rows || spec.cols != theta.cols) {
        rig_fail(rig, "theta is %lld x %lld", (long long)theta.rows, (long long)theta.cols);
    }
    return theta;
}

ketla_matrix make_gaussian(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols,
                           uint64_t seed) {
    ketla_matrix a = rig_matrix(rig, dtype, rows, cols);
    rig_check(rig, ketla_random(rig->context, KETLA_RANDOM_NORMAL, seed, &a));
    return a;
}

/* Mezzadri, "How to generate random matrices from the classical compact groups": Q of a Gaussian
 * matrix is Haar once R's diagonal is made positive. Householder's is real already. */
static ketla_matrix make_haar(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols,
                              uint64_t seed) {
    ketla_matrix gaussian = make_gaussian(rig, dtype, rows, cols, seed);
    vendor_plan plan = baseline_plan(rig, VENDOR_QR, true, gaussian);
    baseline_run_once(rig, &plan);
    ketla_matrix real_diagonal = plan.right;
    real_diagonal.dtype = KETLA_F64;
    real_diagonal.rows = 1;
    real_diagonal.col_stride = (plan.right.col_stride + 1) * (dtype == KETLA_C128 ? 2 : 1);
    double *signs = rig_host(rig, cols * (int64_t)sizeof(double));
    rig->vendor->copy(rig, real_diagonal, ketla_col_major(KETLA_F64, signs, 1, cols));
    for (int64_t j = 0; j < cols; j++) {
        signs[j] = copysign(1, signs[j]);
    }
    rig->vendor->scale_columns(rig, signs, plan.a);
    return plan.a;
}

static const double *graded_spectrum(bench_rig *rig, input_spec spec) {
    int64_t count = smaller(spec.rows, spec.cols);
    double last = is_single(spec.dtype) ? 1e-6 : 1e-14;
    double *values = rig_host(rig, count * (int64_t)sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        values[i] = pow(last, (double)i / (double)larger(count - 1, 1));
    }
    return values;
}

double *power_spectrum(bench_rig *rig, int64_t count) {
    double *values = rig_host(rig, count * (int64_t)sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        values[i] = (i % 2 == 0 ? 1 : -1) * pow(1 + (double)i, -2.5);
    }
    return values;
}

const double *known_spectrum(bench_rig *rig, input_spec spec) {
    if (spec.kind == INPUT_POWER && !is_single(spec.dtype)) {
        int64_t count = smaller(spec.rows, spec.cols);
        double *values = power_spectrum(rig, count);
        for (int64_t i = 0; i < count; i++) {
            values[i] = fabs(values[i]);
        }
        return values;
    }
    return spec.kind == INPUT_GRADED && !is_single(spec.dtype) ? graded_spectrum(rig, spec) : NULL;
}

static ketla_matrix make_unrounded(bench_rig *rig, input_spec spec, bool equal_factors) {
    ketla_dtype dtype = double_dtype(spec.dtype);
    int64_t m = spec.rows, n = spec.cols, k = smaller(m, n);
    uint64_t left_seed = 2 * spec.draw + 1, right_seed = left_seed + 1;
    if (spec.kind == INPUT_GRADED || spec.kind == INPUT_POWER) {
        const double *values =
            spec.kind == INPUT_POWER ? power_spectrum(rig, k) : graded_spectrum(rig, spec);
        ketla_matrix u = make_haar(rig, dtype, m, k, left_seed);
        ketla_matrix v = equal_factors ? u : make_haar(rig, dtype, n, k, right_seed);
        return product_of(rig, scaled_columns(rig, u, values), ketla_adjoint(v));
    }
    if (spec.kind == INPUT_RANK_DEFICIENT) {
        int64_t rank = larger(k / 2, 1);
        ketla_matrix left = make_gaussian(rig, dtype, m, rank, left_seed);
        ketla_matrix right = equal_factors ? left : make_gaussian(rig, dtype, n, rank, right_seed);
        return product_of(rig, left, ketla_adjoint(right));
    }
    return spec.kind == INPUT_THETA ? make_theta(rig, spec)
                                    : make_gaussian(rig, dtype, m, n, left_seed);
}

static ketla_matrix make_rounded(bench_rig *rig, input_spec spec, bool equal_factors) {
    ketla_matrix a = rig_matrix(rig, spec.dtype, spec.rows, spec.cols);
    int mark = rig->allocation_count;
    ketla_matrix unrounded = make_unrounded(rig, spec, equal_factors);
    rig_check(rig, ketla_copy(rig->context, &unrounded, &a));
    rig_release(rig, mark);
    return a;
}

ketla_matrix make_input(bench_rig *rig, input_spec spec) {
    return make_rounded(rig, spec, false);
}

ketla_matrix hermitian_part(bench_rig *rig, ketla_matrix a) {
    if (a.rows != a.cols) {
        rig_fail(rig, "a Hermitian matrix is square");
    }
    ketla_matrix adjoint = ketla_adjoint(a), hermitian = rig_matrix(rig, a.dtype, a.rows, a.cols);
    rig->vendor->copy(rig, a, hermitian);
    ketla_scalar half = ketla_real(0.5);
    rig_check(rig, ketla_axpby(rig->context, half, &adjoint, half, &hermitian));
    return hermitian;
}

ketla_matrix make_hermitian_input(bench_rig *rig, input_spec spec) {
    return hermitian_part(rig, make_rounded(rig, spec, spec.rows == spec.cols));
}
