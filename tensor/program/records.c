#include "tensor/program/records.h"

#include <stdlib.h>
#include <string.h>

#include "tensor/operands/descriptor.h"

/* A window as the caller has given it, with its strides. */
typedef struct view {
    const char *name;
    int32_t buffer;
    uint32_t flags;
    int64_t offset, modes;
    const int64_t *shape, *strides;
} view;

static bool check_bounds(kt_lane *lane, const kt_buffer_shapes *buffers, const view *given,
                         int64_t *last) {
    bool negative = given->offset < 0;
    *last = given->offset;
    for (int64_t i = 0; i < given->modes && !negative; i++) {
        negative = given->shape[i] > 1 && given->strides[i] < 0;
        *last = kt_size_sum(*last, kt_size_product(given->shape[i] - 1, given->strides[i]));
    }
    if (given->buffer < 0 || given->buffer >= buffers->count) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s names buffer %d, but there are %" PRId64,
                given->name, given->buffer, buffers->count);
    } else if (negative) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has a negative offset or stride", given->name);
    } else if (*last == INT64_MAX) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "%s reaches so far that its offset overflows",
                given->name);
    } else if (*last >= buffers->lengths[given->buffer]) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s leaves buffer %d: it reaches the offset %" PRId64
                ", and the length is %" PRId64,
                given->name, given->buffer, *last, buffers->lengths[given->buffer]);
    }
    return kt_ok(lane);
}

/* The window takes the view's modes in the given order. */
static kt_window read_window(kt_lane *lane, const kt_buffer_shapes *buffers, const view *given,
                             uint32_t allowed_flags, const int32_t *order, int64_t **numbers) {
    kt_window window = {.buffer = given->buffer, .offset = given->offset};
    if ((given->flags & ~allowed_flags) != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has flags that it may not have", given->name);
    }
    if (!check_bounds(lane, buffers, given, &window.last)) {
        return window;
    }
    int64_t *extents = *numbers;
    int64_t *strides = extents + kt_max(given->modes, 1);
    *numbers = strides + kt_max(given->modes, 1);
    extents[0] = strides[0] = 1;
    for (int64_t k = 0; k < given->modes; k++) {
        if (given->shape[order[k]] > 1) {
            extents[window.modes] = given->shape[order[k]];
            strides[window.modes++] = given->strides[order[k]];
        }
    }
    window.modes = (int32_t)kt_max(window.modes, 1);
    window.extents = extents;
    window.strides = strides;
    return window;
}

/* Writes the order of the view's modes that the window has. */
static kt_window read_target(kt_lane *lane, const kt_buffer_shapes *buffers, const view *given,
                             int32_t *order, int64_t **numbers) {
    ketla_tensor tensor = ketla_tensor_view(0, NULL, given->modes, given->shape, given->strides);
    kt_sort_by_stride(&tensor, order);
    kt_window window = read_window(lane, buffers, given, 0, order, numbers);
    for (int64_t i = 0, span = 0; i < window.modes && kt_ok(lane); i++) {
        if (window.strides[i] <= span) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "%s overlaps itself: the stride %" PRId64
                    " is within what the smaller ones span",
                    given->name, window.strides[i]);
        }
        span += (window.extents[i] - 1) * window.strides[i];
    }
    return window;
}

/* Negative strides stay negative, but small enough to have an absolute value. */
static view view_of_tensor(const char *name, const ketla_tensor_window *window, int64_t modes,
                           const int64_t *shape, int64_t *strides) {
    for (int64_t i = modes - 1, dense = 1; i >= 0; dense *= shape[i--]) {
        strides[i] = window->strides != NULL ? kt_max(window->strides[i], -1) : dense;
    }
    return (view){name, window->buffer, window->flags, window->offset, modes, shape, strides};
}

