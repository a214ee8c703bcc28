/* When `auto` takes subspace iteration, what giving up costs, and what happens without memory. */
#include "tests/subspace/checked.h"
#include "tests/support/faults.h"

enum { ORDER = 272, KEPT = 4 };

static const shape SQUARE = {ORDER, ORDER};

static int64_t launches_of(host_matrix a, few_request how, ketla_report *report) {
    factors result;
    device_costs before = costs_so_far();
    REQUIRE_OK(run_few(plain_setting(KETLA_F64), a, how, &result));
    *report = result.report;
    return costs_since(before).launches;
}

TEST(auto_takes_few_values_and_low_ranks) {
    setting at = plain_setting(KETLA_F64);
    for (few_kind kind = FEW_SVD; kind < FEW_KIND_COUNT; kind++) {
        host_matrix moduli = power_values(ORDER, 3);
        few_request how = {kind, .rule.max_rank = KEPT};
        CHECK_EQUAL(checked_few(at, few_matrix(at.dtype, kind, SQUARE, moduli), moduli, how)
                        .report.algorithm,
                    KETLA_ALGORITHM_SUBSPACE);
        host_set_block(moduli, 9, 0, host_zeros(ORDER - 9, 1));
        how.rule = (ketla_truncation){.rtol = 1e-6};
        ketla_report report =
            checked_few(at, few_matrix(at.dtype, kind, SQUARE, moduli), moduli, how).report;
        CHECK(report.algorithm == KETLA_ALGORITHM_SUBSPACE && report.rank == 9);
    }
}

TEST(auto_gives_up_on_a_flat_spectrum_quietly_and_before_any_product) {
    strict_controls *controls = require_strict();
    host_matrix a = sample_gaussian(KETLA_F64, ORDER, ORDER);
    a = host_product(a, host_adjoint(a));
    const ketla_truncation rules[] = {{.max_rank = KEPT}, {.max_rank = ORDER / 2, .rtol = 1e-12}};
    for (int i = 0; i < 2 * FEW_KIND_COUNT; i++) {
        begin_case("case %d", i);
        few_request how = {(few_kind)(i / 2), .rule = rules[i % 2]};
        ketla_report report;
        int64_t launches = launches_of(a, how, &report);
        CHECK(report.algorithm != KETLA_ALGORITHM_SUBSPACE && !report.fell_back);
        control_strict();
        controls->settings.tuning.subspace_min_order = KT_NEVER;
        use_context(NULL, NULL);
        CHECK_BOUND("the launches for the attempt",
                    (double)(launches - launches_of(a, how, &report)), 8);
        end_case();
    }
}

TEST(a_scratch_limit_that_another_algorithm_meets_is_enough) {
    host_matrix moduli = power_values(ORDER, 3);
    host_matrix a = few_matrix(KETLA_F64, FEW_SVD, SQUARE, moduli);
    few_request how = {FEW_SVD, .rule.max_rank = KEPT, .algorithm = KETLA_ALGORITHM_GRAM};
    ketla_report report;
    launches_of(a, how, &report);
    ketla_context_options limited = {sizeof limited, .scratch_limit = report.scratch_bytes};
    use_context(NULL, &limited);
    how.algorithm = KETLA_ALGORITHM_AUTO;
    checked_few(plain_setting(KETLA_F64), a, moduli, how);

    REQUIRE_OK(
        ketla_svd_scratch(suite_context(), KETLA_F64, ORDER, ORDER, 0, &limited.scratch_limit));
    use_context(NULL, &limited);
    how.algorithm = KETLA_ALGORITHM_SUBSPACE;
    how.rule.max_rank = ORDER / 6;
    CHECK_EQUAL(checked_few(plain_setting(KETLA_F64), a, moduli, how).report.fell_back, 0);
}

/* The tail is heavy, so that the sharper proofs run too. */
TEST(each_allocation_may_fail_without_a_leak) {
    enum { SMALL = 72 };
    setting at = plain_setting(KETLA_C64);
    host_matrix moduli = host_constant(SMALL, 1, 0.3);
    moduli.data[0] = moduli.data[1] = 1;
    for (int i = 0; i < FEW_KIND_COUNT * FEW_ROUTE_COUNT; i++) {
        few_request how = {(few_kind)(i / FEW_ROUTE_COUNT),
                           (few_route)(i % FEW_ROUTE_COUNT),
                           {.max_rank = 2},
                           .algorithm = KETLA_ALGORITHM_SUBSPACE};
        how.start = sample_gaussian(at.dtype, SMALL, 1);
        how.start_side = KETLA_START_LEFT;
        host_matrix a = few_matrix(at.dtype, how.kind, (shape){SMALL, SMALL}, moduli);
        for (fault f = {0}; each_fault(&f);) {
            use_context(NULL, NULL);
            few_call call = prepare_few(at, a, how);
            arm_fault(&f);
            if (survives(&f, call_few(&call))) {
                CHECK_EQUAL(call.report.algorithm, KETLA_ALGORITHM_SUBSPACE);
            }
        }
    }
}

TEST(each_allocation_of_a_map_that_is_formed_may_fail_too) {
    enum { FLAT_ORDER = 260 };
    host_matrix a = host_scaled_columns(host_identity(FLAT_ORDER), graded_values(FLAT_ORDER, 0.9));
    few_request how = {FEW_BY_MODULUS, FEW_CALLBACK, .rule.max_rank = 2};
    for (fault f = {0}; each_fault(&f);) {
        use_context(NULL, NULL);
        few_call call = prepare_few(plain_setting(KETLA_F32), a, how);
        arm_fault(&f);
        if (survives(&f, call_few(&call))) {
            CHECK(call.report.fell_back);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auto_takes_few_values_and_low_ranks),
        cmocka_unit_test(auto_gives_up_on_a_flat_spectrum_quietly_and_before_any_product),
        cmocka_unit_test(a_scratch_limit_that_another_algorithm_meets_is_enough),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
        cmocka_unit_test(each_allocation_of_a_map_that_is_formed_may_fail_too),
    };
    return RUN_SUITE(argc, argv, tests);
}
