/* Known faults of the sparse products and conversions. All entries are small integers, so every
 * result is exact. */
#include "tools/selftest/probe.h"

/* With room for so many entries, in arrays that are one element off their alignment. */
static ketla_sparse make_sparse(probe *self, ketla_sparse_format format, int64_t order,
                                int64_t capacity) {
    int32_t *major = (int32_t *)probe_allocate(
                         self, (format == KETLA_COO ? capacity : order + 1) + 1, sizeof *major) +
                     1;
    int32_t *minor = (int32_t *)probe_allocate(self, capacity + 1, sizeof *minor) + 1;
    double *values = (double *)probe_allocate(self, capacity + 1, sizeof *values) + 1;
    return (format == KETLA_COO ? ketla_coo : ketla_csr)(KETLA_F64, order, order, capacity, 32,
                                                         major, minor, values);
}

static ketla_sparse make_list(probe *self, int64_t order, int64_t capacity) {
    ketla_sparse a = make_sparse(self, KETLA_COO, order, capacity);
    a.count = 0;
    return a;
}

static void append(ketla_sparse *a, int64_t row, int64_t col, double value) {
    ((int32_t *)a->row_indices)[a->count] = (int32_t)row;
    ((int32_t *)a->col_indices)[a->count] = (int32_t)col;
    ((double *)a->values)[a->count++] = value;
}

static ketla_sparse square_of(probe *self, const ketla_sparse *a, int64_t capacity) {
    ketla_sparse c = make_sparse(self, KETLA_CSR, a->rows, capacity);
    ketla_spgemm_options how = {sizeof how, .algorithm = self->algorithm};
    if (how.algorithm == KETLA_ALGORITHM_VENDOR && !backend_has_vendor_spgemm(self->where)) {
        probe_end(self, VERDICT_SKIPPED, "the vendor's product is SuiteSparse's, which is missing");
    }
    expect_ok(self, ketla_spgemm(self->context, a, a, &c, &how, &self->report));
    return c;
}

/* Against the sum over all pairs of stored entries. */
static void expect_square(probe *self, const ketla_sparse *a) {
    int64_t n = a->rows, next = 0;
    const int32_t *rows = a->row_indices, *cols = a->col_indices;
    const double *values = a->values;
    double *sums = probe_allocate(self, n * n, sizeof *sums);
    bool *stored = probe_allocate(self, n * n, sizeof *stored);
    for (int64_t i = 0; i < a->count * a->count; i++) {
        int64_t left = i / a->count, right = i % a->count;
        if (cols[left] == rows[right]) {
            sums[rows[left] * n + cols[right]] += values[left] * values[right];
            stored[rows[left] * n + cols[right]] = true;
        }
    }
    ketla_sparse c = square_of(self, a, n * n);
    for (int64_t i = 0; i < n * n; i++) {
        expect_that(self, i % n != 0 || ((int32_t *)c.offsets)[i / n] == next,
                    "a row's offset is wrong");
        if (stored[i]) {
            expect_that(self, ((int32_t *)c.col_indices)[next] == i % n, "a column is wrong");
            expect_that(self, ((double *)c.values)[next++] == sums[i], "a value is wrong");
        }
    }
    expect_that(self, c.count == next && ((int32_t *)c.offsets)[n] == next, "the count is wrong");
}

static void try_unsorted_band(probe *self) {
    enum { ORDER = 100, ROW_LENGTH = 9 };
    ketla_sparse a = make_list(self, ORDER, ORDER * ROW_LENGTH);
    for (int64_t i = 0; i < ORDER * ROW_LENGTH; i++) {
        int64_t row = i / ROW_LENGTH;
        append(&a, row, (row + i * i % 11) % ORDER, (double)(i % 5 - 2));
    }
    expect_square(self, &a);
}

static void try_empty_rows(probe *self) {
    ketla_sparse a = make_list(self, 40, 3);
    expect_square(self, &a);
    for (int col = 0; col < 3; col++) {
        append(&a, 0, 7 * col, col + 1);
    }
    expect_square(self, &a);
}

