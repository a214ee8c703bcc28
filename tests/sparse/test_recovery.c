/* What only the strict backend can show: failed allocations, a refusing vendor, and waits. */
#include "tests/sparse/calls.h"
#include "tests/support/faults.h"

static void fail_each_allocation(sparse_call attempt, bool into_new) {
    for (fault f = {.may_allocate_nothing = attempt.form.space == KETLA_DEVICE}; each_fault(&f);) {
        attempt.c = into_new ? new_output(attempt.form.format) : attempt.c;
        arm_fault(&f);
        if (survives(&f, run_sparse_call(&attempt))) {
            check_sparse_call(&attempt);
        } else {
            CHECK(!into_new || (attempt.c->flags == KETLA_FLAG_NEW && attempt.c->values == NULL));
        }
    }
}

TEST(each_allocation_may_fail_without_a_leak) {
    use_context(NULL, NULL);
    for (int round = 0; round < 12; round++) {
        sparse_form form = sample_form(KETLA_F32 + round % 4);
        form.format = KETLA_CSR + round % 3;
        form.space = round < 6 ? KETLA_HOST : KETLA_DEVICE;
        begin_case("round %d", round);
        for (sparse_call c = {0}; each_sparse_call(&c, form);) {
            fail_each_allocation(c, c.of->writes_sparse && round % 2 == 0);
        }
        end_case();
    }
}

TEST(results_do_not_depend_on_stale_scratch) {
    control_strict()->settings.poison_with_ones = true;
    for (sparse_form form = {0}; each_format(&form);) {
        for (sparse_call c = {0}; each_sparse_call(&c, form);) {
            REQUIRE_OK(run_sparse_call(&c));
            check_sparse_call(&c);
        }
    }
}

static ketla_report vendor_square(sparse_form form, host_sparse values) {
    const ketla_sparse *a = sparse_input(form, values);
    known_product known = product_of(values, values);
    return checked_spgemm(a, a, sample_output(sample_form(form.dtype), known.c), &spgemm_ways[1],
                          known);
}

TEST(the_vendor_is_given_slices_of_rows_that_are_within_its_limit) {
    strict_controls *strict = control_strict();
    for (sparse_form form = {0}; each_form(&form);) {
        host_sparse a = sample_sparse(form.dtype, 150, 150, 1000);
        int64_t before = strict->counts.vendor_products;
        ketla_report report = vendor_square(form, a);
        CHECK(report.algorithm == KETLA_ALGORITHM_VENDOR && !report.fell_back);
        int64_t fewest = report.products / strict->settings.tuning.vendor_product_limit;
        int64_t calls = strict->counts.vendor_products - before;
        CHECK(fewest >= 2 && calls >= fewest && calls <= 2 * fewest + 2);
    }
}

TEST(a_row_beyond_the_vendors_limit_falls_back) {
    ketla_report report = vendor_square(plain_form(KETLA_F64, KETLA_CSR), arrow_matrix(700));
    CHECK(report.fell_back && report.algorithm == KETLA_ALGORITHM_GUSTAVSON);
}

TEST(a_vendor_that_refuses_is_replaced_by_our_own_kernels) {
    control_strict()->settings.faults = STRICT_VENDOR_PRODUCT_REFUSES;
    for (sparse_form form = {0}; each_format(&form);) {
        ketla_report report = vendor_square(form, sample_sparse(form.dtype, 150, 150, 1000));
        CHECK(report.fell_back && report.algorithm == KETLA_ALGORITHM_GUSTAVSON);
    }
}

TEST(a_vendor_without_single_precision_is_given_double) {
    control_strict()->settings.tuning.vendor_product_double = true;
    use_context(NULL, NULL);
    for (sparse_form form = {0}; each_format(&form);) {
        CHECK(!vendor_square(form, sample_sparse(form.dtype, 150, 150, 1000)).fell_back);
    }
}

TEST(a_vouched_matrix_on_the_device_multiplies_without_a_wait_or_a_transfer) {
    strict_counts *counts = &control_strict()->counts;
    for (sparse_form form = {0}; each_format(&form);) {
        setting at = plain_setting(form.dtype);
        host_sparse values = sample_banded(form.dtype, 50, 3);
        const ketla_matrix *x = input(at, sample_gaussian(form.dtype, 50, 2));
        const ketla_matrix *y = output(at, 50, 2);
        for (int vouched = 0; vouched <= 1; vouched++) {
            form.vouched = vouched;
            const ketla_sparse *a = sparse_input(form, values);
            int64_t before = counts->waits + counts->transfers;
            REQUIRE_OK(ketla_spmm(suite_context(), ketla_real(1), a, x, ketla_real(0), y, NULL));
            CHECK((counts->waits + counts->transfers == before) == form.vouched);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
        cmocka_unit_test(results_do_not_depend_on_stale_scratch),
        cmocka_unit_test(the_vendor_is_given_slices_of_rows_that_are_within_its_limit),
        cmocka_unit_test(a_row_beyond_the_vendors_limit_falls_back),
        cmocka_unit_test(a_vendor_that_refuses_is_replaced_by_our_own_kernels),
        cmocka_unit_test(a_vendor_without_single_precision_is_given_double),
        cmocka_unit_test(a_vouched_matrix_on_the_device_multiplies_without_a_wait_or_a_transfer),
    };
    return RUN_SUITE(argc, argv, tests);
}
