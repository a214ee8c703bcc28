/* Products of a sparse matrix with dense vectors and matrices. */
#include "tests/sparse/checked.h"

static host_sparse sample_integers(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count) {
    return with_values(sample_sparse(dtype, rows, cols, count), dtype, sample_small_integer);
}

static void check_in_any_layouts(sparse_form form, host_sparse a, int64_t columns) {
    setting x_at = sample_setting(form.dtype);
    setting y_at = sample_setting(form.dtype);
    checked_spmm(form, a, x_at, y_at, columns, sample_below(3) == 0);
}

TEST(every_form_multiplies_vectors_and_matrices) {
    for (sparse_form form = {0}; each_form(&form);) {
        host_sparse a = sample_integers(form.dtype, 33, 27, 1 + sample_below(300));
        check_in_any_layouts(form, a, 1);
        check_in_any_layouts(form, a, 2 + sample_below(9));
    }
}

TEST(x_and_y_may_be_any_views) {
    for (setting at = {0}; each_setting(&at);) {
        host_sparse a = sample_integers(at.dtype, 19, 23, 120);
        for (ketla_sparse_format format = KETLA_CSR; format <= KETLA_COO; format++) {
            checked_spmm(plain_form(at.dtype, format), a, at, at, 1 + sample_below(6), false);
        }
    }
}

TEST(any_number_of_columns_works_by_rows_and_by_columns) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a = sample_integers(form.dtype, 37, 29, 250);
        setting at = plain_setting(form.dtype);
        for (int64_t columns = 1; columns <= 40; columns++) {
            for (at.layout = COLUMN_MAJOR; at.layout <= ROW_MAJOR; at.layout++) {
                checked_spmm(form, a, at, at, columns, false);
            }
        }
    }
}

TEST(rows_of_any_mean_length_work) {
    for (sparse_form form = {0}; each_format(&form);) {
        for (int64_t length = 1; length <= 256; length *= 2) {
            host_sparse a = sample_integers(form.dtype, 70, 500, 70 * length);
            check_in_any_layouts(form, a, 1);
            check_in_any_layouts(form, a, 3);
        }
    }
}

TEST(a_few_very_long_rows_and_columns_among_short_ones_work) {
    enum { ORDER = 20000 };
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a = sample_integers(form.dtype, ORDER, ORDER, ORDER);
        for (int64_t k = 0; k < ORDER; k++) {
            sparse_append(&a, k % 7 == 0 ? 0 : ORDER - 1, k, sample_small_integer(form.dtype));
            sparse_append(&a, k % 2 == 0 ? k : 777, k % 2 == 0 ? 5 : k, 1);
        }
        check_in_any_layouts(form, a, 1);
        check_in_any_layouts(form, a, 3);
    }
}

/* From 2^17 entries on, CUDA shares CSR out in tiles, and takes 16 columns at a time. */
TEST(large_matrices_with_uneven_and_empty_rows_work) {
    const int64_t columns[] = {2, 16, 17, 33};
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_uneven(at.dtype, 1 << 17);
        sparse_form form = sample_form(at.dtype);
        form.format = KETLA_CSR;
        check_in_any_layouts(form, a, 1);
        checked_spmm(form, a, at, sample_setting(at.dtype), columns[COUNT_OF(columns) - at.step],
                     false);
    }
}

/* Where x lies by rows, it takes 64. */
TEST(large_matrices_take_wide_row_major_operands) {
    setting at = plain_setting(KETLA_C64);
    at.layout = ROW_MAJOR;
    checked_spmm(plain_form(at.dtype, KETLA_CSR), sample_uneven(at.dtype, 1 << 17), at, at, 67,
                 false);
}

TEST(empty_operands_leave_beta_y) {
    const int64_t sizes[][4] = {{0, 0, 0, 0}, {0, 4, 0, 2}, {4, 0, 0, 2},
                                {4, 3, 0, 2}, {4, 3, 5, 0}, {1, 1, 1, 1}};
    for (sparse_form form = {0}; each_form(&form);) {
        const int64_t *size = sizes[sample_below(COUNT_OF(sizes))];
        check_in_any_layouts(form, sample_integers(form.dtype, size[0], size[1], size[2]), size[3]);
    }
}

TEST(an_operand_with_a_zero_factor_is_not_read) {
    for (sparse_form form = {0}; each_format(&form);) {
        setting at = sample_setting(form.dtype);
        host_sparse values = sample_integers(form.dtype, 12, 9, 15);
        const ketla_sparse *a = sparse_input(form, values);
        host_matrix x = sample_integer_matrix(form.dtype, 9, 3);
        const ketla_matrix *y = output(at, 12, 3);
        ketla_scalar zero = ketla_real(0);
        REQUIRE_OK(ketla_spmm(suite_context(), ketla_real(1), a, input(at, x), zero, y, NULL));
        host_matrix product = sparse_times_dense(values, x);
        check_close("y with beta 0", fetch(y), product, 0);

        const ketla_matrix *nan = input(at, host_constant(9, 3, complex_of(NAN, NAN)));
        REQUIRE_OK(ketla_spmm(suite_context(), zero, a, nan, ketla_real(2), y, NULL));
        check_close("y with alpha 0", fetch(y), host_scaled(2, product), 0);
        y = output(at, 12, 3);
        REQUIRE_OK(ketla_spmm(suite_context(), zero, a, nan, zero, y, NULL));
        check_close("y with both 0", fetch(y), host_zeros(12, 3), 0);
    }
}

