/* Ragged calls at the edges of the cut, of the numbers' range and of their resources. */
#include "tests/ragged/checked.h"

static host_matrix diagonal_of(int64_t order, const double *entries) {
    host_matrix a = host_zeros(order, order);
    for (int64_t i = 0; i < order; i++) {
        AT(a, i, i) = entries[i];
    }
    return a;
}

TEST(values_under_the_error_bound_do_not_tie_with_zeros) {
    const host_matrix blocks[] = {host_zeros(2, 2), diagonal_of(3, (double[]){1, 4e-6, 3e-6})};
    const ketla_truncation rules[] = {{sizeof *rules, .atol = 1e-6},
                                      {sizeof *rules, .max_rank = 3}};
    batch all = make_inputs(SVD, plain_setting(KETLA_F32), 2, blocks, KETLA_LOWER);
    for (int i = 0; i < COUNT_OF(rules); i++) {
        ketla_ragged_plan *plan = NULL;
        int64_t ranks[2];
        REQUIRE_OK(plan_batch(&all, &rules[i], &plan, ranks));
        CHECK(ranks[0] == 0 && ranks[1] == 3);
    }
}

TEST(a_minimum_elsewhere_does_not_let_degeneracy_drop_the_state) {
    const host_matrix blocks[] = {host_constant(1, 1, 3), host_constant(1, 1, 3),
                                  host_constant(1, 1, 1e-3)};
    const ketla_truncation rule = {sizeof rule, .max_rank = 2, .degeneracy = 1e-6};
    const int64_t minima[] = {0, 0, 1};
    batch all = make_inputs(SVD, plain_setting(KETLA_F64), 3, blocks, KETLA_LOWER);
    all.options.min_ranks = minima;
    ketla_ragged_plan *plan = NULL;
    int64_t ranks[3];
    REQUIRE_OK(plan_batch(&all, &rule, &plan, ranks));
    CHECK(ranks[0] == 1 && ranks[1] == 0 && ranks[2] == 1);
}

TEST(values_near_overflow_are_renormalised) {
    const host_matrix block = host_scaled(1.5e308, host_identity(4));
    const ketla_truncation rule = {sizeof rule, .renormalize = KETLA_RENORMALIZE_UNIT};
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        batch all = make_inputs(kind, plain_setting(KETLA_F64), 1, &block, KETLA_LOWER);
        ketla_ragged_plan *plan = NULL;
        REQUIRE_OK(plan_batch(&all, &rule, &plan, NULL));
        make_outputs(&all, NULL);
        REQUIRE_OK(extract_batch(&all, plan));
        check_close("values", fetch_part(&all, VALUES, 0),
                    host_constant(4, 1, kind == SVD ? 0.5 : 0.25), 1e-14);
    }
}

TEST(an_operand_that_products_share_is_copied_once) {
    enum { ORDER = 32, PRODUCTS = 200 };
    const ketla_context_options limited = {sizeof limited, .scratch_limit = 1 << 17};
    use_context(NULL, &limited);
    setting at = {.dtype = KETLA_C128, .layout = SLICED, .space = KETLA_HOST};
    host_matrix a = sample_gaussian(at.dtype, ORDER, ORDER);
    const ketla_matrix *factor = input(at, a);
    const ketla_matrix *c = output(at, ORDER, ORDER);
    ketla_ragged_product products[PRODUCTS];
    for (int i = 0; i < PRODUCTS; i++) {
        products[i] =
            (ketla_ragged_product){ketla_conjugate(*factor), *factor, ketla_real(1), 0, 0};
    }
    REQUIRE_OK(ketla_ragged_gemm(suite_context(), PRODUCTS, products, ketla_real(0), 1, c));
    host_matrix conjugate = host_copy(a);
    for (int i = 0; i < ORDER * ORDER; i++) {
        conjugate.data[i] = conj(a.data[i]);
    }
    check_close("c", fetch(c), host_scaled(PRODUCTS, host_product(conjugate, a)), 1e-9);
}

/* The blocks are strips of rows, so that every range of addresses meets every other. */
TEST(interleaved_outputs_are_told_apart) {
    enum { COUNT = 3000 };
    setting at = plain_setting(KETLA_F64);
    const ketla_matrix *whole = output(at, 2 * COUNT, 2);
    operand_list c = make_list(COUNT);
    for (int64_t i = 0; i < COUNT; i++) {
        c.views[i] = ketla_block(*whole, 2 * i, 0, 2, 2);
    }
    REQUIRE_OK(ketla_ragged_gemm(suite_context(), 0, NULL, ketla_real(0), COUNT, c.views));
    check_close("c", fetch(whole), host_zeros(2 * COUNT, 2), 0);
    c.views[COUNT - 1] = ketla_block(*whole, 2 * COUNT - 3, 0, 2, 2);
    CHECK_ERROR(ketla_ragged_gemm(suite_context(), 0, NULL, ketla_real(0), COUNT, c.views),
                KETLA_ERROR_ARGUMENT, "block 2998");
}

static int cancel_midway(void *user, const char *stage, double fraction) {
    (void)user;
    (void)stage;
    return fraction > 0 && fraction < 1;
}

TEST(a_batch_can_be_cancelled_between_its_large_blocks) {
    const ketla_context_options options = {sizeof options, .threads = 2, .progress = cancel_midway};
    const shape sizes[] = {{180, 178}, {178, 180}, {179, 179}, {180, 180}};
    use_context(NULL, &options);
    batch all = sample_batch(QR, plain_setting(KETLA_F32), COUNT_OF(sizes), sizes);
    CHECK_ERROR(run_batch(&all), KETLA_ERROR_CANCELLED, "cancelled");
    check_unwritten(&all);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_under_the_error_bound_do_not_tie_with_zeros),
        cmocka_unit_test(a_minimum_elsewhere_does_not_let_degeneracy_drop_the_state),
        cmocka_unit_test(values_near_overflow_are_renormalised),
        cmocka_unit_test(an_operand_that_products_share_is_copied_once),
        cmocka_unit_test(interleaved_outputs_are_told_apart),
        cmocka_unit_test(a_batch_can_be_cancelled_between_its_large_blocks),
    };
    return RUN_SUITE(argc, argv, tests);
}
