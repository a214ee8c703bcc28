/* Plans of block-sparse contractions: bound operands, fermions, traces, slices and operators. */
#include <stdlib.h>

#include "tests/support/faults.h"
#include "tests/tensor/block_networks.h"

static const ketla_scalar one = {1, 0}, zero = {0, 0};

static void free_plan(void *plan) {
    CHECK_EQUAL(ketla_block_plan_free(suite_context(), *(ketla_block_plan **)plan), KETLA_OK);
}

static ketla_block_plan **plan_slot(void) {
    ketla_block_plan **slot = case_allocate(1, sizeof(void *));
    at_end_of_case(free_plan, slot);
    return slot;
}

static ketla_block_plan *make_plan(const block_network *network, const int32_t *bound,
                                   const int32_t *order, ketla_report *report) {
    ketla_block_plan **plan = plan_slot();
    const ketla_contract_options options = {sizeof options, .order = order, .bound = bound};
    REQUIRE_OK(ketla_plan_block_einsum(suite_context(), equation_of(network), network->count,
                                       network->tensors, plan, &options, report));
    return *plan;
}

static ketla_block_plan_info describe_plan(const ketla_block_plan *plan) {
    ketla_block_plan_info info = KETLA_BLOCK_PLAN_INFO_INIT;
    REQUIRE_OK(ketla_block_plan_describe(suite_context(), plan, &info));
    return info;
}

/* Runs the plan with random factors on new values of the unbound operands. */
static void check_run(setting at, block_network *network, const int32_t *bound,
                      ketla_block_plan *plan) {
    ketla_block_tensor unbound[MOST_OPERANDS];
    ketla_dtype dtype = describe_plan(plan).dtype;
    for (int t = 0, next = 0; t < network->count; t++) {
        if (bound[t] == 0) {
            resample_operand(at, network, t);
            unbound[next++] = network->tensors[t];
            dtype = ketla_dtype_is_complex(dtype) ? dtype : network->tensors[t].values.dtype;
        }
    }
    at.dtype = dtype;
    at.mixed = at.mixed && network->set->symmetry->fermionic == 0;
    host_blocks sum = host_network(at.dtype, network);
    host_blocks old =
        blocks_with_total(at.dtype, network->set, network->terms[network->count], sum.total);
    ketla_scalar alpha = sample_factor(at.dtype);
    ketla_scalar beta = sample_factor(at.dtype);
    ketla_block_tensor *c = beta.re != 0 || beta.im != 0 ? block_input_output(at, old)
                            : sample_below(2) == 0       ? block_output(at, old)
                                                         : new_blocks(old.dense.modes);
    REQUIRE_OK(ketla_block_plan_run(suite_context(), plan, alpha, unbound, beta, c, NULL));
    sum.dense = tensor_sum(alpha, sum.dense, beta, old.dense);
    check_blocks(c, sum);
}

static void check_random_plan(setting at, bool fermionic, int trial) {
    const leg_set set = sample_graded_legs(fermionic, 3, 2);
    block_network network = sample_network(&set, 1 + trial % 5, 3 + trial % 4);
    begin_case("trial %d, %s", trial, equation_of(&network));
    int32_t bound[MOST_OPERANDS];
    int64_t varying = sample_below(network.count);
    for (int t = 0; t < network.count; t++) {
        bound[t] = t != varying && sample_below(3) != 0;
        sample_operand(sample_below(4) == 0 ? with_real_type(at) : at, &network, t,
                       (const double[]){1, 1, 0.6, 0.2}[sample_below(4)]);
    }
    ketla_block_plan *plan = make_plan(
        &network, bound, trial % 3 != 0 ? sample_contraction_order(network.count) : NULL, NULL);
    check_run(at, &network, bound, plan);
    check_run(at, &network, bound, plan);
    ketla_dtype dtype = describe_plan(plan).dtype;
    ketla_block_tensor *c = new_blocks(describe_plan(plan).modes);
    REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), equation_of(&network), network.count,
                                         network.tensors, c, NULL, NULL));
    check_blocks(c, host_network(dtype, &network));
    end_case();
}

TEST(plans_agree_with_the_dense_contraction) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 60; trial++) {
            check_random_plan(scattered(at), false, trial);
        }
    }
}

TEST(fermionic_plans_keep_the_convention_in_any_order) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 100; trial++) {
            check_random_plan(scattered(at), true, trial);
        }
    }
}

