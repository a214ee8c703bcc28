#include "tests/sparse/operands.h"

/* Around an input the guards are NaN or -1, so that reading one spoils the result. */
enum { GUARD_BYTES = 64, INPUT_GUARD = 0xFF, OUTPUT_GUARD = 0x5A };

typedef struct stored_array {
    ketla_matrix storage;
    char *initial; /* a host copy of the storage as it was made */
    int64_t bytes;
    int64_t writable_first, writable_end;
} stored_array;

/* Memory moves between spaces as a vector of f32, which keeps its bits. */
static ketla_matrix as_words(const void *memory, int64_t bytes) {
    return ketla_vector(KETLA_F32, memory, bytes / 4);
}

static void move(ketla_matrix source, ketla_matrix target) {
    ketla_context *context = suite_shared_context();
    bool moved = ketla_context_wait(suite_context()) == KETLA_OK &&
                 ketla_copy(context, &source, &target) == KETLA_OK &&
                 ketla_context_wait(context) == KETLA_OK;
    CHECK_THAT(moved, "an array cannot be moved: %s", ketla_error_message(context));
}

static char *on_host(ketla_matrix words) {
    if (words.space == KETLA_HOST) {
        return words.data;
    }
    char *copy = case_allocate(words.rows, 4);
    move(words, as_words(copy, 4 * words.rows));
    return copy;
}

static void retire(void *subject) {
    stored_array *array = subject;
    const char *present = on_host(array->storage);
    int64_t end = array->writable_end;
    CHECK_THAT(memcmp(present, array->initial, (size_t)array->writable_first) == 0 &&
                   memcmp(present + end, array->initial + end, (size_t)(array->bytes - end)) == 0,
               "%s has changed", end > 0 ? "a guard of a sparse output" : "a sparse input");
    if (array->storage.space == KETLA_DEVICE) {
        CHECK_EQUAL(ketla_matrix_free(suite_shared_context(), &array->storage), KETLA_OK);
    }
}

static void *store_array(sparse_form form, sparse_array source, bool writable) {
    stored_array *array = case_allocate(1, sizeof *array);
    int64_t origin = GUARD_BYTES + form.shift * source.alignment;
    array->bytes = origin + source.bytes + GUARD_BYTES;
    array->initial = case_allocate(array->bytes, 1);
    memset(array->initial, writable ? OUTPUT_GUARD : INPUT_GUARD, (size_t)array->bytes);
    if (writable) {
        array->writable_first = origin;
        array->writable_end = origin + source.bytes;
    } else {
        memcpy(array->initial + origin, *source.address, (size_t)source.bytes);
    }
    if (form.space == KETLA_HOST) {
        array->storage = as_words(case_allocate(array->bytes, 1), array->bytes);
        memcpy(array->storage.data, array->initial, (size_t)array->bytes);
    } else {
        REQUIRE_OK(ketla_matrix_alloc(suite_shared_context(), KETLA_F32, array->bytes / 4, 1,
                                      &array->storage));
        move(as_words(array->initial, array->bytes), array->storage);
    }
    at_end_of_case(retire, array);
    return (char *)array->storage.data + origin;
}

static ketla_sparse *place(sparse_form form, ketla_sparse arrays, bool writable) {
    ketla_sparse *a = case_allocate(1, sizeof *a);
    *a = arrays;
    for (int i = 0; i < SPARSE_ARRAY_COUNT; i++) {
        sparse_array array = array_of(a, i);
        *array.address = array.bytes > 0 ? store_array(form, array, writable) : NULL;
    }
    if (form.space == KETLA_DEVICE) {
        ketla_context_info info = KETLA_CONTEXT_INFO_INIT;
        REQUIRE_OK(ketla_context_describe(suite_shared_context(), &info));
        *a = ketla_sparse_on_device(*a, info.device);
    }
    return a;
}

const ketla_sparse *placed_input(sparse_form form, ketla_sparse arrays) {
    arrays.capacity = form.shift == 1 ? 0 : arrays.capacity;
    return place(form, arrays, false);
}

const ketla_sparse *sparse_input(sparse_form form, host_sparse values) {
    return placed_input(form, encoded(form, values));
}

ketla_sparse *own_output(sparse_form form, int64_t rows, int64_t cols, int64_t capacity) {
    return place(form, described(form, rows, cols, capacity), true);
}

static void free_output(void *output) {
    CHECK_EQUAL(ketla_context_wait(suite_context()), KETLA_OK);
    CHECK_EQUAL(ketla_sparse_free(suite_shared_context(), output), KETLA_OK);
}

ketla_sparse *new_output(ketla_sparse_format format) {
    ketla_sparse *output = case_allocate(1, sizeof *output);
    *output = ketla_sparse_new(format);
    at_end_of_case(free_output, output);
    return output;
}

ketla_sparse *sample_output(sparse_form form, host_sparse result) {
    if (sample_below(2) == 0) {
        int64_t spare = 3 * sample_below(2);
        return own_output(form, result.rows, result.cols, sparse_canonical(result).count + spare);
    }
    ketla_sparse *output = new_output(form.format);
    output->base = form.base;
    if (sample_below(2) == 0) {
        output->offset_bits = form.offset_bits;
        output->index_bits = form.index_bits;
    }
    return output;
}

ketla_sparse fetch_sparse(const ketla_sparse *a) {
    ketla_sparse copy = *a;
    for (int i = 0; i < SPARSE_ARRAY_COUNT && a->space == KETLA_DEVICE; i++) {
        sparse_array array = array_of(&copy, i);
        if (array.bytes > 0) {
            *array.address =
                on_host(ketla_on_device(as_words(*array.address, array.bytes), a->device));
        }
    }
    copy.space = KETLA_HOST;
    return copy;
}

void check_stacked(const ketla_sparse *result, host_sparse expected, int64_t copies) {
    begin_case("%s", result->format == KETLA_CSC ? "the result's transpose" : "the result");
    if (CHECK((result->flags & (KETLA_FLAG_CANONICAL | KETLA_FLAG_NEW)) == KETLA_FLAG_CANONICAL) &&
        CHECK(result->count >= 0 && result->count <= result->capacity)) {
        check_arrays(fetch_sparse(result), expected, copies);
    }
    end_case();
}

void check_sparse(const ketla_sparse *result, host_sparse expected) {
    check_stacked(result, expected, 1);
}

bool have_same_bits(const ketla_sparse *a, const ketla_sparse *b) {
    ketla_sparse left = fetch_sparse(a);
    ketla_sparse right = fetch_sparse(b);
    bool same = true;
    for (int i = 0; i < SPARSE_ARRAY_COUNT; i++) {
        sparse_array x = array_of(&left, i);
        sparse_array y = array_of(&right, i);
        same = same && x.bytes == y.bytes &&
               (x.bytes == 0 || memcmp(*x.address, *y.address, (size_t)x.bytes) == 0);
    }
    return same;
}
