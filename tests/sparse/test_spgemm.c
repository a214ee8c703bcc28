/* The product of two sparse matrices, in one call. */
#include "tests/sparse/crafted.h"

static void check_in_any_form(sparse_form a_form, known_product known, int way) {
    const ketla_sparse *a = sparse_input(a_form, known.a);
    const ketla_sparse *b = sparse_input(sample_form(a_form.dtype), known.b);
    checked_spgemm(a, b, sample_output(sample_form(a_form.dtype), known.c), &spgemm_ways[way],
                   known);
}

static known_product sample_product(ketla_dtype dtype, int64_t rows, int64_t inner, int64_t cols,
                                    int64_t count) {
    host_sparse a = sample_sparse(dtype, rows, inner, count);
    return product_of(a, sample_sparse(dtype, inner, cols, count));
}

TEST(random_products_match_the_reference_in_every_form) {
    for (sparse_form form = {0}; each_form(&form);) {
        int64_t inner = 1 + sample_below(50);
        known_product known = sample_product(form.dtype, 41, inner, 37, 1 + sample_below(300));
        for (int way = 0; way < SPGEMM_WAY_COUNT; way++) {
            check_in_any_form(form, known, way);
        }
    }
}

TEST(every_triple_of_formats_works) {
    for (sparse_form form = {0}; each_format(&form);) {
        known_product known = sample_product(form.dtype, 23, 31, 19, 120);
        const ketla_sparse *a = sparse_input(form, known.a);
        for (int i = 0; i < 9; i++) {
            const ketla_sparse *b =
                sparse_input(plain_form(form.dtype, KETLA_CSR + i % 3), known.b);
            checked_spgemm(a, b, new_output(KETLA_CSR + i / 3), &spgemm_ways[i % SPGEMM_WAY_COUNT],
                           known);
        }
    }
}

TEST(empty_extents_and_matrices_without_entries_are_ordinary) {
    const int64_t sizes[][5] = {{0, 0, 0, 0, 0}, {0, 4, 3, 0, 5}, {4, 0, 3, 0, 0}, {4, 3, 0, 5, 0},
                                {4, 5, 3, 0, 6}, {4, 5, 3, 6, 0}, {4, 5, 3, 0, 0}, {1, 1, 1, 3, 2}};
    for (sparse_form form = {0}; each_format(&form);) {
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            const int64_t *size = sizes[i];
            host_sparse a = sample_sparse(form.dtype, size[0], size[1], size[3]);
            host_sparse b = sample_sparse(form.dtype, size[1], size[2], size[4]);
            check_in_any_form(form, product_of(a, b), (i + form.step) % SPGEMM_WAY_COUNT);
        }
    }
}

TEST(entries_that_meet_only_empty_rows_give_no_entries) {
    host_sparse a = sparse_empty(3, 4);
    sparse_append(&a, 1, 0, 2);
    sparse_append(&a, 2, 3, 2);
    host_sparse b = sparse_empty(4, 5);
    sparse_append(&b, 1, 4, 3);
    for (sparse_form form = {0}; each_format(&form);) {
        check_spgemm_ways(form, form, product_of(a, b), 0);
    }
}

TEST(sums_that_cancel_and_stored_zeros_stay_in_the_pattern) {
    host_sparse a = sparse_of_dense(host_from_rows(2, 2, (const double complex[]){1, 1, 0, 0}));
    sparse_append(&a, 1, 1, 0);
    host_sparse b = sparse_of_dense(host_from_rows(2, 2, (const double complex[]){4, 1, -4, 2}));
    known_product known = product_of(a, b);
    sparse_exact(known.c);
    CHECK_EQUAL(known.c.count, 4);
    for (sparse_form form = {0}; each_format(&form);) {
        check_spgemm_ways(form, form, known, 0);
    }
}

