/* Tensors that the caller owns, in the backend's memory. */
#include "core/call.h"
#include "tensor/operands/output.h"

static ketla_status allocate(kt_lane *lane, ketla_dtype dtype, int64_t modes, const int64_t *shape,
                             bool col_major, ketla_tensor *tensor) {
    ketla_tensor made = {0};
    if (lane != NULL && kt_check_pointer(lane, "tensor", tensor) &&
        kt_check_shape(lane, "tensor", modes, shape) &&
        kt_check_extents(lane, "tensor", dtype, 1, 1)) {
        made = kt_allocate_tensor(lane, dtype, modes, shape, col_major);
    }
    if (tensor != NULL) {
        *tensor = made;
    }
    return lane != NULL ? kt_call_end(lane) : KETLA_ERROR_ARGUMENT;
}

ketla_status ketla_tensor_alloc(ketla_context *context, ketla_dtype dtype, int64_t modes,
                                const int64_t *shape, ketla_tensor *tensor) {
    return allocate(kt_call_begin(context, __func__), dtype, modes, shape, false, tensor);
}

ketla_status ketla_tensor_alloc_col_major(ketla_context *context, ketla_dtype dtype, int64_t modes,
                                          const int64_t *shape, ketla_tensor *tensor) {
    return allocate(kt_call_begin(context, __func__), dtype, modes, shape, true, tensor);
}

ketla_status ketla_tensor_free(ketla_context *context, ketla_tensor *tensor) {
    if (tensor == NULL || kt_is_new_tensor(tensor) ||
        (tensor->data == NULL && tensor->flags == 0)) {
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_owner(lane, "tensor", tensor->flags, tensor->space) &&
        kt_check_tensor(lane, "tensor", tensor, KT_INPUT)) {
        kt_free_tensor(lane, *tensor);
        *tensor = (ketla_tensor){0};
    }
    return kt_call_end(lane);
}
