#include "tensor/operands/descriptor.h"

#include <inttypes.h>

#include "core/call.h"
#include "core/overlap.h"

/* This many elements are far beyond any memory, and few enough that several spans in bytes can be
 * added. */
static const int64_t largest_span = INT64_C(1) << 54;

int64_t kt_entries(int64_t modes, const int64_t *shape) {
    int64_t entries = 1;
    for (int64_t i = 0; i < modes; i++) {
        entries = kt_size_product(entries, shape[i]);
    }
    return entries;
}

ketla_matrix kt_tensor_run(const ketla_tensor *a, int64_t length) {
    ketla_matrix run = ketla_vector(a->dtype, a->data, length);
    run.space = a->space;
    run.device = a->device;
    run.flags = a->flags & KETLA_FLAG_CONJUGATE;
    return run;
}

ketla_tensor kt_with_strides(kt_lane *lane, ketla_tensor a) {
    int64_t *strides = a.strides == NULL ? kt_host_scratch(lane, a.modes, sizeof *strides) : NULL;
    for (int64_t i = a.modes - 1, stride = 1; i >= 0 && strides != NULL; i--) {
        strides[i] = stride;
        stride = kt_size_product(stride, a.shape[i]);
    }
    a.strides = a.strides == NULL ? strides : a.strides;
    return a;
}

ketla_tensor kt_tensor_over(kt_lane *lane, ketla_matrix run, int64_t modes, const int64_t *shape) {
    return kt_with_strides(lane,
                           (ketla_tensor){run.data, shape, NULL, modes, run.dtype, run.space,
                                          run.device, .flags = run.flags & KETLA_FLAG_CONJUGATE});
}

ketla_tensor kt_tensor_scratch(kt_lane *lane, ketla_dtype dtype, int64_t modes,
                               const int64_t *shape) {
    return kt_tensor_over(lane, kt_scratch(lane, dtype, kt_entries(modes, shape), 1), modes, shape);
}

void kt_sort_by_stride(const ketla_tensor *a, int32_t *order) {
    for (int32_t i = 0; i < a->modes; i++) {
        int32_t k = i;
        for (; k > 0 && kt_abs(a->strides[order[k - 1]]) >= kt_abs(a->strides[i]); k--) {
            order[k] = order[k - 1];
        }
        order[k] = i;
    }
}

bool kt_check_shape(kt_lane *lane, const char *name, int64_t modes, const int64_t *shape) {
    if (modes < 0 || modes > KETLA_MAX_MODES) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s has %" PRId64 " modes, and must have from 0 to %d%s", name, modes,
                KETLA_MAX_MODES, modes == -1 ? " (a shape over values that do not match it?)" : "");
        return false;
    }
    if (modes > 0 && shape == NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has modes, but its shape is null", name);
        return false;
    }
    int64_t entries = 1;
    for (int64_t i = 0; i < modes; i++) {
        entries = kt_size_product(entries, kt_max(shape[i], 1));
        if (shape[i] < 0) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "mode %" PRId64 " of %s has the negative extent %" PRId64, i, name, shape[i]);
        }
    }
    if (entries > largest_span) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "%s is too large: its size overflows", name);
    }
    return kt_ok(lane);
}

static void check_strides(kt_lane *lane, const char *name, const ketla_tensor *a, bool is_output) {
    int64_t span = 0;
    for (int64_t i = 0; i < a->modes; i++) {
        bool fits = a->strides[i] >= -largest_span && a->strides[i] <= largest_span;
        span = kt_size_sum(span, fits ? kt_size_product(a->shape[i] - 1, kt_abs(a->strides[i]))
                                      : INT64_MAX);
    }
    if (span > largest_span) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "%s has strides so large that an address overflows",
                name);
        return;
    }
    int32_t order[KETLA_MAX_MODES];
    kt_sort_by_stride(a, order);
    span = 0;
    for (int64_t k = 0; k < a->modes && is_output; k++) {
        int32_t i = order[k];
        if (a->shape[i] > 1 && kt_abs(a->strides[i]) <= span) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "%s overlaps itself: the stride %" PRId64
                    " of mode %d is within what the smaller ones span",
                    name, a->strides[i], i);
        }
        span += (a->shape[i] - 1) * kt_abs(a->strides[i]);
    }
}

