/* Conversions among the sparse formats, and to and from dense matrices. */
#include "tests/sparse/checked.h"

static void check_conversion(sparse_form from, sparse_form to, host_sparse a) {
    checked_convert(sparse_input(from, a), sample_output(to, a), a);
}

TEST(every_form_converts_to_and_from_every_format) {
    for (sparse_form form = {0}; each_form(&form);) {
        host_sparse a = sample_sparse(form.dtype, 1 + sample_below(40), 1 + sample_below(40), 90);
        for (ketla_sparse_format format = KETLA_CSR; format <= KETLA_COO; format++) {
            sparse_form other = sample_form(form.dtype);
            other.format = format;
            check_conversion(form, other, a);
            check_conversion(other, form, a);
        }
    }
}

TEST(empty_extents_and_matrices_without_entries_convert) {
    const int64_t shapes[][2] = {{0, 0}, {0, 5}, {5, 0}, {1, 1}, {7, 4}};
    for (sparse_form form = {0}; each_form(&form);) {
        const int64_t *shape = shapes[form.step % COUNT_OF(shapes)];
        host_sparse a = sparse_empty(shape[0], shape[1]);
        check_conversion(form, sample_form(form.dtype), a);
        check_conversion(sample_form(form.dtype), form, a);
    }
}

TEST(a_view_converts_to_a_transpose_or_an_adjoint) {
    for (sparse_form form = {0}; each_format(&form);) {
        form.vouched = form.step % 2 == 0;
        host_sparse a = sample_sparse(form.dtype, 17, 29, 100);
        ketla_sparse transpose = ketla_sparse_transpose(*sparse_input(form, a));
        ketla_sparse adjoint = ketla_sparse_conjugate(transpose);
        checked_convert(&transpose, new_output(form.format), sparse_transposed(a));
        checked_convert(&adjoint, new_output(form.format), sparse_adjoint(a));
    }
}

TEST(the_type_may_change_unless_imaginary_parts_would_be_lost) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a =
            with_values(sample_sparse(form.dtype, 9, 12, 50), form.dtype, sample_small_integer);
        a = sparse_exact(sparse_canonical(a));
        for (ketla_dtype dtype = KETLA_F32; dtype <= KETLA_C128; dtype++) {
            ketla_sparse *outputs[] = {new_output(KETLA_CSC),
                                       own_output(sample_form(dtype), a.rows, a.cols, a.count)};
            outputs[0]->dtype = dtype;
            for (int i = 0; i < COUNT_OF(outputs); i++) {
                const ketla_sparse *source = sparse_input(sample_form(form.dtype), a);
                if (ketla_dtype_is_complex(form.dtype) && !ketla_dtype_is_complex(dtype)) {
                    CHECK_ERROR(ketla_sparse_convert(suite_context(), source, outputs[i]),
                                KETLA_ERROR_ARGUMENT, "target");
                } else {
                    checked_convert(source, outputs[i], a);
                    CHECK_EQUAL(outputs[i]->dtype, dtype);
                }
            }
        }
    }
}

/* Each position gets big, 1, -big and 1, where big + 1 rounds to big. In that order they give 1. */
TEST(repeats_add_up_in_their_stored_order) {
    for (sparse_form form = {0}; each_format(&form);) {
        const double terms[] = {0x1p60, 1, -0x1p60, 1};
        int64_t order = form.step % 2 == 0 ? 3 : 70;
        host_sparse a = sparse_empty(order, order);
        for (int64_t k = COUNT_OF(terms) * order * order - 1; k >= 0; k--) {
            sparse_append(&a, k % order, k / order % order, terms[3 - k / order / order]);
        }
        host_matrix ones = host_constant(order, order, 1);
        const ketla_sparse *source = sparse_input(form, a);
        for (ketla_sparse_format format = KETLA_CSR; format <= KETLA_COO; format++) {
            checked_convert(source, new_output(format), sparse_of_dense(ones));
        }
        const ketla_matrix *dense = output(plain_setting(form.dtype), order, order);
        REQUIRE_OK(ketla_sparse_to_dense(suite_context(), source, dense));
        check_close("the dense sum", fetch(dense), ones, 0);
    }
}

