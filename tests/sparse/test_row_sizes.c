/* SpGEMM on rows of every size at which a backend may change kernel. */
#include "tests/sparse/crafted.h"

static const column_range NARROW = {NARROW_COLUMNS, SCATTERED, false};
static const column_range WIDE = {WIDE_COLUMNS, SCATTERED, false};

/* Only CUDA's kernels depend much on the type, so other backends take the types in turn. */
static bool is_tried(ketla_dtype dtype, int turn) {
    return suite_backend_is("cuda") || dtype == KETLA_F32 + turn % 4;
}

static void check_rows(column_range range, const row_size *rows, int count, int turn) {
    for (setting at = {0}; each_type(&at);) {
        if (is_tried(at.dtype, turn)) {
            begin_case("spread %d", (int)range.spread);
            check_crafted(at.dtype, crafted_product(at.dtype, range, rows, count));
            end_case();
        }
    }
}

static void check_all_steps(column_range range, int turn) {
    row_size rows[STEP_COUNT * MAX_ROWS_AT_STEP + 2] = {{0}};
    int count = 1;
    for (int i = 0; i < STEP_COUNT; i++) {
        count += rows_at_step(row_steps[i * 7 % STEP_COUNT], rows + count);
    }
    check_rows(range, rows, count + 1, turn);
}

TEST(a_few_rows_on_both_sides_of_one_step) {
    for (int i = 0; i < STEP_COUNT; i++) {
        row_size rows[MAX_ROWS_AT_STEP];
        int count = rows_at_step(row_steps[i], rows);
        begin_case("step %d", (int)row_steps[i]);
        check_rows(NARROW, rows, count, i);
        if (suite_backend_is("cuda") || i % 4 == 0) {
            check_rows(WIDE, rows, count, i / 4);
        }
        end_case();
    }
}

TEST(rows_of_all_sizes_in_few_columns) {
    check_all_steps((column_range){NARROW_COLUMNS, ADJACENT, false}, 1);
    check_all_steps((column_range){row_steps[STEP_COUNT - 1] + 1, ADJACENT, false}, 2);
}

TEST(rows_of_all_sizes_across_the_edges_of_windows) {
    check_all_steps((column_range){WIDE_COLUMNS, WINDOW_EDGES, false}, 3);
}

TEST(rows_of_all_sizes_whose_columns_collide_in_hashes) {
    check_all_steps((column_range){1 << 21, COLLIDING, false}, 0);
}

TEST(rows_of_all_sizes_in_columns_that_are_compressed) {
    row_size rows[STEP_COUNT];
    for (int i = 0; i < STEP_COUNT; i++) {
        rows[i] = (row_size){2 * row_steps[i], row_steps[i] + i % 2, 0};
    }
    check_rows((column_range){INT32_MAX, COLLIDING, true}, rows, STEP_COUNT, 1);
}

TEST(column_counts_on_both_sides_of_a_window) {
    const row_size rows[] = {{40, 30, 0}, {900, 600, 0}, {9000, 7000, 0}};
    for (int i = 0; i < 3; i++) {
        check_rows((column_range){WINDOW_COLUMNS - 1 + i, WINDOW_EDGES, false}, rows,
                   COUNT_OF(rows), i);
    }
}

TEST(long_rows_of_a_with_few_and_with_many_products) {
    const row_size rows[] = {{0, 0, 5000},      {7, 7, 2047},         {7, 3, 2048},
                             {7, 7, 2049},      {500, 400, 9000},     {2049, 1, 2049},
                             {30000, 12, 3000}, {20000, 20000, 2500}, {40000, 5000, 20000}};
    check_rows(NARROW, rows, COUNT_OF(rows), 0);
    check_rows(WIDE, rows, COUNT_OF(rows), 3);
}

TEST(rows_that_fill_every_column) {
    const int64_t widths[] = {1, 31, 32, 33, 64, 1000, 70001};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        int64_t n = widths[i];
        const row_size rows[] = {{n, n, 1}, {3 * n, n, 3}, {1, 1, 1}};
        check_rows((column_range){n, ADJACENT, false}, rows, COUNT_OF(rows), i);
    }
}

TEST(few_and_many_rows_that_one_thread_can_merge) {
    for (setting at = {0}; each_type(&at);) {
        check_short_rows(at.dtype, NARROW, 1);
        check_short_rows(at.dtype, (column_range){40, ADJACENT, false}, 2100);
        check_short_rows(at.dtype, (column_range){INT32_MAX, COLLIDING, true}, 400);
    }
}

/* The longer ones are in test_heavy.c. */
TEST(crowds_of_short_rows_on_both_sides_of_a_step) {
    for (int i = 0; row_steps[i] <= 128; i++) {
        for (setting at = {0}; each_type(&at);) {
            if (is_tried(at.dtype, i)) {
                check_crowded_step(at.dtype, NARROW, row_steps[i], at.step % 2 == 0);
                check_crowded_step(at.dtype, WIDE, row_steps[i], at.step % 2 != 0);
            }
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_rows_on_both_sides_of_one_step),
        cmocka_unit_test(rows_of_all_sizes_in_few_columns),
        cmocka_unit_test(rows_of_all_sizes_across_the_edges_of_windows),
        cmocka_unit_test(rows_of_all_sizes_whose_columns_collide_in_hashes),
        cmocka_unit_test(rows_of_all_sizes_in_columns_that_are_compressed),
        cmocka_unit_test(column_counts_on_both_sides_of_a_window),
        cmocka_unit_test(long_rows_of_a_with_few_and_with_many_products),
        cmocka_unit_test(rows_that_fill_every_column),
        cmocka_unit_test(few_and_many_rows_that_one_thread_can_merge),
        cmocka_unit_test(crowds_of_short_rows_on_both_sides_of_a_step),
    };
    return RUN_SUITE(argc, argv, tests);
}
