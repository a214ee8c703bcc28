#include "tests/support/samples.h"

#include <math.h>

#include "tests/support/cases.h"
#include "tests/support/spectra.h"

/* Past this many reflectors a matrix is as dense as it gets, and only costs more. */
enum { MAX_REFLECTORS = 48 };

static uint64_t generator_state;

void seed_samples(uint64_t seed) {
    generator_state = seed;
}

/* By Steele, Lea and Flood's SplitMix64. */
double sample_uniform(void) {
    generator_state += 0x9e3779b97f4a7c15U;
    uint64_t bits = generator_state;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return ((double)((bits ^ (bits >> 31U)) >> 12U) + 0.5) * 0x1p-52;
}

int64_t sample_below(int64_t bound) {
    return smaller((int64_t)(sample_uniform() * (double)bound), bound - 1);
}

host_matrix sample_gaussian(ketla_dtype dtype, int64_t rows, int64_t cols) {
    host_matrix a = host_zeros(rows, cols);
    for (int64_t i = 0; i < rows * cols; i++) {
        double radius = sqrt(-2 * log(sample_uniform()));
        double angle = 2 * M_PI * sample_uniform();
        a.data[i] = complex_of(radius * cos(angle), radius * sin(angle));
    }
    return host_rounded(a, dtype);
}

host_matrix sample_low_rank(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t rank) {
    host_matrix left = sample_gaussian(dtype, rows, rank);
    return host_rounded(host_product(left, sample_gaussian(dtype, rank, cols)), dtype);
}

static host_matrix hermitian_part(ketla_dtype dtype, host_matrix a) {
    return host_rounded(host_sum(0.5, a, 0.5, host_adjoint(a)), dtype);
}

host_matrix sample_hermitian(ketla_dtype dtype, int64_t order) {
    return hermitian_part(dtype, sample_gaussian(dtype, order, order));
}

host_matrix sample_definite(ketla_dtype dtype, int64_t order) {
    return sample_with_eigenvalues(dtype, graded_values(order, 0.1));
}

static host_matrix sample_reflectors(ketla_dtype dtype, int64_t order) {
    return sample_gaussian(dtype, order, smaller(order, MAX_REFLECTORS));
}

/* (Q a)h, where Q is the product of the reflectors. */
static host_matrix reflect_and_turn(host_matrix reflectors, host_matrix a) {
    for (int64_t k = 0; k < reflectors.cols; k++) {
        host_reflect(a, &AT(reflectors, 0, k), 0, 0);
    }
    return host_adjoint(a);
}

static host_matrix diagonal_of(host_matrix values, int64_t rows, int64_t cols) {
    host_matrix a = host_zeros(rows, cols);
    for (int64_t i = 0; i < values.rows; i++) {
        AT(a, i, i) = values.data[i];
    }
    return a;
}

host_matrix sample_with_singular_values(ketla_dtype dtype, int64_t rows, int64_t cols,
                                        host_matrix values) {
    host_matrix a = diagonal_of(values, rows, cols);
    a = reflect_and_turn(sample_reflectors(dtype, rows), a);
    return host_rounded(reflect_and_turn(sample_reflectors(dtype, cols), a), dtype);
}

host_matrix sample_with_eigenvalues(ketla_dtype dtype, host_matrix values) {
    host_matrix reflectors = sample_reflectors(dtype, values.rows);
    host_matrix a = diagonal_of(values, values.rows, values.rows);
    return hermitian_part(dtype, reflect_and_turn(reflectors, reflect_and_turn(reflectors, a)));
}

host_matrix graded_values(int64_t count, double last) {
    host_matrix values = host_zeros(count, 1);
    for (int64_t i = 0; i < count; i++) {
        values.data[i] = pow(last, (double)i / (double)larger(1, count - 1));
    }
    return values;
}

double huge_scale(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32 ? 0x1p120 : 0x1p1016;
}

double tiny_scale(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32 ? 0x1p-120 : 0x1p-1016;
}
