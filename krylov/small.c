#include "krylov/small.h"

#include <math.h>

/* 2 to this power and its inverse are normal numbers. */
enum { LARGEST_EXPONENT = 1022 };

kt_small kt_small_zeros(kt_lane *lane, int64_t rows, int64_t cols) {
    kt_small a = {kt_host_scratch(lane, kt_size_product(rows, cols), sizeof *a.data), rows, cols,
                  rows};
    if (a.data != NULL) {
        kt_small_set(a, 0);
    }
    return a;
}

ketla_matrix kt_small_view(kt_small a, ketla_dtype dtype) {
    ketla_matrix view = ketla_strided(KETLA_C128, a.data, a.rows, a.cols, 1, a.stride);
    return ketla_dtype_is_complex(dtype) ? view : kt_real_parts(view);
}

void kt_small_set(kt_small a, double value) {
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            KT_AT(a, i, j) = i == j ? value : 0;
        }
    }
}

void kt_small_copy(double complex factor, kt_small source, kt_small target) {
    for (int64_t j = 0; j < target.cols; j++) {
        for (int64_t i = 0; i < target.rows; i++) {
            KT_AT(target, i, j) = factor * KT_AT(source, i, j);
        }
    }
}

void kt_small_multiply(kt_small a, kt_small b, kt_small c) {
    kt_small_set(c, 0);
    for (int64_t j = 0; j < c.cols; j++) {
        for (int64_t k = 0; k < a.cols; k++) {
            /* By parts, since C's complex product looks for NaN and is not vectorised. */
            double re = creal(KT_AT(b, k, j));
            double im = cimag(KT_AT(b, k, j));
            const double *x = (const double *)&KT_AT(a, 0, k);
            double *y = (double *)&KT_AT(c, 0, j);
            for (int64_t i = 0; i < 2 * c.rows && (re != 0 || im != 0); i += 2) {
                y[i] += re * x[i] - im * x[i + 1];
                y[i + 1] += re * x[i + 1] + im * x[i];
            }
        }
    }
}

int kt_small_normalize(kt_small a) {
    double largest = 0;
    for (int64_t j = 0; j < a.cols; j++) {
        const double *parts = (const double *)&KT_AT(a, 0, j);
        for (int64_t i = 0; i < 2 * a.rows; i++) {
            largest = fabs(parts[i]) > largest ? fabs(parts[i]) : largest;
        }
    }
    int exponent = largest > 0 ? ilogb(largest) : 0;
    exponent = (int)kt_max(-LARGEST_EXPONENT, kt_min(exponent, LARGEST_EXPONENT));
    kt_small_copy(ldexp(1, -exponent), a, a);
    return exponent;
}

double kt_small_norm(kt_small a) {
    double sum = 0;
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            sum += creal(KT_AT(a, i, j) * conj(KT_AT(a, i, j)));
        }
    }
    return sqrt(sum);
}
