/* The launches, uploads and waits that block tensors cost on a device, as the strict backend counts
 * them. The other tensor suites check the results. */
#include "tests/tensor/block_operands.h"

/* Each is a number of sectors on a leg. A tensor with three legs has about 3/4 of its square in
 * blocks. The lists stay under a megabyte, past which they take launches of their own. */
enum { FEW = 5, MANY = 17 };

static const ketla_symmetry u1 = {.count = 1};
static const int32_t abc[] = {'a', 'b', 'c'};
static const int32_t abx[] = {'a', 'b', 'x'};
static const int32_t xc[] = {'x', 'c'};

static ketla_leg make_leg(int64_t sectors, int32_t direction) {
    int64_t *charges = case_allocate(sectors, sizeof *charges);
    int64_t *extents = case_allocate(sectors, sizeof *extents);
    for (int64_t i = 0; i < sectors; i++) {
        charges[i] = i - sectors / 2;
        extents[i] = 1 + i % 2;
    }
    return (ketla_leg){sectors, charges, extents, direction, 0};
}

static ketla_block_tensor *random_tensor(int64_t sectors) {
    ketla_leg in = make_leg(sectors, KETLA_LEG_IN);
    const ketla_leg legs[] = {in, in, make_leg(sectors, KETLA_LEG_OUT)};
    ketla_block_tensor *a = new_blocks(3);
    REQUIRE_OK(ketla_block_tensor_alloc(suite_context(), KETLA_F64, &u1, 3, legs, NULL, a));
    REQUIRE_OK(ketla_random(suite_context(), KETLA_RANDOM_NORMAL, 1, &a->values));
    return a;
}

static ketla_status permute(const ketla_block_tensor *a) {
    return ketla_block_tensor_permute(suite_context(), ketla_real(1), a, (const int32_t[]){2, 0, 1},
                                      ketla_real(0), new_blocks(3));
}

static ketla_status contract(const ketla_block_tensor *a) {
    return ketla_block_tensor_contract(suite_context(), ketla_real(1), a, abc, a,
                                       (const int32_t[]){'d', 'c', 'e'}, ketla_real(0),
                                       new_blocks(4), (const int32_t[]){'e', 'a', 'd', 'b'});
}

static ketla_status contract_a_network(const ketla_block_tensor *a) {
    const ketla_block_tensor tensors[] = {*a, ketla_block_tensor_conjugate(*a), *a};
    return ketla_block_tensor_einsum(suite_context(), "abc,abd,ecf->def", 3, tensors, new_blocks(3),
                                     NULL, NULL);
}

static ketla_status fuse_and_unfuse(const ketla_block_tensor *a) {
    ketla_block_tensor *fused = new_blocks(2);
    REQUIRE_OK(ketla_block_tensor_fuse(suite_context(), a, 0, 2, fused));
    return ketla_block_tensor_unfuse(suite_context(), fused, 0, 2, describe_blocks(a).legs,
                                     new_blocks(3));
}

static ketla_status convert(const ketla_block_tensor *a) {
    ketla_tensor *dense = new_tensor(3);
    ketla_block_tensor target = *a;
    REQUIRE_OK(ketla_block_tensor_to_dense(suite_context(), a, dense));
    return ketla_block_tensor_from_dense(suite_context(), dense, INFINITY, &target);
}

static ketla_status split_by_qr(const ketla_block_tensor *a) {
    return ketla_block_tensor_qr(suite_context(), a, abc, new_blocks(3), abx, new_blocks(2), xc,
                                 NULL, NULL);
}

static ketla_status split_by_svd(const ketla_block_tensor *a) {
    const ketla_truncation rule = {sizeof rule, .rtol = 0.3};
    return ketla_block_tensor_svd(suite_context(), a, abc, &rule, new_blocks(3), abx, new_tensor(1),
                                  new_blocks(2), xc, NULL, NULL);
}

