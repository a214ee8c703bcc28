/* The two kinds of sparse output, and results that do not fit them. */
#include "tests/sparse/calls.h"

static void check_refused_as_new(ketla_status status, ketla_status expected, const char *text,
                                 const ketla_sparse *c) {
    CHECK_ERROR(status, expected, text);
    CHECK(c->flags == KETLA_FLAG_NEW && c->rows == 0 && c->count == 0 && c->dtype == 0);
    CHECK(c->values == NULL && c->offsets == NULL);
}

TEST(a_new_output_has_its_exact_size_and_32_bits_in_the_backends_memory) {
    for (sparse_form form = {0}; each_format(&form);) {
        form.space = KETLA_HOST;
        form.offset_bits = form.index_bits = 64;
        form.base = 1;
        for (sparse_call c = {0}; each_sparse_call(&c, form);) {
            if (c.of->writes_sparse) {
                c.c = new_output(form.format);
                REQUIRE_OK(run_sparse_call(&c));
                check_sparse_call(&c);
                CHECK_EQUAL(c.c->flags, KETLA_FLAG_ALLOCATED | KETLA_FLAG_CANONICAL);
                CHECK_EQUAL(c.c->capacity, c.c->count);
                CHECK_EQUAL(c.c->space, suite_space());
                CHECK(c.c->dtype == form.dtype && c.c->format == form.format && c.c->base == 0);
                CHECK(c.c->index_bits == 32 && (c.c->offset_bits == 32 || c.c->offsets == NULL));
            }
        }
    }
}

TEST(a_new_output_keeps_the_chosen_integers_and_can_be_an_output_again) {
    for (sparse_call c = {0}; each_sparse_call(&c, plain_form(KETLA_C64, KETLA_CSR));) {
        if (c.of->writes_sparse) {
            c.c = new_output(KETLA_CSC);
            c.c->offset_bits = c.c->index_bits = 64;
            c.c->base = 1;
            REQUIRE_OK(run_sparse_call(&c));
            CHECK(c.c->offset_bits == 64 && c.c->index_bits == 64 && c.c->base == 1);
            ketla_sparse first = *c.c;
            ketla_matrix values = ketla_sparse_values(first);
            REQUIRE_OK(ketla_fill(suite_context(), ketla_real(NAN), &values));
            REQUIRE_OK(run_sparse_call(&c));
            CHECK(c.c->values == first.values && c.c->flags == first.flags);
            check_sparse_call(&c);
        }
    }
}

TEST(arrays_that_are_too_small_are_refused_with_the_count_that_is_needed) {
    for (int round = 0; round < 12; round++) {
        sparse_form form = sample_form(KETLA_F32 + round % 4);
        form.format = KETLA_CSR + round % 3;
        for (sparse_call c = {0}; each_sparse_call(&c, form);) {
            if (c.of->writes_sparse) {
                sparse_call cramped = c;
                cramped.c = own_output(form, c.c->rows, c.c->cols, round < 6 ? c.c->count - 1 : 0);
                CHECK_EQUAL(run_sparse_call(&cramped), KETLA_ERROR_CAPACITY);
                CHECK_EQUAL(cramped.c->count, c.c->count);
                c.c->count = 0;
                REQUIRE_OK(run_sparse_call(&c));
                check_sparse_call(&c);
            }
        }
    }
}

TEST(the_report_is_written_when_the_capacity_is_too_small) {
    sparse_form form = plain_form(KETLA_F64, KETLA_CSR);
    host_sparse values = sample_banded(form.dtype, 30, 3);
    known_product known = product_of(values, values);
    const ketla_sparse *a = sparse_input(form, values);
    ketla_report report = KETLA_REPORT_INIT;
    CHECK_ERROR(ketla_spgemm(suite_context(), a, a, own_output(form, 30, 30, 4), NULL, &report),
                KETLA_ERROR_CAPACITY, "c");
    CHECK_EQUAL(report.entries, known.c.count);
    CHECK_EQUAL(report.products, known.terms);
}

TEST(room_for_the_summed_entries_is_enough) {
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse a = sample_sparse(form.dtype, 3, 3, 400);
        checked_convert(sparse_input(form, a), own_output(sample_form(form.dtype), 3, 3, 9), a);
    }
}

TEST(an_output_of_other_extents_is_refused) {
    sparse_form form = plain_form(KETLA_F32, KETLA_CSR);
    for (sparse_call c = {0}; each_sparse_call(&c, form);) {
        if (c.of->writes_sparse) {
            c.c = own_output(form, c.c->rows - c.step % 2, c.c->cols + 1 - c.step % 2, c.c->count);
            CHECK_EQUAL(run_sparse_call(&c), KETLA_ERROR_ARGUMENT);
        }
    }
}

TEST(an_output_may_not_overlap_an_input_or_itself) {
    for (sparse_call c = {0}; each_sparse_call(&c, plain_form(KETLA_F32, KETLA_CSR));) {
        if (!c.of->writes_sparse) {
            continue;
        }
        ketla_sparse *whole = c.c;
        ketla_sparse moved = *whole;
        c.c = &moved;
        moved.col_indices = (char *)moved.values + 4;
        CHECK_ERROR(run_sparse_call(&c), KETLA_ERROR_ARGUMENT, "overlap");
        for (int i = 0; i < c.of->sparse_inputs; i++) {
            void *const arrays[] = {c.inputs[i]->values, c.inputs[i]->offsets,
                                    c.inputs[i]->col_indices};
            for (int k = 0; k < COUNT_OF(arrays); k++) {
                moved = *whole;
                moved.offsets = arrays[k];
                CHECK_ERROR(run_sparse_call(&c), KETLA_ERROR_ARGUMENT, "overlap");
            }
        }
    }
}