/* The first operand is bound, and makes every third plan complex. */
static void check_complex_run(setting at, int trial) {
    const leg_set set = sample_graded_legs(trial % 2 == 0, 3, 2);
    block_network network = sample_network(&set, 2 + trial % 5, 3 + trial % 4);
    begin_case("trial %d, %s", trial, equation_of(&network));
    int32_t bound[MOST_OPERANDS] = {1};
    for (int t = 0; t < network.count; t++) {
        sample_operand(t == 0 && trial % 3 == 0 ? at : with_real_type(at), &network, t, 1);
    }
    ketla_block_plan *plan = make_plan(&network, bound, NULL, NULL);
    ketla_block_tensor *unbound = network.tensors + 1;
    for (int t = 1; t < network.count; t++) {
        if (t == 1 || network.count == 6 || sample_below(3) != 0) {
            network.tensors[t].values.dtype = at.dtype;
            resample_operand(at, &network, t);
        }
    }
    if (network.count == 6 && trial % 3 != 0) {
        CHECK_REFUSED(ketla_block_plan_run(suite_context(), plan, one, unbound, zero,
                                           new_blocks(describe_plan(plan).modes), NULL),
                      "5 operands are complex");
    } else {
        check_run(at, &network, bound, plan);
    }
    end_case();
}

TEST(an_operand_that_was_planned_as_real_may_be_complex) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 90 && ketla_dtype_is_complex(at.dtype); trial++) {
            check_complex_run(scattered(at), trial);
        }
    }
}

/* The legs of an effective Hamiltonian: the bonds a to d, the MPO's e and f, and the site's g, h.
 */
static leg_set one_site_legs(bool fermionic, int64_t scale) {
    static const ketla_symmetry groups[] = {{.count = 1}, {1, .fermionic = 1}};
    static const int64_t charges[] = {-1, 0, 1, 2};
    static const int64_t mpo[] = {1, 2, 1};
    static const int64_t site[] = {1, 1};
    int64_t *extents = case_allocate(4, sizeof *extents);
    for (int i = 0; i < 4; i++) {
        extents[i] = scale * (i % 3 == 0 ? 1 : 2) + i / 2;
    }
    leg_set set = {.symmetry = &groups[fermionic]};
    for (int i = 0; i < 8; i++) {
        set.legs[i] = i < 4   ? (ketla_leg){4, charges, extents, i % 2 == 0 ? 1 : -1, 0}
                      : i < 6 ? (ketla_leg){3, charges, mpo, KETLA_LEG_OUT, 0}
                              : (ketla_leg){2, charges + 1, site, KETLA_LEG_IN, 0};
    }
    return set;
}

/* L theta W R for one site, with a sparse W. */
static block_network one_site_network(setting at, const leg_set *set) {
    block_network network = {set, 4, .terms = {"ceA", "ahb", "EfgH", "BFd", "cgd"}};
    for (int t = 0; t < network.count; t++) {
        host_blocks a = blocks_with_total(at.dtype, set, network.terms[t], (charge){{0}});
        for (int64_t k = 0; k < a.dense.values.rows && t == 2; k++) {
            a.dense.values.data[k] *= k % 3 != 0;
        }
        network.operands[t] = a;
        network.tensors[t] = *block_input(at, a);
    }
    return network;
}

static const int32_t all_but_theta[MOST_OPERANDS] = {1, 0, 1, 1};

TEST(a_plan_works_in_slices_under_a_scratch_limit) {
    for (setting at = {0}; each_type(&at);) {
        const leg_set set = one_site_legs(at.step % 2 == 0, 2);
        for (int64_t share = 2; share <= 4; share += 2) {
            begin_case("1/%d of the scratch", (int)share);
            block_network network = one_site_network(at, &set);
            ketla_block_plan *plan = make_plan(&network, all_but_theta, NULL, NULL);
            int64_t whole = describe_plan(plan).scratch_bytes;
            use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options),
                                                       .scratch_limit = whole / share});
            check_run(at, &network, all_but_theta, plan);
            ketla_block_tensor *c = new_blocks(3);
            REQUIRE_OK(ketla_block_plan_run(suite_context(), plan, one, &network.tensors[1], zero,
                                            c, NULL));
            const host_blocks expected = host_network(at.dtype, &network);
            check_blocks(c, expected);
            CHECK(describe_plan(plan).slices >= share);
            c = new_blocks(3);
            REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), equation_of(&network), 4,
                                                 network.tensors, c, NULL, NULL));
            check_blocks(c, expected);
            end_case();
        }
    }
}