TEST(nan_and_inf_reach_only_the_entries_that_they_are_part_of) {
    const double complex left[] = {NAN, 0, 0, 0, INFINITY, 1, 0, 0, 2};
    const double complex right[] = {1, 0, 0, 0, -2, 0, 3, 1, 0};
    known_product known = product_of(sparse_of_dense(host_from_rows(3, 3, left)),
                                     sparse_of_dense(host_from_rows(3, 3, right)));
    const double values[] = {NAN, 3, -INFINITY, 6, 2};
    CHECK_EQUAL(known.c.count, COUNT_OF(values));
    for (int k = 0; k < COUNT_OF(values); k++) {
        sparse_exact(known.c).entries[k].value = values[k];
    }
    for (ketla_dtype dtype = KETLA_F32; dtype <= KETLA_F64; dtype++) {
        check_spgemm_ways(plain_form(dtype, KETLA_CSR), plain_form(dtype, KETLA_CSR), known, 0);
    }
}

TEST(a_matrix_multiplies_views_of_itself) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse values = sample_sparse(form.dtype, 60, 60, 300);
        const ketla_sparse *a = sparse_input(form, values);
        ketla_sparse adjoint = ketla_sparse_adjoint(*a);
        ketla_sparse transpose = ketla_sparse_transpose(*a);
        const ketla_spgemm_options *way = &spgemm_ways[form.step % 3];
        checked_spgemm(a, a, new_output(form.format), way, product_of(values, values));
        checked_spgemm(a, &adjoint, new_output(form.format), way,
                       product_of(values, sparse_adjoint(values)));
        checked_spgemm(&transpose, a, new_output(form.format), way,
                       product_of(sparse_transposed(values), values));
    }
}

TEST(larger_products_with_uneven_rows_match_the_reference) {
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_sparse(at.dtype, 5000, 5000, 20000);
        for (int k = 0; k < 2400; k++) {
            int64_t busy = sample_below(4) * 1234;
            int64_t other = sample_below(5000);
            sparse_append(&a, k % 6 != 0 ? busy : other, k % 6 != 0 ? other : busy,
                          sample_value(at.dtype));
        }
        sparse_form form = sample_form(at.dtype);
        check_spgemm_ways(form, sample_form(at.dtype), product_of(a, a), 0);
    }
}

TEST(b_may_have_far_more_columns_than_entries) {
    const int64_t widths[] = {100000, INT32_MAX - 1, INT64_C(1) << 31, INT64_C(1) << 40};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(widths); i++) {
            const row_size rows[] = {{9, 4, 0}, {0, 0, 2}, {300, 200, 0}, {70, 70, 1}};
            column_range range = {widths[i], i % 2 == 0 ? SCATTERED : COLLIDING, true};
            known_product known = crafted_product(at.dtype, range, rows, COUNT_OF(rows));
            sparse_append(&known.b, 0, widths[i] - 1, 2);
            sparse_form b_form = sample_vast_form(at.dtype);
            b_form.format = at.step % 2 == 0 ? KETLA_CSR : KETLA_COO;
            check_spgemm_ways(sample_form(at.dtype), b_form, product_of(known.a, known.b), 0);
        }
    }
}

TEST(a_in_csc_may_have_far_more_rows_than_entries) {
    host_sparse a = sample_sparse(KETLA_C64, INT64_C(1) << 40, 20, 100);
    known_product known = product_of(a, sample_sparse(KETLA_C64, 20, 30, 100));
    sparse_form form = plain_form(KETLA_C64, KETLA_CSC);
    form.index_bits = 64;
    for (int way = 0; way < SPGEMM_WAY_COUNT; way++) {
        checked_spgemm(sparse_input(form, known.a), sparse_input(form, known.b),
                       new_output(KETLA_CSC), &spgemm_ways[way], known);
    }
}