TEST(a_dense_output_may_not_overlap_a_sparse_input) {
    setting at = plain_setting(KETLA_F64);
    const ketla_sparse *a = sparse_input(plain_form(at.dtype, KETLA_CSR), sparse_identity(5));
    ketla_matrix y = ketla_sparse_values(*a);
    CHECK_ERROR(ketla_spmv(suite_context(), ketla_real(1), a, input(at, host_zeros(5, 1)),
                           ketla_real(0), &y, NULL),
                KETLA_ERROR_ARGUMENT, "overlap");
}

TEST(indices_get_32_bits_up_to_the_last_extent_that_they_hold) {
    for (int base = 0; base <= 1; base++) {
        for (int excess = -1; excess <= 1; excess += 2) {
            begin_case("from %d, with an excess of %d", base, excess);
            host_sparse values = sparse_empty(2, (INT64_C(1) << 31) - base + excess);
            sparse_append(&values, 1, values.cols - 1, 3);
            const ketla_sparse *a = sparse_input(sample_vast_form(KETLA_F64), values);
            ketla_sparse *chosen = new_output(KETLA_CSR);
            ketla_sparse *narrow = new_output(KETLA_CSR);
            chosen->base = narrow->base = base;
            narrow->index_bits = 32;
            checked_convert(a, chosen, values);
            CHECK_EQUAL(chosen->index_bits, excess > 0 ? 64 : 32);
            if (excess > 0) {
                check_refused_as_new(ketla_sparse_convert(suite_context(), a, narrow),
                                     KETLA_ERROR_OVERFLOW, "32", narrow);
            } else {
                checked_convert(a, narrow, values);
            }
            end_case();
        }
    }
}

TEST(a_kronecker_product_that_fits_no_integers_or_no_memory_is_refused) {
    sparse_form form = plain_form(KETLA_C128, KETLA_CSR);
    const ketla_sparse *row = sparse_input(form, sparse_of_dense(host_constant(1, 400000, 1)));
    ketla_sparse column = ketla_sparse_transpose(*row);
    ketla_sparse *c = new_output(KETLA_CSR);
    check_refused_as_new(ketla_sparse_kron(suite_context(), &column, row, c), KETLA_ERROR_MEMORY,
                         "bytes", c);
    c->offset_bits = 32;
    check_refused_as_new(ketla_sparse_kron(suite_context(), &column, row, c), KETLA_ERROR_OVERFLOW,
                         "160000000000", c);

    host_sparse wide = sample_sparse(form.dtype, 2, INT64_C(1) << 32, 3);
    const ketla_sparse *vast = sparse_input(sample_vast_form(form.dtype), wide);
    c = new_output(KETLA_COO);
    check_refused_as_new(ketla_sparse_kron(suite_context(), vast, vast, c), KETLA_ERROR_OVERFLOW,
                         "", c);
    checked_kron(form, sparse_identity(3), form, sparse_identity(2));
}

TEST(offsets_that_fit_no_memory_are_refused) {
    host_sparse tall = sample_sparse(KETLA_F32, INT64_C(1) << 42, 3, 5);
    const ketla_sparse *a = sparse_input(sample_vast_form(KETLA_F32), tall);
    ketla_sparse *c = new_output(KETLA_CSR);
    check_refused_as_new(ketla_sparse_convert(suite_context(), a, c), KETLA_ERROR_MEMORY, "bytes",
                         c);
}

TEST(only_what_a_call_has_allocated_is_freed) {
    ketla_context *context = suite_context();
    const ketla_sparse *a = sparse_input(plain_form(KETLA_F64, KETLA_CSR), sparse_identity(4));
    ketla_sparse *c = new_output(KETLA_CSR);
    REQUIRE_OK(ketla_sparse_free(context, NULL));
    REQUIRE_OK(ketla_sparse_free(context, new_output(KETLA_COO)));
    checked_convert(a, c, sparse_identity(4));
    ketla_sparse views[] = {*a, ketla_sparse_transpose(*c), ketla_sparse_conjugate(*c)};
    for (int i = 0; i < COUNT_OF(views); i++) {
        CHECK_EQUAL(ketla_sparse_free(context, &views[i]), KETLA_ERROR_ARGUMENT);
    }
    REQUIRE_OK(ketla_sparse_free(context, c));
    CHECK(c->values == NULL && c->offsets == NULL && c->rows == 0 && c->flags == 0);
    REQUIRE_OK(ketla_sparse_free(context, c));
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_output_has_its_exact_size_and_32_bits_in_the_backends_memory),
        cmocka_unit_test(a_new_output_keeps_the_chosen_integers_and_can_be_an_output_again),
        cmocka_unit_test(arrays_that_are_too_small_are_refused_with_the_count_that_is_needed),
        cmocka_unit_test(the_report_is_written_when_the_capacity_is_too_small),
        cmocka_unit_test(room_for_the_summed_entries_is_enough),
        cmocka_unit_test(an_output_of_other_extents_is_refused),
        cmocka_unit_test(an_output_may_not_overlap_an_input_or_itself),
        cmocka_unit_test(a_dense_output_may_not_overlap_a_sparse_input),
        cmocka_unit_test(indices_get_32_bits_up_to_the_last_extent_that_they_hold),
        cmocka_unit_test(a_kronecker_product_that_fits_no_integers_or_no_memory_is_refused),
        cmocka_unit_test(offsets_that_fit_no_memory_are_refused),
        cmocka_unit_test(only_what_a_call_has_allocated_is_freed),
    };
    return RUN_SUITE(argc, argv, tests);
}
