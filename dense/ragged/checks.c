/* Comparing all pairs of operands would take quadratic time. So the outputs are sorted by address,
 * and an operand is compared exactly only with those whose range of bytes meets its own. Where
 * outputs are interleaved, that is still too many, and the search is repeated on their unbroken
 * runs. */
#include "dense/ragged/checks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/call.h"
#include "core/overlap.h"

/* A few exact comparisons for each operand settle all but outputs that are interleaved. */
enum { COMPARISONS_PER_OPERAND = 16 };

typedef struct placed_output {
    kt_byte_range range;
    int64_t reach; /* the highest byte of this and all before it */
    const kt_operand_array *array;
    int64_t index;
} placed_output;

/* A map lists the outputs by address: each one whole, or each of its unbroken runs. */
typedef struct address_map {
    placed_output *outputs;
    int64_t count;
    bool by_runs;
    int64_t comparisons; /* how many may still be made */
} address_map;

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

/* Returns a with its shorter stride down the columns, and counts its parts. With by_runs, a part is
 * a column if that is unbroken, and otherwise one entry. */
static ketla_matrix parted(const address_map *map, ketla_matrix a, int64_t *parts) {
    a = kt_prefers_rows(a) ? ketla_transpose(a) : a;
    *parts = kt_is_empty(a)              ? 0
             : !map->by_runs             ? 1
             : kt_abs(a.row_stride) <= 1 ? a.cols
                                         : a.rows * a.cols;
    return a;
}

static kt_byte_range range_of_part(const address_map *map, ketla_matrix a, int64_t part) {
    if (map->by_runs) {
        a = kt_abs(a.row_stride) <= 1 ? kt_columns(a, part, 1)
                                      : ketla_block(a, part % a.rows, part / a.rows, 1, 1);
    }
    return kt_range_of(&a);
}

/* Counts the parts, and places them if the map has room. */
static void place_outputs(address_map *map, const kt_operand_array *arrays, int count) {
    map->count = 0;
    for (const kt_operand_array *array = arrays; array < arrays + count; array++) {
        for (int64_t i = 0; i < length_of(array) && array->is_output; i++) {
            int64_t parts = 0;
            ketla_matrix a = parted(map, *member(array, i), &parts);
            for (int64_t k = 0; k < parts && map->outputs != NULL; k++) {
                map->outputs[map->count + k] =
                    (placed_output){range_of_part(map, a, k), 0, array, i};
            }
            map->count = kt_size_sum(map->count, parts);
        }
    }
}

/* Compares the part with those of the first `count` outputs whose ranges reach it. */
static void check_apart(kt_lane *lane, address_map *map, int64_t count, const placed_output *part) {
    for (int64_t i = count - 1; i >= 0 && map->outputs[i].reach >= part->range.lowest &&
                                kt_ok(lane) && --map->comparisons >= 0;
         i--) {
        const placed_output *output = &map->outputs[i];
        if (kt_overlap(*member(output->array, output->index), *member(part->array, part->index))) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "%s of %s %" PRId64 " overlaps %s of %s %" PRId64 " in memory",
                    output->array->name, output->array->item, output->index, part->array->name,
                    part->array->item, part->index);
        }
    }
}

static void check_input(kt_lane *lane, address_map *map, const kt_operand_array *array,
                        int64_t index) {
    int64_t parts = 0;
    ketla_matrix a = parted(map, *member(array, index), &parts);
    for (int64_t k = 0; k < parts && kt_ok(lane); k++) {
        placed_output part = {range_of_part(map, a, k), 0, array, index};
        int64_t low = 0;
        for (int64_t high = map->count; low < high;) {
            int64_t middle = (low + high) / 2;
            if (map->outputs[middle].range.lowest <= part.range.highest) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        check_apart(lane, map, low, &part);
    }
}

/* Returns whether the map's allowance of comparisons was enough to finish. */
static bool check_overlaps(kt_lane *lane, address_map map, const kt_operand_array *arrays,
                           int count) {
    kt_mark mark = kt_scratch_mark(lane);
    place_outputs(&map, arrays, count);
    map.outputs = kt_host_scratch(lane, map.count, sizeof *map.outputs);
    if (map.outputs != NULL && map.count > 0) {
        place_outputs(&map, arrays, count);
        sort_outputs(map.outputs, map.count);
        for (int64_t i = 1; i < map.count; i++) {
            check_apart(lane, &map, i, &map.outputs[i]);
        }
        for (const kt_operand_array *array = arrays; array < arrays + count; array++) {
            for (int64_t i = 0; i < length_of(array) && !array->is_output; i++) {
                check_input(lane, &map, array, i);
            }
        }
    }
    kt_scratch_release(lane, mark);
    return map.comparisons >= 0;
}

bool kt_check_arrays(kt_lane *lane, const kt_operand_array *arrays, int count) {
    int64_t operands = 0;
    for (const kt_operand_array *array = arrays; array < arrays + count; array++) {
        for (int64_t i = 0; i < length_of(array) && kt_ok(lane); i++, operands++) {
            if (!KT_CHECK_OPERANDS(lane, {array->name, member(array, i),
                                          array->is_output ? KT_OUTPUT : KT_INPUT})) {
                kt_blame(lane, array->item, i);
            }
        }
    }
    address_map whole = {.comparisons = COMPARISONS_PER_OPERAND * operands};
    if (kt_ok(lane) && !check_overlaps(lane, whole, arrays, count)) {
        check_overlaps(lane, (address_map){.by_runs = true, .comparisons = INT64_MAX}, arrays,
                       count);
    }
    return kt_ok(lane);
}
