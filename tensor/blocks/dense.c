/* Conversions between block-sparse and dense tensors. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/call.h"
#include "core/reductions.h"
#include "tensor/blocks/copies.h"
#include "tensor/blocks/results.h"
#include "tensor/operands/output.h"
#include "tensor/operands/staging.h"

typedef enum block_action { GATHER, SCATTER, CLEAR } block_action;

/* Runs the action on each block and its window in a dense tensor. */
static void visit_windows(kt_lane *lane, block_action action, const ketla_block_tensor *blocks,
                          const ketla_tensor *dense) {
    const int64_t *starts[KETLA_MAX_MODES];
    if (!kt_ok(lane)) {
        return;
    }
    for (int64_t i = 0; i < dense->modes; i++) {
        starts[i] = kt_sector_starts(lane, &blocks->layout->forms->legs[i]);
    }
    kt_signed_moves moves = kt_new_signed_moves(lane, dense->dtype, blocks->layout->count);
    moves.lists[0].alpha = ketla_real(action != CLEAR);
    for (int64_t block = 0; block < blocks->layout->count && kt_ok(lane); block++) {
        int64_t shape[KETLA_MAX_MODES];
        kt_window own;
        kt_window_of_block(blocks->layout, block, shape, &own);
        ketla_tensor view = kt_window_as_tensor(blocks->values, dense->modes, shape, &own);
        ketla_tensor window = *dense;
        window.shape = shape;
        for (int64_t i = 0; i < dense->modes; i++) {
            window.data =
                kt_element(dense->dtype, window.data,
                           starts[i][kt_sectors_of(blocks->layout, block)[i]] * dense->strides[i]);
        }
        kt_add_copy(lane, &moves.lists[action != CLEAR && kt_is_negated(blocks, block)],
                    action == GATHER ? &window : &view, action == GATHER ? &view : &window);
    }
    kt_run_signed_moves(lane, &moves);
}

static void refuse_entry(kt_lane *lane, const kt_structure *structure, const int64_t *shape,
                         int64_t place, double modulus) {
    int64_t indices[KETLA_MAX_MODES];
    kt_charge sum = {{0}};
    for (int64_t i = structure->modes - 1; i >= 0; i--) {
        int64_t sector = 0;
        indices[i] = place % shape[i];
        place /= shape[i];
        for (int64_t rest = indices[i]; rest >= structure->legs[i].extents[sector]; sector++) {
            rest -= structure->legs[i].extents[sector];
        }
        sum = kt_add_sector(structure->symmetry, sum, 1, &structure->legs[i], sector);
    }
    char list[KETLA_MAX_MODES * 22] = "";
    for (int64_t i = 0, length = 0; i < structure->modes; i++) {
        length += snprintf(list + length, sizeof list - (size_t)length, "%s%" PRId64,
                           i > 0 ? ", " : "", indices[i]);
    }
    kt_fail(lane, KETLA_ERROR_ARGUMENT,
            "source has an entry of modulus %g at (%s), where the legs' charges add up to %s and "
            "not to the total %s",
            modulus, list, kt_format_charge(structure->symmetry, sum.parts).text,
            kt_format_charge(structure->symmetry, structure->total.parts).text);
}

/* Fails if an entry outside the blocks is above the tolerance, and finds the first such by
 * halving. */
static void check_outside(kt_lane *lane, const ketla_tensor *source, double tolerance,
                          const ketla_block_tensor *blocks) {
    ketla_tensor copy = kt_tensor_scratch(lane, source->dtype, source->modes, source->shape);
    ketla_matrix rest = kt_tensor_run(&copy, kt_entries(source->modes, source->shape));
    kt_move_tensor(lane, ketla_real(1), source, ketla_real(0), &copy);
    visit_windows(lane, CLEAR, blocks, &copy);
    if (kt_reduce(lane, KT_MAX_MODULUS, 1.0, rest) <= tolerance) {
        return;
    }
    int64_t place = 0;
    while (rest.rows > 1) {
        int64_t half = rest.rows / 2;
        bool later = kt_reduce(lane, KT_MAX_MODULUS, 1.0, kt_rows(rest, 0, half)) <= tolerance;
        place += later ? half : 0;
        rest = later ? kt_rows(rest, half, rest.rows - half) : kt_rows(rest, 0, half);
    }
    refuse_entry(lane, kt_structure_of(blocks), source->shape, place,
                 kt_reduce(lane, KT_MAX_MODULUS, 1.0, rest));
}

static bool check_pair(kt_lane *lane, const char *name, const ketla_tensor *dense,
                       const ketla_block_tensor *blocks) {
    const ketla_block_tensor_layout *layout = blocks->layout;
    ketla_tensor values = ketla_tensor_over(blocks->values, 1, &layout->offsets[layout->count]);
    if (dense->modes != layout->forms->modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s has %" PRId64 " modes, and must have one for each of the %" PRId64 " legs",
                name, dense->modes, layout->forms->modes);
    }
    for (int64_t i = 0; i < dense->modes && kt_ok(lane) && !kt_is_new_tensor(dense); i++) {
        if (dense->shape[i] != layout->shape[i]) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "leg %" PRId64 " has extent %" PRId64 ", but that mode of %s has %" PRId64, i,
                    layout->shape[i], name, dense->shape[i]);
        }
    }
    return kt_check_tensor_type(lane, name, dense, values.dtype) &&
           kt_check_apart(lane, "target", &values, "source", dense);
}

ketla_status ketla_block_tensor_from_dense(ketla_context *context, const ketla_tensor *source,
                                           double tolerance, ketla_block_tensor *target) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (!(tolerance >= 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "tolerance is %g, and must be at least 0", tolerance);
    }
    if (!isinf(tolerance)) {
        kt_refuse_capture(lane, "checks the entries against a finite tolerance");
    }
    if (kt_check_target(lane, "target", target) &&
        kt_check_tensor(lane, "source", source, KT_INPUT) &&
        check_pair(lane, "source", source, target)) {
        ketla_tensor staged = kt_stage_tensor(lane, source, true);
        kt_block_result output = kt_open_like(lane, "target", target, target, source->dtype);
        if (!isinf(tolerance) && kt_entries(source->modes, source->shape) >
                                     target->layout->offsets[target->layout->count]) {
            check_outside(lane, &staged, tolerance, &output.work);
        }
        visit_windows(lane, GATHER, &output.work, &staged);
        kt_close_results(lane, &output, 1);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_to_dense(ketla_context *context, const ketla_block_tensor *source,
                                         ketla_tensor *target) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_blocks(lane, "source", source, KT_INPUT) &&
        kt_check_tensor(lane, "target", target, KT_OUTPUT) &&
        check_pair(lane, "target", target, source)) {
        kt_tensor_output output =
            kt_open_tensor(lane, "target", target, source->values.dtype, target->modes,
                           source->layout->shape, ketla_real(0));
        ketla_block_tensor blocks = kt_stage_block_input(lane, source);
        kt_move_tensor(lane, ketla_real(0), &output.work, ketla_real(0), &output.work);
        visit_windows(lane, SCATTER, &blocks, &output.work);
        kt_close_tensors(lane, &output, 1);
    }
    return kt_call_end(lane);
}
