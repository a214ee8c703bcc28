/* Making, describing and freeing block-sparse tensors. */
#include "core/call.h"
#include "core/primitives.h"
#include "tensor/blocks/operand.h"

ketla_status ketla_block_tensor_alloc(ketla_context *context, ketla_dtype dtype,
                                      const ketla_symmetry *symmetry, int64_t modes,
                                      const ketla_leg *legs, const int64_t *total,
                                      ketla_block_tensor *tensor) {
    static const ketla_symmetry none;
    ketla_block_tensor made = ketla_block_tensor_new(modes);
    kt_structure structure = {symmetry != NULL ? symmetry : &none, modes, .legs = legs};
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane != NULL && kt_check_pointer(lane, "tensor", tensor) &&
        kt_check_extents(lane, "tensor", dtype, 1, 1) &&
        kt_check_range(lane, "modes", modes, 0, KETLA_MAX_MODES) &&
        kt_check_symmetry(lane, structure.symmetry)) {
        structure.total = kt_add_charge(structure.symmetry, structure.total, 1, total);
        kt_block_output output =
            kt_open_blocks(lane, "tensor", &made, &structure, dtype, ketla_real(0));
        kt_fill(lane, 0.0, output.work.values);
        kt_close_blocks(lane, &output);
    }
    if (tensor != NULL) {
        *tensor = kt_is_new_blocks(&made) ? (ketla_block_tensor){0} : made;
    }
    return lane != NULL ? kt_call_end(lane) : KETLA_ERROR_ARGUMENT;
}

ketla_status ketla_block_tensor_free(ketla_context *context, ketla_block_tensor *tensor) {
    if (tensor == NULL || tensor->layout == NULL) {
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_owner(lane, "tensor", tensor->flags, tensor->values.space) &&
        kt_check_blocks(lane, "tensor", tensor, KT_INPUT)) {
        kt_free_blocks(lane, *tensor);
        *tensor = (ketla_block_tensor){0};
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_describe(ketla_context *context, const ketla_block_tensor *a,
                                         ketla_block_tensor_info *info) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_blocks(lane, "a", a, KT_INPUT) && kt_check_pointer(lane, "info", info) &&
        kt_check_struct(lane, "info", info)) {
        const kt_structure *own = kt_structure_of(a);
        ketla_block_tensor_info ours = {sizeof ours,        a->layout->count,  own->symmetry,
                                        own->legs,          own->total.parts,  a->layout->shape,
                                        a->layout->sectors, a->layout->offsets};
        kt_write_struct(&ours, sizeof ours, info);
    }
    return kt_call_end(lane);
}