TEST(large_matrices_with_long_rows_and_long_runs_of_repeats_convert) {
    for (setting at = {0}; each_type(&at);) {
        host_sparse a = sample_sparse(at.dtype, 3000, 70000, 30000);
        for (int k = 0; k < 20000; k++) {
            sparse_append(&a, 1500, k % 4 == 0 ? 69999 : sample_below(a.cols), 1);
        }
        a = with_values(a, at.dtype, sample_small_integer);
        host_sparse expected = sparse_exact(sparse_canonical(a));
        for (int i = 0; i < 3; i++) {
            sparse_form form = sample_form(at.dtype);
            form.format = KETLA_CSR + i;
            checked_convert(sparse_input(form, a), new_output(KETLA_CSR + (i + at.step) % 3),
                            expected);
        }
    }
}

TEST(extents_far_beyond_memory_cost_nothing_where_they_have_no_offsets) {
    const int64_t extents[] = {INT64_C(1) << 31, INT64_C(1) << 40, INT64_C(1) << 53};
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < COUNT_OF(extents); i++) {
            host_sparse a = sample_sparse(at.dtype, extents[i], extents[i], 200);
            sparse_append(&a, extents[i] - 1, extents[i] - 1, 1);
            check_conversion(sample_vast_form(at.dtype), sample_vast_form(at.dtype), a);

            host_sparse wide = sample_sparse(at.dtype, 5, extents[i], 200);
            sparse_form by_rows = sample_vast_form(at.dtype);
            by_rows.format = KETLA_CSR;
            check_conversion(sample_vast_form(at.dtype), by_rows, wide);
            check_conversion(by_rows, sample_vast_form(at.dtype), wide);
            checked_convert(sparse_input(sample_vast_form(at.dtype), sparse_transposed(wide)),
                            new_output(KETLA_CSC), sparse_transposed(wide));
        }
    }
}

static bool is_found_canonical(sparse_form form, host_sparse a, bool claimed) {
    form.vouched = form.transposed = false;
    ketla_sparse checked = *sparse_input(form, a);
    checked.flags |= claimed ? KETLA_FLAG_CANONICAL : 0;
    REQUIRE_OK(ketla_sparse_check(suite_context(), &checked));
    return (checked.flags & KETLA_FLAG_CANONICAL) != 0;
}

TEST(the_check_tells_canonical_from_unsorted_and_repeated_whatever_the_flag) {
    for (sparse_form form = {0}; each_form(&form);) {
        bool claimed = sample_below(2) == 0;
        host_sparse a = sparse_of_dense(host_constant(4, 6, 1));
        CHECK(is_found_canonical(form, a, claimed));
        CHECK(is_found_canonical(form, sparse_empty(3, form.step % 3), claimed));

        int64_t k = 6 * sample_below(3) + sample_below(5);
        int64_t next = k + (form.format == KETLA_CSC ? 6 : 1);
        host_entry first = a.entries[k];
        a.entries[k] = a.entries[next];
        CHECK(!is_found_canonical(form, a, claimed));
        a.entries[next] = first;
        CHECK(!is_found_canonical(form, a, claimed));
    }
}

static void check_from_dense(setting at, host_matrix a, double threshold, host_sparse expected) {
    ketla_sparse *target = sample_output(sample_form(at.dtype), expected);
    begin_case("over %g, into %s", threshold, sparse_label(target));
    REQUIRE_OK(ketla_sparse_from_dense(suite_context(), input(at, a), threshold, target));
    check_sparse(target, expected);
    end_case();
}

static void check_to_dense(setting at, host_sparse a) {
    const ketla_sparse *source = sparse_input(sample_form(at.dtype), a);
    begin_case("from %s", sparse_label(source));
    const ketla_matrix *target = output(at, a.rows, a.cols);
    REQUIRE_OK(ketla_sparse_to_dense(suite_context(), source, target));
    check_close("the target", fetch(target), dense_of_sparse(a), 0);
    end_case();
}

static void check_both_ways(setting at, int64_t rows, int64_t cols, int64_t count) {
    host_sparse a = sample_sparse(at.dtype, rows, cols, count);
    a = with_values(a, at.dtype, sample_small_integer);
    check_to_dense(at, a);
    check_from_dense(at, dense_of_sparse(a), 0, sparse_of_dense(dense_of_sparse(a)));
}

TEST(dense_matrices_in_any_view_convert_both_ways) {
    for (setting at = {0}; each_setting(&at);) {
        check_both_ways(at, 1 + sample_below(45), 1 + sample_below(45), 150);
    }
}

