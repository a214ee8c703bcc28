/* Inverse iteration on all wanted eigenvectors at once. From a random Q, a step is
 *
 *   x_j = (T - shift_j I)^-1 q_j for each column j, and then Q = orth(X).
 *
 * The QR keeps the vectors of a cluster apart. The residual T Q - Q diag(w) decides when to
 * stop. */
#include "dense/tridiagonal/inverse_iteration.h"

#include <math.h>

#include "core/bounds.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/qr/qr.h"

/* The residual is judged against the norm, and so cannot tell when the vector of a small value is
 * good. A graded matrix therefore gets a step more. */
enum { FEWEST_STEPS = 2, FEWEST_GRADED_STEPS = 3, MOST_STEPS = 5 };

/* The solves take several times the room of their columns, so many columns are solved in parts. */
enum { WIDEST_WHOLE = 1024, PARTS = 8 };

/* The scratch is at most so many copies of all columns, and so many of one part. */
enum { COPIES = 5, PART_COPIES = 6 };

/* Equal shifts would all favour the same vector of a cluster. But none may move so far that its
 * vector misses the bound. */
static const double least_gap = 4 * DBL_EPSILON;

/* The residual check accepts so many of the bound's 30 units. */
static const double accepted_residual = 8;

static ketla_matrix stage_shifts(kt_lane *lane, const kt_tridiagonal *matrix, const double *values,
                                 int64_t count) {
    double reach = sqrt((double)matrix->order) * DBL_EPSILON;
    double *shifts = kt_host_scratch(lane, count, sizeof *shifts);
    for (int64_t j = 0; j < count && shifts != NULL; j++) {
        double unit = kt_has_graded_vectors(matrix) ? fmin(fabs(values[j]), 1) : 1;
        double apart = j > 0 ? fmax(values[j], shifts[j - 1] + least_gap * unit) : values[j];
        shifts[j] = fmin(apart, values[j] + reach * unit);
    }
    return kt_stage_values(lane, shifts, count);
}

static int64_t part_width(int64_t count) {
    return kt_min(count, kt_max(WIDEST_WHOLE, count / PARTS + 1));
}

/* Column j of the result solves (t - shifts[j]) x = q[j], up to its scale. */
static void solve_shifted(kt_lane *lane, ketla_matrix t, ketla_matrix shifts, ketla_matrix q,
                          ketla_matrix result) {
    for (int64_t j = 0; j < q.cols; j += part_width(q.cols)) {
        int64_t width = kt_min(part_width(q.cols), q.cols - j);
        kt_mark mark = kt_scratch_mark(lane);
        ketla_matrix x = ketla_transpose(kt_scratch(lane, KETLA_F64, width, q.rows));
        kt_copy(lane, kt_columns(q, j, width), x);
        KT_CALL_SLOT(lane, true,
                     kt_eigen_slots(lane)->solve_shifted(lane, t, kt_rows(shifts, j, width), x));
        kt_copy(lane, x, kt_columns(result, j, width));
        kt_scratch_release(lane, mark);
    }
}

/* sum = sum + diag(factors) q */
static void add_scaled_rows(kt_lane *lane, ketla_matrix factors, ketla_matrix q, ketla_matrix sum) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix scaled = kt_scratch(lane, q.dtype, q.rows, q.cols);
    kt_copy(lane, q, scaled);
    kt_scale_columns(lane, factors, ketla_transpose(scaled));
    kt_axpby(lane, ketla_real(1), scaled, ketla_real(1), sum);
    kt_scratch_release(lane, mark);
}

static double worst_residual(kt_lane *lane, ketla_matrix t, ketla_matrix values, ketla_matrix q,
                             ketla_matrix residual) {
    int64_t inner = t.rows - 1;
    ketla_matrix e = ketla_block(t, 0, 1, inner, 1);
    kt_copy_part(lane, KT_ALL, -1.0, q, residual);
    kt_scale_columns(lane, values, residual);
    add_scaled_rows(lane, kt_columns(t, 0, 1), q, residual);
    add_scaled_rows(lane, e, kt_rows(q, 1, inner), kt_rows(residual, 0, inner));
    add_scaled_rows(lane, e, kt_rows(q, 0, inner), kt_rows(residual, 1, inner));
    return kt_worst_column(lane, KT_SUM_MODULI, residual);
}

bool kt_inverse_iteration(kt_lane *lane, const kt_tridiagonal *matrix, const double *values,
                          ketla_matrix z) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix wanted = kt_stage_values(lane, values, z.cols);
    ketla_matrix shifts = stage_shifts(lane, matrix, values, z.cols);
    ketla_matrix q = kt_scratch(lane, KETLA_F64, z.rows, z.cols);
    ketla_matrix work = kt_scratch(lane, KETLA_F64, z.rows, z.cols);
    int fewest = kt_has_graded_vectors(matrix) ? FEWEST_GRADED_STEPS : FEWEST_STEPS;
    double allowed = accepted_residual * kt_rounding_unit(z.dtype, z.rows, 1) *
                     fmax(fabs(matrix->low), fabs(matrix->high));
    kt_random(lane, KETLA_RANDOM_UNIFORM, 0, q);
    bool done = false;
    for (int step = 1; step <= MOST_STEPS && !done && kt_ok(lane); step++) {
        solve_shifted(lane, matrix->t, shifts, q, work);
        kt_orthonormalize(lane, KETLA_ALGORITHM_AUTO, work, q);
        done = step >= fewest && worst_residual(lane, matrix->t, wanted, q, work) <= allowed;
    }
    kt_copy(lane, q, z);
    kt_scratch_release(lane, mark);
    return done;
}

bool kt_iterate_if_graded(kt_lane *lane, const kt_tridiagonal *matrix, const double *values,
                          kt_selection wanted, ketla_matrix z, ketla_report *report) {
    if (!kt_needs_inverse_iteration(matrix, z.cols)) {
        return false;
    }
    int64_t bytes =
        kt_bytes(KETLA_F64, matrix->order, COPIES * z.cols + PART_COPIES * part_width(z.cols));
    if (bytes > kt_scratch_available(lane, bytes)) {
        kt_fall_back(lane, report,
                     "there is too little scratch to resolve a graded matrix's vectors");
        return false;
    }
    double *shifts = kt_host_scratch(lane, z.cols, sizeof *shifts);
    for (int64_t j = 0; j < z.cols && shifts != NULL; j++) {
        shifts[j] = values[j < wanted.lowest ? j : wanted.first + j - wanted.lowest];
    }
    if (shifts == NULL || !kt_inverse_iteration(lane, matrix, shifts, z)) {
        kt_fall_back(lane, report, "inverse iteration left too large a residual");
        return false;
    }
    return true;
}
