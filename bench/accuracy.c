#include "bench/accuracy.h"

#include "bench/vendor.h"

#include <float.h>
#include <math.h>

static const double SINGLE_BOUND_CAP = 1e-2;
enum { DOWNLOAD_BYTES = 16 << 20, LARGEST_DOWNLOAD_BYTES = (1 << 30) - 1 };

error_units units_for(ketla_matrix input) {
    double order = (double)larger(input.rows, input.cols);
    double epsilon = is_single(input.dtype) ? FLT_EPSILON : DBL_EPSILON;
    return (error_units){.matrix = fmin(order * epsilon, SINGLE_BOUND_CAP / BOUND_FACTOR),
                         .value = sqrt(order) * epsilon};
}

void score_error(accuracy_score *score, const char *quantity, double error, double unit) {
    double ratio = error <= 0 ? 0 : error / unit;
    if (isnan(ratio)) {
        ratio = INFINITY;
    }
    if (score->quantity == NULL || ratio > score->ratio) {
        *score = (accuracy_score){ratio, quantity};
    }
}

/* Unlike fmax(), this keeps a NaN. */
static double worse(double a, double b) {
    return isnan(a) || a > b ? a : b;
}

static ketla_matrix host_matrix(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols) {
    return ketla_col_major(dtype, rig_host(rig, rows * cols * ketla_dtype_size(dtype)), rows, cols);
}

ketla_matrix widened_on_host(bench_rig *rig, ketla_matrix a) {
    ketla_matrix stored = host_matrix(rig, a.dtype, a.rows, a.cols);
    rig->vendor->copy(rig, a, stored);
    if (!is_single(a.dtype)) {
        return stored;
    }
    ketla_matrix wide = host_matrix(rig, double_dtype(a.dtype), a.rows, a.cols);
    int64_t count = matrix_bytes(a) / (int64_t)sizeof(float);
    for (int64_t i = 0; i < count; i++) {
        ((double *)wide.data)[i] = ((const float *)stored.data)[i];
    }
    return wide;
}

ketla_matrix widened(bench_rig *rig, ketla_matrix a) {
    if (!is_single(a.dtype)) {
        return a;
    }
    ketla_matrix plain = is_adjoint(a) ? ketla_adjoint(a) : a;
    ketla_matrix wide = rig_matrix(rig, double_dtype(a.dtype), plain.rows, plain.cols);
    int mark = rig->allocation_count;
    rig->vendor->copy(rig, widened_on_host(rig, plain), wide);
    rig_release(rig, mark);
    return is_adjoint(a) ? ketla_adjoint(wide) : wide;
}

const double *host_values(bench_rig *rig, ketla_matrix values) {
    return widened_on_host(rig, values).data;
}

static void add_column(matrix_norms *sums, const double *column, int64_t rows, bool is_complex) {
    double moduli = 0, squares = 0;
    for (int64_t i = 0; i < rows; i++) {
        if (is_complex) {
            double square = column[2 * i] * column[2 * i] + column[2 * i + 1] * column[2 * i + 1];
            moduli += sqrt(square);
            squares += square;
        } else {
            moduli += fabs(column[i]);
            squares += column[i] * column[i];
        }
    }
    sums->one = worse(sums->one, moduli);
    sums->frobenius += squares;
}

matrix_norms norms_of(bench_rig *rig, ketla_matrix a, const double *diagonal) {
    if (diagonal == NULL && a.space != KETLA_HOST && matrix_bytes(a) > LARGEST_DOWNLOAD_BYTES) {
        matrix_norms norms;
        rig_check(rig, ketla_norm(rig->context, KETLA_NORM_ONE, &a, &norms.one));
        rig_check(rig, ketla_norm(rig->context, KETLA_NORM_FROBENIUS, &a, &norms.frobenius));
        return norms;
    }
    int mark = rig->allocation_count;
    bool is_complex = ketla_dtype_is_complex(a.dtype);
    int64_t parts = is_complex ? 2 : 1;
    int64_t width = larger(DOWNLOAD_BYTES / (a.rows * parts * (int64_t)sizeof(double)), 1);
    double *buffer = host_matrix(rig, a.dtype, a.rows, smaller(width, a.cols)).data;
    matrix_norms sums = {0, 0};
    for (int64_t first = 0; first < a.cols; first += width) {
        int64_t count = smaller(width, a.cols - first);
        rig->vendor->copy(rig, ketla_block(a, 0, first, a.rows, count),
                          ketla_col_major(a.dtype, buffer, a.rows, count));
        for (int64_t j = first; j < first + count; j++) {
            double *column = buffer + (j - first) * a.rows * parts;
            if (diagonal != NULL) {
                column[j * parts] -= diagonal[j];
            }
            add_column(&sums, column, a.rows, is_complex);
        }
    }
    rig_release(rig, mark);
    return (matrix_norms){sums.one, sqrt(sums.frobenius)};
}

ketla_matrix product_of(bench_rig *rig, ketla_matrix a, ketla_matrix b) {
    ketla_matrix c = rig_matrix(rig, a.dtype, a.rows, b.cols);
    rig->vendor->gemm(rig, 1, a, b, 0, c);
    return c;
}

static ketla_matrix duplicate(bench_rig *rig, ketla_matrix a) {
    ketla_matrix copy = rig_matrix(rig, a.dtype, a.rows, a.cols);
    rig->vendor->copy(rig, a, copy);
    return copy;
}

ketla_matrix scaled_columns(bench_rig *rig, ketla_matrix a, const double *factors) {
    ketla_matrix scaled = duplicate(rig, a);
    rig->vendor->scale_columns(rig, factors, scaled);
    return scaled;
}

matrix_norms residual_of(bench_rig *rig, ketla_matrix c, ketla_matrix a, ketla_matrix b) {
    int mark = rig->allocation_count;
    ketla_matrix residual = duplicate(rig, c);
    rig->vendor->gemm(rig, -1, a, b, 1, residual);
    matrix_norms norms = norms_of(rig, residual, NULL);
    rig_release(rig, mark);
    return norms;
}

double orthogonality_of(bench_rig *rig, ketla_matrix q) {
    int mark = rig->allocation_count;
    ketla_matrix defect = rig_zeros(rig, q.dtype, q.cols, q.cols);
    ketla_matrix diagonal = ketla_diagonal(defect);
    rig_check(rig, ketla_fill(rig->context, ketla_real(1), &diagonal));
    rig->vendor->gemm(rig, -1, ketla_adjoint(q), q, 1, defect);
    double error = norms_of(rig, defect, NULL).one;
    rig_release(rig, mark);
    return error;
}

double largest_difference(const double *a, const double *b, int64_t count) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        largest = worse(largest, fabs(a[i] - b[i]));
    }
    return largest;
}
