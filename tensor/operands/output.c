#include "tensor/operands/output.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/primitives.h"
#include "tensor/operands/staging.h"

ketla_tensor kt_allocate_tensor(kt_lane *lane, ketla_dtype dtype, int64_t modes,
                                const int64_t *shape, bool col_major) {
    int64_t *copy = kt_ok(lane) ? malloc((size_t)(2 * modes + 1) * sizeof *copy) : NULL;
    if (copy == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a tensor's shape");
        return (ketla_tensor){0};
    }
    int64_t *strides = copy + modes;
    for (int64_t i = 0; i < modes; i++) {
        copy[i] = shape[i];
        strides[i] = i > 0 ? kt_size_product(strides[i - 1], shape[i - 1]) : 1;
    }
    ketla_matrix run = kt_allocate(lane, dtype, kt_entries(modes, shape), 1);
    if (!kt_ok(lane)) {
        free(copy);
        return (ketla_tensor){0};
    }
    return (ketla_tensor){run.data,  copy,       col_major ? strides : NULL,   modes, dtype,
                          run.space, run.device, .flags = KETLA_FLAG_ALLOCATED};
}

void kt_free_tensor(kt_lane *lane, ketla_tensor a) {
    kt_deallocate(lane, kt_tensor_run(&a, 1));
    free((void *)(uintptr_t)a.shape);
}

kt_tensor_output kt_open_tensor(kt_lane *lane, const char *name, ketla_tensor *given,
                                ketla_dtype dtype, int64_t modes, const int64_t *shape,
                                ketla_scalar beta) {
    kt_tensor_output output = {.given = given};
    if (given == NULL || !kt_check_tensor_type(lane, name, given, dtype)) {
        return output;
    }
    if (given->modes != modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has %" PRId64 " modes, and must have %" PRId64,
                name, given->modes, modes);
    } else if (kt_is_new_tensor(given)) {
        kt_check_shape(lane, name, modes, shape);
        output.made = kt_allocate_tensor(lane, dtype, modes, shape,
                                         (given->flags & KETLA_FLAG_COL_MAJOR) != 0);
        output.work = kt_with_strides(lane, output.made);
    } else {
        for (int64_t i = 0; i < modes; i++) {
            if (given->shape[i] != shape[i]) {
                kt_fail(lane, KETLA_ERROR_ARGUMENT,
                        "mode %" PRId64 " of %s has extent %" PRId64 ", and must have %" PRId64, i,
                        name, given->shape[i], shape[i]);
            }
        }
        output.beta = beta;
        output.work = kt_stage_tensor(lane, given, !kt_is_zero(beta));
    }
    return output;
}

void kt_close_tensors(kt_lane *lane, const kt_tensor_output *outputs, int count) {
    for (int i = 0; i < count && kt_ok(lane); i++) {
        if (outputs[i].given != NULL && !kt_is_new_tensor(outputs[i].given)) {
            kt_unstage_tensor(lane, &outputs[i].work, outputs[i].given);
        }
    }
    for (int i = 0; i < count; i++) {
        if (!kt_ok(lane)) {
            kt_free_tensor(lane, outputs[i].made);
        } else if (outputs[i].given != NULL && kt_is_new_tensor(outputs[i].given)) {
            *outputs[i].given = outputs[i].made;
        }
    }
}
