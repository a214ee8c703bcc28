#include "tensor/blocks/diagonal.h"

#include <string.h>

#include "core/call.h"
#include "core/primitives.h"
#include "tensor/blocks/copies.h"

static ketla_matrix one_in_scratch(kt_lane *lane, ketla_dtype dtype) {
    ketla_matrix one = kt_scratch(lane, dtype, 1, 1);
    kt_fill(lane, 1.0, one);
    return one;
}

void kt_fill_diagonal(kt_lane *lane, const ketla_matrix *diagonal,
                      const ketla_block_tensor *target) {
    const int32_t *numbers = kt_read_order(lane, target->modes, NULL);
    if (!kt_ok(lane)) {
        return;
    }
    const ketla_block_tensor_layout *layout = target->layout;
    ketla_dtype dtype = target->values.dtype;
    int64_t half = target->modes / 2;
    kt_signs signs = {{0}};
    kt_sign_pairing(&signs, kt_structure_of(target)->legs, half, numbers + half, KETLA_LEG_IN);
    const int64_t *starts = diagonal != NULL ? kt_sector_starts(lane, layout->forms->legs) : NULL;
    kt_copies copies = kt_new_copies(diagonal != NULL ? kt_stage_along_leg(lane, *diagonal, dtype)
                                                      : one_in_scratch(lane, dtype),
                                     target->values);
    kt_fill(lane, 0.0, target->values);
    for (int64_t block = 0; block < layout->count && kt_ok(lane); block++) {
        const int64_t *sectors = kt_sectors_of(layout, block);
        if (memcmp(sectors, sectors + half, (size_t)half * sizeof *sectors) != 0) {
            continue;
        }
        int64_t order = 1;
        for (int64_t i = 0; i < half; i++) {
            order *= layout->forms->legs[i].extents[sectors[i]];
        }
        kt_window from = {starts != NULL ? starts[sectors[0]] : 0, {starts != NULL}};
        kt_window to = {layout->offsets[block], {order + 1}};
        kt_list_copy(lane, &copies, 1, &order, &from, &to,
                     kt_is_negative(&signs, kt_odd_legs_of_block(layout, block)) !=
                         kt_is_negated(target, block));
    }
    kt_run_copies(lane, &copies);
}

static bool check_target(kt_lane *lane, const ketla_block_tensor *target) {
    if (!kt_check_target(lane, "target", target)) {
        return false;
    }
    const int32_t *order = kt_read_order(lane, target->modes, NULL);
    return kt_ok(lane) && kt_check_operator(lane, "target", kt_structure_of(target), order);
}

static void fill(kt_lane *lane, const ketla_matrix *diagonal, ketla_block_tensor *target) {
    kt_block_result result = kt_open_like(lane, "target", target, target, target->values.dtype);
    kt_fill_diagonal(lane, diagonal, &result.work);
    kt_close_results(lane, &result, 1);
}

ketla_status ketla_block_tensor_identity(ketla_context *context, ketla_block_tensor *target) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_target(lane, target)) {
        fill(lane, NULL, target);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_from_diagonal(ketla_context *context, const ketla_matrix *diagonal,
                                              ketla_block_tensor *target) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_target(lane, target) &&
        kt_check_range(lane, "the number of target's legs", target->modes, 2, 2) &&
        kt_check_along_leg(lane, "diagonal", diagonal, target, 0) &&
        KT_CHECK_OPERANDS(lane, {"diagonal", diagonal, KT_INPUT},
                          {"target", &target->values, KT_OUTPUT})) {
        fill(lane, diagonal, target);
    }
    return kt_call_end(lane);
}
