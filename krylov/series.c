/* As in Al-Mohy and Higham, "Computing the action of the matrix exponential", 2011, the length of a
 * factor follows the norms of A's powers, which a random vector measures here. The degree is fixed:
 * a term that is negligible for the whole vector may not be for a tiny part that grows later. */
#include "krylov/series.h"

#include "core/primitives.h"
#include "core/staging.h"
#include "krylov/orthogonalize.h"

/* A factor has a norm of about this. Longer ones would be cheaper, but cancel more. */
static const double reach = 2;

/* The terms beyond are below rounding even where the norm is half as large again as measured. */
static int degree_of(const kt_series *series) {
    return kt_is_single(series->a->given.dtype) ? 18 : 26;
}

static ketla_matrix make_columns(kt_lane *lane, const kt_series *series, int64_t count) {
    return kt_aligned_scratch(lane, series->a->given.dtype, series->a->given.order, count);
}

/* Applies the operator to one of the two columns, as k is even or odd, and normalises the product
 * in the other. Returns its length. */
static kt_length next_power(kt_lane *lane, kt_series *series, ketla_matrix pair, int k) {
    kt_progress(lane, "expm_multiply", 1.0);
    return kt_apply_and_normalize(lane, series->a, kt_columns(pair, k % 2, 1),
                                  kt_columns(pair, (k + 1) % 2, 1), ++series->steps);
}

/* The larger root of the norms of the first two powers that a sum leaves out. */
static double measure_size(kt_lane *lane, kt_series *series, uint64_t seed) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix pair = make_columns(lane, series, 2);
    kt_random(lane, KETLA_RANDOM_NORMAL, seed, kt_columns(pair, 0, 1));
    kt_normalize(lane, kt_columns(pair, 0, 1));
    double logarithm = 0;
    double size = 0;
    for (int k = 0; k < degree_of(series) + 2 && kt_ok(lane) && isfinite(logarithm); k++) {
        logarithm += kt_log_length(next_power(lane, series, pair, k));
        size = k >= degree_of(series) ? fmax(size, exp2(logarithm / (k + 1))) : 0;
    }
    kt_scratch_release(lane, mark);
    return size;
}

bool kt_prepare_series(kt_lane *lane, kt_series *series, uint64_t seed, int sums) {
    int degree = degree_of(series);
    if (series->max_steps - series->steps < (2 * sums + 2) * degree) {
        return false;
    }
    double factors = fmax(1, ceil(cabs(series->t) * measure_size(lane, series, seed) / reach));
    if (!(sums * (factors + 1) * degree <= (double)(series->max_steps - series->steps))) {
        return false;
    }
    series->factors = (int64_t)factors;
    return kt_ok(lane);
}

/* sum = the series of exp(h A) times the sum, which has unit length. */
static void apply_factor(kt_lane *lane, kt_series *series, double complex h, ketla_matrix pair,
                         ketla_matrix sum) {
    kt_copy(lane, sum, kt_columns(pair, 0, 1));
    double complex coefficient = 1;
    for (int k = 0; k < degree_of(series) && kt_ok(lane) && coefficient != 0; k++) {
        kt_length length = next_power(lane, series, pair, k);
        coefficient *= h * ldexp(length.mantissa, (int)length.exponent) / (k + 1);
        kt_check_fits(lane, "a term of exp(t a) x", sum.dtype, cabs(coefficient));
        kt_axpby(lane, ketla_complex(creal(coefficient), cimag(coefficient)),
                 kt_columns(pair, (k + 1) % 2, 1), ketla_real(1), sum);
    }
}

kt_scaled_vector kt_sum_series(kt_lane *lane, kt_series *series, ketla_matrix x, bool varied) {
    double scale = varied ? M_SQRT1_2 : 1;
    kt_scaled_vector y = {make_columns(lane, series, 1), {1 / scale, 0}};
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix pair = make_columns(lane, series, 2);
    kt_load_part(lane, KT_ALL, scale, x, y.direction);
    y.length = kt_length_product(y.length, kt_normalize(lane, y.direction));
    int64_t factors = series->factors + varied;
    for (int64_t i = 0; i < factors && kt_ok(lane) && y.length.mantissa > 0; i++) {
        apply_factor(lane, series, series->t / (double)factors, pair, y.direction);
        y.length = kt_length_product(y.length, kt_normalize(lane, y.direction));
        kt_check_fits(lane, "a term of exp(t a) x", KETLA_F64, y.length.mantissa);
    }
    kt_scratch_release(lane, mark);
    return y;
}
