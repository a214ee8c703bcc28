/* What the sparse calls allocate. */
#include "tests/sparse/calls.h"

/* The scratch that a context has asked for, and on the strict backend all other memory too. */
static int64_t allocations(const pool *source) {
    return source->allocations +
           (suite_backend_is("strict") ? control_strict()->counts.allocations : 0);
}

static void start_cold(pool *source) {
    REQUIRE_OK(ketla_context_trim(suite_context()));
    empty_pool(source);
}

TEST(after_one_call_its_repeat_allocates_nothing) {
    pool *source = use_pool();
    for (int round = 0; round < 6; round++) {
        sparse_form form = sample_form(KETLA_F32 + round % 4);
        form.format = KETLA_CSR + round % 3;
        for (sparse_call c = {0}; each_sparse_call(&c, form);) {
            start_cold(source);
            REQUIRE_OK(run_sparse_call(&c));
            int64_t before = allocations(source);
            REQUIRE_OK(run_sparse_call(&c));
            CHECK(c.of->allocates || allocations(source) == before);
            check_sparse_call(&c);
        }
    }
    CHECK(source->allocations > 0);
}

TEST(a_repeated_numeric_phase_or_solve_allocates_nothing) {
    pool *source = use_pool();
    for (sparse_form form = {0}; each_format(&form);) {
        host_sparse values = sample_dominant(form.dtype, 400, form.step % 2 == 0);
        host_sparse square = sparse_product(values, values);
        const ketla_sparse *a = sparse_input(form, values);
        const ketla_spgemm_plan *plan = planned(a, a, NULL, NULL);
        const ketla_sparse_factors *factors = factored(a, KETLA_ALGORITHM_AUTO, NULL);
        ketla_sparse *c = own_output(form, 400, 400, square.count);
        setting at = sample_setting(form.dtype);
        const ketla_matrix *b = input(at, sample_gaussian(form.dtype, 400, 3));
        const ketla_matrix *x = output(at, 400, 3);
        start_cold(source);
        for (int call = 0; call < 2; call++) {
            int64_t before = allocations(source);
            REQUIRE_OK(ketla_spgemm_plan_run(suite_context(), plan, a, a, c, NULL));
            REQUIRE_OK(ketla_sparse_solve(suite_context(), factors, b, x, NULL, NULL));
            CHECK(call == 0 || allocations(source) == before);
        }
        check_sparse(c, square);
        check_residual(form.dtype, values, fetch(x), fetch(b));
    }
}

TEST(the_reported_scratch_is_enough_as_a_limit_and_far_less_is_refused) {
    sparse_form form = plain_form(KETLA_F64, KETLA_COO);
    host_sparse values = sample_banded(form.dtype, 3000, 4);
    known_product known = product_of(values, values);
    const ketla_sparse *a = sparse_input(form, values);
    ketla_report report = checked_spgemm(a, a, new_output(KETLA_CSR), &spgemm_ways[0], known);
    ketla_context_options options = {sizeof options, .scratch_limit = report.scratch_bytes};
    CHECK(report.scratch_bytes > 0);
    use_context(NULL, &options);
    checked_spgemm(a, a, new_output(KETLA_CSR), &spgemm_ways[0], known);

    options.scratch_limit = 4096;
    ketla_sparse *c = new_output(KETLA_CSR);
    CHECK_ERROR(ketla_spgemm(use_context(NULL, &options), a, a, c, NULL, NULL), KETLA_ERROR_MEMORY,
                "limit");
    CHECK(c->flags == KETLA_FLAG_NEW && c->values == NULL);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(after_one_call_its_repeat_allocates_nothing),
        cmocka_unit_test(a_repeated_numeric_phase_or_solve_allocates_nothing),
        cmocka_unit_test(the_reported_scratch_is_enough_as_a_limit_and_far_less_is_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
