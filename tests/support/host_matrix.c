#include "tests/support/host_matrix.h"

#include <inttypes.h>
#include <math.h>

#include "tests/support/cases.h"

host_matrix host_zeros(int64_t rows, int64_t cols) {
    return (host_matrix){rows, cols, case_allocate(rows * cols, sizeof(double complex))};
}

host_matrix host_constant(int64_t rows, int64_t cols, double complex value) {
    host_matrix a = host_zeros(rows, cols);
    for (int64_t i = 0; i < rows * cols; i++) {
        a.data[i] = value;
    }
    return a;
}

host_matrix host_identity(int64_t order) {
    host_matrix a = host_zeros(order, order);
    for (int64_t i = 0; i < order; i++) {
        AT(a, i, i) = 1;
    }
    return a;
}

host_matrix host_from_rows(int64_t rows, int64_t cols, const double complex *entries) {
    host_matrix a = host_zeros(rows, cols);
    for (int64_t i = 0; i < rows * cols; i++) {
        AT(a, i / cols, i % cols) = entries[i];
    }
    return a;
}

host_matrix host_copy(host_matrix a) {
    return host_block(a, 0, 0, a.rows, a.cols);
}

host_matrix host_block(host_matrix a, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    if (rows < 0 || cols < 0 || row + rows > a.rows || col + cols > a.cols) {
        STOP("a %" PRId64 "x%" PRId64 " block leaves its matrix", rows, cols);
    }
    host_matrix block = host_zeros(rows, cols);
    for (int64_t j = 0; j < cols; j++) {
        for (int64_t i = 0; i < rows; i++) {
            AT(block, i, j) = AT(a, row + i, col + j);
        }
    }
    return block;
}

void host_set_block(host_matrix a, int64_t row, int64_t col, host_matrix block) {
    for (int64_t j = 0; j < block.cols; j++) {
        for (int64_t i = 0; i < block.rows; i++) {
            AT(a, row + i, col + j) = AT(block, i, j);
        }
    }
}

/* Through memory, because GCC 12's vectoriser drops a pair of casts to float and back. */
static double round_to_single(double value) {
    volatile float single = (float)value;
    return single;
}

host_matrix host_rounded(host_matrix a, ketla_dtype dtype) {
    host_matrix rounded = host_zeros(a.rows, a.cols);
    bool single = ketla_dtype_real(dtype) == KETLA_F32;
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        double re = creal(a.data[i]);
        double im = ketla_dtype_is_complex(dtype) ? cimag(a.data[i]) : 0;
        rounded.data[i] =
            single ? complex_of(round_to_single(re), round_to_single(im)) : complex_of(re, im);
    }
    return rounded;
}

host_matrix host_adjoint(host_matrix a) {
    host_matrix adjoint = host_zeros(a.cols, a.rows);
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            AT(adjoint, j, i) = conj(AT(a, i, j));
        }
    }
    return adjoint;
}

host_matrix host_scaled(double complex factor, host_matrix a) {
    host_matrix scaled = host_zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        scaled.data[i] = factor * a.data[i];
    }
    return scaled;
}

host_matrix host_sum(double complex alpha, host_matrix x, double complex beta, host_matrix y) {
    if (x.rows != y.rows || x.cols != y.cols) {
        STOP("the terms of a sum differ in shape");
    }
    host_matrix sum = host_zeros(x.rows, x.cols);
    for (int64_t i = 0; i < x.rows * x.cols; i++) {
        sum.data[i] = alpha * x.data[i] + beta * y.data[i];
    }
    return sum;
}

host_matrix host_difference(host_matrix x, host_matrix y) {
    return host_sum(1, x, -1, y);
}

/* The innermost loop of every check, which sanitizers would slow tenfold. */
__attribute__((no_sanitize("address", "undefined", "thread"), noinline)) static void
add_multiple(int64_t count, double factor, const double *restrict x, double *restrict y) {
    for (int64_t i = 0; i < count; i++) {
        y[i] += factor * x[i];
    }
}

/* Each column of a is split into its real and its imaginary parts, so that real matrices skip the
 * work on zeros. */