TEST(random_networks_agree_in_slices) {
    setting at = plain_setting(KETLA_C128);
    int sliced = 0;
    for (int trial = 0; trial < 120; trial++) {
        begin_case("trial %d", trial);
        const leg_set set = sample_graded_legs(trial % 2 == 0, 3, 4);
        block_network network = sample_network(&set, 2 + trial % 3, 5);
        int32_t bound[MOST_OPERANDS] = {0, trial % 5 < 3, trial % 7 < 4, 1};
        for (int t = 0; t < network.count; t++) {
            sample_operand(at, &network, t, t == 2 ? 0.3 : 1);
        }
        ketla_block_plan *plan =
            make_plan(&network, bound, sample_contraction_order(network.count), NULL);
        int64_t whole = describe_plan(plan).scratch_bytes;
        if (whole > 6000) {
            use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options),
                                                       .scratch_limit = whole / 2});
            check_run(at, &network, bound, plan);
            sliced += describe_plan(plan).slices > 1;
        }
        end_case();
    }
    CHECK(sliced >= 15);
}

/* Each of the three matrices must shrink, so no one label will do. Cubes of order 16 would fit, and
 * take 512 slices. */
TEST(slices_are_shared_among_the_labels) {
    static const ketla_symmetry none;
    const ketla_leg leg = {2, NULL, (const int64_t[]){64, 64}, KETLA_LEG_IN, 0};
    const leg_set set = {&none, {leg, leg, leg}};
    const setting at = plain_setting(KETLA_F64);
    block_network network = {&set, 2, .terms = {"aB", "bc", "ac"}};
    const int32_t bound[MOST_OPERANDS] = {0};
    sample_operand(at, &network, 0, 1);
    sample_operand(at, &network, 1, 1);
    ketla_block_plan *plan = make_plan(&network, bound, NULL, NULL);
    use_context(NULL,
                &(ketla_context_options){sizeof(ketla_context_options), .scratch_limit = 8192});
    check_run(at, &network, bound, plan);
    CHECK(describe_plan(plan).slices <= 2 * 512);
}

/* A program would pack the state and unpack the result. */
TEST(a_gate_on_a_tensor_of_one_block_takes_no_scratch) {
    static const ketla_symmetry none;
    const ketla_leg bond = {1, NULL, (const int64_t[]){70}, KETLA_LEG_IN, 0};
    const ketla_leg site = {1, NULL, (const int64_t[]){32}, KETLA_LEG_IN, 0};
    const leg_set set = {&none, {bond, bond, site, site}};
    block_network network = {&set, 2, .terms = {"acb", "dC", "adb"}};
    for (int t = 0; t < 2; t++) {
        network.operands[t] = blocks_with_total(KETLA_F64, &set, network.terms[t], (charge){{0}});
        network.tensors[t] = *block_input(plain_setting(KETLA_F64), network.operands[t]);
    }
    use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options), .scratch_limit = 1});
    ketla_block_tensor *c = new_blocks(3);
    REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), equation_of(&network), 2, network.tensors,
                                         c, NULL, NULL));
    const host_tensor operands[] = {network.operands[0].dense, network.operands[1].dense};
    check_tensor(KETLA_F64, fetch_blocks(c).dense, host_einsum("acb,dc->adb", operands));
}

/* A device would rather cut so long a product into parts, which take scratch. */
TEST(a_long_product_in_place_needs_no_scratch) {
    static const ketla_symmetry u1 = {.count = 1};
    static const int64_t charges[] = {0, 1};
    const ketla_leg narrow = {2, charges, (const int64_t[]){20, 9}, KETLA_LEG_IN, 0};
    const ketla_leg wide = {2, charges, (const int64_t[]){3000, 700}, KETLA_LEG_IN, 0};
    const leg_set set = {&u1, {narrow, wide, narrow}};
    setting at = plain_setting(KETLA_F64);
    const host_blocks a = blocks_with_total(at.dtype, &set, "aB", (charge){{0}});
    const host_blocks b = blocks_with_total(at.dtype, &set, "bC", (charge){{0}});
    const ketla_block_tensor tensors[] = {*block_input(at, a), *block_input(at, b)};
    use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options), .scratch_limit = 1});
    ketla_block_tensor *c = new_blocks(2);
    REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), "ab,bc", 2, tensors, c, NULL, NULL));
    check_tensor(at.dtype, fetch_blocks(c).dense,
                 host_einsum("ab,bc->ac", (const host_tensor[]){a.dense, b.dense}));
}

