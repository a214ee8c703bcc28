/* The small steps that the derivative rules are written in. Matrices are in the backend's memory,
 * and each new one is plain scratch without gaps between its columns. */
#ifndef KETLA_DERIVATIVES_ALGEBRA_H
#define KETLA_DERIVATIVES_ALGEBRA_H

#include "core/primitives.h"

/* A sum that is at most so many epsilon times its terms is all rounding. */
enum { KT_NOISE = 32 };

ketla_matrix kt_new_copy(kt_lane *lane, ketla_matrix a);
ketla_matrix kt_new_product(kt_lane *lane, ketla_matrix a, ketla_matrix b);

/* These return (a + a^H) / 2 and (a - a^H) / 2. */
ketla_matrix kt_hermitian_part(kt_lane *lane, ketla_matrix a);
ketla_matrix kt_skew_part(kt_lane *lane, ketla_matrix a);

/* Returns the real part of the trace. It waits. */
double kt_trace_of(kt_lane *lane, ketla_matrix a);

/* y = y + factor x, and c = c + a b. */
void kt_add(kt_lane *lane, double factor, ketla_matrix x, ketla_matrix y);
void kt_add_product(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c);

/* Takes from x its part in the span of the orthonormal basis, and returns basis^H x. */
ketla_matrix kt_project_out(kt_lane *lane, ketla_matrix basis, ketla_matrix x);

/* a = a diag(factors), for factors on the host. */
void kt_scale_by(kt_lane *lane, const double *factors, ketla_matrix a);

/* Multiplies each entry of a new matrix by that of another. */
void kt_multiply_entries(kt_lane *lane, ketla_matrix factors, ketla_matrix a);

/* The divisor of entry (i, j) is y[j] + sign * x[i], for numbers on the host that are not far above
 * 1 or are infinite. Without a width to broaden it by, it gives zero if it is at most `tie`. */
typedef struct kt_divisors {
    const double *y;
    double sign;
    const double *x;
    double width, tie;
} kt_divisors;

/* Divides each entry of a new matrix. */
void kt_divide_entries(kt_lane *lane, kt_divisors by, ketla_matrix a);

/* Returns the size up to which a divisor always counts as zero, so that no inverse overflows. */
static inline double kt_least_divisor(ketla_dtype dtype) {
    double square = kt_epsilon(dtype) * kt_epsilon(dtype);
    return square * square;
}

/* Returns 1 / x, broadened to x / (x^2 + width^2). It is 0 where both are. */
static inline double kt_broadened_inverse(double x, double width) {
    return x == 0 ? 0 : 1 / (x + width * (width / x));
}

/* Loads a caller's matrix, or zeros for null, and returns its largest real or imaginary part. It
 * refuses NaN and Inf. */
double kt_load_finite(kt_lane *lane, const char *name, const ketla_matrix *outside,
                      ketla_matrix target);

/* Returns the first entries of a caller's real vector in host scratch. It refuses NaN and Inf. */
double *kt_load_values(kt_lane *lane, const char *name, ketla_matrix outside, int64_t count);

/* Scales a result and stores it, padded with zeros, unless `outside` is null. It fails if the
 * result overflows. */
void kt_store_result(kt_lane *lane, const char *name, double scale, ketla_matrix result,
                     const ketla_matrix *outside);

#endif
