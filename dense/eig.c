/* The general eigenproblem.
 *
 * The vendors' solvers balance the matrix, which can ruin the residual (Watkins, 2006), so the
 * residual is checked. The fallback solves a random unitary similarity transform of the matrix:
 * that has nothing to balance, and none of the structure on which QR iterations stall. */
#include <math.h>
#include <stdlib.h>

#include "core/bounds.h"
#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/conventions.h"
#include "dense/qr.h"
#include "ketla/eigen.h"

/* What the residual check accepts, of the 30 units of the bound. */
static const double accepted_residual = 15;
/* Values within so many units of each other, relatively, are ordered as if equal. */
static const double tie_width = 16;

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
static void unpack_vector(kt_lane *lane, ketla_matrix packed, eigenvalue entry,
                          ketla_matrix target) {
    if (ketla_dtype_is_complex(packed.dtype) || entry.value.im == 0) {
        kt_copy(lane, kt_columns(packed, entry.column, 1), target);
        return;
    }
    bool second = entry.value.im < 0;
    ketla_matrix parts = ketla_transpose(target);
    parts.dtype = packed.dtype;
    parts.rows = 2;
    parts.row_stride = 1;
    parts.col_stride = 2;
    parts = ketla_transpose(parts);
    kt_copy(lane, kt_columns(packed, entry.column - second, 1), kt_columns(parts, 0, 1));
    kt_copy_part(lane, KT_ALL, second ? -1.0 : 1.0,
                 kt_columns(packed, entry.column - second + 1, 1), kt_columns(parts, 1, 1));
}

static void normalize_columns(kt_lane *lane, ketla_matrix a) {
    double *factors = kt_reduce_columns(lane, KT_SUM_SQUARES, a);
    for (int64_t j = 0; j < a.cols && kt_ok(lane); j++) {
        factors[j] = 1 / sqrt(factors[j]);
    }
    kt_scale_columns(lane, kt_stage_values(lane, factors, a.cols), a);
}

static void sort_pairs(kt_lane *lane, ketla_matrix packed, ketla_matrix w, ketla_matrix v) {
    ketla_scalar *values = kt_fetch_complex(lane, w);
    eigenvalue *list = kt_host_scratch(lane, w.rows, sizeof *list);
    if (!kt_ok(lane)) {
        return;
    }
    for (int64_t i = 0; i < w.rows; i++) {
        list[i] = (eigenvalue){.value = values[i], .column = i};
    }
    sort_eigenvalues(list, w.rows, tie_width * kt_rounding_unit(w.dtype, w.rows, 1), 0);
    for (int64_t i = 0; i < w.rows; i++) {
        values[i] = list[i].value;
        unpack_vector(lane, packed, list[i], kt_columns(v, i, 1));
    }
    kt_load(lane, ketla_vector(KETLA_C128, values, w.rows), w);
}

static bool residual_is_small(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v) {
    ketla_matrix complex_a = kt_scratch(lane, v.dtype, a.rows, a.rows);
    ketla_matrix residual = kt_scratch(lane, v.dtype, a.rows, a.rows);
    kt_copy(lane, a, complex_a);
    kt_copy(lane, v, residual);
    kt_scale_columns(lane, w, residual);
    kt_subtract_product(lane, complex_a, v, residual);
    return kt_worst_column(lane, KT_SUM_MODULI, residual) <=
           accepted_residual * kt_rounding_unit(a.dtype, a.rows, a.rows) *
               kt_worst_column(lane, KT_SUM_MODULI, a) * kt_worst_column(lane, KT_SUM_MODULI, v);
}

/* Vectors are found even where they are not wanted: without them the values cannot be checked. */
static bool solve_pairs(kt_lane *lane, bool rotate, ketla_matrix a, ketla_matrix w,
                        ketla_matrix v) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix work = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix packed = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix q = kt_scratch(lane, a.dtype, a.rows, rotate ? a.rows : 0);
    if (rotate) {
        kt_random(lane, KETLA_RANDOM_NORMAL, 0, work);
        kt_orthonormalize(lane, KETLA_ALGORITHM_VENDOR, work, q);
        kt_multiply(lane, a, q, packed);
        kt_multiply(lane, ketla_adjoint(q), packed, work);
    } else {
        kt_copy(lane, a, work);
    }
    bool solved = kt_vendor_eig(lane, work, w, packed) && kt_is_finite(lane, w);
    if (solved) {
        if (rotate) {
            kt_multiply(lane, q, packed, work);
        }
        sort_pairs(lane, rotate ? work : packed, w, v);
        normalize_columns(lane, v);
    }
    kt_scratch_release(lane, mark);
    solved = solved && residual_is_small(lane, a, w, v);
    kt_scratch_release(lane, mark);
    return solved;
}

static void solve_general(kt_lane *lane, ketla_matrix a, const ketla_matrix *w,
                          const ketla_matrix *v, ketla_report *report) {
    ketla_matrix work = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix values = kt_scratch(lane, ketla_dtype_complex(a.dtype), a.rows, 1);
    ketla_matrix vectors = kt_scratch(lane, values.dtype, a.rows, a.rows);
    kt_load(lane, a, work);
    double scale = kt_scale_safely(lane, "a", work);
    if (!solve_pairs(lane, false, work, values, vectors)) {
        kt_fall_back(lane, report, "the eigensolver did not converge, or left a large residual");
        if (!solve_pairs(lane, true, work, values, vectors)) {
            kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE, "the eigensolver could not converge on a");
        }
    }
    if (w != NULL && !kt_is_empty(a)) {
        kt_unscale(lane, "w", 1.0, scale, values);
        kt_store(lane, values, kt_as_column(*w));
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
        solve_general(lane, *a, w, v, &result);
        kt_progress(lane, "eig", 1.0);
    }
    return kt_call_end_reporting(lane, &result, report);
}