static void try_repeats(probe *self) {
    ketla_sparse a = make_list(self, 2, 4), c = make_sparse(self, KETLA_CSR, 2, 4);
    append(&a, 0, 1, 2);
    append(&a, 1, 0, 1);
    append(&a, 0, 1, 5);
    append(&a, 1, 0, -1);
    expect_ok(self, ketla_sparse_convert(self->context, &a, &c));
    const double *values = c.values;
    expect_that(self, c.count == 2 && values[0] == 7 && values[1] == 0,
                "they are not 7 and a stored 0");
    expect_square(self, &a);
}

static void try_identities(probe *self) {
    enum { LARGEST = (1 << 20) + 1 };
    int64_t *counting = probe_allocate(self, LARGEST + 1, sizeof *counting);
    for (int64_t i = 0; i <= LARGEST; i++) {
        counting[i] = i;
    }
    const double *zeros = probe_allocate(self, LARGEST, sizeof *zeros);
    ketla_sparse room = make_sparse(self, KETLA_CSR, LARGEST, LARGEST);
    /* Every small order, and then those beside each power of two. */
    for (int64_t n = 1; n <= LARGEST; n = n > 300 && ((n - 1) & (n - 2)) == 0 ? 2 * n - 3 : n + 1) {
        ketla_sparse a = ketla_csc(KETLA_F64, n, n, n, 64, counting, counting, zeros), c = room;
        c.rows = c.cols = n;
        expect_ok(self, ketla_sparse_convert(self->context, &a, &c));
        for (int64_t i = 0; i < n; i++) {
            expect_that(self, ((int32_t *)c.col_indices)[i] == i, "a column has shifted");
        }
    }
}

static void try_many_products(probe *self) {
    enum { ORDER = 1300 };
    ketla_sparse a = make_list(self, ORDER, ORDER * ORDER);
    for (int64_t i = 0; i < ORDER * ORDER; i++) {
        append(&a, i / ORDER, i % ORDER, 1);
    }
    ketla_sparse c = square_of(self, &a, ORDER * ORDER);
    expect_that(self, c.count == a.count, "the count is wrong");
    for (int64_t i = 0; i < c.count; i++) {
        expect_that(self, ((double *)c.values)[i] == ORDER, "a value is wrong");
    }
}

/* A full first row and column make a full square. */
static void try_many_entries(probe *self) {
    const int64_t order = 46500;
    ketla_sparse a = make_list(self, order, 2 * order);
    for (int64_t i = 0; i < order; i++) {
        append(&a, 0, i, 1);
        append(&a, i, 0, 1);
    }
    ketla_spgemm_plan *plan = NULL;
    expect_ok(self, ketla_plan_spgemm(self->context, &a, &a, &plan, NULL, &self->report));
    expect_ok(self, ketla_spgemm_plan_free(self->context, plan));
    expect_that(self, self->report.entries == order * order, "the count is wrong");
}

static void try_many_columns(probe *self) {
    enum { COLUMNS = 1100000 };
    ketla_sparse swap = make_list(self, 2, 2);
    append(&swap, 0, 1, 1);
    append(&swap, 1, 0, 1);
    ketla_matrix x = probe_random(self, KETLA_F64, 2, COLUMNS),
                 y = probe_matrix(self, KETLA_F64, 2, COLUMNS);
    expect_ok(self, ketla_spmm(self->context, ketla_real(1), &swap, &x, ketla_real(0), &y, NULL));
    for (int64_t i = 0; i < 2 * COLUMNS; i++) {
        expect_that(self, entry_of(y, i % 2, i / 2) == entry_of(x, 1 - i % 2, i / 2),
                    "an entry is wrong");
    }
}

const known_fault sparse_faults[] = {
    {"spgemm-unsorted", "SpGEMM fails on unsorted or misaligned arrays", try_unsorted_band, true},
    {"spgemm-empty-rows", "Empty rows at the end spoil the offsets", try_empty_rows, true},
    {"spgemm-products", "Past 2^31 products, the result is empty", try_many_products, false},
    {"spgemm-entries", "Past 2^31 entries, the count overflows", try_many_entries, false},
    {"sparse-repeats", "Repeated entries are not summed", try_repeats, true},
    {"sparse-convert", "Converting CSC to CSR shifts the columns", try_identities, false},
    {"spmm-columns", "SpMM gives zeros for over a million columns", try_many_columns, false},
    {NULL, NULL, NULL, false}};
