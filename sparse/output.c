#include "sparse/output.h"

#include <inttypes.h>

#include "core/primitives.h"
#include "sparse/descriptor.h"
#include "sparse/forms.h"
#include "sparse/storage.h"

/* Below this, asking how much memory there is costs more than a failed allocation could. */
enum { LARGE_RESULT_BYTES = 64 << 20 };

static int64_t largest_index(ketla_sparse a) {
    int64_t rows = kt_has_array(a.format, KT_ROW_INDICES) ? a.rows : 0;
    int64_t cols = kt_has_array(a.format, KT_COL_INDICES) ? a.cols : 0;
    return kt_max(rows, cols) - 1 + a.base;
}

bool kt_open_output(kt_lane *lane, kt_output *output, const char *name, ketla_sparse *given,
                    ketla_dtype dtype, int64_t rows, int64_t cols) {
    *output = (kt_output){name, given, given->format == KETLA_CSC, *given, *given};
    ketla_sparse *result = &output->result;
    if (kt_max(rows, cols) > KT_LARGEST_EXTENT) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "%s would have an extent over 2^53", name);
        return false;
    }
    if (kt_is_new(given)) {
        result->rows = rows;
        result->cols = cols;
        result->dtype = given->dtype != 0 ? given->dtype : dtype;
        result->index_bits =
            given->index_bits != 0 ? given->index_bits : kt_bits_for(largest_index(*result));
    }
    if (kt_check_sparse_shape(lane, name, result, dtype, rows, cols) &&
        kt_bits_for(largest_index(*result)) > result->index_bits) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW,
                "%s is %" PRId64 " x %" PRId64 ", too large for 32-bit indices", name, rows, cols);
    }
    return kt_ok(lane);
}

static void check_memory(kt_lane *lane, const kt_output *output, int64_t bytes) {
    int64_t available = bytes > LARGE_RESULT_BYTES ? kt_available_bytes(lane) : bytes;
    if (bytes > available) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "%s has %" PRId64 " entries and needs %" PRId64
                " bytes, but there are only %" PRId64,
                output->name, output->result.count, bytes, available);
    }
}

static void check_count(kt_lane *lane, kt_output *output) {
    ketla_sparse *result = &output->result;
    int32_t needed = kt_bits_for(kt_size_sum(result->count, result->base));
    if (kt_is_new(result) && result->offset_bits == 0) {
        result->offset_bits = needed;
    }
    if (result->count > KT_LARGEST_EXTENT) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "%s would have over 2^53 entries", output->name);
    } else if (result->format != KETLA_COO && needed > result->offset_bits) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW,
                "%s has %" PRId64 " entries, too many for 32-bit offsets", output->name,
                result->count);
    } else if (!kt_is_new(result) && result->count > result->capacity) {
        kt_fail(lane, KETLA_ERROR_CAPACITY,
                "%s has %" PRId64 " entries, but its capacity is %" PRId64, output->name,
                result->count, result->capacity);
        output->given->count = result->count;
    }
}

bool kt_reserve_output(kt_lane *lane, kt_output *output, int64_t count) {
    if (!kt_ok(lane)) {
        return false;
    }
    output->given->flags &= ~(uint32_t)KETLA_FLAG_CANONICAL;
    output->result.count = count;
    output->result.flags |= KETLA_FLAG_CANONICAL;
    check_count(lane, output);
    if (kt_ok(lane) && kt_is_new(output->given)) {
        check_memory(lane, output, kt_sparse_bytes(output->result));
        output->result = kt_sparse_allocate(lane, output->result);
    }
    output->staged = kt_transposed_if(output->transposed, output->result);
    if (output->result.space != kt_device_of(lane)->space) {
        output->staged = kt_sparse_scratch(lane, output->staged);
    }
    return kt_ok(lane);
}

ketla_sparse kt_output_rows(kt_lane *lane, const kt_output *output) {
    ketla_sparse rows = output->staged;
    if (!kt_is_ready(ketla_sparse_values(rows))) {
        rows.values = kt_scratch(lane, rows.dtype, rows.count, 1).data;
    }
    if (rows.format == KETLA_COO) {
        rows.format = KETLA_CSR;
        rows.row_indices = NULL;
        rows.offset_bits = 64;
        rows.offsets = kt_index_scratch(lane, 64, rows.base, rows.rows + 1).data;
    }
    rows.flags = KETLA_FLAG_CANONICAL;
    return rows;
}

ketla_sparse kt_output_columns(kt_lane *lane, const kt_output *output) {
    ketla_sparse staged = output->staged;
    ketla_sparse shape = ketla_csr(staged.dtype, staged.cols, staged.rows, staged.count,
                                   kt_bits_for(staged.rows), NULL, NULL, NULL);
    shape.offset_bits = 64;
    shape.flags = KETLA_FLAG_CANONICAL;
    /* An output that was just allocated has yet to take up its pages. */
    check_memory(lane, output,
                 kt_size_product(kt_sparse_bytes(shape), kt_is_new(output->given) ? 2 : 1));
    return kt_sparse_scratch(lane, shape);
}

void kt_close_output(kt_lane *lane, kt_output *output, ketla_sparse source) {
    ketla_sparse staged = output->staged;
    if (staged.format == KETLA_COO) {
        kt_write_row_indices(lane, source, kt_row_indices(staged));
    } else {
        kt_write_offsets(lane, source, kt_offsets(staged));
    }
    kt_copy_indices(lane, kt_col_indices(source), source.count, kt_col_indices(staged));
    if (source.values != staged.values) {
        kt_copy(lane, ketla_sparse_values(source), ketla_sparse_values(staged));
    }
    if (output->result.space != staged.space) {
        kt_sparse_transfer(lane, staged, kt_transposed_if(output->transposed, output->result));
    }
    if (kt_ok(lane)) {
        *output->given = output->result;
    } else if (kt_is_new(output->given) && !kt_is_new(&output->result)) {
        kt_sparse_deallocate(lane, output->result);
    }
}

void kt_convert(kt_lane *lane, ketla_sparse source, kt_output *output) {
    source = kt_transposed_if(output->transposed, source);
    if (kt_is_transposable(source) && source.dtype == output->result.dtype) {
        kt_reserve_output(lane, output, source.count);
        kt_close_output(lane, output, kt_write_rows(lane, source, kt_output_rows(lane, output)));
        return;
    }
    ketla_sparse sorted = kt_sparse_sorted(lane, source);
    kt_reserve_output(lane, output, sorted.count);
    kt_close_output(lane, output, sorted);
}

void kt_write_nothing(kt_lane *lane, kt_output *output) {
    kt_reserve_output(lane, output, 0);
    ketla_sparse staged = output->staged;
    kt_close_output(lane, output,
                    ketla_coo(staged.dtype, staged.rows, staged.cols, 0, 64, NULL, NULL, NULL));
}
