/* The scalar product of block-sparse tensors. */
#include "core/call.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "tensor/blocks/operand.h"

ketla_status ketla_block_tensor_dot(ketla_context *context, const ketla_block_tensor *x,
                                    const ketla_block_tensor *y, ketla_scalar *result) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_blocks(lane, "x", x, KT_INPUT) && kt_check_blocks(lane, "y", y, KT_INPUT) &&
        kt_check_pointer(lane, "result", result) &&
        kt_check_structure(lane, "y", y, kt_structure_of(x), x->values.dtype, NULL)) {
        ketla_matrix left = kt_stage_input(lane, kt_as_column(x->values));
        *result = kt_dot(lane, left, kt_stage_input(lane, kt_as_column(y->values)));
    }
    return kt_call_end(lane);
}
