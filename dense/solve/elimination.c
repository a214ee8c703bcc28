/* LU with partial pivoting gives X = U^-1 L^-1 P B for P A = L U. QR gives X = R^-1 Q^H B for A = Q
 * R, at a higher cost but with no growth of pivots. */
#include "dense/solve/elimination.h"

#include <inttypes.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/qr/qr.h"

int64_t kt_substitute(kt_lane *lane, ketla_triangle triangle, ketla_matrix t, ketla_matrix b) {
    const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, ketla_transpose(ketla_diagonal(t)));
    for (int64_t i = 0; i < t.rows && kt_ok(lane); i++) {
        if (sizes[i] == 0) {
            return i + 1;
        }
    }
    kt_solve_triangular(lane, KT_LEFT, triangle, t, b);
    return 0;
}

void kt_refuse_zero_pivot(kt_lane *lane, int64_t pivot) {
    if (pivot != 0) {
        kt_fail(lane, KETLA_ERROR_SINGULAR, "a is singular: pivot %" PRId64 " (from 0) is 0",
                pivot - 1);
    }
}

/* Puts the matrix into `work` and b into x, with their rows scaled. */
static void load(kt_lane *lane, kt_elimination *job, ketla_matrix b, ketla_matrix x) {
    if (!job->loaded) {
        kt_load_part(lane, KT_ALL, job->scale, job->a, job->work);
    }
    job->loaded = false;
    kt_copy(lane, b, x);
    if (job->row_scales != NULL) {
        ketla_matrix scales = kt_stage_values(lane, job->row_scales, b.rows);
        kt_scale_columns(lane, scales, ketla_transpose(job->work));
        kt_scale_columns(lane, scales, ketla_transpose(x));
    }
}

/* The residual is about epsilon times the pivots' growth, which is near the root of the order for
 * ordinary matrices and up to 2^n for a few. */
bool kt_has_grown(kt_lane *lane, ketla_matrix factors, double before) {
    kt_copy_part(lane, KT_UPPER, 1.0, factors, factors);
    return !(kt_reduce(lane, KT_MAX_PART, 1.0, factors) <= 4 * (double)factors.cols * before);
}

/* Returns false if the pivots grew too large. */
static bool solve_by_lu(kt_lane *lane, ketla_matrix a, ketla_matrix x, int64_t *pivot) {
    double before = kt_reduce(lane, KT_MAX_PART, 1.0, a);
    *pivot = kt_vendor_solve(lane, a, x);
    return !kt_has_grown(lane, a, before);
}

static int64_t solve_by_qr(kt_lane *lane, ketla_matrix a, ketla_matrix x) {
    ketla_matrix q = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix r = kt_scratch(lane, a.dtype, a.rows, a.rows);
    ketla_matrix rotated = kt_scratch(lane, a.dtype, a.rows, x.cols);
    ketla_report inner = {0};
    kt_qr(lane, KETLA_ALGORITHM_HOUSEHOLDER, a, q, r, &inner);
    kt_multiply(lane, ketla_adjoint(q), x, rotated);
    int64_t pivot = kt_substitute(lane, KETLA_UPPER, r, rotated);
    kt_copy(lane, rotated, x);
    return pivot;
}

int64_t kt_eliminate(kt_lane *lane, kt_elimination *job, ketla_matrix b, ketla_matrix x) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t pivot = 0;
    load(lane, job, b, x);
    if (!job->by_qr && !solve_by_lu(lane, job->work, x, &pivot)) {
        job->by_qr = true;
        load(lane, job, b, x);
    }
    if (job->by_qr) {
        pivot = solve_by_qr(lane, job->work, x);
    }
    kt_scratch_release(lane, mark);
    return pivot;
}
