/* One modest run of each shape that reaches another kernel: light enough for a race checker. */
#include "tests/sparse/calls.h"
#include "tests/sparse/crafted.h"

TEST(every_operation_in_each_format) {
    for (ketla_sparse_format format = KETLA_CSR; format <= KETLA_COO; format++) {
        sparse_form form = plain_form(KETLA_F32 + format, format);
        form.offset_bits = form.index_bits = format == KETLA_CSC ? 64 : 32;
        form.base = format == KETLA_COO;
        for (sparse_call c = {0}; each_sparse_call(&c, form);) {
            REQUIRE_OK(run_sparse_call(&c));
            check_sparse_call(&c);
        }
    }
}

TEST(sorts_and_sums_of_several_blocks) {
    sparse_form form = plain_form(KETLA_F32, KETLA_COO);
    host_sparse a = sample_sparse(form.dtype, 3000, 2000, 12000);
    checked_convert(sparse_input(form, a), new_output(KETLA_CSC), a);
    checked_add(1, form, a, 2, form, sample_sparse(form.dtype, 3000, 2000, 6000));
    host_sparse vast = sample_sparse(form.dtype, INT64_C(1) << 40, INT64_C(1) << 40, 500);
    checked_convert(sparse_input(sample_vast_form(form.dtype), vast), new_output(KETLA_COO), vast);
}

TEST(dense_products_with_short_and_long_rows) {
    for (int64_t length = 2; length <= 8192; length *= 4) {
        setting at = plain_setting(length % 5 == 2 ? KETLA_F64 : KETLA_C64);
        host_sparse a = sample_sparse(at.dtype, 1 + 4096 / length, 700, 4096 + length);
        a = with_values(a, at.dtype, sample_small_integer);
        sparse_form form = plain_form(at.dtype, KETLA_CSR);
        checked_spmm(form, a, at, at, 1, false);
        checked_spmm(form, a, at, at, 5, false);
        at.layout = ROW_MAJOR;
        checked_spmm(form, a, at, at, 33, false);
    }
}

TEST(dense_products_in_tiles) {
    setting at = plain_setting(KETLA_F64);
    host_sparse a = sample_uneven(at.dtype, 1 << 17);
    checked_spmm(plain_form(at.dtype, KETLA_CSR), a, at, at, 1, false);
    checked_spmm(plain_form(at.dtype, KETLA_CSR), a, at, at, 17, false);
}

TEST(a_sparse_product_at_each_step) {
    for (int i = 0; i < STEP_COUNT; i++) {
        int64_t step = row_steps[i];
        ketla_dtype dtype = KETLA_F32 + i % 4;
        begin_case("step %d", (int)step);
        const row_size rows[] = {{step, step, 0}, {step, step / 2 + 1, 0}};
        column_range range = {NARROW_COLUMNS, SCATTERED, false};
        check_crafted(dtype, crafted_product(dtype, range, rows, COUNT_OF(rows)));
        if (i % 2 == 0) {
            range = (column_range){WIDE_COLUMNS, i % 4 == 0 ? WINDOW_EDGES : COLLIDING, false};
            check_crafted(dtype, crafted_product(dtype, range, rows, COUNT_OF(rows)));
        }
        end_case();
    }
}

TEST(a_sparse_product_with_long_rows_of_a) {
    const row_size rows[] = {{20, 10, 2500}, {6000, 40, 3000}, {9000, 7000, 2100}};
    const column_range ranges[] = {{NARROW_COLUMNS, ADJACENT, false},
                                   {WIDE_COLUMNS, SCATTERED, false},
                                   {INT32_MAX, COLLIDING, true}};
    for (int i = 0; i < COUNT_OF(ranges); i++) {
        check_crafted(KETLA_F64, crafted_product(KETLA_F64, ranges[i], rows, COUNT_OF(rows)));
    }
}

TEST(a_sparse_product_with_two_crowded_classes) {
    check_crowded_step(KETLA_C64, (column_range){NARROW_COLUMNS, SCATTERED, false}, 16, true);
}

TEST(a_sparse_product_with_many_short_rows) {
    check_short_rows(KETLA_F64, (column_range){NARROW_COLUMNS, SCATTERED, false}, 400);
}

TEST(triangular_solves_of_several_blocks) {
    host_sparse a = sample_dominant(KETLA_F64, 600, false);
    for (int64_t i = 0; i < 599; i++) {
        sparse_append(&a, 599, i, 0x1p-12);
        sparse_append(&a, i, 599, 0x1p-12);
    }
    const ketla_sparse *matrix = sparse_input(plain_form(KETLA_F64, KETLA_CSR), a);
    const ketla_sparse_factors *factors = factored(matrix, KETLA_ALGORITHM_LU, NULL);
    checked_solve(KETLA_F64, factors, a, 1);
    checked_solve(KETLA_F64, factors, a, 3);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation_in_each_format),
        cmocka_unit_test(sorts_and_sums_of_several_blocks),
        cmocka_unit_test(dense_products_with_short_and_long_rows),
        cmocka_unit_test(dense_products_in_tiles),
        cmocka_unit_test(a_sparse_product_at_each_step),
        cmocka_unit_test(a_sparse_product_with_long_rows_of_a),
        cmocka_unit_test(a_sparse_product_with_two_crowded_classes),
        cmocka_unit_test(a_sparse_product_with_many_short_rows),
        cmocka_unit_test(triangular_solves_of_several_blocks),
    };
    return RUN_SUITE(argc, argv, tests);
}
