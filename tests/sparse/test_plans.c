/* SpGEMM in two phases. */
#include "tests/sparse/crafted.h"

static void check_numeric(const ketla_spgemm_plan *plan, sparse_form a_form, sparse_form b_form,
                          host_sparse a, host_sparse b) {
    a = with_values(a, a_form.dtype, sample_value);
    known_product known = product_of(a, with_values(b, a_form.dtype, sample_value));
    const ketla_sparse *left = sparse_input(a_form, known.a);
    const ketla_sparse *right = sparse_input(b_form, known.b);
    ketla_sparse *c = sample_output(sample_form(a_form.dtype), known.c);
    begin_case("%s times %s = %s", sparse_label(left), sparse_label(right), sparse_label(c));
    ketla_report report = KETLA_REPORT_INIT;
    REQUIRE_OK(ketla_spgemm_plan_run(suite_context(), plan, left, right, c, &report));
    check_sparse(c, known.c);
    CHECK_EQUAL(report.entries, known.c.count);
    CHECK_EQUAL(report.products, known.terms);
    end_case();
}

static const ketla_spgemm_plan *checked_plan(sparse_form a_form, sparse_form b_form,
                                             known_product known, int way) {
    ketla_report report = KETLA_REPORT_INIT;
    const ketla_sparse *a = sparse_input(a_form, known.a);
    const ketla_spgemm_plan *plan =
        planned(a, sparse_input(b_form, known.b), &spgemm_ways[way], &report);
    CHECK_EQUAL(report.entries, known.c.count);
    CHECK_EQUAL(report.products, known.terms);
    return plan;
}

TEST(a_plan_has_the_exact_count_and_serves_new_values_of_any_type) {
    for (sparse_form form = {0}; each_form(&form);) {
        host_sparse a = sample_sparse(form.dtype, 30, 25, 120);
        host_sparse b = sample_sparse(form.dtype, 25, 35, 140);
        sparse_form a_form = form;
        sparse_form b_form = sample_form(form.dtype);
        int way = (int)sample_below(SPGEMM_WAY_COUNT);
        const ketla_spgemm_plan *plan = checked_plan(a_form, b_form, product_of(a, b), way);
        check_numeric(plan, a_form, b_form, a, b);
        a_form.dtype = b_form.dtype = KETLA_F32 + (ketla_dtype)sample_below(4);
        check_numeric(plan, a_form, b_form, a, b);
    }
}

/* A kernel's room for a row depends on the type. */
TEST(a_plan_made_in_one_type_serves_long_rows_in_the_others) {
    row_size rows[STEP_COUNT];
    for (int i = 0; i < STEP_COUNT; i++) {
        rows[i] = (row_size){row_steps[i] + 9, row_steps[i], 0};
    }
    column_range range = {NARROW_COLUMNS, SCATTERED, false};
    known_product known = crafted_product(KETLA_F32, range, rows, STEP_COUNT);
    sparse_form made_in = plain_form(KETLA_F32, KETLA_CSR);
    const ketla_spgemm_plan *plan = checked_plan(made_in, made_in, known, FIRST_OWN_WAY);
    for (setting at = {0}; each_type(&at);) {
        sparse_form form = plain_form(at.dtype, KETLA_CSR);
        check_numeric(plan, form, form, known.a, known.b);
    }
}

TEST(a_plan_serves_the_same_pattern_in_other_integers_and_memory) {
    host_sparse a = sample_sparse(KETLA_F64, 30, 25, 120);
    host_sparse b = sample_sparse(KETLA_F64, 25, 35, 140);
    sparse_form plain = plain_form(KETLA_F64, KETLA_CSR);
    const ketla_spgemm_plan *plan = checked_plan(plain, plain, product_of(a, b), 0);
    for (int i = 0; i < 12; i++) {
        sparse_form a_form = sample_form(KETLA_F64);
        sparse_form b_form = sample_form(KETLA_F64);
        a_form.format = b_form.format = KETLA_CSR;
        check_numeric(plan, a_form, b_form, a, b);
    }
}

TEST(a_plan_serves_another_context_and_outlives_its_own) {
    sparse_form form = plain_form(KETLA_C128, KETLA_CSR);
    host_sparse a = sample_banded(form.dtype, 200, 6);
    ketla_spgemm_plan *plan = NULL;
    begin_case("a context that ends");
    const ketla_sparse *pattern = sparse_input(form, a);
    REQUIRE_OK(ketla_plan_spgemm(use_context(NULL, NULL), pattern, pattern, &plan, NULL, NULL));
    end_case();
    check_numeric(plan, form, form, a, a);
    REQUIRE_OK(ketla_spgemm_plan_free(suite_context(), plan));
    REQUIRE_OK(ketla_spgemm_plan_free(suite_context(), NULL));
}

