#include "dense/ragged/checks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/call.h"
#include "core/overlap.h"

/* Far more than memory has descriptors for. */
static const int64_t longest_list = INT64_C(1) << 40;

typedef struct placed_output {
    kt_byte_range range;
    int64_t reach; /* the highest byte of this and all before it */
    const kt_operand_array *array;
    int64_t index;
} placed_output;

bool kt_check_list(kt_lane *lane, const char *name, const void *list, int64_t count) {
    return kt_check_range(lane, "count", count, 0, longest_list) &&
           (count == 0 || kt_check_pointer(lane, name, list));
}

static const ketla_matrix *member(const kt_operand_array *array, int64_t i) {
    return (const ketla_matrix *)((const char *)array->first + i * array->step);
}

static int64_t length_of(const kt_operand_array *array) {
    return array->first != NULL ? array->count : 0;
}

static int by_address(const void *x, const void *y) {
    int64_t left = ((const placed_output *)x)->range.lowest;
    int64_t right = ((const placed_output *)y)->range.lowest;
    return (left > right) - (left < right);
}

static void sort_outputs(placed_output *outputs, int64_t count) {
    int64_t sorted = 1;
    while (sorted < count && outputs[sorted - 1].range.lowest <= outputs[sorted].range.lowest) {
        sorted++;
    }
    if (sorted < count) {
        qsort(outputs, (size_t)count, sizeof *outputs, by_address);
    }
    for (int64_t i = 0; i < count; i++) {
        outputs[i].reach = kt_max(outputs[i].range.highest, i > 0 ? outputs[i - 1].reach : 0);
    }
}

/* Against those of the first `count` outputs that reach it. */
static void check_apart(kt_lane *lane, const placed_output *outputs, int64_t count,
                        const kt_operand_array *array, int64_t index, int64_t lowest) {
    for (int64_t i = count - 1; i >= 0 && outputs[i].reach >= lowest && kt_ok(lane); i--) {
        const placed_output *output = &outputs[i];
        if (kt_overlap(*member(output->array, output->index), *member(array, index))) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "%s of block %" PRId64 " overlaps %s of %s %" PRId64 " in memory",
                    output->array->name, output->index, array->name, array->item, index);
        }
    }
}

static void check_input(kt_lane *lane, const placed_output *outputs, int64_t count,
                        const kt_operand_array *array, int64_t index) {
    kt_byte_range range = kt_range_of(member(array, index));
    int64_t low = 0;
    while (low < count) {
        int64_t middle = (low + count) / 2;
        if (outputs[middle].range.lowest <= range.highest) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    check_apart(lane, outputs, low, array, index, range.lowest);
}

static bool check_members(kt_lane *lane, const kt_operand_array *array, placed_output *outputs,
                          int64_t *placed) {
    for (int64_t i = 0; i < length_of(array); i++) {
        const ketla_matrix *matrix = member(array, i);
        if (!KT_CHECK_OPERANDS(lane,
                               {array->name, matrix, array->is_output ? KT_OUTPUT : KT_INPUT})) {
            kt_blame(lane, array->item, i);
            return false;
        }
        if (array->is_output && !kt_is_empty(*matrix)) {
            outputs[(*placed)++] = (placed_output){kt_range_of(matrix), 0, array, i};
        }
    }
    return true;
}

bool kt_check_arrays(kt_lane *lane, const kt_operand_array *arrays, int count) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t most = 0;
    for (int k = 0; k < count; k++) {
        most += arrays[k].is_output ? length_of(&arrays[k]) : 0;
    }
    placed_output *outputs = kt_host_scratch(lane, most, sizeof *outputs);
    int64_t placed = 0;
    for (int k = 0;
         k < count && outputs != NULL && check_members(lane, &arrays[k], outputs, &placed); k++) {
    }
    if (kt_ok(lane) && placed > 0) {
        sort_outputs(outputs, placed);
        for (int64_t i = 1; i < placed; i++) {
            check_apart(lane, outputs, i, outputs[i].array, outputs[i].index,
                        outputs[i].range.lowest);
        }
        for (const kt_operand_array *array = arrays; array < arrays + count; array++) {
            for (int64_t i = 0; i < length_of(array) && !array->is_output; i++) {
                if (!kt_is_empty(*member(array, i))) {
                    check_input(lane, outputs, placed, array, i);
                }
            }
        }
    }
    kt_scratch_release(lane, mark);
    return kt_ok(lane);
}