host_matrix host_product(host_matrix a, host_matrix b) {
    if (a.cols != b.rows) {
        STOP("the factors of a product do not fit");
    }
    int64_t m = a.rows;
    host_matrix c = host_zeros(m, b.cols);
    double *parts = case_allocate(2 * m * (a.cols + 1), sizeof(double));
    double *re = parts;
    double *im = parts + m * a.cols;
    double *sum = parts + 2 * m * a.cols;
    int64_t imaginary_rows = 0;
    for (int64_t i = 0; i < m * a.cols; i++) {
        re[i] = creal(a.data[i]);
        im[i] = cimag(a.data[i]);
        imaginary_rows = im[i] != 0 ? m : imaginary_rows;
    }
    for (int64_t j = 0; j < b.cols; j++) {
        for (int64_t k = 0; k < a.cols; k++) {
            double complex factor = AT(b, k, j);
            add_multiple(m, creal(factor), re + k * m, sum);
            add_multiple(imaginary_rows, creal(factor), im + k * m, sum + m);
            if (cimag(factor) != 0) {
                add_multiple(m, cimag(factor), re + k * m, sum + m);
                add_multiple(imaginary_rows, -cimag(factor), im + k * m, sum);
            }
        }
        for (int64_t i = 0; i < m; i++) {
            AT(c, i, j) = complex_of(sum[i], sum[m + i]);
            sum[i] = sum[m + i] = 0;
        }
    }
    return c;
}

host_matrix host_scaled_columns(host_matrix a, host_matrix factors) {
    host_matrix scaled = host_zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        scaled.data[i] = a.data[i] * factors.data[i / a.rows];
    }
    return scaled;
}

host_matrix host_scaled_rows(host_matrix factors, host_matrix a) {
    host_matrix scaled = host_zeros(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        scaled.data[i] = factors.data[i % a.rows] * a.data[i];
    }
    return scaled;
}

host_matrix host_triangle(host_matrix a, ketla_triangle triangle, double complex other) {
    host_matrix part = host_zeros(a.rows, a.cols);
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            bool inside = triangle == KETLA_LOWER ? i >= j : i <= j;
            AT(part, i, j) = inside ? AT(a, i, j) : other;
        }
    }
    return part;
}

static double maximum_or_nan(double a, double b) {
    return isnan(a) || a > b ? a : b;
}

static double modulus(double complex value) {
    return cimag(value) == 0 ? fabs(creal(value)) : cabs(value);
}

double host_norm_one(host_matrix a) {
    double norm = 0;
    for (int64_t j = 0; j < a.cols; j++) {
        long double sum = 0;
        for (int64_t i = 0; i < a.rows; i++) {
            sum += modulus(AT(a, i, j));
        }
        norm = maximum_or_nan(norm, (double)sum);
    }
    return norm;
}

double host_norm_max(host_matrix a) {
    double norm = 0;
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        norm = maximum_or_nan(norm, modulus(a.data[i]));
    }
    return norm;
}

double host_norm_frobenius(host_matrix a) {
    double scale = host_unit_scale(a);
    long double sum = 0;
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        double re = scale * creal(a.data[i]);
        double im = scale * cimag(a.data[i]);
        sum += re * re + im * im;
    }
    return sqrt((double)sum) / scale;
}

double host_unit_scale(host_matrix a) {
    double largest = host_norm_max(a);
    if (largest == 0 || !isfinite(largest)) {
        return 1;
    }
    return ldexp(1, (int)larger(-1020, smaller(1020, -ilogb(largest))));
}

static bool same_number(double x, double y) {
    return x == y || (isnan(x) && isnan(y));
}

bool host_equal(host_matrix x, host_matrix y) {
    bool equal = x.rows == y.rows && x.cols == y.cols;
    for (int64_t i = 0; equal && i < x.rows * x.cols; i++) {
        equal = same_number(creal(x.data[i]), creal(y.data[i])) &&
                same_number(cimag(x.data[i]), cimag(y.data[i]));
    }
    return equal;
}
