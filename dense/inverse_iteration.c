/* Inverse iteration on all wanted eigenvectors at once, with a QR after each step, which keeps
 * those of a cluster apart. The residual decides whether it has worked. */
#include <math.h>

#include "core/bounds.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/qr.h"
#include "dense/spectrum.h"

enum { FEWEST_STEPS = 2, MOST_STEPS = 5 };

/* Equal shifts would all favour the same vector of a cluster. But none may move so far that its
 * vector misses the bound. */
static const double least_gap = 4 * DBL_EPSILON;

/* What the check accepts, of the 30 units of the bound. */
static const double accepted_residual = 8;

static ketla_matrix stage_shifts(kt_lane *lane, const double *values, int64_t count, double reach) {
    double *shifts = kt_host_scratch(lane, count, sizeof *shifts);
    for (int64_t j = 0; j < count && shifts != NULL; j++) {
        shifts[j] =
            j > 0 ? fmin(fmax(values[j], shifts[j - 1] + least_gap), values[j] + reach) : values[j];
    }
    return kt_stage_values(lane, shifts, count);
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
    ketla_matrix shifts = stage_shifts(lane, values, z.cols, sqrt((double)z.rows) * DBL_EPSILON);
    ketla_matrix q = kt_scratch(lane, KETLA_F64, z.rows, z.cols);
    ketla_matrix work = kt_scratch(lane, KETLA_F64, z.rows, z.cols);
    ketla_matrix x = ketla_transpose(kt_scratch(lane, KETLA_F64, z.cols, z.rows));
    double allowed = accepted_residual * kt_rounding_unit(z.dtype, z.rows, 1) *
                     fmax(fabs(matrix->low), fabs(matrix->high));
    kt_random(lane, KETLA_RANDOM_UNIFORM, 0, q);
    bool done = false;
    for (int step = 1; step <= MOST_STEPS && !done && kt_ok(lane); step++) {
        kt_copy(lane, q, x);
        KT_CALL_SLOT(lane, true, kt_eigen_slots(lane)->solve_shifted(lane, matrix->t, shifts, x));
        kt_copy(lane, x, work);
        kt_orthonormalize(lane, KETLA_ALGORITHM_AUTO, work, q);
        done = step >= FEWEST_STEPS && worst_residual(lane, matrix->t, wanted, q, work) <= allowed;
    }
    kt_copy(lane, q, z);
    kt_scratch_release(lane, mark);
    return done;
}
