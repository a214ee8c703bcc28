#include "core/staging.h"

#include <string.h>

#include "core/overlap.h"
#include "core/primitives.h"
#include "core/state.h"

/* A host view is packed through a buffer of at most this size, or of one column. */
enum { PACKING_BYTES = 16 << 20 };

bool kt_is_resident(kt_lane *lane, ketla_matrix outside) {
    return outside.space == kt_device_of(lane)->space;
}

void kt_move_elements(ketla_matrix source, ketla_matrix target) {
    if (kt_prefers_rows(source) && kt_prefers_rows(target)) {
        source = ketla_transpose(source);
        target = ketla_transpose(target);
    }
    int64_t size = ketla_dtype_size(source.dtype);
    int64_t run = source.row_stride == 1 && target.row_stride == 1 ? source.rows : 1;
    for (int64_t j = 0; j < source.cols; j++) {
        const char *from = kt_columns(source, j, 1).data;
        char *to = kt_columns(target, j, 1).data;
        for (int64_t i = 0; i < source.rows && from != NULL && to != NULL; i += run) {
            memcpy(to + i * target.row_stride * size, from + i * source.row_stride * size,
                   (size_t)(run * size));
        }
    }
}

/* Whether the device view stores its elements so that they can move without arithmetic. */
static bool can_transfer(ketla_matrix host, ketla_matrix device) {
    return host.dtype == device.dtype && kt_is_conjugated(host) == kt_is_conjugated(device) &&
           kt_has_dense_columns(kt_prefers_rows(host) ? ketla_transpose(device) : device);
}

static void transfer(kt_lane *lane, ketla_matrix host, ketla_matrix device, bool upload) {
    if (!kt_ok(lane) || kt_is_empty(host)) {
        return;
    }
    if (kt_prefers_rows(host)) {
        host = ketla_transpose(host);
        device = ketla_transpose(device);
    }
    const kt_memory_table *memory = kt_table(lane)->memory;
    if (kt_has_dense_columns(host)) {
        memory->transfer(lane, upload ? host : device, upload ? device : host);
        return;
    }
    kt_mark mark = kt_scratch_mark(lane);
    int64_t column_bytes = kt_bytes(host.dtype, host.rows, 1);
    int64_t width = kt_min(host.cols, kt_max(1, PACKING_BYTES / column_bytes));
    void *buffer = kt_host_scratch(lane, width, column_bytes);
    for (int64_t j = 0; j < host.cols && kt_ok(lane); j += width) {
        int64_t count = kt_min(width, host.cols - j);
        ketla_matrix packed = ketla_col_major(host.dtype, buffer, host.rows, count);
        if (upload) {
            kt_move_elements(kt_columns(host, j, count), packed);
            memory->transfer(lane, packed, kt_columns(device, j, count));
        } else {
            memory->transfer(lane, kt_columns(device, j, count), packed);
            kt_move_elements(packed, kt_columns(host, j, count));
        }
    }
    kt_scratch_release(lane, mark);
}

ketla_matrix kt_stage_output(kt_lane *lane, ketla_matrix outside) {
    if (kt_is_resident(lane, outside)) {
        return outside;
    }
    ketla_matrix staged =
        kt_prefers_rows(outside)
            ? ketla_transpose(kt_scratch(lane, outside.dtype, outside.cols, outside.rows))
            : kt_scratch(lane, outside.dtype, outside.rows, outside.cols);
    return kt_is_conjugated(outside) ? ketla_conjugate(staged) : staged;
}

ketla_matrix kt_stage_input(kt_lane *lane, ketla_matrix outside) {
    ketla_matrix staged = kt_stage_output(lane, outside);
    if (!kt_is_resident(lane, outside)) {
        transfer(lane, outside, staged, true);
    }
    return staged;
}

ketla_matrix kt_stage_scaled(kt_lane *lane, ketla_scalar factor, ketla_matrix outside) {
    return kt_is_zero(factor) ? kt_stage_output(lane, outside) : kt_stage_input(lane, outside);
}

ketla_matrix kt_ready_output(kt_lane *lane, ketla_matrix outside) {
    if (kt_is_resident(lane, outside) && kt_is_ready(outside)) {
        return outside;
    }
    return kt_scratch(lane, outside.dtype, outside.rows, outside.cols);
}

void kt_load_part(kt_lane *lane, kt_part part, double scale, ketla_matrix outside,
                  ketla_matrix target) {
    kt_mark mark = kt_scratch_mark(lane);
    if (kt_is_resident(lane, outside) || !can_transfer(outside, target)) {
        kt_copy_part(lane, part, scale, kt_stage_input(lane, outside), target);
    } else {
        transfer(lane, outside, target, true);
        if (part != KT_ALL) {
            kt_copy_part(lane, part, 1.0, target, target);
        }
        if (scale != 1.0) {
            kt_copy_part(lane, KT_ALL, scale, target, target);
        }
    }
    kt_scratch_release(lane, mark);
}

void kt_load(kt_lane *lane, ketla_matrix outside, ketla_matrix target) {
    kt_load_part(lane, KT_ALL, 1.0, outside, target);
}

void kt_store(kt_lane *lane, ketla_matrix source, ketla_matrix outside) {
    if (kt_is_resident(lane, outside)) {
        if (!kt_is_same_view(source, outside)) {
            kt_copy(lane, source, outside);
        }
    } else if (can_transfer(outside, source)) {
        transfer(lane, outside, source, false);
    } else {
        kt_mark mark = kt_scratch_mark(lane);
        ketla_matrix staged = kt_stage_output(lane, outside);
        kt_copy(lane, source, staged);
        transfer(lane, outside, staged, false);
        kt_scratch_release(lane, mark);
    }
}

static void store_zeros(kt_lane *lane, ketla_matrix outside) {
    static const ketla_scalar zero;
    if (kt_is_resident(lane, outside)) {
        kt_fill(lane, 0.0, outside);
    } else if (kt_ok(lane) && !kt_is_empty(outside)) {
        outside = kt_prefers_rows(outside) ? ketla_transpose(outside) : outside;
        kt_move_elements(ketla_strided(outside.dtype, &zero, outside.rows, outside.cols, 0, 0),
                         outside);
    }
}

void kt_store_padded(kt_lane *lane, ketla_matrix source, ketla_matrix outside) {
    int64_t rows = source.rows;
    int64_t cols = source.cols;
    kt_store(lane, source, ketla_block(outside, 0, 0, rows, cols));
    store_zeros(lane, ketla_block(outside, rows, 0, outside.rows - rows, cols));
    store_zeros(lane, kt_columns(outside, cols, outside.cols - cols));
}

static void *fetch(kt_lane *lane, ketla_matrix source, ketla_dtype dtype) {
    void *values = kt_host_scratch(lane, source.rows * source.cols, ketla_dtype_size(dtype));
    kt_store(lane, source, ketla_col_major(dtype, values, source.rows, source.cols));
    return kt_ok(lane) ? values : NULL;
}

double *kt_fetch_real(kt_lane *lane, ketla_matrix source) {
    return fetch(lane, source, KETLA_F64);
}

ketla_scalar *kt_fetch_complex(kt_lane *lane, ketla_matrix source) {
    return fetch(lane, source, KETLA_C128);
}

ketla_matrix kt_stage_values(kt_lane *lane, const double *values, int64_t count) {
    return kt_stage_input(lane, ketla_vector(KETLA_F64, values, count));
}
