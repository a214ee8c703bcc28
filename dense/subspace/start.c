#include "dense/subspace/start.h"

#include "core/check.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/subspace.h"

bool kt_check_start(kt_lane *lane, const ketla_matrix *start, ketla_start_side side,
                    ketla_dtype dtype, int64_t rows, int64_t cols) {
    if (!kt_check_range(lane, "start_side", side, KETLA_START_RIGHT, KETLA_START_LEFT) ||
        start == NULL || !KT_CHECK_OPERANDS(lane, {"start", start, KT_INPUT})) {
        return kt_ok(lane);
    }
    bool left = side == KETLA_START_LEFT;
    return kt_check_matrix(lane, "start", start, dtype, left ? rows : start->rows,
                           left ? start->cols : cols);
}

void kt_set_start(kt_lane *lane, const ketla_matrix *start, ketla_start_side side,
                  kt_subspace_problem *problem) {
    if (start == NULL || kt_is_empty(*start)) {
        return;
    }
    bool left = side == KETLA_START_LEFT;
    ketla_matrix given = left ? *start : ketla_adjoint(*start);
    given = kt_columns(given, 0, kt_min(given.cols, problem->effort.max_width));
    ketla_matrix vectors = kt_scratch(lane, given.dtype, given.rows, given.cols);
    kt_load(lane, given, vectors);
    double *factors = kt_reduce_columns(lane, KT_SUM_SQUARES, vectors);
    /* Within this range, a length and its inverse fit any type. */
    int64_t count = 0;
    while (kt_ok(lane) && count < given.cols && factors[count] > 1e-60 && factors[count] < 1e60) {
        factors[count] = 1 / sqrt(factors[count]);
        count++;
    }
    problem->start = kt_columns(vectors, 0, count);
    problem->start_is_left = problem->kind == KT_SINGULAR && left != problem->a.wide;
    kt_scale_columns(lane, kt_stage_values(lane, factors, count), problem->start);
}
