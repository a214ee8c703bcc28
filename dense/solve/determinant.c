/* det A, as a mantissa and a power of two, so that no product overflows or underflows:
 *
 *   is_triangular  finds the matrices whose determinant is the product of their diagonal
 *   equilibrate    B = R A C, for diagonal R and C of powers of two
 *   factor_by_lu   P B = L U, so det B = det P prod u_ii
 *   factor_by_qr   B = H_1 ... H_n U, if the pivots of LU grow too large
 *
 * If A's scales are uneven and a pivot is small, R and C may be to blame: where A has zeros, the
 * largest entries of its rows and columns do not tell them. Then matching.c finds better ones. */
#include "ketla/solve.h"

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/solve/elimination.h"
#include "dense/solve/matching.h"
#include "dense/solve/tiny.h"

/* Scales that differ by more than so many bits are uneven, and a pivot so far below 1 is small. */
enum { DOUBTFUL_BITS = 10 };

/* This is the number mantissa 2^exponent. The mantissa's larger part is 0, or in [1, 2). */
typedef struct wide_number {
    ketla_scalar mantissa;
    int64_t exponent;
} wide_number;

static wide_number widen(ketla_scalar x, int64_t exponent) {
    if (kt_is_zero(x)) {
        return (wide_number){ketla_real(0), 0};
    }
    int shift = ilogb(fmax(fabs(x.re), fabs(x.im)));
    return (wide_number){ketla_complex(ldexp(x.re, -shift), ldexp(x.im, -shift)), exponent + shift};
}

static void multiply(wide_number *product, ketla_scalar factor) {
    wide_number wide = widen(factor, product->exponent);
    ketla_scalar x = product->mantissa;
    ketla_scalar y = wide.mantissa;
    *product =
        widen(ketla_complex(x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re), wide.exponent);
}

static void multiply_by_diagonal(kt_lane *lane, ketla_matrix a, wide_number *product) {
    const ketla_scalar *entries = kt_fetch_complex(lane, ketla_diagonal(a));
    for (int64_t i = 0; i < a.rows && kt_ok(lane); i++) {
        multiply(product, entries[i]);
    }
}

static bool is_triangular(kt_lane *lane, ketla_matrix a, ketla_matrix work) {
    kt_copy_part(lane, KT_STRICT_LOWER, 1.0, a, work);
    if (kt_reduce(lane, KT_MAX_PART, 1.0, work) == 0) {
        return true;
    }
    kt_copy_part(lane, KT_STRICT_UPPER, 1.0, a, work);
    return kt_reduce(lane, KT_MAX_PART, 1.0, work) == 0;
}

/* Returns by how many binary orders the sizes of the nonzero columns differ. */
static int spread_of_columns(kt_lane *lane, ketla_matrix a) {
    const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, a);
    double largest = DBL_MIN;
    double smallest = DBL_MAX;
    for (int64_t j = 0; j < a.cols && kt_ok(lane); j++) {
        largest = fmax(largest, sizes[j]);
        smallest = sizes[j] > 0 ? fmin(smallest, sizes[j]) : smallest;
    }
    return ilogb(largest) - ilogb(smallest);
}

/* Gives the largest entry of each column this exponent, and returns the sum of the shifts. A shift
 * that no double can express takes several passes. */
static int64_t shift_columns(kt_lane *lane, ketla_matrix a, int exponent) {
    double *sizes = kt_reduce_columns(lane, KT_MAX_PART, a);
    double *factors = kt_host_scratch(lane, a.cols, sizeof *factors);
    int64_t total = 0;
    for (bool done = false; !done && kt_ok(lane);) {
        done = true;
        for (int64_t j = 0; j < a.cols; j++) {
            int wanted = sizes[j] > 0 ? exponent - ilogb(sizes[j]) : 0;
            int shift = (int)kt_max(DBL_MIN_EXP - 1, kt_min(DBL_MAX_EXP - 1, wanted));
            factors[j] = ldexp(1, shift);
            sizes[j] *= factors[j];
            total += shift;
            done = done && shift == wanted;
        }
        kt_scale_columns(lane, kt_stage_values(lane, factors, a.cols), a);
    }
    return total;
}

/* Scales the columns and then the rows to a size of 1, and returns log2 of the determinant's
 * growth. The columns go to the top of the range, so that no entry underflows before its row's
 * turn. */
static int64_t equilibrate(kt_lane *lane, ketla_matrix a) {
    int64_t first = shift_columns(lane, a, DBL_MAX_EXP - 2);
    return first + shift_columns(lane, ketla_transpose(a), 0);
}

/* Returns false, and leaves the product alone, if the pivots grow too large. */
static bool factor_by_lu(kt_lane *lane, ketla_matrix a, wide_number *product) {
    double before = kt_reduce(lane, KT_MAX_PART, 1.0, a);
    int64_t outcome = 0;
    KT_CALL_SLOT(lane, true, outcome = kt_factor_slots(lane)->solve(lane, a, kt_columns(a, 0, 0)));
    int64_t zero_pivot = kt_max(outcome, 0);
    int64_t swaps = kt_max(-outcome, 0);
    /* The rows from a zero pivot on mean nothing. */
    if (kt_has_grown(lane, kt_rows(a, 0, zero_pivot != 0 ? zero_pivot - 1 : a.rows), before)) {
        return false;
    }
    if (zero_pivot != 0) {
        multiply(product, ketla_real(0));
    } else {
        multiply(product, ketla_real(swaps % 2 == 0 ? 1 : -1));
        multiply_by_diagonal(lane, a, product);
    }
    return true;
}