TEST(dense_matrices_of_any_shape_convert_both_ways) {
    const int64_t sizes[][3] = {{0, 0, 0},      {0, 3, 0},      {3, 0, 0},        {6, 5, 0},
                                {1, 1, 1},      {1, 5000, 900}, {5000, 1, 900},   {9, 9, 900},
                                {70000, 2, 99}, {2, 70000, 99}, {300, 280, 20000}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        begin_case("%dx%d", (int)sizes[i][0], (int)sizes[i][1]);
        check_both_ways(sample_setting(KETLA_F32 + i % 4), sizes[i][0], sizes[i][1], sizes[i][2]);
        end_case();
    }
}

TEST(the_threshold_keeps_larger_moduli_and_nan) {
    for (setting at = {0}; each_type(&at);) {
        bool has_imaginary = ketla_dtype_is_complex(at.dtype);
        double complex five = has_imaginary ? 3 + 4 * I : -5;
        double complex over = has_imaginary ? 4 - 4 * I : 5.5;
        double complex nan = has_imaginary ? complex_of(0, NAN) : NAN;
        const double complex entries[] = {five, over, -0.0, nan, 1, -INFINITY};
        host_matrix a = host_from_rows(2, 3, entries);
        const double complex kept[] = {0, over, 0, nan, 0, -INFINITY};
        check_from_dense(at, a, 5, sparse_of_dense(host_from_rows(2, 3, kept)));
        check_from_dense(at, a, 0, sparse_of_dense(a));
        CHECK_ERROR(
            ketla_sparse_from_dense(suite_context(), input(at, a), NAN, new_output(KETLA_CSR)),
            KETLA_ERROR_ARGUMENT, "threshold");
    }
}

TEST(the_threshold_works_where_squares_overflow_or_underflow) {
    for (setting at = {0}; each_type(&at);) {
        const double scales[] = {huge_scale(at.dtype), tiny_scale(at.dtype)};
        for (int i = 0; i < COUNT_OF(scales); i++) {
            double complex unit = scales[i] * (ketla_dtype_is_complex(at.dtype) ? 1 + I : 1);
            host_matrix a = host_from_rows(1, 3, (const double complex[]){unit, 0, 4 * unit});
            check_from_dense(at, a, 0, sparse_of_dense(a));
            host_sparse last = sparse_empty(1, 3);
            sparse_append(&last, 0, 2, 4 * unit);
            check_from_dense(at, a, 2 * scales[i], last);
        }
    }
}

TEST(a_dense_source_may_repeat_one_row) {
    for (setting at = {0}; each_type(&at);) {
        host_matrix row = host_from_rows(1, 4, (const double complex[]){2, 0, 0, -1});
        ketla_matrix repeated = *input(at, row);
        repeated.rows = 50;
        repeated.row_stride = 0;
        ketla_sparse *target = new_output(KETLA_CSR);
        REQUIRE_OK(ketla_sparse_from_dense(suite_context(), &repeated, 0, target));
        check_stacked(target, sparse_of_dense(row), 50);
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_converts_to_and_from_every_format),
        cmocka_unit_test(empty_extents_and_matrices_without_entries_convert),
        cmocka_unit_test(a_view_converts_to_a_transpose_or_an_adjoint),
        cmocka_unit_test(the_type_may_change_unless_imaginary_parts_would_be_lost),
        cmocka_unit_test(repeats_add_up_in_their_stored_order),
        cmocka_unit_test(large_matrices_with_long_rows_and_long_runs_of_repeats_convert),
        cmocka_unit_test(extents_far_beyond_memory_cost_nothing_where_they_have_no_offsets),
        cmocka_unit_test(the_check_tells_canonical_from_unsorted_and_repeated_whatever_the_flag),
        cmocka_unit_test(dense_matrices_in_any_view_convert_both_ways),
        cmocka_unit_test(dense_matrices_of_any_shape_convert_both_ways),
        cmocka_unit_test(the_threshold_keeps_larger_moduli_and_nan),
        cmocka_unit_test(the_threshold_works_where_squares_overflow_or_underflow),
        cmocka_unit_test(a_dense_source_may_repeat_one_row),
    };
    return RUN_SUITE(argc, argv, tests);
}