TEST(nan_in_x_reaches_only_the_rows_that_use_it) {
    for (sparse_form form = {0}; each_format(&form);) {
        setting at = plain_setting(form.dtype);
        host_sparse a = sparse_identity(40);
        sparse_append(&a, 7, 0, 0);
        host_matrix x = host_constant(40, 1, 1);
        x.data[0] = NAN;
        const ketla_matrix *y = output(at, 40, 1);
        REQUIRE_OK(ketla_spmv(suite_context(), ketla_real(1), sparse_input(form, a), input(at, x),
                              ketla_real(0), y, NULL));
        host_matrix result = fetch(y);
        for (int i = 0; i < 40; i++) {
            CHECK(i == 0 || i == 7 ? isnan(creal(result.data[i])) : result.data[i] == 1);
        }
    }
}

TEST(vectors_may_lie_either_way_and_x_may_have_a_zero_stride) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse values = sample_integers(form.dtype, 14, 11, 60);
        const ketla_sparse *a = sparse_input(form, values);
        for (int lie = 0; lie < 4; lie++) {
            host_matrix x = sample_integer_matrix(form.dtype, 11, 1);
            ketla_matrix source = *input(sample_setting(form.dtype), x);
            if (lie == form.step % 4) {
                source.row_stride = 0;
                x = host_constant(11, 1, x.data[0]);
            }
            const ketla_matrix *y = output(sample_setting(form.dtype), 14, 1);
            source = lie % 2 == 0 ? source : ketla_transpose(source);
            ketla_matrix target = lie / 2 == 0 ? *y : ketla_transpose(*y);
            REQUIRE_OK(ketla_spmv(suite_context(), ketla_real(1), a, &source, ketla_real(0),
                                  &target, NULL));
            check_close("y", fetch(y), sparse_times_dense(values, x), 0);
        }
    }
}

TEST(a_dense_matrix_times_a_sparse_one_is_the_product_of_transposed_views) {
    for (sparse_form form = {0}; each_format(&form);) {
        setting at = plain_setting(form.dtype);
        host_sparse values = sample_integers(form.dtype, 14, 11, 60);
        host_matrix x = sample_integer_matrix(form.dtype, 5, 14);
        const ketla_matrix *y = output(at, 5, 11);
        ketla_sparse a = ketla_sparse_transpose(*sparse_input(form, values));
        ketla_matrix source = ketla_transpose(*input(at, x));
        ketla_matrix target = ketla_transpose(*y);
        REQUIRE_OK(
            ketla_spmm(suite_context(), ketla_real(1), &a, &source, ketla_real(0), &target, NULL));
        check_close("y", fetch(y), host_product(x, dense_of_sparse(values)), 0);
    }
}

TEST(rounded_sums_keep_the_bound_and_can_be_repeated_bit_for_bit) {
    enum { ROWS = 60, COLS = 300, COUNT = 9000 };
    for (sparse_form form = {0}; each_format(&form);) {
        setting at = plain_setting(form.dtype);
        host_sparse values = sample_sparse(form.dtype, ROWS, COLS, COUNT);
        const ketla_sparse *a = sparse_input(form, values);
        host_matrix x = sample_gaussian(form.dtype, COLS, 1 + form.step % 2 * 4);
        const ketla_matrix *source = input(at, x);
        bool always = form.format == KETLA_CSR || suite_space() == KETLA_HOST;
        ketla_spmm_options options = {sizeof options, .repeatable = !always};
        host_matrix first = {0};
        for (int call = 0; call < 4; call++) {
            const ketla_matrix *y = output(at, ROWS, x.cols);
            REQUIRE_OK(
                ketla_spmm(suite_context(), ketla_real(1), a, source, ketla_real(0), y, &options));
            first = call == 0 ? fetch(y) : first;
            check_close("the repeat", fetch(y), first, 0);
        }
        check_close("y", first, sparse_times_dense(values, x),
                    residual_bound(form.dtype, COUNT / ROWS) * host_norm_max(x));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_multiplies_vectors_and_matrices),
        cmocka_unit_test(x_and_y_may_be_any_views),
        cmocka_unit_test(any_number_of_columns_works_by_rows_and_by_columns),
        cmocka_unit_test(rows_of_any_mean_length_work),
        cmocka_unit_test(a_few_very_long_rows_and_columns_among_short_ones_work),
        cmocka_unit_test(large_matrices_with_uneven_and_empty_rows_work),
        cmocka_unit_test(large_matrices_take_wide_row_major_operands),
        cmocka_unit_test(empty_operands_leave_beta_y),
        cmocka_unit_test(an_operand_with_a_zero_factor_is_not_read),
        cmocka_unit_test(nan_in_x_reaches_only_the_rows_that_use_it),
        cmocka_unit_test(vectors_may_lie_either_way_and_x_may_have_a_zero_stride),
        cmocka_unit_test(a_dense_matrix_times_a_sparse_one_is_the_product_of_transposed_views),
        cmocka_unit_test(rounded_sums_keep_the_bound_and_can_be_repeated_bit_for_bit),
    };
    return RUN_SUITE(argc, argv, tests);
}