/* A reflector I - tau v v^H has the determinant -tau / conj(tau), unless tau is 0. */
static void factor_by_qr(kt_lane *lane, ketla_matrix a, wide_number *product) {
    ketla_matrix tau = kt_scratch(lane, a.dtype, a.rows, 1);
    kt_vendor_reflect(lane, a, tau);
    const ketla_scalar *taus = kt_fetch_complex(lane, tau);
    for (int64_t i = 0; i < a.rows && kt_ok(lane); i++) {
        double modulus = hypot(taus[i].re, taus[i].im);
        if (modulus > 0) {
            ketla_scalar phase = ketla_complex(taus[i].re / modulus, taus[i].im / modulus);
            multiply(product, phase);
            multiply(product, ketla_complex(-phase.re, -phase.im));
        }
    }
    multiply_by_diagonal(lane, a, product);
}

/* Returns det(b) / 2^growth, and leaves the triangular factor in `work`. */
static wide_number factor(kt_lane *lane, ketla_matrix b, int64_t growth, ketla_matrix work) {
    wide_number product = {ketla_real(1), -growth};
    kt_copy(lane, b, work);
    if (!factor_by_lu(lane, work, &product)) {
        kt_copy(lane, b, work);
        factor_by_qr(lane, work, &product);
    }
    return product;
}

static bool has_small_pivot(kt_lane *lane, ketla_matrix u) {
    const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, ketla_transpose(ketla_diagonal(u)));
    bool small = false;
    for (int64_t i = 0; i < u.rows && kt_ok(lane); i++) {
        small = small || sizes[i] < ldexp(1, -DOUBTFUL_BITS);
    }
    return small;
}

static wide_number determinant(kt_lane *lane, ketla_matrix outside) {
    wide_number product = {ketla_real(1), 0};
    if (kt_tiny_determinant(lane, outside, &product.mantissa)) {
        return widen(product.mantissa, 0);
    }
    ketla_matrix a = kt_stage_input(lane, outside);
    ketla_matrix work = kt_scratch(lane, kt_double_of(a.dtype), a.rows, a.rows);
    kt_inspect(lane, "a", a);
    if (is_triangular(lane, a, work)) {
        multiply_by_diagonal(lane, a, &product);
        return product;
    }
    ketla_matrix b = kt_scratch(lane, work.dtype, a.rows, a.rows);
    kt_copy(lane, a, b);
    int of_columns = spread_of_columns(lane, b);
    int of_rows = spread_of_columns(lane, ketla_transpose(b));
    /* The more uneven side goes first, or its scales would pass for the other's. */
    int64_t growth = equilibrate(lane, of_columns >= of_rows ? b : ketla_transpose(b));
    product = factor(lane, b, growth, work);
    if (kt_max(of_columns, of_rows) > DOUBTFUL_BITS && has_small_pivot(lane, work)) {
        return kt_scale_by_matching(lane, a, b, &growth) ? factor(lane, b, growth, work)
                                                         : widen(ketla_real(0), 0);
    }
    return product;
}

static bool check_matrix(kt_lane *lane, const ketla_matrix *a) {
    return KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}) && kt_check_square(lane, "a", a);
}

static void store_value(kt_lane *lane, wide_number x, ketla_scalar *result) {
    if (x.exponent >= DBL_MAX_EXP) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "the determinant overflows; slogdet has its logarithm");
    }
    if (kt_ok(lane)) {
        int exponent = (int)kt_max(x.exponent, INT32_MIN);
        *result = ketla_complex(ldexp(x.mantissa.re, exponent), ldexp(x.mantissa.im, exponent));
    }
}

static void store_logarithm(kt_lane *lane, wide_number x, ketla_scalar *sign, double *log_modulus) {
    double modulus = hypot(x.mantissa.re, x.mantissa.im);
    if (kt_ok(lane)) {
        *sign = modulus > 0 ? ketla_complex(x.mantissa.re / modulus, x.mantissa.im / modulus)
                            : ketla_real(0);
        *log_modulus = modulus > 0 ? log(modulus) + (double)x.exponent * log(2.0) : -HUGE_VAL;
    }
}

ketla_status ketla_det(ketla_context *context, const ketla_matrix *a, ketla_scalar *result) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_matrix(lane, a) && kt_check_pointer(lane, "result", result)) {
        store_value(lane, determinant(lane, *a), result);
    }
    return kt_call_end(lane);
}

ketla_status ketla_slogdet(ketla_context *context, const ketla_matrix *a, ketla_scalar *sign,
                           double *log_modulus) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_matrix(lane, a) && kt_check_pointer(lane, "sign", sign) &&
        kt_check_pointer(lane, "log_modulus", log_modulus)) {
        store_logarithm(lane, determinant(lane, *a), sign, log_modulus);
    }
    return kt_call_end(lane);
}