static ketla_status rebuild_a_leg(const ketla_block_tensor *a) {
    const ketla_leg *leg = describe_blocks(a).legs;
    const ketla_block_tensor twice[] = {*a, *a};
    int64_t leading[MANY];
    for (int64_t k = 0; k < leg->sectors; k++) {
        leading[k] = k % 3 != 0;
    }
    ketla_block_tensor *part = new_blocks(3);
    REQUIRE_OK(ketla_block_tensor_project(suite_context(), a, 0, leading, part));
    REQUIRE_OK(ketla_block_tensor_pad(suite_context(), part, 0, leg, new_blocks(3)));
    return ketla_block_tensor_direct_sum(suite_context(), 2, twice, 2, (const int32_t[]){0, 2}, 1,
                                         new_blocks(3));
}

static ketla_status scale_a_leg(const ketla_block_tensor *a) {
    ketla_matrix factors = ketla_block(a->values, 0, 0, describe_blocks(a).shape[1], 1);
    return ketla_block_tensor_scale(suite_context(), a, 1, &factors, new_blocks(3));
}

static ketla_status split_by_polar(const ketla_block_tensor *a) {
    return ketla_block_tensor_polar(suite_context(), a, 1, (const int32_t[]){2}, new_blocks(3),
                                    new_blocks(2), NULL, NULL);
}

static ketla_status find_the_null_space(const ketla_block_tensor *a) {
    return ketla_block_tensor_null_space(suite_context(), a, abc, -1, new_blocks(2), xc, NULL,
                                         NULL);
}

typedef ketla_status block_call(const ketla_block_tensor *a);

static device_costs costs_of(block_call *run, int64_t sectors) {
    const ketla_block_tensor *a = random_tensor(sectors);
    REQUIRE_OK(ketla_context_wait(suite_context()));
    device_costs before = costs_so_far();
    REQUIRE_OK(run(a));
    return costs_since(before);
}

/* Checks that many blocks cost no more launches and waits than a few, and returns their costs. */
static device_costs fixed_costs_of(const char *name, block_call *run) {
    begin_case("%s", name);
    device_costs few = costs_of(run, FEW);
    device_costs many = costs_of(run, MANY);
    CHECK(few.launches > 0);
    CHECK_EQUAL(many.launches, few.launches);
    CHECK_EQUAL(many.waits, few.waits);
    end_case();
    return many;
}

TEST(moves_of_blocks_take_a_fixed_number_of_launches_and_no_wait) {
    CHECK_EQUAL(fixed_costs_of("permuting", permute).waits, 0);
    CHECK_EQUAL(fixed_costs_of("fusing", fuse_and_unfuse).waits, 0);
    CHECK_EQUAL(fixed_costs_of("converting", convert).waits, 0);
    CHECK_EQUAL(fixed_costs_of("rebuilding a leg", rebuild_a_leg).waits, 0);
    CHECK_EQUAL(fixed_costs_of("scaling", scale_a_leg).waits, 0);
}

TEST(contractions_take_a_fixed_number_of_launches_and_no_wait) {
    const device_costs spent[] = {fixed_costs_of("a pair", contract),
                                  fixed_costs_of("a network", contract_a_network)};
    for (int i = 0; i < COUNT_OF(spent); i++) {
        CHECK_EQUAL(spent[i].waits + spent[i].transfers, 0);
    }
}

TEST(a_repeated_contraction_uploads_nothing_until_the_context_is_trimmed) {
    REQUIRE_OK(ketla_context_trim(suite_context()));
    CHECK(costs_of(contract_a_network, MANY).uploaded_bytes > 0);
    CHECK_EQUAL(costs_of(contract_a_network, MANY).uploaded_bytes, 0);
    REQUIRE_OK(ketla_context_trim(suite_context()));
    CHECK(costs_of(contract_a_network, MANY).uploaded_bytes > 0);
}

