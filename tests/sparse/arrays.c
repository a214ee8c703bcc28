#include "tests/sparse/arrays.h"

#include <inttypes.h>

void store_integer(void *array, int32_t bits, int64_t i, int64_t value) {
    if (bits == 32) {
        ((int32_t *)array)[i] = (int32_t)value;
    } else {
        ((int64_t *)array)[i] = value;
    }
}

sparse_array array_of(ketla_sparse *a, int number) {
    int64_t offsets = (a->format == KETLA_CSR ? a->rows : a->cols) + 1;
    int64_t offset_size = a->offset_bits / 8;
    int64_t index_size = a->index_bits / 8;
    const sparse_array arrays[SPARSE_ARRAY_COUNT] = {
        {&a->values, a->count * ketla_dtype_size(a->dtype),
         ketla_dtype_size(ketla_dtype_real(a->dtype))},
        {&a->offsets, a->format == KETLA_COO ? 0 : offsets * offset_size, offset_size},
        {&a->row_indices, a->format == KETLA_CSR ? 0 : a->count * index_size, index_size},
        {&a->col_indices, a->format == KETLA_CSC ? 0 : a->count * index_size, index_size}};
    return arrays[number];
}

ketla_sparse described(sparse_form form, int64_t rows, int64_t cols, int64_t count) {
    ketla_sparse a = ketla_coo(form.dtype, rows, cols, count, form.index_bits, NULL, NULL, NULL);
    a.format = form.format;
    a.offset_bits = form.offset_bits;
    a.base = form.base;
    return form.conjugated ? ketla_sparse_conjugate(a) : a;
}

static double complex as_viewed(const ketla_sparse *a, double complex value) {
    return (a->flags & KETLA_FLAG_CONJUGATE) != 0 ? conj(value) : value;
}

static void store_value(const ketla_sparse *a, int64_t k, double complex value) {
    int parts = ketla_dtype_is_complex(a->dtype) ? 2 : 1;
    value = as_viewed(a, value);
    for (int part = 0; part < parts; part++) {
        double number = part == 0 ? creal(value) : cimag(value);
        if (ketla_dtype_real(a->dtype) == KETLA_F32) {
            ((float *)a->values)[parts * k + part] = (float)number;
        } else {
            ((double *)a->values)[parts * k + part] = number;
        }
    }
}

static double complex stored_value(const ketla_sparse *a, int64_t k) {
    const float *singles = a->values;
    const double *doubles = a->values;
    switch (a->dtype) {
    case KETLA_F32:
        return (double)singles[k];
    case KETLA_F64:
        return doubles[k];
    case KETLA_C64:
        return as_viewed(a, complex_of((double)singles[2 * k], (double)singles[2 * k + 1]));
    default:
        return as_viewed(a, complex_of(doubles[2 * k], doubles[2 * k + 1]));
    }
}

/* Writes the offsets of CSR, and gives where each row starts. */
static int64_t *encode_offsets(const ketla_sparse *target, host_sparse a) {
    int64_t *starts = case_allocate(a.rows + 1, sizeof *starts);
    for (int64_t k = 0; k < a.count; k++) {
        starts[a.entries[k].row + 1]++;
    }
    for (int64_t i = 0; i <= a.rows; i++) {
        starts[i] += i > 0 ? starts[i - 1] : 0;
        store_integer(target->offsets, target->offset_bits, i, starts[i] + target->base);
    }
    return starts;
}