/* Returns whether the record has entries. So does read_product(). */
static bool read_move(kt_lane *lane, const kt_buffer_shapes *buffers, kt_record *record,
                      int64_t **numbers) {
    const ketla_program_move *move = record->move;
    if (!kt_check_shape(lane, "the source", move->modes, move->shape) ||
        !kt_check_scalar(lane, "the coefficient", move->coefficient, buffers->dtype) ||
        !kt_check_range(lane, "reserved", move->reserved, 0, 0)) {
        return false;
    }
    const int32_t *permutation = kt_read_order(lane, move->modes, move->order);
    if (!kt_ok(lane) || kt_entries(move->modes, move->shape) == 0) {
        return false;
    }
    int64_t shape[KETLA_MAX_MODES];
    int64_t strides[KETLA_MAX_MODES];
    int32_t order[KETLA_MAX_MODES];
    for (int64_t i = 0; i < move->modes; i++) {
        shape[i] = move->shape[permutation[i]];
    }
    view target = view_of_tensor("the target", &move->target, move->modes, shape, strides);
    record->target = read_target(lane, buffers, &target, order, numbers);
    record->accumulates = move->accumulates != 0;
    record->input_count = !kt_is_zero(move->coefficient);
    for (int64_t i = 0; i < move->modes; i++) {
        order[i] = permutation[order[i]];
    }
    if (record->input_count > 0) {
        view source =
            view_of_tensor("the source", &move->source, move->modes, move->shape, strides);
        record->inputs[0] =
            read_window(lane, buffers, &source, KETLA_FLAG_CONJUGATE, order, numbers);
    }
    return kt_ok(lane);
}

static kt_window read_matrix(kt_lane *lane, const kt_buffer_shapes *buffers, const char *name,
                             const ketla_matrix_window *window, const int64_t shape[2],
                             bool is_target, int64_t **numbers) {
    const int64_t strides[] = {kt_max(window->row_stride, -1), kt_max(window->col_stride, -1)};
    view given = {name, window->buffer, window->flags, window->offset, 2, shape, strides};
    int32_t order[] = {0, 1};
    kt_window read = is_target
                         ? read_target(lane, buffers, &given, order, numbers)
                         : read_window(lane, buffers, &given, KETLA_FLAG_CONJUGATE, order, numbers);
    if (!kt_is_blas_operand(
            ketla_strided(buffers->dtype, NULL, shape[0], shape[1], strides[0], strides[1]))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s is " KT_SHAPE " with strides %" PRId64 " and %" PRId64
                ", and so lies neither by rows nor by columns",
                name, shape[0], shape[1], strides[0], strides[1]);
    }
    return read;
}

static bool read_product(kt_lane *lane, const kt_buffer_shapes *buffers, kt_record *record,
                         int64_t **numbers) {
    const ketla_program_product *product = record->product;
    if (!kt_check_range(lane, "rows", product->rows, 0, INT64_MAX) ||
        !kt_check_range(lane, "cols", product->cols, 0, INT64_MAX) ||
        !kt_check_range(lane, "inner", product->inner, 0, INT64_MAX) ||
        !kt_check_scalar(lane, "the coefficient", product->coefficient, buffers->dtype) ||
        !kt_check_range(lane, "reserved", product->reserved, 0, 0) || product->rows == 0 ||
        product->cols == 0) {
        return false;
    }
    record->target = read_matrix(lane, buffers, "c", &product->c,
                                 (int64_t[]){product->rows, product->cols}, true, numbers);
    record->accumulates = product->accumulates != 0;
    if (product->inner > 0 && !kt_is_zero(product->coefficient)) {
        record->input_count = 2;
        record->inputs[0] = read_matrix(lane, buffers, "a", &product->a,
                                        (int64_t[]){product->rows, product->inner}, false, numbers);
        record->inputs[1] = read_matrix(lane, buffers, "b", &product->b,
                                        (int64_t[]){product->inner, product->cols}, false, numbers);
    }
    return kt_ok(lane);
}

static int compare_numbers(int64_t x, int64_t y) {
    return (x > y) - (x < y);
}