TEST(the_cache_drops_the_plans_that_were_used_the_longest_ago) {
    const ketla_block_tensor *a = random_tensor(FEW);
    REQUIRE_OK(contract_a_network(a));
    for (int64_t limit = 1; limit <= 600; limit++) {
        const ketla_contract_options options = {sizeof options, .max_entries = limit};
        REQUIRE_OK(
            ketla_block_tensor_einsum(suite_context(), "abc", 1, a, new_blocks(3), &options, NULL));
        REQUIRE_OK(permute(a));
    }
    CHECK_EQUAL(costs_of(permute, FEW).uploaded_bytes, 0);
    CHECK(costs_of(contract_a_network, FEW).uploaded_bytes > 0);
}

/* Packing the unbound operand, two products, the moves between them and unpacking make five. */
TEST(a_run_of_a_plan_takes_a_launch_a_stage_and_nothing_else) {
    for (int64_t sectors = FEW; sectors <= MANY; sectors += MANY - FEW) {
        const ketla_block_tensor *a = random_tensor(sectors);
        const ketla_block_tensor tensors[] = {*a, ketla_block_tensor_conjugate(*a), *a};
        const ketla_contract_options options = {sizeof options,
                                                .bound = (const int32_t[]){1, 0, 1}};
        ketla_block_plan *plan = NULL;
        REQUIRE_OK(ketla_plan_block_einsum(suite_context(), "abc,abd,ecf->def", 3, tensors, &plan,
                                           &options, NULL));
        device_costs before = costs_so_far();
        REQUIRE_OK(ketla_block_plan_run(suite_context(), plan, ketla_real(2), &tensors[1],
                                        ketla_real(0), new_blocks(3), NULL));
        device_costs spent = costs_since(before);
        CHECK(spent.launches >= 1 && spent.launches <= 5);
        CHECK_EQUAL(spent.waits + spent.transfers + spent.uploaded_bytes, 0);
        REQUIRE_OK(ketla_block_plan_free(suite_context(), plan));
    }
}

TEST(splits_factor_every_charge_in_one_batch) {
    CHECK_EQUAL(fixed_costs_of("qr", split_by_qr).factored_blocks, MANY);
    CHECK_EQUAL(fixed_costs_of("svd", split_by_svd).factored_blocks, MANY);
    CHECK_EQUAL(fixed_costs_of("polar", split_by_polar).factored_blocks, MANY);
    CHECK_EQUAL(fixed_costs_of("the null space", find_the_null_space).factored_blocks, MANY);
}

TEST(a_truncated_split_forms_no_vector_that_it_discards) {
    const ketla_truncation rule = {sizeof rule, .max_rank = 4};
    control_strict()->settings.tuning.joint_min_order[KT_BLOCK_SVD] = 1;
    use_context(NULL, NULL);
    const ketla_block_tensor *a = random_tensor(MANY);
    device_costs before = costs_so_far();
    REQUIRE_OK(ketla_block_tensor_svd(suite_context(), a, abc, &rule, new_blocks(3), abx, NULL,
                                      new_blocks(2), xc, NULL, NULL));
    device_costs spent = costs_since(before);
    CHECK_EQUAL(spent.reduced_blocks, MANY);
    CHECK_EQUAL(spent.expanded_vectors, rule.max_rank);
    CHECK_EQUAL(spent.waits, 1);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(moves_of_blocks_take_a_fixed_number_of_launches_and_no_wait),
        cmocka_unit_test(contractions_take_a_fixed_number_of_launches_and_no_wait),
        cmocka_unit_test(a_repeated_contraction_uploads_nothing_until_the_context_is_trimmed),
        cmocka_unit_test(the_cache_drops_the_plans_that_were_used_the_longest_ago),
        cmocka_unit_test(a_run_of_a_plan_takes_a_launch_a_stage_and_nothing_else),
        cmocka_unit_test(splits_factor_every_charge_in_one_batch),
        cmocka_unit_test(a_truncated_split_forms_no_vector_that_it_discards),
    };
    return RUN_SUITE(argc, argv, tests);
}