TEST(a_limit_that_no_slice_fits_is_refused) {
    const leg_set set = one_site_legs(false, 2);
    block_network network = one_site_network(plain_setting(KETLA_F64), &set);
    ketla_block_plan *plan = make_plan(&network, all_but_theta, NULL, NULL);
    use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options), .scratch_limit = 1});
    ketla_block_tensor *c = new_blocks(3);
    CHECK_ERROR(
        ketla_block_plan_run(suite_context(), plan, one, &network.tensors[1], zero, c, NULL),
        KETLA_ERROR_MEMORY, "scratch_limit");
    CHECK_EQUAL(c->flags, KETLA_FLAG_NEW);
}

TEST(a_plan_keeps_its_own_copy_of_what_it_binds) {
    setting at = plain_setting(KETLA_C128);
    const leg_set set = one_site_legs(false, 12);
    block_network network = {&set, 2, .terms = {"ceA", "ahb", "cehb"}};
    network.operands[0] = blocks_with_total(at.dtype, &set, "ceA", (charge){{0}});
    ketla_block_tensor *left = block_input_output(at, network.operands[0]);
    network.tensors[0] = *left;
    sample_operand(at, &network, 1, 1);
    network.tensors[1].values.data = NULL;
    ketla_block_plan *plan = make_plan(&network, all_but_theta, NULL, NULL);
    CHECK(describe_plan(plan).bound_bytes > 0);
    REQUIRE_OK(ketla_fill(suite_context(), ketla_real(NAN), &left->values));
    ketla_block_tensor *c = new_blocks(4);
    resample_operand(at, &network, 1);
    REQUIRE_OK(
        ketla_block_plan_run(suite_context(), plan, one, &network.tensors[1], zero, c, NULL));
    host_tensor operands[] = {network.operands[0].dense, network.operands[1].dense};
    check_tensor(at.dtype, fetch_blocks(c).dense, host_einsum("cea,ahb->cehb", operands));
}

/* The matrices have blocks of order 100 and 90, which is too much to be fetched at once. */
TEST(bound_zeros_are_not_multiplied) {
    static const ketla_symmetry u1 = {.count = 1};
    const ketla_leg leg = {2, (const int64_t[]){0, 1}, (const int64_t[]){100, 90}, KETLA_LEG_IN, 0};
    const leg_set set = {&u1, {leg, leg, leg}};
    setting at = plain_setting(KETLA_F32);
    const int64_t products[] = {100 * 100 * 100 + 90 * 90 * 90, 90 * 90 * 90, 100 * 100 + 90 * 90};
    for (int kind = 0; kind < 3; kind++) {
        block_network network = {&set, 2, .terms = {"aB", "bC", "aC"}};
        for (int t = 0; t < 2; t++) {
            host_blocks a = blocks_with_total(at.dtype, &set, network.terms[t], (charge){{0}});
            for (int64_t k = 0; k < a.dense.values.rows && t == 0; k++) {
                a.dense.values.data[k] *= kind == 0 || (kind == 1 ? k / 190 >= 100 : k % 191 == 0);
            }
            network.operands[t] = a;
            network.tensors[t] = *block_input(at, a);
        }
        ketla_report report = KETLA_REPORT_INIT;
        ketla_block_plan *plan = make_plan(&network, all_but_theta, NULL, &report);
        CHECK_EQUAL(report.products, products[kind]);
        ketla_block_tensor *c = block_output(at, network.operands[1]);
        REQUIRE_OK(
            ketla_block_plan_run(suite_context(), plan, one, &network.tensors[1], zero, c, NULL));
        host_tensor operands[] = {network.operands[0].dense, network.operands[1].dense};
        check_tensor(at.dtype, fetch_blocks(c).dense, host_einsum("ab,bc->ac", operands));
    }
}

/* The bound matrix has 8 nonzeros in each of its 64 rows, and meets 50 x 50 blocks. As scaled moves
 * it would take a record for each multiplication. */
