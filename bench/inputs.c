#include "bench/inputs.h"

#include "bench/accuracy.h"
#include "bench/baseline.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEFT_SEED = 1, RIGHT_SEED = 2, THETA_ORDER = 512, THETA_HEADER_BYTES = 128 };

const char *const input_names[INPUT_KIND_COUNT] = {"gaussian", "graded", "rank-deficient", "theta"};

static bool find_theta(char path[PATH_MAX]) {
    const char *corpus = getenv("KETLA_CORPUS");
    return corpus != NULL && snprintf(path, PATH_MAX, "%s/dmrg/theta.npy", corpus) < PATH_MAX &&
           access(path, R_OK) == 0;
}

const char *input_unavailable(input_kind kind) {
    char path[PATH_MAX];
    return kind == INPUT_THETA && !find_theta(path) ? "no $KETLA_CORPUS/dmrg/theta.npy" : NULL;
}

/* Reads this one file, whose header is known, rather than .npy at large. */
static ketla_matrix read_theta(bench_rig *rig, input_spec spec) {
    static const char layout[] = "{'descr': '<f8', 'fortran_order': False, 'shape': (512, 512), }";
    if (spec.rows != THETA_ORDER || spec.cols != THETA_ORDER) {
        rig_fail(rig, "theta is of order %d", THETA_ORDER);
    }
    size_t bytes = THETA_HEADER_BYTES + sizeof(double) * THETA_ORDER * THETA_ORDER;
    char *contents = rig_host(rig, (int64_t)bytes);
    char path[PATH_MAX];
    FILE *file = find_theta(path) ? fopen(path, "rb") : NULL;
    size_t bytes_read = 0;
    if (file != NULL) {
        bytes_read = fread(contents, 1, bytes, file);
        fclose(file);
    }
    if (bytes_read != bytes || !memmem(contents, THETA_HEADER_BYTES, layout, strlen(layout))) {
        rig_fail(rig, "$KETLA_CORPUS/dmrg/theta.npy is not a row-major f64 matrix of order %d",
                 THETA_ORDER);
    }
    return ketla_row_major(KETLA_F64, contents + THETA_HEADER_BYTES, THETA_ORDER, THETA_ORDER);
}

ketla_matrix make_gaussian(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols,
                           uint64_t seed) {
    ketla_matrix a = rig_matrix(rig, dtype, rows, cols);
    rig_check(rig, ketla_random(rig->context, KETLA_NORMAL, seed, &a));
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

const double *known_spectrum(bench_rig *rig, input_spec spec) {
    return spec.kind == INPUT_GRADED && !is_single(spec.dtype) ? graded_spectrum(rig, spec) : NULL;
}

static ketla_matrix make_unrounded(bench_rig *rig, input_spec spec, bool equal_factors) {
    ketla_dtype dtype = double_dtype(spec.dtype);
    int64_t m = spec.rows, n = spec.cols, k = smaller(m, n);
    if (spec.kind == INPUT_GRADED) {
        ketla_matrix u = make_haar(rig, dtype, m, k, LEFT_SEED);
        ketla_matrix v = equal_factors ? u : make_haar(rig, dtype, n, k, RIGHT_SEED);
        return product_of(rig, scaled_columns(rig, u, graded_spectrum(rig, spec)),
                          ketla_adjoint(v));
    }
    if (spec.kind == INPUT_RANK_DEFICIENT) {
        int64_t rank = larger(k / 2, 1);
        ketla_matrix left = make_gaussian(rig, dtype, m, rank, LEFT_SEED);
        ketla_matrix right = equal_factors ? left : make_gaussian(rig, dtype, n, rank, RIGHT_SEED);
        return product_of(rig, left, ketla_adjoint(right));
    }
    return spec.kind == INPUT_THETA ? read_theta(rig, spec)
                                    : make_gaussian(rig, dtype, m, n, LEFT_SEED);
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

ketla_matrix make_hermitian_input(bench_rig *rig, input_spec spec) {
    if (spec.rows != spec.cols) {
        rig_fail(rig, "a Hermitian matrix is square");
    }
    ketla_matrix a = make_rounded(rig, spec, true), adjoint = ketla_adjoint(a);
    ketla_matrix hermitian = rig_matrix(rig, spec.dtype, spec.rows, spec.cols);
    rig->vendor->copy(rig, a, hermitian);
    ketla_scalar half = ketla_real(0.5);
    rig_check(rig, ketla_axpby(rig->context, half, &adjoint, half, &hermitian));
    return hermitian;
}
