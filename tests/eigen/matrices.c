#include "tests/eigen/matrices.h"

/* Far below the rounding errors of a matrix scaled to 1, and safe to divide by. */
static const double SMALLEST_PIVOT = 1e-100;

tridiagonal toeplitz(int64_t n, double diagonal, double beside) {
    return (tridiagonal){host_constant(n, 1, diagonal), host_constant(larger(n - 1, 0), 1, beside)};
}

tridiagonal clement(int64_t n) {
    tridiagonal t = toeplitz(n, 0, 0);
    for (int64_t i = 1; i < n; i++) {
        t.e.data[i - 1] = sqrt((double)(i * (n - i)));
    }
    return t;
}

tridiagonal glued_wilkinson(int64_t copies, double glue) {
    tridiagonal t = toeplitz(21 * copies, 0, 1);
    for (int64_t i = 0; i < t.d.rows; i++) {
        t.d.data[i] = fabs((double)(i % 21 - 10));
    }
    for (int64_t i = 20; i < t.e.rows; i += 21) {
        t.e.data[i] = glue;
    }
    return t;
}

tridiagonal sample_tridiagonal(int64_t n) {
    tridiagonal t = toeplitz(n, 0, 0);
    for (int64_t i = 0; i < n; i++) {
        t.d.data[i] = 2 * sample_uniform() - 1;
    }
    for (int64_t i = 0; i < n - 1; i++) {
        t.e.data[i] = 2 * sample_uniform() - 1;
    }
    return t;
}

tridiagonal scaled_tridiagonal(double factor, tridiagonal t) {
    return (tridiagonal){host_scaled(factor, t.d), host_scaled(factor, t.e)};
}

tridiagonal rounded_tridiagonal(tridiagonal t, ketla_dtype dtype) {
    return (tridiagonal){host_rounded(t.d, dtype), host_rounded(t.e, dtype)};
}

double tridiagonal_unit_scale(tridiagonal t) {
    return host_unit_scale(host_constant(1, 1, fmax(host_norm_max(t.d), host_norm_max(t.e))));
}

/* One row of the factorisation L D Lt, for every shift. Sanitizers would slow it tenfold. */
__attribute__((no_sanitize("address", "undefined", "thread"), noinline)) static void
next_pivots(double diagonal, double square, host_matrix shifts, double *pivots, int64_t *counts) {
    for (int64_t k = 0; k < shifts.rows; k++) {
        double pivot = diagonal - creal(shifts.data[k]) - square / pivots[k];
        pivots[k] = fabs(pivot) < SMALLEST_PIVOT ? -SMALLEST_PIVOT : pivot;
        counts[k] += pivots[k] < 0;
    }
}

int64_t *reference_counts(tridiagonal t, host_matrix shifts) {
    int64_t *counts = case_allocate(shifts.rows, sizeof *counts);
    double *pivots = case_allocate(shifts.rows, sizeof *pivots);
    for (int64_t k = 0; k < shifts.rows; k++) {
        pivots[k] = 1;
    }
    for (int64_t i = 0; i < t.d.rows; i++) {
        double beside = i > 0 ? creal(t.e.data[i - 1]) : 0;
        next_pivots(creal(t.d.data[i]), beside * beside, shifts, pivots, counts);
    }
    return counts;
}

/* From below, to three digits. The norm is from one to three times the largest entry. */
double reference_norm_two(tridiagonal t) {
    double low = fmax(host_norm_max(t.d), host_norm_max(t.e));
    double high = 3 * low;
    for (int step = 0; step < 12; step++) {
        double middle = (low + high) / 2;
        const int64_t *counts = reference_counts(t, even_values(2, -middle, middle));
        *(counts[1] - counts[0] == t.d.rows ? &high : &low) = middle;
    }
    return low;
}

host_matrix even_values(int64_t count, double low, double high) {
    host_matrix values = host_zeros(count, 1);
    for (int64_t i = 0; i < count; i++) {
        values.data[i] = low + (high - low) * (double)i / (double)larger(count - 1, 1);
    }
    return values;
}

static host_matrix shuffled(host_matrix values) {
    host_matrix result = host_copy(values);
    for (int64_t i = 1; i < values.rows; i++) {
        int64_t other = sample_below(i + 1);
        result.data[i] = result.data[other];
        result.data[other] = values.data[i];
    }
    return result;
}

/* The mean over k of values[k] exp(2 pi i k m / n), for each m. */
static host_matrix fourier_means(host_matrix values) {
    int64_t n = values.rows;
    host_matrix roots = host_zeros(n, 1);
    host_matrix means = host_zeros(n, 1);
    for (int64_t k = 0; k < n; k++) {
        long double angle = 2 * acosl(-1) * (long double)k / (long double)n;
        roots.data[k] = complex_of((double)cosl(angle), (double)sinl(angle));
    }
    for (int64_t m = 0; 2 * m <= n && m < n; m++) {
        long double re = 0;
        long double im = 0;
        for (int64_t k = 0, turn = 0; k < n; k++, turn += turn + m < n ? m : m - n) {
            re += creal(values.data[k]) * creal(roots.data[turn]);
            im += creal(values.data[k]) * cimag(roots.data[turn]);
        }
        means.data[m] = complex_of((double)(re / n), (double)(im / n));
        means.data[(n - m) % n] = conj(means.data[m]);
    }
    return means;
}

/* With cas = cos + sin, cas(x) cas(y) = cos(x - y) + sin(x + y). */
toeplitz_hankel transformed_diagonal(ketla_dtype dtype, host_matrix values) {
    int64_t n = values.rows;
    host_matrix means = fourier_means(shuffled(values));
    toeplitz_hankel a = {host_zeros(2 * n, 1), host_zeros(2 * n, 1)};
    bool is_complex = ketla_dtype_is_complex(dtype);
    for (int64_t m = 0; m < n; m++) {
        a.differences.data[n - 1 + m] = is_complex ? means.data[m] : creal(means.data[m]);
        a.differences.data[n - 1 - m] = conj(a.differences.data[n - 1 + m]);
        a.sums.data[m] = a.sums.data[n + m] = is_complex ? 0 : cimag(means.data[m]);
    }
    return a;
}

host_matrix dense_with_eigenvalues(ketla_dtype dtype, host_matrix values) {
    int64_t n = values.rows;
    toeplitz_hankel parts = transformed_diagonal(dtype, values);
    host_matrix a = host_zeros(n, n);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++) {
            AT(a, i, j) = parts.differences.data[n - 1 + i - j] + parts.sums.data[i + j];
        }
    }
    return a;
}
