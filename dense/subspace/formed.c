#include "dense/subspace/formed.h"

#include "core/primitives.h"
#include "dense/subspace/ritz.h"

/* The matrix, its factors and their workspace take up to so many times its size in double
 * precision. */
enum { ROOM_PER_MATRIX = 12 };

enum { PROBES = 16 };

bool kt_can_form(kt_lane *lane, const kt_map *a) {
    int64_t column = kt_bytes(kt_double_of(a->dtype), a->rows, 1);
    int64_t bytes = kt_size_product(kt_size_product(column, a->cols), ROOM_PER_MATRIX);
    return bytes < INT64_MAX && bytes <= kt_scratch_available(lane, bytes);
}

/* The iteration may have given up before it could judge the map. So random vectors show here
 * whether the map's adjoint is that of the matrix, which a wrong adjoint or large errors would
 * prevent. */
static void check_against_map(kt_lane *lane, kt_subspace_problem *problem, ketla_matrix matrix) {
    kt_map *a = &problem->a;
    kt_mark mark = kt_scratch_mark(lane);
    kt_block block = {.q = kt_scratch(lane, a->dtype, a->rows, PROBES),
                      .z = kt_scratch(lane, a->dtype, a->cols, PROBES),
                      .x = kt_scratch(lane, a->dtype, a->cols, PROBES),
                      .y = kt_scratch(lane, a->dtype, a->rows, PROBES)};
    ketla_matrix h = kt_scratch(lane, a->dtype, PROBES, PROBES);
    kt_random(lane, KETLA_RANDOM_NORMAL, problem->seed, block.q);
    kt_random(lane, KETLA_RANDOM_NORMAL, ~problem->seed, block.x);
    (problem->kind == KT_SINGULAR ? kt_apply_adjoint : kt_apply_map)(lane, a, block.q, block.z);
    kt_multiply(lane, matrix, block.x, block.y);
    kt_multiply(lane, ketla_adjoint(block.q), block.y, h);
    kt_check_adjoint(lane, problem, block, h);
    kt_scratch_release(lane, mark);
}

kt_ritz kt_cut_formed(kt_lane *lane, kt_subspace_problem *problem, ketla_report *report) {
    kt_map *a = &problem->a;
    kt_hold_progress(lane, true);
    ketla_matrix matrix = kt_form_map(lane, a);
    check_against_map(lane, problem, matrix);
    kt_ritz ritz = kt_ritz_of_whole(lane, problem, matrix, report);
    kt_hold_progress(lane, false);
    if (kt_ok(lane) && problem->kind == KT_BY_VALUE) {
        kt_check_density(lane, problem->rule, a->dtype, a->rows, ritz.values[a->cols - 1],
                         ritz.values[0]);
    }
    kt_fall_back(lane, report, "subspace iteration could not prove a result, so the map is formed");
    return ritz;
}
