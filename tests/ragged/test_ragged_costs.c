/* The routes that the blocks of a batch take on a device, and the launches, uploads and waits that
 * they cost there, as the strict backend counts them. */
#include "tests/ragged/checked.h"

enum { FEW = 20, MANY = 400, TOO_LARGE = 70 /* an order that the kernel declines in every type */ };

/* The blocks have no small eigenvalue, which would cost a look for grading. */
static batch square_blocks(batch_kind kind, setting at, int count) {
    host_matrix *blocks = case_allocate(count, sizeof *blocks);
    for (int i = 0; i < count; i++) {
        blocks[i] = sample_definite(at.dtype, 1 + i % 5);
    }
    batch all = make_inputs(kind, at, count, blocks, KETLA_LOWER);
    make_outputs(&all, NULL);
    return all;
}

/* Adds `terms` times the square of each block into its left output. */
static device_costs costs_to_square(const batch *all, int terms) {
    int64_t count = terms * all->count;
    ketla_ragged_product *products = case_allocate(count, sizeof *products);
    for (int64_t i = 0; i < count; i++) {
        ketla_matrix a = all->a.views[i % all->count];
        products[i] = (ketla_ragged_product){a, a, ketla_real(1), i % all->count, 0};
    }
    REQUIRE_OK(ketla_context_wait(suite_context()));
    device_costs before = costs_so_far();
    REQUIRE_OK(ketla_ragged_gemm(suite_context(), count, products, ketla_real(0), all->count,
                                 all->parts[LEFT].views));
    return costs_since(before);
}

static device_costs costs_to_factor(batch *all) {
    REQUIRE_OK(ketla_context_wait(suite_context()));
    device_costs before = costs_so_far();
    REQUIRE_OK(run_batch(all));
    return costs_since(before);
}

TEST(a_product_of_device_blocks_is_one_launch_and_no_wait) {
    for (setting at = {0}; each_type(&at);) {
        at.layout = SLICED;
        for (int count = FEW; count <= MANY; count += MANY - FEW) {
            batch all = square_blocks(QR, at, count);
            device_costs spent = costs_to_square(&all, 3);
            CHECK_EQUAL(spent.multiplied_blocks, 3 * count);
            CHECK_EQUAL(spent.launches, 1);
            CHECK_EQUAL(spent.waits + spent.transfers, 0);
            CHECK(spent.uploaded_bytes > 0 && spent.uploaded_bytes <= 128 * 3 * count);
        }
    }
}

TEST(a_list_of_megabytes_takes_launches_of_its_own_but_no_wait) {
    batch all = square_blocks(QR, plain_setting(KETLA_F64), FEW);
    device_costs spent = costs_to_square(&all, 1500);
    CHECK(spent.uploaded_bytes > 2 << 20);
    CHECK(spent.launches > 1 && spent.launches < spent.multiplied_blocks / 300);
    CHECK_EQUAL(spent.waits, 0);
}

TEST(host_blocks_of_a_product_cross_in_one_copy_each_way) {
    for (int count = FEW; count <= MANY; count += MANY - FEW) {
        batch all = square_blocks(QR, host_setting(KETLA_F64), count);
        device_costs spent = costs_to_square(&all, 2);
        CHECK_EQUAL(spent.transfers, 2);
        CHECK_EQUAL(spent.launches, 1);
        CHECK_EQUAL(spent.waits, 1);
    }
}

TEST(a_large_product_goes_to_blas_without_a_wait) {
    const shape sizes[] = {{3, 3}, {210, 210}, {8, 8}};
    batch all = sample_batch(QR, plain_setting(KETLA_F32), COUNT_OF(sizes), sizes);
    device_costs spent = costs_to_square(&all, 1);
    CHECK_EQUAL(spent.multiplied_blocks, 2);
    CHECK_EQUAL(spent.launches, 2);
    CHECK_EQUAL(spent.waits, 0);
}

TEST(the_launches_and_waits_of_a_factorisation_do_not_grow_with_its_blocks) {
    const setting places[] = {plain_setting(KETLA_F64), host_setting(KETLA_C128)};
    for (int i = 0; i < COUNT_OF(places); i++) {
        for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
            begin_case("%s in %s", kind_name(kind), ketla_dtype_name(places[i].dtype));
            batch small = square_blocks(kind, places[i], FEW);
            batch large = square_blocks(kind, places[i], MANY);
            device_costs few = costs_to_factor(&small);
            device_costs many = costs_to_factor(&large);
            CHECK_EQUAL(many.factored_blocks, MANY);
            CHECK(many.copied_blocks >= MANY);
            CHECK_EQUAL(many.launches, few.launches);
            CHECK_EQUAL(many.transfers, few.transfers);
            CHECK_EQUAL(many.waits, few.waits);
            end_case();
        }
    }
}

