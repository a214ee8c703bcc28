/* What only the strict backend can show: failing allocations, and the count of transfers. */
#include "tests/ragged/checked.h"
#include "tests/support/faults.h"

enum { BLOCKS = 3, MOST_BLOCKS = 200 };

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

static int64_t transfers_to_square(int count) {
    begin_case("%d blocks", count);
    shape squares[MOST_BLOCKS];
    for (int i = 0; i < count; i++) {
        squares[i].rows = squares[i].cols = 1 + i % 7;
    }
    batch all = sample_batch(QR, host_setting(KETLA_F64), count, squares);
    strict_controls *strict = control_strict();
    int64_t before = strict->counts.transfers;
    REQUIRE_OK(square_blocks(&all));
    int64_t transfers = strict->counts.transfers - before;
    end_case();
    return transfers;
}

TEST(the_transfers_of_a_product_do_not_grow_with_the_blocks) {
    int64_t few = transfers_to_square(10);
    CHECK(few > 0);
    CHECK_EQUAL(transfers_to_square(MOST_BLOCKS), few);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
        cmocka_unit_test(the_transfers_of_a_product_do_not_grow_with_the_blocks),
    };
    return RUN_SUITE(argc, argv, tests);
}
