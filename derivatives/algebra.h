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

/* A real matrix whose entries the host works out from a few vectors of values. */
typedef struct kt_weights {
    double (*entry)(const void *subject, int64_t i, int64_t j);
    const void *subject;
} kt_weights;

/* Multiplies each entry of a new matrix by its weight, or by the entry of another new matrix. */
void kt_weigh(kt_lane *lane, kt_weights weights, ketla_matrix a);
void kt_multiply_entries(kt_lane *lane, ketla_matrix factors, ketla_matrix a);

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