TEST(a_sparse_operand_that_meets_many_tiny_blocks_is_packed) {
    static const ketla_symmetry none;
    int64_t ones[50];
    for (int i = 0; i < 50; i++) {
        ones[i] = 1;
    }
    const ketla_leg wide = {1, NULL, (const int64_t[]){64}, KETLA_LEG_IN, 0};
    const setting at = plain_setting(KETLA_F64);
    for (int merged = 0; merged < 2; merged++) {
        const ketla_leg leg = {merged ? 1 : 50, NULL, merged ? (const int64_t[]){50} : ones,
                               KETLA_LEG_IN, 0};
        const leg_set set = {&none, {wide, wide, leg, leg}};
        block_network network = {&set, 2, .terms = {"aB", "bcd", "acd"}};
        host_blocks a = blocks_with_total(at.dtype, &set, "aB", (charge){{0}});
        for (int64_t k = 0; k < a.dense.values.rows; k++) {
            a.dense.values.data[k] *= k % 8 == k / 64 % 8;
        }
        network.operands[0] = a;
        network.tensors[0] = *block_input(at, a);
        sample_operand(at, &network, 1, 1);
        ketla_block_plan *plan = make_plan(&network, all_but_theta, NULL, NULL);
        CHECK_EQUAL(describe_plan(plan).bound_bytes, merged ? 0 : 64 * 64 * 8);
    }
}

/* A single nonzero leaves most slabs of the result without a source. */
TEST(a_nearly_empty_operand_clears_what_it_does_not_reach) {
    static const ketla_symmetry none;
    const ketla_leg leg = {1, NULL, (const int64_t[]){9}, KETLA_LEG_IN, 0};
    const leg_set set = {&none, {leg, leg, leg, leg}};
    for (setting at = {0}; each_type(&at);) {
        block_network network = {&set, 3, .terms = {"aB", "bC", "cd", "da"}};
        for (int t = 0; t < 3; t++) {
            sample_operand(at, &network, t, t == 0 ? 0.02 : 1);
        }
        const int32_t bound[MOST_OPERANDS] = {1, 0, 0};
        for (int32_t first = 0; first < 3; first += 2) {
            const int32_t order[] = {first, 1, 2 - first, 3};
            ketla_block_plan *plan = make_plan(&network, bound, order, NULL);
            for (int run = 0; run < 4; run++) {
                check_run(at, &network, bound, plan);
            }
        }
    }
}

/* H x = T x + x T for the hopping T along a chain in each sector, so the lowest value is twice that
 * of the longest chain. */
TEST(a_plan_is_a_krylov_operator) {
    static const ketla_symmetry u1 = {.count = 1};
    const ketla_leg leg = {2, (const int64_t[]){0, 1}, (const int64_t[]){3, 5}, KETLA_LEG_IN, 0};
    const ketla_leg pair = {1, (const int64_t[]){0}, (const int64_t[]){2}, KETLA_LEG_IN, 0};
    const leg_set set = {&u1, {leg, leg, leg, leg, pair}};
    for (setting at = {0}; each_type(&at);) {
        block_network network = {&set, 3, .terms = {"ecA", "aB", "EbD", "cD"}};
        for (int t = 0; t < 3; t++) {
            host_blocks a = blocks_with_total(at.dtype, &set, network.terms[t], (charge){{0}});
            for (int64_t k = 0; k < 2 * 8 * 8 && t != 1; k++) {
                int64_t row = k / 8 % 8;
                bool hops = llabs(row - k % 8) == 1 && (row < 3) == (k % 8 < 3);
                a.dense.values.data[k] = k / 64 == t / 2 ? hops : row == k % 8;
            }
            network.tensors[t] = *block_input(t == 1 ? at : with_real_type(at), a);
        }
        ketla_operator h;
        REQUIRE_OK(ketla_block_plan_operator(suite_context(),
                                             make_plan(&network, all_but_theta, NULL, NULL), &h));
        CHECK(h.order == 9 + 25 && h.dtype == at.dtype);
        const ketla_matrix *w = output(with_real_type(at), 1, 1);
        REQUIRE_OK(ketla_lanczos(suite_context(), &h, w, NULL, NULL, NULL));
        CHECK_BOUND("the lowest value", fabs(creal(fetch(w).data[0]) + 2 * sqrt(3)),
                    200 * epsilon_of(at.dtype));
    }
}