TEST(plans_of_empty_products_work) {
    const int64_t sizes[][4] = {
        {0, 0, 0, 0}, {0, 3, 4, 5}, {3, 0, 4, 0}, {3, 4, 0, 5}, {3, 4, 5, 0}};
    for (sparse_form form = {0}; each_format(&form);) {
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            host_sparse a = sample_sparse(form.dtype, sizes[i][0], sizes[i][1], sizes[i][3]);
            host_sparse b = sample_sparse(form.dtype, sizes[i][1], sizes[i][2], sizes[i][3]);
            check_numeric(checked_plan(form, form, product_of(a, b), i % SPGEMM_WAY_COUNT), form,
                          form, a, b);
        }
    }
}

/* Entries (0, 1), (0, 3), (1, 4), (2, 0) and (2, 2), changed in one of several small ways. */
enum { OTHER_COLUMN = 1, OTHER_ROW, ROWS_SWAPPED, ONE_FEWER, ONE_MORE, CHANGE_COUNT };

static host_sparse changed_pattern(int change) {
    host_sparse a = sparse_empty(5, 5);
    sparse_append(&a, 0, 1, 1);
    sparse_append(&a, change == OTHER_ROW ? 1 : 0, 3, 1);
    sparse_append(&a, change == ROWS_SWAPPED ? 2 : 1, 4, 1);
    sparse_append(&a, change == ROWS_SWAPPED ? 1 : 2, 0, 1);
    if (change != ONE_FEWER) {
        sparse_append(&a, change == ROWS_SWAPPED ? 1 : 2, change == OTHER_COLUMN ? 3 : 2, 1);
    }
    if (change == ONE_MORE) {
        sparse_append(&a, 4, 4, 1);
    }
    return a;
}

TEST(a_plan_refuses_another_pattern) {
    host_sparse original = changed_pattern(0);
    for (sparse_form form = {0}; each_format(&form);) {
        form.vouched = form.step % 2 == 0;
        const ketla_sparse *same = sparse_input(form, original);
        const ketla_spgemm_plan *plan = planned(same, same, NULL, NULL);
        ketla_sparse *c = new_output(KETLA_CSR);
        for (int change = 1; change < CHANGE_COUNT; change++) {
            const ketla_sparse *other = sparse_input(form, changed_pattern(change));
            CHECK_ERROR(ketla_spgemm_plan_run(suite_context(), plan, other, same, c, NULL),
                        KETLA_ERROR_ARGUMENT, "plan");
            CHECK_ERROR(ketla_spgemm_plan_run(suite_context(), plan, same, other, c, NULL),
                        KETLA_ERROR_ARGUMENT, "plan");
        }
        host_sparse wider = original;
        wider.cols++;
        CHECK_ERROR(
            ketla_spgemm_plan_run(suite_context(), plan, same, sparse_input(form, wider), c, NULL),
            KETLA_ERROR_ARGUMENT, "5 x 6");
        CHECK_ERROR(ketla_spgemm_plan_run(suite_context(), NULL, same, same, c, NULL),
                    KETLA_ERROR_ARGUMENT, "plan");
        check_numeric(plan, form, form, original, original);
    }
}

TEST(a_failed_symbolic_phase_leaves_no_plan) {
    sparse_form form = plain_form(KETLA_F32, KETLA_CSR);
    const ketla_sparse *a = sparse_input(form, sample_sparse(form.dtype, 4, 5, 9));
    ketla_spgemm_plan *plan = (void *)&form;
    CHECK_ERROR(ketla_plan_spgemm(suite_context(), a, a, &plan, NULL, NULL), KETLA_ERROR_ARGUMENT,
                "5");
    CHECK(plan == NULL);
    ketla_sparse adjoint = ketla_sparse_adjoint(*a);
    CHECK_ERROR(ketla_plan_spgemm(suite_context(), a, &adjoint, NULL, NULL, NULL),
                KETLA_ERROR_ARGUMENT, "plan");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_has_the_exact_count_and_serves_new_values_of_any_type),
        cmocka_unit_test(a_plan_made_in_one_type_serves_long_rows_in_the_others),
        cmocka_unit_test(a_plan_serves_the_same_pattern_in_other_integers_and_memory),
        cmocka_unit_test(a_plan_serves_another_context_and_outlives_its_own),
        cmocka_unit_test(plans_of_empty_products_work),
        cmocka_unit_test(a_plan_refuses_another_pattern),
        cmocka_unit_test(a_failed_symbolic_phase_leaves_no_plan),
    };
    return RUN_SUITE(argc, argv, tests);
}
