/* What only the strict backend can show: failing allocations, and blocks that give up. */
#include "tests/ragged/checked.h"
#include "tests/support/faults.h"

enum { BLOCKS = 3 };

static const shape sizes[BLOCKS] = {{5, 5}, {0, 0}, {3, 3}};

static ketla_status plan_and_extract(batch *all) {
    begin_case("a plan");
    ketla_ragged_plan *plan = NULL;
    ketla_status status = plan_batch(all, NULL, &plan, NULL);
    status = status == KETLA_OK ? extract_batch(all, plan) : status;
    end_case();
    return status;
}

/* The square of each block, into its left output. */
static ketla_status square_blocks(batch *all) {
    ketla_ragged_product *products = case_allocate(all->count, sizeof *products);
    for (int64_t i = 0; i < all->count; i++) {
        products[i] = (ketla_ragged_product){all->a.views[i], all->a.views[i], ketla_real(1), i, 0};
    }
    all->parts[RIGHT].views = NULL;
    return ketla_ragged_gemm(suite_context(), all->count, products, ketla_real(0), all->count,
                             all->parts[LEFT].views);
}

static void fail_each_allocation(const char *name, batch_kind kind, setting at,
                                 ketla_status (*run)(batch *)) {
    begin_case("%s in %s", name, ketla_dtype_name(at.dtype));
    use_context(NULL, NULL);
    batch expected = sample_batch(kind, at, BLOCKS, sizes);
    REQUIRE_OK(run(&expected));
    for (fault f = {0}; each_fault(&f);) {
        batch attempt = expected;
        make_outputs(&attempt, NULL);
        arm_fault(&f);
        if (survives(&f, run(&attempt))) {
            check_same_outputs(&attempt, &expected);
        } else {
            check_unwritten(&attempt);
        }
    }
    end_case();
}

TEST(each_allocation_may_fail_without_a_leak) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        fail_each_allocation(kind_name(kind), kind, mixed_setting(KETLA_F32 + kind), run_batch);
    }
    fail_each_allocation("eigh plan", EIGH, mixed_setting(KETLA_F64), plan_and_extract);
    fail_each_allocation("svd plan", SVD, mixed_setting(KETLA_C64), plan_and_extract);
    fail_each_allocation("gemm", QR, mixed_setting(KETLA_F64), square_blocks);
}

TEST(each_allocation_of_a_joint_reduction_may_fail_without_a_leak) {
    prefer_joint_reduction();
    device_costs before = costs_so_far();
    fail_each_allocation("eigh", EIGH, mixed_setting(KETLA_C128), run_batch);
    fail_each_allocation("svd plan", SVD, mixed_setting(KETLA_F32), plan_and_extract);
    CHECK(costs_since(before).reduced_blocks > 0);
}

/* There are enough of them that an eigenproblem's go to the kernel, whatever the tuning. */
static batch many_small_blocks(batch_kind kind) {
    enum { COUNT = 20 };
    shape squares[COUNT];
    for (int i = 0; i < COUNT; i++) {
        squares[i].rows = squares[i].cols = 2 + i % 5;
    }
    return sample_batch(kind, mixed_setting(KETLA_F32 + kind), COUNT, squares);
}

TEST(a_block_that_gives_up_takes_the_single_call) {
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        begin_case("%s", kind_name(kind));
        strict_controls *strict = control_strict();
        batch all = many_small_blocks(kind);
        run_checked(&all);
        CHECK(!all.report.fell_back);

        int64_t injected = strict->counts.injected_faults;
        strict->settings.failing_block = strict->counts.factored_blocks + 7;
        make_outputs(&all, NULL);
        run_checked(&all);
        CHECK(all.report.fell_back);
        CHECK_EQUAL(strict->counts.injected_faults - injected, 1);

        strict->settings.faults = STRICT_EVERY_BLOCK_GIVES_UP;
        make_outputs(&all, NULL);
        run_checked(&all);
        CHECK(all.report.fell_back);
        end_case();
    }
}

TEST(blocks_take_single_calls_if_their_joint_reduction_gives_up) {
    prefer_joint_reduction();
    for (batch_kind kind = EIGH; kind <= SVD; kind++) {
        for (int declines = 0; declines <= 1; declines++) {
            begin_case("%s", declines ? "the whole reduction" : "one block");
            strict_controls *strict = control_strict();
            strict->settings.faults = declines ? STRICT_REDUCTION_DECLINES : 0;
            strict->settings.failing_block = declines ? 0 : strict->counts.factored_blocks + 7;
            batch all = many_small_blocks(kind);
            device_costs before = costs_so_far();
            run_checked(&all);
            CHECK(all.report.fell_back);
            CHECK_EQUAL(costs_since(before).reduced_blocks, declines ? 0 : all.count);
            end_case();
        }
    }
}

TEST(a_single_small_matrix_outlives_its_kernel) {
    const request forced = {.algorithm = KETLA_ALGORITHM_RAGGED};
    control_strict()->settings.faults = STRICT_EVERY_BLOCK_GIVES_UP;
    for (setting at = {0}; each_type(&at);) {
        device_costs before = costs_so_far();
        CHECK(checked_qr(at, sample_gaussian(at.dtype, 7, 5), forced).report.fell_back);
        CHECK(checked_svd(at, sample_gaussian(at.dtype, 5, 7), forced).report.fell_back);
        CHECK(checked_eigh(at, sample_hermitian(at.dtype, 6), forced).report.fell_back);
        CHECK(costs_since(before).factored_blocks >= 3);
    }
}

TEST(a_block_that_no_solver_can_do_is_named) {
    strict_controls *strict = control_strict();
    batch all = many_small_blocks(SVD);
    strict->settings.faults = STRICT_EVERY_BLOCK_GIVES_UP | STRICT_FIRST_SVD_DIVERGES |
                              STRICT_SECOND_SVD_DIVERGES | STRICT_FIRST_EIGH_DIVERGES |
                              STRICT_SECOND_EIGH_DIVERGES;
    CHECK_ERROR(run_batch(&all), KETLA_ERROR_NO_CONVERGENCE, "block ");
    check_unwritten(&all);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
        cmocka_unit_test(a_block_that_gives_up_takes_the_single_call),
        cmocka_unit_test(each_allocation_of_a_joint_reduction_may_fail_without_a_leak),
        cmocka_unit_test(blocks_take_single_calls_if_their_joint_reduction_gives_up),
        cmocka_unit_test(a_single_small_matrix_outlives_its_kernel),
        cmocka_unit_test(a_block_that_no_solver_can_do_is_named),
    };
    return RUN_SUITE(argc, argv, tests);
}
