/* Products that take a GPU a moment, and a CPU minutes. */
#include "tests/sparse/crafted.h"

/* 1300^3 is just over 2^31. */
TEST(a_product_of_over_two_billion_terms_has_every_entry) {
    enum { ORDER = 1300 };
    host_sparse row = sparse_of_dense(host_constant(1, ORDER, 1));
    known_product known = {.c = sparse_of_dense(host_constant(1, ORDER, ORDER)),
                           .terms = ORDER * ORDER,
                           .copies = ORDER};
    const ketla_sparse *ones =
        sparse_input(plain_form(KETLA_F64, KETLA_CSR), sparse_stacked(row, ORDER));
    for (int way = 0; way < SPGEMM_WAY_COUNT; way++) {
        ketla_report report =
            checked_spgemm(ones, ones, new_output(KETLA_CSR), &spgemm_ways[way], known);
        CHECK_EQUAL(report.fell_back, 0);
    }
}

/* The shorter ones are in test_row_sizes.c. */
TEST(crowds_of_long_rows_on_both_sides_of_a_step) {
    const column_range narrow = {NARROW_COLUMNS, SCATTERED, false};
    const column_range wide = {WIDE_COLUMNS, SCATTERED, false};
    for (int i = 0; row_steps[i] <= 6144; i++) {
        if (row_steps[i] > 128) {
            bool even = i % 2 == 0;
            check_crowded_step(even ? KETLA_F32 : KETLA_C64, narrow, row_steps[i], even);
            check_crowded_step(even ? KETLA_C128 : KETLA_F64, wide, row_steps[i], !even);
        }
    }
}

TEST(long_rows_in_many_millions_of_columns) {
    const row_size rows[] = {{40, 30, 0},       {3000, 2000, 0},    {9000, 6145, 0},
                             {90000, 50000, 0}, {9000, 7000, 3000}, {600000, 400000, 0}};
    for (setting at = {0}; each_type(&at);) {
        column_range range = {(1 << 24) + 5, at.step % 2 == 0 ? SCATTERED : COLLIDING, false};
        check_crafted(at.dtype, crafted_product(at.dtype, range, rows, COUNT_OF(rows)));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_of_over_two_billion_terms_has_every_entry),
        cmocka_unit_test(crowds_of_long_rows_on_both_sides_of_a_step),
        cmocka_unit_test(long_rows_in_many_millions_of_columns),
    };
    return RUN_SUITE(argc, argv, tests);
}