TEST(repeatable_sums_give_the_same_bits_every_time) {
    const row_size rows[] = {{30, 5, 0},      {400, 20, 0},     {3000, 100, 0},
                             {20000, 700, 0}, {30000, 7000, 0}, {40000, 40, 4000}};
    const ketla_algorithm algorithms[] = {KETLA_ALGORITHM_AUTO, KETLA_ALGORITHM_VENDOR,
                                          KETLA_ALGORITHM_GUSTAVSON};
    for (setting at = {0}; each_type(&at);) {
        column_range range = {NARROW_COLUMNS, SCATTERED, false};
        known_product pattern = crafted_product(at.dtype, range, rows, COUNT_OF(rows));
        host_sparse left = with_values(pattern.a, at.dtype, sample_value);
        known_product known = product_of(left, with_values(pattern.b, at.dtype, sample_value));
        const ketla_sparse *a = sparse_input(plain_form(at.dtype, KETLA_CSR), known.a);
        const ketla_sparse *b = sparse_input(plain_form(at.dtype, KETLA_CSR), known.b);
        for (int i = 0; i < COUNT_OF(algorithms); i++) {
            ketla_spgemm_options options = {sizeof options, algorithms[i], .repeatable = 1};
            ketla_sparse *first = new_output(KETLA_CSR);
            ketla_sparse *again = new_output(KETLA_CSR);
            checked_spgemm(a, b, first, &options, known);
            for (int call = 0; call < 4; call++) {
                REQUIRE_OK(ketla_spgemm(suite_context(), a, b, again, &options, NULL));
                CHECK_THAT(have_same_bits(first, again), "%s gives other bits",
                           ketla_algorithm_name(algorithms[i]));
            }
        }
    }
}

TEST(the_vendor_routine_takes_an_ordinary_product_itself) {
    for (sparse_form form = {0}; each_format(&form);) {
        known_product known = sample_product(form.dtype, 200, 150, 180, 1500);
        ketla_report report =
            checked_spgemm(sparse_input(form, known.a), sparse_input(form, known.b),
                           new_output(form.format), &spgemm_ways[1], known);
        CHECK_EQUAL(report.algorithm, KETLA_ALGORITHM_VENDOR);
        CHECK_EQUAL(report.fell_back, 0);
    }
}

TEST(any_number_of_threads_gives_the_product) {
    known_product known = sample_product(KETLA_F64, 3000, 2000, 2500, 20000);
    sparse_form form = plain_form(KETLA_F64, KETLA_CSR);
    const ketla_sparse *a = sparse_input(form, known.a);
    const ketla_sparse *b = sparse_input(form, known.b);
    for (int threads = 1; threads <= 5; threads += 2) {
        ketla_context_options options = {sizeof options, .threads = threads};
        begin_case("%d threads", threads);
        use_context(NULL, &options);
        checked_spgemm(a, b, new_output(KETLA_CSR), &spgemm_ways[FIRST_OWN_WAY], known);
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_products_match_the_reference_in_every_form),
        cmocka_unit_test(every_triple_of_formats_works),
        cmocka_unit_test(empty_extents_and_matrices_without_entries_are_ordinary),
        cmocka_unit_test(entries_that_meet_only_empty_rows_give_no_entries),
        cmocka_unit_test(sums_that_cancel_and_stored_zeros_stay_in_the_pattern),
        cmocka_unit_test(nan_and_inf_reach_only_the_entries_that_they_are_part_of),
        cmocka_unit_test(a_matrix_multiplies_views_of_itself),
        cmocka_unit_test(larger_products_with_uneven_rows_match_the_reference),
        cmocka_unit_test(b_may_have_far_more_columns_than_entries),
        cmocka_unit_test(a_in_csc_may_have_far_more_rows_than_entries),
        cmocka_unit_test(repeatable_sums_give_the_same_bits_every_time),
        cmocka_unit_test(the_vendor_routine_takes_an_ordinary_product_itself),
        cmocka_unit_test(any_number_of_threads_gives_the_product),
    };
    return RUN_SUITE(argc, argv, tests);
}
