/* A V = V diag(w) for any square A, always in double precision. A call has these stages:
 *
 *   solve_balanced   balances A (balance.c), and runs the vendor's QR iteration; if the values
 *                    are ill-conditioned, it does so again with a thorough balancing
 *   kt_repair_pairs  checks each residual, and finds a spoiled vector again (repair.c)
 *   solve_rotated    if either fails, solves Q^H A Q for a random unitary Q, which has none of
 *                    the structure on which QR iterations stall
 *   solve_general    sorts the pairs, fixes the phases, and writes the outputs */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/bounds.h"
#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "dense/eig/balance.h"
#include "dense/eig/repair.h"
#include "dense/qr/qr.h"
#include "ketla/eigen.h"

/* Values within so many units of each other, relatively, are ordered as if equal. */
static const double tie_width = 16;

/* Values that may be off by more than so many units are ill-conditioned. */
static const double harmless_error = 30;

typedef struct eigenvalue {
    ketla_scalar value;
    int64_t column; /* in the vendor's order */
    double key;
} eigenvalue;

static int by_descending_key(const void *left, const void *right) {
    const eigenvalue *a = left;
    const eigenvalue *b = right;
    if (a->key != b->key) {
        return a->key < b->key ? 1 : -1;
    }
    return (a->column > b->column) - (a->column < b->column);
}

/* Sorts by modulus at depth 0, then ties by real part at depth 1 and imaginary part at depth 2. */
static void sort_eigenvalues(eigenvalue *list, int64_t count, double tolerance, int depth) {
    for (int64_t i = 0; i < count; i++) {
        ketla_scalar value = list[i].value;
        list[i].key = depth == 0 ? hypot(value.re, value.im) : depth == 1 ? value.re : value.im;
    }
    qsort(list, (size_t)count, sizeof *list, by_descending_key);
    for (int64_t begin = 0, end = 0; depth < 2 && begin < count; begin = end) {
        double width = tolerance * hypot(list[begin].value.re, list[begin].value.im);
        do {
            end++;
        } while (end < count && list[begin].key - list[end].key <= width);
        sort_eigenvalues(list + begin, end - begin, tolerance, depth + 1);
    }
}

/* For real input, columns j and j + 1 of a pair hold the real and imaginary part of vector j. */
static void unpack_vectors(kt_lane *lane, ketla_matrix packed, const kt_eigenpairs *pairs) {
    ketla_matrix v = pairs->vectors;
    kt_copy(lane, packed, v);
    for (int64_t j = 0; j + 1 < v.cols && kt_ok(lane) && packed.dtype != v.dtype; j++) {
        if (cimag(pairs->values[j]) > 0) {
            ketla_matrix second = kt_columns(v, j + 1, 1);
            kt_axpby(lane, ketla_complex(0, 1), second, ketla_real(1), kt_columns(v, j, 1));
            kt_copy(lane, ketla_conjugate(kt_columns(v, j, 1)), second);
        }
    }
}

/* Overwrites `work`, and returns whether the vendor's routine converged. Vectors are found even
 * where they are not wanted: without them the values cannot be checked. */
static bool solve_by_vendor(kt_lane *lane, ketla_matrix work, ketla_matrix packed,
                            const kt_eigenpairs *pairs) {
    ketla_matrix w = kt_scratch(lane, KETLA_C128, work.rows, 1);
    bool solved = kt_vendor_eig(lane, work, w, packed) && kt_is_finite(lane, w);
    kt_store(lane, w, ketla_vector(KETLA_C128, pairs->values, w.rows));
    return solved && kt_ok(lane);
}

/* The rows of V^-1 are the left vectors, so V^-1 x for a random x estimates the values' condition
 * numbers. Returns the largest, or 1 / ε if that is less. Overwrites v. */
static double estimate_condition(kt_lane *lane, ketla_matrix v) {
    ketla_matrix x = kt_scratch(lane, v.dtype, v.rows, 1);
    kt_random(lane, KETLA_RANDOM_NORMAL, 0, x);
    bool regular = kt_vendor_solve(lane, v, x) == 0;
    return fmin(regular ? kt_reduce(lane, KT_MAX_PART, 1.0, x) : INFINITY, 1 / DBL_EPSILON);
}

/* Returns the balanced matrix's worst condition number. It is infinite if the vendor's routine
 * failed, or if a thorough balancing found nothing to change. */
static double solve_balanced(kt_lane *lane, bool thorough, ketla_matrix a, kt_eigenpairs *pairs) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix work = kt_scratch(lane, a.dtype, a.rows, a.rows);
    kt_copy(lane, a, work);
    kt_balancing balancing = kt_balance(lane, thorough, work);
    ketla_matrix packed = kt_scratch(lane, a.dtype, a.rows, a.rows);
    pairs->exponent = balancing.exponent;
    double condition = INFINITY;
    if (balancing.is_thorough == thorough && solve_by_vendor(lane, work, packed, pairs)) {
        kt_copy(lane, packed, work);
        condition = estimate_condition(lane, work);
        kt_unbalance(lane, balancing, packed, work);
        unpack_vectors(lane, work, pairs);
    }
    kt_scratch_release(lane, mark);
    return condition;
}