TEST(wrong_operands_are_refused_by_name) {
    setting at = plain_setting(KETLA_C64);
    const leg_set set = one_site_legs(true, 1);
    block_network network = one_site_network(at, &set);
    ketla_context *context = suite_context();
    ketla_block_plan *plan = make_plan(&network, all_but_theta, NULL, NULL);
    ketla_block_plan **other = plan_slot();
    ketla_block_tensor *c = new_blocks(3);
    ketla_block_tensor theta = network.tensors[1];
    CHECK_REFUSED(ketla_block_plan_run(context, plan, one, network.tensors, zero, c, NULL),
                  "leg 1 of operand 1");
    CHECK_REFUSED(ketla_block_plan_run(context, plan, one, &theta, zero, &theta, NULL), "overlap");
    CHECK_REFUSED(ketla_block_plan_run(context, plan, one, &theta, zero, new_blocks(2), NULL),
                  "c has 2 legs");
    CHECK_REFUSED(ketla_block_plan_run(context, NULL, one, &theta, zero, c, NULL), "plan is null");
    theta.values = ketla_conjugate(theta.values);
    CHECK_REFUSED(ketla_block_plan_run(context, plan, one, &theta, zero, c, NULL), "conjugate");
    ketla_operator h;
    CHECK_REFUSED(ketla_block_plan_operator(context, make_plan(&network, NULL, NULL, NULL), &h),
                  "4 unbound");
    CHECK_REFUSED(ketla_block_plan_operator(
                      context, make_plan(&network, (const int32_t[]){0, 1, 1, 1}, NULL, NULL), &h),
                  "leg 1 of the plan's result");
    const ketla_contract_options options = {sizeof options, .bound = (const int32_t[]){1, 1, 1, 1}};
    CHECK_REFUSED(ketla_plan_block_einsum(context, equation_of(&network), 4, network.tensors, other,
                                          &options, NULL),
                  "every operand is bound");
    network.tensors[2] = *block_input(plain_setting(KETLA_C128), network.operands[2]);
    CHECK_REFUSED(ketla_plan_block_einsum(context, equation_of(&network), 4, network.tensors, other,
                                          NULL, NULL),
                  "operand 2 has the type c128");
    CHECK(*other == NULL && c->flags == KETLA_FLAG_NEW);
    CHECK_REFUSED(ketla_block_tensor_alloc(context, at.dtype,
                                           &(ketla_symmetry){1, {3}, .fermionic = 1}, 0, NULL, NULL,
                                           c),
                  "0 or even");
}

TEST(each_allocation_may_fail_without_a_leak) {
    setting at = plain_setting(KETLA_F64);
    const leg_set set = one_site_legs(true, 2);
    const block_network network = one_site_network(at, &set);
    const ketla_contract_options options = {sizeof options, .bound = all_but_theta};
    const int64_t whole =
        describe_plan(make_plan(&network, all_but_theta, NULL, NULL)).scratch_bytes;
    use_context(NULL, &(ketla_context_options){sizeof(ketla_context_options),
                                               .scratch_limit = whole * 3 / 4});
    for (fault f = {0}; each_fault(&f);) {
        ketla_block_plan **plan = plan_slot();
        ketla_block_tensor *c = new_blocks(3);
        const char *equation = equation_of(&network);
        arm_fault(&f);
        ketla_status status = ketla_plan_block_einsum(suite_context(), equation, 4, network.tensors,
                                                      plan, &options, NULL);
        if (status == KETLA_OK) {
            status = ketla_block_plan_run(suite_context(), *plan, one, &network.tensors[1], zero, c,
                                          NULL);
        }
        CHECK(survives(&f, status) == (c->flags != KETLA_FLAG_NEW));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_agree_with_the_dense_contraction),
        cmocka_unit_test(fermionic_plans_keep_the_convention_in_any_order),
        cmocka_unit_test(an_operand_that_was_planned_as_real_may_be_complex),
        cmocka_unit_test(a_plan_works_in_slices_under_a_scratch_limit),
        cmocka_unit_test(random_networks_agree_in_slices),
        cmocka_unit_test(slices_are_shared_among_the_labels),
        cmocka_unit_test(a_gate_on_a_tensor_of_one_block_takes_no_scratch),
        cmocka_unit_test(a_long_product_in_place_needs_no_scratch),
        cmocka_unit_test(a_limit_that_no_slice_fits_is_refused),
        cmocka_unit_test(a_plan_keeps_its_own_copy_of_what_it_binds),
        cmocka_unit_test(bound_zeros_are_not_multiplied),
        cmocka_unit_test(a_sparse_operand_that_meets_many_tiny_blocks_is_packed),
        cmocka_unit_test(a_nearly_empty_operand_clears_what_it_does_not_reach),
        cmocka_unit_test(a_plan_is_a_krylov_operator),
        cmocka_unit_test(wrong_operands_are_refused_by_name),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}