/* For CSR or COO. */
static ketla_sparse encoded_by_rows(sparse_form form, host_sparse a) {
    a = form.vouched ? sparse_canonical(a) : a;
    ketla_sparse target = described(form, a.rows, a.cols, a.count);
    target.flags |= form.vouched ? KETLA_FLAG_CANONICAL : 0;
    target.values = case_allocate(a.count, (size_t)ketla_dtype_size(form.dtype));
    target.col_indices = case_allocate(a.count, (size_t)form.index_bits / 8);
    int64_t *next = NULL;
    if (form.format == KETLA_CSR) {
        target.offsets = case_allocate(a.rows + 1, (size_t)form.offset_bits / 8);
        next = encode_offsets(&target, a);
    } else {
        target.row_indices = case_allocate(a.count, (size_t)form.index_bits / 8);
    }
    for (int64_t k = 0; k < a.count; k++) {
        host_entry entry = a.entries[k];
        int64_t place = form.format == KETLA_CSR ? next[entry.row]++ : k;
        store_value(&target, place, entry.value);
        store_integer(target.col_indices, form.index_bits, place, entry.col + form.base);
        if (form.format == KETLA_COO) {
            store_integer(target.row_indices, form.index_bits, place, entry.row + form.base);
        }
    }
    return target;
}

ketla_sparse encoded(sparse_form form, host_sparse a) {
    bool turned = form.format == KETLA_CSC || (form.format == KETLA_COO && form.transposed);
    form.format = form.format == KETLA_CSC ? KETLA_CSR : form.format;
    return turned ? ketla_sparse_transpose(encoded_by_rows(form, sparse_transposed(a)))
                  : encoded_by_rows(form, a);
}

static bool is_same_part(double actual, double expected) {
    return actual == expected || (isnan(actual) && isnan(expected));
}

static bool is_close(double complex actual, host_entry expected, double epsilon) {
    return (is_same_part(creal(actual), creal(expected.value)) &&
            is_same_part(cimag(actual), cimag(expected.value))) ||
           cabs(actual - expected.value) <= epsilon * expected.slack;
}

static bool check_offsets(const ketla_sparse *a, host_sparse expected) {
    int64_t before = 0;
    for (int64_t i = 0; i <= a->rows; i++) {
        int64_t copy = expected.rows > 0 ? i / expected.rows : 0;
        int64_t row = i - copy * expected.rows;
        before = row == 0 ? 0 : before;
        while (before < expected.count && expected.entries[before].row < row) {
            before++;
        }
        int64_t offset = stored_integer(a->offsets, a->offset_bits, i) - a->base;
        if (offset != copy * expected.count + before) {
            return CHECK_THAT(false, "offset %" PRId64 " is %" PRId64 ", not %" PRId64, i, offset,
                              copy * expected.count + before);
        }
    }
    return true;
}

static bool check_copy(const ketla_sparse *a, host_sparse expected, int64_t copy) {
    double epsilon = epsilon_of(a->dtype);
    for (int64_t l = 0, k = copy * expected.count; l < expected.count; l++, k++) {
        host_entry wanted = expected.entries[l];
        wanted.row += copy * expected.rows;
        int64_t row = a->format == KETLA_COO
                          ? stored_integer(a->row_indices, a->index_bits, k) - a->base
                          : wanted.row;
        int64_t col = stored_integer(a->col_indices, a->index_bits, k) - a->base;
        double complex value = stored_value(a, k);
        if (row != wanted.row || col != wanted.col || !is_close(value, wanted, epsilon)) {
            return CHECK_THAT(false,
                              "entry %" PRId64 " is %.17g%+.17gi at (%" PRId64 ", %" PRId64
                              "), not %.17g%+.17gi at (%" PRId64 ", %" PRId64 ")",
                              k, creal(value), cimag(value), row, col, creal(wanted.value),
                              cimag(wanted.value), wanted.row, wanted.col);
        }
    }
    return true;
}

void check_arrays(ketla_sparse a, host_sparse expected, int64_t copies) {
    if (a.format == KETLA_CSC) {
        a = ketla_sparse_transpose(a);
        expected = sparse_transposed(expected);
    }
    expected = sparse_canonical(expected);
    bool agrees = CHECK_EQUAL(a.rows, copies * expected.rows) &&
                  CHECK_EQUAL(a.cols, expected.cols) &&
                  CHECK_EQUAL(a.count, copies * expected.count) &&
                  (a.format == KETLA_COO || check_offsets(&a, expected));
    for (int64_t copy = 0; copy < copies && agrees; copy++) {
        agrees = check_copy(&a, expected, copy);
    }
}
