#include "tests/sparse/crafted.h"

enum { CROWD = 3100, USUAL_PRODUCTS_PER_ENTRY = 37, COLUMNS_PER_ENTRY_OF_B = 4 };

const int64_t row_steps[STEP_COUNT] = {16,   32,   64,   128,  256,  384,  512,  768,
                                       1024, 1536, 2048, 3072, 4096, 6144, 12288};

static int64_t *sample_columns(column_range range, int64_t count) {
    int64_t *columns = case_allocate(count, sizeof *columns);
    int64_t gap = range.cols / larger(count, 1);
    int64_t power = 1;
    while (2 * power <= gap) {
        power *= 2;
    }
    int64_t start = sample_below(range.cols - count + 1);
    int64_t edges = larger(1, range.cols / WINDOW_COLUMNS);
    for (int64_t k = 0; k < count; k++) {
        if (range.spread == ADJACENT) {
            columns[k] = start + k;
        } else if (range.spread == SCATTERED) {
            columns[k] = k * gap + sample_below(gap);
        } else if (range.spread == COLLIDING) {
            columns[k] = k * power;
        } else {
            int64_t near_edge = k % edges * WINDOW_COLUMNS + k / edges - count / edges / 2;
            columns[k] = (near_edge + range.cols) % range.cols;
        }
    }
    for (int64_t k = count - 1; k > 0; k--) {
        int64_t other = sample_below(k + 1);
        int64_t kept = columns[k];
        columns[k] = columns[other];
        columns[other] = kept;
    }
    return columns;
}

/* Gives the row of a its own rows of b, and deals the columns out to them in turn. */
static void append_row(ketla_dtype dtype, column_range range, row_size size, host_sparse *a,
                       host_sparse *b) {
    int64_t share = smaller(USUAL_PRODUCTS_PER_ENTRY, (size.entries + 2) / 3);
    int64_t length = size.length > 0 || share == 0 ? size.length : size.products / share + 1;
    const int64_t *columns = sample_columns(range, size.entries);
    for (int64_t k = 0; k < length; k++) {
        sparse_append(a, a->rows, b->rows + k, sample_small_integer(dtype));
    }
    for (int64_t term = 0; term < size.products; term++) {
        sparse_append(b, b->rows + term * length / size.products, columns[term % size.entries],
                      sample_small_integer(dtype));
    }
    a->rows++;
    b->rows += length;
}

known_product crafted_product(ketla_dtype dtype, column_range range, const row_size *rows,
                              int count) {
    host_sparse a = sparse_empty(0, 0);
    host_sparse b = sparse_empty(0, range.cols);
    int64_t products = 0;
    int64_t entries = 0;
    for (int i = 0; i < count; i++) {
        append_row(dtype, range, rows[i], &a, &b);
        products += rows[i].products;
        entries += rows[i].entries;
    }
    /* a does not use b's last row. */
    a.cols = ++b.rows;
    known_product known = product_of(a, sparse_canonical(b));
    sparse_exact(known.c);
    CHECK_EQUAL(known.terms, products);
    CHECK_EQUAL(known.c.count, entries);
    for (int64_t col = 0; !range.compressible && col < range.cols; col += COLUMNS_PER_ENTRY_OF_B) {
        sparse_append(&known.b, b.rows - 1, col, 1);
    }
    return known;
}

int rows_at_step(int64_t step, row_size *rows) {
    const row_size sizes[MAX_ROWS_AT_STEP] = {
        {step - 1, step - 1, 0}, {step, step, 0},     {step + 1, step + 1, 0}, {step, step / 5, 0},
        {step + 1, 2, 0},        {2 * step, step, 0}, {2 * step, step + 1, 3}, {step, step, 1}};
    memcpy(rows, sizes, sizeof sizes);
    return MAX_ROWS_AT_STEP;
}

void check_crafted(ketla_dtype dtype, known_product known) {
    sparse_form form = plain_form(dtype, KETLA_CSR);
    form.vouched = true;
    check_spgemm_ways(form, form, known, FIRST_OWN_WAY);
}

void check_crowded_step(ketla_dtype dtype, column_range range, int64_t step, bool merging) {
    begin_case("crowds at %d%s", (int)step, merging ? ", merging" : "");
    int64_t terms = merging ? 2 : 1;
    const row_size rows[] = {{terms * step, step, 0}, {terms * (step + 1), step + 1, 0}};
    known_product known = crafted_product(dtype, range, rows, COUNT_OF(rows));
    known.copies = CROWD;
    check_crafted(dtype, known);
    end_case();
}

void check_short_rows(ketla_dtype dtype, column_range range, int64_t copies) {
    const row_size rows[] = {{32, 16, 8}, {1, 1, 1},   {32, 4, 8},  {0, 0, 3},   {16, 16, 1},
                             {3, 2, 8},   {8, 1, 8},   {32, 16, 2}, {32, 16, 9}, {33, 16, 8},
                             {32, 17, 8}, {32, 32, 4}, {0, 0, 0}};
    known_product known = crafted_product(dtype, range, rows, COUNT_OF(rows));
    known.copies = copies;
    check_crafted(dtype, known);
}