bool kt_check_tensor(kt_lane *lane, const char *name, const ketla_tensor *a, kt_role role) {
    bool is_output = role == KT_OUTPUT || role == KT_OPTIONAL_OUTPUT;
    if (a == NULL) {
        return role == KT_OPTIONAL_OUTPUT ? kt_ok(lane) : kt_check_pointer(lane, name, a);
    }
    if (kt_is_new_tensor(a)) {
        if (!is_output || (a->flags & ~(uint32_t)KETLA_FLAG_COL_MAJOR) != KETLA_FLAG_NEW) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s is new, and can be neither an input nor a view",
                    name);
        }
        return kt_check_range(lane, "reserved", a->reserved[0] | a->reserved[1], 0, 0) &&
               kt_check_range(lane, "the number of modes", a->modes, 0, KETLA_MAX_MODES);
    }
    if (!kt_check_shape(lane, name, a->modes, a->shape)) {
        return false;
    }
    int64_t entries = kt_entries(a->modes, a->shape);
    ketla_matrix first = kt_tensor_run(a, entries);
    first.row_stride = 0;
    first.flags = a->flags;
    first.reserved[0] = a->reserved[0] | a->reserved[1];
    if (KT_CHECK_OPERANDS(lane, {name, &first, KT_INPUT}) && entries > 0 && a->strides != NULL) {
        check_strides(lane, name, a, is_output);
    }
    return kt_ok(lane);
}

static bool exists(const ketla_tensor *a) {
    return a != NULL && !kt_is_new_tensor(a);
}

bool kt_check_tensor_type(kt_lane *lane, const char *name, const ketla_tensor *a,
                          ketla_dtype dtype) {
    if (exists(a)) {
        ketla_matrix first = kt_tensor_run(a, 1);
        kt_check_matrix(lane, name, &first, dtype, 1, 1);
    }
    return kt_ok(lane);
}

bool kt_check_apart(kt_lane *lane, const char *name, const ketla_tensor *output,
                    const char *other_name, const ketla_tensor *other) {
    bool same = output != NULL && output == other;
    if (!same &&
        (!exists(output) || !exists(other) || kt_entries(output->modes, output->shape) == 0 ||
         kt_entries(other->modes, other->shape) == 0)) {
        return kt_ok(lane);
    }
    kt_mark mark = kt_scratch_mark(lane);
    const ketla_tensor both[] = {same ? *output : kt_with_strides(lane, *output),
                                 same ? *other : kt_with_strides(lane, *other)};
    if (kt_ok(lane) && (same || kt_tensors_overlap(&both[0], &both[1]))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s overlaps %s in memory", name, other_name);
    }
    kt_scratch_release(lane, mark);
    return kt_ok(lane);
}

bool kt_check_matrix_apart(kt_lane *lane, const char *name, const ketla_matrix *output,
                           const char *other_name, const ketla_tensor *other) {
    if (output == NULL || !KT_CHECK_OPERANDS(lane, {name, output, KT_OUTPUT})) {
        return kt_ok(lane);
    }
    const int64_t shape[] = {output->rows, output->cols};
    const int64_t strides[] = {output->row_stride, output->col_stride};
    ketla_tensor view = {
        output->data, shape, strides, 2, output->dtype, output->space, .device = output->device};
    return kt_check_apart(lane, name, &view, other_name, other);
}

const int32_t *kt_read_order(kt_lane *lane, int64_t modes, const int32_t *order) {
    int32_t *copy = kt_host_scratch(lane, modes, sizeof *copy);
    uint64_t seen = 0;
    for (int32_t i = 0; i < modes && copy != NULL; i++) {
        copy[i] = order != NULL ? order[i] : i;
        if (copy[i] < 0 || copy[i] >= modes || (seen >> copy[i] & 1) != 0) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "order[%d] is %d, but order must have each number from 0 to %" PRId64 " once",
                    i, copy[i], modes - 1);
            return NULL;
        }
        seen |= UINT64_C(1) << copy[i];
    }
    return copy;
}