TEST(large_blocks_take_single_calls_on_lanes_of_their_own) {
    strict_controls *strict = control_strict();
    strict->settings.tuning.batch_lanes = 2;
    use_context(NULL, NULL);
    int64_t lanes = strict->counts.live_lanes;
    shape sizes[FEW];
    for (int i = 0; i < FEW; i++) {
        sizes[i].rows = sizes[i].cols = i % 8 == 3 ? TOO_LARGE : 6;
    }
    for (batch_kind kind = 0; kind < KIND_COUNT; kind++) {
        batch all = sample_batch(kind, mixed_setting(KETLA_F32 + kind), FEW, sizes);
        device_costs before = costs_so_far();
        run_checked(&all);
        CHECK_EQUAL(costs_since(before).factored_blocks, FEW - 3);
        CHECK(!all.report.fell_back);
    }
    CHECK_EQUAL(strict->counts.live_lanes - lanes, 2);
}

/* Half of the blocks are of order 3 or more, and one is too large to be reduced with them. */
TEST(small_blocks_join_a_reduction_unless_they_are_many) {
    enum { TOO_LARGE_TO_JOIN = 81 };
    shape sizes[FEW + 1] = {[FEW] = {TOO_LARGE_TO_JOIN, TOO_LARGE_TO_JOIN}};
    for (int i = 0; i < FEW; i++) {
        sizes[i].rows = sizes[i].cols = 1 + i % 4;
    }
    for (int many = 0; many <= 1; many++) {
        control_strict()->settings.tuning.joint_max_small_blocks = many ? FEW / 4 : FEW;
        prefer_joint_reduction();
        batch all = sample_batch(SVD, plain_setting(KETLA_F64), FEW + 1, sizes);
        device_costs before = costs_so_far();
        run_checked(&all);
        CHECK_EQUAL(costs_since(before).factored_blocks, FEW);
        CHECK_EQUAL(costs_since(before).reduced_blocks, many ? FEW / 2 : FEW);
    }
}

/* The smallest eigenvalue of [1, g; g, 2 g^2] is g^2, up to a relative g^2. The other blocks are
 * singular, so that their rows have to be measured too, but they are not graded. */
static device_costs costs_with_one_graded_block(int count) {
    const double g = 1e-20;
    host_matrix *blocks = case_allocate(count, sizeof *blocks);
    for (int i = 0; i < count; i++) {
        blocks[i] = host_constant(2, 2, i == 1 ? g : 1);
    }
    AT(blocks[1], 0, 0) = 1;
    AT(blocks[1], 1, 1) = 2 * g * g;
    batch all = make_inputs(EIGH, plain_setting(KETLA_F64), count, blocks, KETLA_LOWER);
    make_outputs(&all, NULL);
    device_costs spent = costs_to_factor(&all);
    CHECK(spent.factored_blocks >= count);
    CHECK_BOUND("the small value", cabs(fetch_part(&all, VALUES, 1).data[0] / (g * g) - 1), 1e-12);
    return spent;
}

TEST(a_graded_block_is_found_among_any_number_at_a_fixed_cost) {
    device_costs few = costs_with_one_graded_block(FEW);
    device_costs many = costs_with_one_graded_block(MANY);
    CHECK_EQUAL(many.launches, few.launches);
    CHECK_EQUAL(many.waits, few.waits);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_product_of_device_blocks_is_one_launch_and_no_wait),
        cmocka_unit_test(a_list_of_megabytes_takes_launches_of_its_own_but_no_wait),
        cmocka_unit_test(host_blocks_of_a_product_cross_in_one_copy_each_way),
        cmocka_unit_test(a_large_product_goes_to_blas_without_a_wait),
        cmocka_unit_test(the_launches_and_waits_of_a_factorisation_do_not_grow_with_its_blocks),
        cmocka_unit_test(large_blocks_take_single_calls_on_lanes_of_their_own),
        cmocka_unit_test(small_blocks_join_a_reduction_unless_they_are_many),
        cmocka_unit_test(a_graded_block_is_found_among_any_number_at_a_fixed_cost),
    };
    return RUN_SUITE(argc, argv, tests);
}