static bool solve_rotated(kt_lane *lane, ketla_matrix a, const kt_eigenpairs *pairs) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix work = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix packed = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix q = kt_scratch(lane, a.dtype, a.rows, a.rows);
    kt_random(lane, KETLA_RANDOM_NORMAL, 0, work);
    kt_orthonormalize(lane, KETLA_ALGORITHM_VENDOR, work, q);
    kt_multiply(lane, a, q, packed);
    kt_multiply(lane, ketla_adjoint(q), packed, work);
    bool solved = solve_by_vendor(lane, work, packed, pairs);
    if (solved) {
        kt_multiply(lane, q, packed, work);
        unpack_vectors(lane, work, pairs);
    }
    kt_scratch_release(lane, mark);
    return solved;
}

static kt_eigenpairs new_pairs(kt_lane *lane, int64_t n) {
    return (kt_eigenpairs){kt_host_scratch(lane, n, sizeof(double complex)), 0,
                           kt_scratch(lane, KETLA_C128, n, n)};
}

/* The least norm can also make values worse (Watkins, 2006). So it is tried only where they are
 * ill-conditioned, and is kept only if it does no harm. */
static kt_eigenpairs find_pairs(kt_lane *lane, ketla_matrix given, ketla_report *report) {
    int64_t n = given.rows;
    ketla_matrix a = kt_scratch(lane, kt_double_of(given.dtype), n, n);
    kt_load(lane, given, a);
    double scale = kt_inspect(lane, "a", a);
    kt_eigenpairs pairs = new_pairs(lane, n), thorough = pairs;
    double condition = solve_balanced(lane, false, a, &pairs);
    bool improved = false;
    if (condition * DBL_EPSILON > harmless_error * kt_rounding_unit(given.dtype, n, n)) {
        thorough = new_pairs(lane, n);
        improved = solve_balanced(lane, true, a, &thorough) <= fmin(condition, DBL_MAX);
    }
    kt_apply_scale(lane, scale, a);
    if (improved && kt_repair_pairs(lane, given.dtype, a, ilogb(scale), &thorough, report)) {
        return thorough;
    }
    if (isinf(condition) || !kt_repair_pairs(lane, given.dtype, a, ilogb(scale), &pairs, report)) {
        kt_fall_back(lane, report, "the eigensolver did not converge, or gave values that are off");
        pairs.exponent = ilogb(scale);
        if (!solve_rotated(lane, a, &pairs) ||
            !kt_repair_pairs(lane, given.dtype, a, ilogb(scale), &pairs, report)) {
            kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE, "the eigensolver could not converge on a");
        }
    }
    return pairs;
}

static void solve_general(kt_lane *lane, ketla_matrix a, const ketla_matrix *w,
                          const ketla_matrix *v, ketla_report *report) {
    kt_eigenpairs pairs = find_pairs(lane, a, report);
    eigenvalue *list = kt_host_scratch(lane, a.rows, sizeof *list);
    ketla_matrix vectors = kt_scratch(lane, KETLA_C128, a.rows, v != NULL ? a.rows : 0);
    if (!kt_ok(lane)) {
        return;
    }
    for (int64_t i = 0; i < a.rows; i++) {
        list[i] = (eigenvalue){ketla_complex(creal(pairs.values[i]), cimag(pairs.values[i])),
                               .column = i};
    }
    sort_eigenvalues(list, a.rows, tie_width * kt_rounding_unit(a.dtype, a.rows, 1), 0);
    for (int64_t i = 0; i < a.rows && w != NULL; i++) {
        double re = ldexp(list[i].value.re, -pairs.exponent);
        double im = ldexp(list[i].value.im, -pairs.exponent);
        kt_check_fits(lane, "w", a.dtype, fmax(fabs(re), fabs(im)));
        pairs.values[i] = re + I * im;
    }
    if (w != NULL) {
        kt_store(lane, kt_stage_input(lane, ketla_vector(KETLA_C128, pairs.values, a.rows)),
                 kt_as_column(*w));
    }
    for (int64_t i = 0; i < vectors.cols; i++) {
        kt_copy(lane, kt_columns(pairs.vectors, list[i].column, 1), kt_columns(vectors, i, 1));
    }
    if (v != NULL) {
        kt_fix_vector_phases(lane, a.dtype, vectors, kt_columns(vectors, 0, 0));
        kt_store(lane, vectors, *v);
    }
}

ketla_status ketla_eig(ketla_context *context, const ketla_matrix *a, const ketla_matrix *w,
                       const ketla_matrix *v, const ketla_eig_options *options,
                       ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_eig_options ours;
    ketla_report result = {.algorithm = KETLA_ALGORITHM_VENDOR};
    if (kt_read_struct(lane, "options", options, &ours, sizeof ours) &&
        kt_check_range(lane, "reserved", ours.reserved, 0, 0) &&
        kt_check_algorithm(lane, ours.algorithm, 0) && kt_check_struct(lane, "report", report) &&
        KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"w", w, KT_OPTIONAL_OUTPUT},
                          {"v", v, KT_OPTIONAL_OUTPUT}) &&
        kt_check_square(lane, "a", a) &&
        kt_check_vector(lane, "w", w, ketla_dtype_complex(a->dtype), a->rows) &&
        kt_check_matrix(lane, "v", v, ketla_dtype_complex(a->dtype), a->rows, a->rows) &&
        kt_progress(lane, "eig", 0.0)) {
        result.rank = a->rows;
        if (a->rows > 0) {
            solve_general(lane, *a, w, v, &result);
        }
        kt_progress(lane, "eig", 1.0);
    }
    return kt_call_end_reporting(lane, &result, report);
}
