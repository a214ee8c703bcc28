/* The scalar product of block-sparse tensors. */
#include "core/call.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "tensor/blocks/copies.h"
#include "tensor/blocks/operand.h"

/* The signs of two conjugate views cancel. Beside a plain tensor, those of a fermionic one take a
 * copy, because a reduction has no coefficients. */
static ketla_scalar dot(kt_lane *lane, ketla_block_tensor x, const ketla_block_tensor *y) {
    x.values = kt_stage_input(lane, kt_as_column(x.values));
    if (x.layout->symmetry.fermionic != 0 && ((x.flags ^ y->flags) & KETLA_FLAG_CONJUGATE) != 0) {
        ketla_block_tensor like_y =
            ketla_block_tensor_over(*y, kt_scratch(lane, x.values.dtype, x.values.rows, 1));
        kt_copy_blocks(lane, &x, 0, &like_y);
        x = like_y;
    }
    return kt_dot(lane, x.values, kt_stage_input(lane, kt_as_column(y->values)));
}

ketla_status ketla_block_tensor_dot(ketla_context *context, const ketla_block_tensor *x,
                                    const ketla_block_tensor *y, ketla_scalar *result) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_blocks(lane, "x", x, KT_INPUT) && kt_check_blocks(lane, "y", y, KT_INPUT) &&
        kt_check_pointer(lane, "result", result) &&
        kt_check_structure(lane, "y", y, kt_structure_of(x), x->values.dtype, NULL)) {
        *result = dot(lane, *x, y);
    }
    return kt_call_end(lane);
}