static int compare_targets(const kt_record *x, const kt_record *y) {
    const kt_window *s = &x->target;
    const kt_window *t = &y->target;
    int order = s->buffer != t->buffer   ? compare_numbers(s->buffer, t->buffer)
                : s->offset != t->offset ? compare_numbers(s->offset, t->offset)
                : s->modes != t->modes   ? compare_numbers(s->modes, t->modes)
                                         : compare_numbers(x->move == NULL, y->move == NULL);
    size_t bytes = (size_t)s->modes * sizeof(int64_t);
    order = order != 0 ? order : memcmp(s->extents, t->extents, bytes);
    return order != 0 ? order : memcmp(s->strides, t->strides, bytes);
}

static int compare_records(const void *x, const void *y) {
    int order = compare_targets(x, y);
    return order != 0
               ? order
               : compare_numbers(((const kt_record *)x)->number, ((const kt_record *)y)->number);
}

int64_t kt_count_addends(const kt_record *first, int64_t count) {
    int64_t addends = 1;
    while (addends < count && compare_targets(first, first + addends) == 0) {
        addends++;
    }
    return addends;
}

/* Returns how many extents and strides the stage's windows can have. */
static int64_t count_numbers(const ketla_program_stage *stage) {
    int64_t numbers = 12 * stage->product_count;
    for (int64_t i = 0; i < stage->move_count; i++) {
        numbers += 4 * kt_max(1, kt_min(stage->moves[i].modes, KETLA_MAX_MODES));
    }
    return numbers;
}

kt_record *kt_read_records(kt_lane *lane, const kt_buffer_shapes *buffers,
                           const ketla_program_stage *stage, int64_t *count) {
    *count = 0;
    if (!kt_check_list(lane, "moves", stage->moves, stage->move_count) ||
        !kt_check_list(lane, "products", stage->products, stage->product_count) ||
        !kt_check_range(lane, "reserved", stage->reserved, 0, 0)) {
        return NULL;
    }
    int64_t given = stage->move_count + stage->product_count;
    kt_record *records = kt_host_scratch(lane, given, sizeof *records);
    int64_t *numbers =
        kt_host_scratch(lane, kt_ok(lane) ? count_numbers(stage) : 0, sizeof(int64_t));
    for (int64_t i = 0; i < given && kt_ok(lane); i++) {
        kt_mark mark = kt_scratch_mark(lane);
        kt_record *record = &records[*count];
        if (i < stage->move_count) {
            *record = (kt_record){.move = &stage->moves[i], .number = i};
            *count += read_move(lane, buffers, record, &numbers);
        } else {
            int64_t number = i - stage->move_count;
            *record = (kt_record){.product = &stage->products[number], .number = number};
            *count += read_product(lane, buffers, record, &numbers);
        }
        kt_blame(lane, kt_kind_of(record), record->number);
        kt_scratch_release(lane, mark);
    }
    if (kt_ok(lane) && *count > 1) {
        qsort(records, (size_t)*count, sizeof *records, compare_records);
    }
    return records;
}

/* The stride of an extent of 1 becomes one that the slots allow, by rows if that can be. */
static kt_factor factor_of(ketla_matrix_window window, int64_t rows, int64_t cols, bool transposed,
                           ketla_dtype dtype) {
    int64_t down = transposed ? window.col_stride : window.row_stride;
    int64_t across = cols == 1 ? 1 : transposed ? window.row_stride : window.col_stride;
    down = rows > 1 ? down : across == 1 ? cols : 1;
    return (kt_factor){window.offset, down, across, window.buffer,
                       window.flags != 0 && ketla_dtype_is_complex(dtype)};
}

/* A target that lies by columns is written as c^T = b^T a^T. */
kt_product kt_product_of(const ketla_program_product *product, ketla_dtype dtype) {
    bool transposed = product->cols > 1 && product->c.col_stride != 1;
    int64_t rows = transposed ? product->cols : product->rows;
    int64_t cols = transposed ? product->rows : product->cols;
    int64_t inner = product->inner;
    return (kt_product){
        .rows = rows,
        .cols = cols,
        .inner = inner,
        .a = factor_of(transposed ? product->b : product->a, rows, inner, transposed, dtype),
        .b = factor_of(transposed ? product->a : product->b, inner, cols, transposed, dtype),
        .c = factor_of(product->c, rows, cols, transposed, dtype),
        .coefficient = product->coefficient};
}
