/* Plans, and the order in which a network is contracted. */
#include "tests/tensor/operands.h"

enum { MOST_NODES = 64, MOST_WIRES = 64 };

/* A term is a set of labels, as bits. */
typedef struct network {
    int count;
    uint64_t terms[2 * MOST_NODES], output;
    int64_t extents[MOST_WIRES];
} network;

static int list_labels(const network *net, uint64_t term, int32_t *labels, int64_t *shape) {
    int count = 0;
    for (int label = 0; label < MOST_WIRES; label++) {
        if ((term >> label & 1) != 0) {
            labels[count] = label;
            shape[count++] = net->extents[label];
        }
    }
    return count;
}

static int64_t size_of(const network *net, uint64_t term) {
    int64_t size = 1;
    for (; term != 0; term &= term - 1) {
        size *= net->extents[__builtin_ctzll(term)];
    }
    return size;
}

static void free_plan(void *plan) {
    CHECK_EQUAL(ketla_contract_plan_free(suite_context(), *(ketla_contract_plan **)plan), KETLA_OK);
}

static ketla_contract_plan **new_plan(void) {
    ketla_contract_plan **plan = case_allocate(1, sizeof(void *));
    at_end_of_case(free_plan, plan);
    return plan;
}

typedef struct planned {
    ketla_status status;
    ketla_contract_plan **plan;
    ketla_report report;
    ketla_tensor outlines[MOST_NODES + 1];
} planned;

static planned plan_network(const network *net, int64_t max_entries, const int32_t *order) {
    planned result = {.plan = new_plan(), .report = KETLA_REPORT_INIT};
    const int32_t *labels[MOST_NODES + 1];
    for (int t = 0; t <= net->count; t++) {
        int32_t *own = case_allocate(MOST_WIRES, sizeof *own);
        int64_t *shape = case_allocate(MOST_WIRES, sizeof *shape);
        int modes = list_labels(net, t < net->count ? net->terms[t] : net->output, own, shape);
        result.outlines[t] = outline(modes, shape);
        labels[t] = own;
    }
    const ketla_contract_options options = {sizeof options, max_entries, .order = order};
    result.status = ketla_plan_contract(suite_context(), net->count, result.outlines, labels,
                                        result.outlines[net->count].modes, labels[net->count],
                                        result.plan, &options, &result.report);
    return result;
}

typedef struct cost {
    int64_t products, written, largest;
} cost;

/* Two terms leave, and their result comes last. */
static void take_step(network *net, int a, int b, cost *total) {
    uint64_t both = net->terms[a] | net->terms[b];
    uint64_t needed = net->output;
    net->terms[a] = net->terms[b] = 0;
    for (int t = 0; t < net->count; t++) {
        needed |= net->terms[t];
    }
    net->terms[net->count++] = both & needed;
    total->products += size_of(net, both);
    total->written += size_of(net, both & needed);
}

static cost cost_of(network net, const int32_t *order) {
    cost total = {0};
    for (int steps = net.count - 1; steps > 0; steps--, order += 2) {
        take_step(&net, order[0], order[1], &total);
        total.largest =
            larger(total.largest, steps > 1 ? size_of(&net, net.terms[net.count - 1]) : 0);
    }
    return total;
}

/* Over every order of the live terms; INT64_MAX if none keeps to the limit. */
static int64_t least_cost(const network *net, unsigned live, int64_t most, cost so_far) {
    if ((live & (live - 1)) == 0) {
        return so_far.products + so_far.written;
    }
    int64_t least = INT64_MAX;
    for (unsigned first = live; first != 0; first &= first - 1) {
        for (unsigned second = first & (first - 1); second != 0; second &= second - 1) {
            int a = __builtin_ctz(first);
            int b = __builtin_ctz(second);
            unsigned rest = live ^ 1U << a ^ 1U << b;
            network next = *net;
            cost total = so_far;
            take_step(&next, a, b, &total);
            if (rest == 0 || total.written - so_far.written <= most) {
                least = smaller(least, least_cost(&next, rest | 1U << net->count, most, total));
            }
        }
    }
    return least;
}

static network sample_network(int count, int wires, int64_t longest) {
    network net = {.count = count};
    for (int label = 0; label < wires; label++) {
        const int32_t *holders = sample_order(count + 1);
        net.extents[label] = 1 + sample_below(longest);
        for (int k = sample_below(5) == 0 ? 2 : 1; k >= 0; k--) {
            *(holders[k] < count ? &net.terms[holders[k]] : &net.output) |= UINT64_C(1) << label;
        }
    }
    return net;
}

static cost check_report(const network *net, const planned *made) {
    REQUIRE_OK(made->status);
    cost total = cost_of(*net, ketla_contract_plan_order(*made->plan));
    CHECK_EQUAL(made->report.products, total.products);
    CHECK_EQUAL(made->report.entries, total.largest);
    return total;
}

TEST(small_networks_get_the_best_order_that_keeps_to_max_entries) {
    int refused = 0;
    int reordered = 0;
    for (int trial = 0; trial < 200; trial++) {
        begin_case("trial %d", trial);
        network net = sample_network(3 + trial % 4, 2 + trial % 11, 9);
        unsigned all = (1U << net.count) - 1;
        planned best = plan_network(&net, 0, NULL);
        cost total = check_report(&net, &best);
        CHECK_EQUAL(total.products + total.written, least_cost(&net, all, INT64_MAX, (cost){0}));
        int64_t most = larger(total.largest - 1, 1);
        int64_t least = least_cost(&net, all, most, (cost){0});
        planned limited = plan_network(&net, most, NULL);
        if (least == INT64_MAX) {
            refused += CHECK_ERROR(limited.status, KETLA_ERROR_MEMORY, "max_entries");
            CHECK(*limited.plan == NULL);
        } else {
            reordered += total.largest > most;
            total = check_report(&net, &limited);
            CHECK(total.largest <= most && total.products + total.written == least);
        }
        end_case();
    }
    CHECK(refused > 0 && reordered > 0);
}

/* With extents of 1 every order costs the same, but only some keep to the modes. */
TEST(no_intermediate_has_too_many_modes_if_an_order_avoids_it) {
    int32_t wires[80];
    int64_t shape[40];
    for (int i = 0; i < 80; i++) {
        wires[i] = i;
        shape[i / 2] = 1;
    }
    const ketla_tensor a = outline(40, shape);
    const ketla_tensor tensors[] = {a, a, a, a};
    const int32_t *labels[4];
    for (int partner = 1; partner < 4; partner++) {
        for (int t = 0; t < 4; t++) {
            labels[t] = t == 0 || t == partner ? wires : wires + 40;
        }
        REQUIRE_OK(ketla_plan_contract(suite_context(), 4, tensors, labels, 0, NULL, new_plan(),
                                       NULL, NULL));
    }
    const ketla_contract_options outer = {sizeof outer,
                                          .order = (const int32_t[]){0, 1, 4, 2, 5, 3}};
    CHECK_ERROR(
        ketla_plan_contract(suite_context(), 4, tensors, labels, 0, NULL, new_plan(), &outer, NULL),
        KETLA_ERROR_OVERFLOW, "more than 64 modes");
}

TEST(a_given_order_is_followed_and_checked) {
    const network net = {3, {0x3, 0x6, 0xC}, 0x9, {2, 30, 4, 50}};
    const int32_t order[] = {2, 0, 3, 1};
    planned made = plan_network(&net, 0, order);
    CHECK_EQUAL(check_report(&net, &made).largest, 12000);
    CHECK(memcmp(ketla_contract_plan_order(*made.plan), order, sizeof order) == 0);
    int64_t shape[KETLA_MAX_MODES];
    CHECK(ketla_contract_plan_shape(*made.plan, shape) == 2 && shape[0] == 2 && shape[1] == 50);
    CHECK(ketla_contract_plan_shape(*made.plan, NULL) == 2);
    CHECK(ketla_contract_plan_shape(NULL, shape) == -1);
    CHECK_ERROR(plan_network(&net, 11999, order).status, KETLA_ERROR_MEMORY, "3 of extent 50");
    CHECK_REFUSED(plan_network(&net, 0, (const int32_t[]){0, 3, 1, 2}).status, "order[1]");
    CHECK_REFUSED(plan_network(&net, 0, (const int32_t[]){0, 1, 3, 1}).status, "order[3]");
    CHECK_REFUSED(plan_network(&net, -1, NULL).status, "max_entries");
}

static network make_chain(int count, int64_t extent) {
    network net = {count, .output = 1 | UINT64_C(1) << count};
    for (int t = 0; t <= count; t++) {
        net.terms[t] = t < count ? UINT64_C(3) << t : 0;
        net.extents[t] = extent;
    }
    return net;
}

static host_tensor run_plan(setting at, const planned *made, int count, const host_tensor *values,
                            ketla_report *report) {
    ketla_tensor *c = new_tensor(made->outlines[count].modes);
    REQUIRE_OK(ketla_contract_plan_run(suite_context(), *made->plan, ketla_real(1),
                                       tensor_inputs(at, count, values), ketla_real(0), c, report));
    return fetch_tensor(c);
}

TEST(a_long_chain_is_swept_from_its_vector) {
    enum { COUNT = 40, EXTENT = 6 };
    network net = make_chain(COUNT, EXTENT);
    net.extents[COUNT] = 1;
    planned made = plan_network(&net, 0, NULL);
    CHECK_EQUAL(check_report(&net, &made).products, (int64_t)(COUNT - 1) * EXTENT * EXTENT);
    for (setting at = {0}; each_type(&at);) {
        host_tensor values[COUNT];
        host_matrix product = host_identity(EXTENT);
        for (int t = 0; t < COUNT; t++) {
            int64_t rows = made.outlines[t].shape[1];
            host_matrix unitary =
                sample_with_singular_values(at.dtype, rows, EXTENT, host_constant(rows, 1, 1));
            values[t] =
                (host_tensor){2, made.outlines[t].shape, {rows * EXTENT, 1, unitary.data}, 0};
            product = host_product(unitary, product);
        }
        check_close("the product", run_plan(scattered(at), &made, COUNT, values, NULL).values,
                    (host_matrix){EXTENT, 1, product.data}, 30 * COUNT * epsilon_of(at.dtype));
    }
}

/* Each site is 1 where exactly one of its bonds is taken. */
TEST(a_grid_counts_the_6728_domino_tilings_of_a_6_by_6_board) {
    enum { SIDE = 6, SITES = SIDE * SIDE };
    network net = {.count = SITES};
    for (int site = 0, label = 0; site < SITES; site++) {
        const int neighbours[] = {site % SIDE > 0 ? site - 1 : -1, site - SIDE};
        for (int k = 0; k < 2; k++) {
            if (neighbours[k] >= 0) {
                net.terms[site] |= UINT64_C(1) << label;
                net.terms[neighbours[k]] |= UINT64_C(1) << label;
                net.extents[label++] = 2;
            }
        }
    }
    planned made = plan_network(&net, 1 << (SIDE + 3), NULL);
    CHECK(check_report(&net, &made).products < 50000);
    host_tensor values[SITES];
    for (int site = 0; site < SITES; site++) {
        values[site] = constant_tensor(0, made.outlines[site].modes, made.outlines[site].shape);
        for (int64_t bond = 0; bond < values[site].modes; bond++) {
            values[site].values.data[1 << bond] = 1;
        }
    }
    for (setting at = {0}; each_type(&at);) {
        check_tensor(at.dtype, run_plan(scattered(at), &made, SITES, values, NULL),
                     constant_tensor(6728, 0, NULL));
    }
    CHECK_ERROR(plan_network(&net, 8, NULL).status, KETLA_ERROR_MEMORY, "max_entries");
}

TEST(long_orders_serve_any_network) {
    setting at = plain_setting(KETLA_F64);
    for (int trial = 0; trial < 30; trial++) {
        begin_case("trial %d", trial);
        network net = sample_network(12 + trial, 3 + trial % 16, 3);
        planned made = plan_network(&net, 0, NULL);
        check_report(&net, &made);
        host_tensor ones[MOST_NODES];
        uint64_t summed = 0;
        for (int t = 0; t < net.count; t++) {
            ones[t] = constant_tensor(1, made.outlines[t].modes, made.outlines[t].shape);
            summed |= net.terms[t] & ~net.output;
        }
        const ketla_tensor *c = &made.outlines[net.count];
        check_tensor(at.dtype, run_plan(at, &made, net.count, ones, NULL),
                     constant_tensor((double)size_of(&net, summed), c->modes, c->shape));
        end_case();
    }
}

static int64_t scratch_of_chain(int count) {
    network net = make_chain(count, 24);
    int32_t order[2 * MOST_NODES];
    host_tensor values[MOST_NODES];
    for (int64_t t = 0; t < count; t++) {
        order[2 * t] = t > 0 ? count + (int32_t)t - 1 : 0;
        order[2 * t + 1] = (int32_t)t + 1;
        values[t] = constant_tensor(0, SHAPE(24, 24));
    }
    planned made = plan_network(&net, 0, order);
    REQUIRE_OK(made.status);
    run_plan(plain_setting(KETLA_F64), &made, count, values, &made.report);
    return made.report.scratch_bytes;
}

TEST(scratch_does_not_grow_with_a_chain) {
    int64_t few = scratch_of_chain(6);
    CHECK(few > 0);
    /* A device may add a table of the operands' addresses, which is less than a matrix. */
    CHECK(scratch_of_chain(60) < few + (int64_t)sizeof(double[24][24]));
}

TEST(a_plan_serves_other_types_layouts_and_contexts) {
    static const alphabet letters = {{['a'] = 5, ['b'] = 4, ['c'] = 2, ['d'] = 3, ['e'] = 6}};
    static const char *const terms[] = {"abc", "cdd", "eb", "ea"};
    const char *equation = "abc,cdd,eb->ea";
    ketla_tensor outlines[3];
    for (int t = 0; t < 3; t++) {
        outlines[t] = outline((int64_t)strlen(terms[t]), shape_of(&letters, terms[t]));
    }
    ketla_contract_plan **plan = new_plan();
    REQUIRE_OK(ketla_plan_einsum(suite_context(), equation, 3, outlines, plan, NULL, NULL));
    use_context(NULL, NULL);
    for (int trial = 0; trial < 40; trial++) {
        setting at = scattered(plain_setting(KETLA_F32 + trial % 4));
        host_tensor values[4];
        for (int t = 0; t < 4; t++) {
            values[t] = sample_term(at.dtype, &letters, terms[t]);
        }
        ketla_scalar alpha = sample_factor(at.dtype);
        ketla_scalar beta = sample_factor(at.dtype);
        ketla_tensor *tensors = tensor_inputs(at, 3, values);
        ketla_tensor *c = tensor_input_output(at, spoiled_if_unread(beta, values[3]));
        REQUIRE_OK(ketla_contract_plan_run(suite_context(), *plan, alpha, tensors, beta, c, NULL));
        check_tensor(at.dtype, fetch_tensor(c),
                     tensor_sum(alpha, host_einsum(equation, values), beta, values[3]));
        tensors[2].shape = (const int64_t[]){6, 3};
        CHECK_REFUSED(
            ketla_contract_plan_run(suite_context(), *plan, alpha, tensors, beta, c, NULL),
            "'b' has extent 4, but 3 in mode 1 of operand 2");
    }
}

TEST(costs_stop_at_the_largest_integer) {
    const network net = {
        3, {0x3, 0xC, 0xF0}, 0xFF, {1 << 26, 1 << 26, 1 << 26, 1 << 26, 2, 2, 2, 2}};
    planned made = plan_network(&net, 0, (const int32_t[]){0, 1, 2, 3});
    REQUIRE_OK(made.status);
    CHECK(made.report.products == INT64_MAX && made.report.entries == INT64_MAX);
}

TEST(an_intermediate_beyond_the_memory_is_refused_by_its_labels) {
    setting at = plain_setting(KETLA_F32);
    ketla_tensor repeated = *tensor_input(at, constant_tensor(1, SHAPE(1, 1)));
    const ketla_contract_options outer = {sizeof outer,
                                          .order = (const int32_t[]){0, 1, 4, 2, 5, 3}};
    const ketla_context_options limited = {sizeof limited, .scratch_limit = 1 << 20};
    repeated.strides = (const int64_t[]){0, 0};
    for (int bits = 6; bits <= 26; bits += 10) {
        begin_case("extents of 2^%d", bits);
        use_context(NULL, bits == 6 ? &limited : NULL);
        repeated.shape = (const int64_t[]){INT64_C(1) << bits, INT64_C(1) << (bits - bits / 4)};
        const ketla_tensor tensors[] = {repeated, repeated, repeated, repeated};
        ketla_tensor *c = new_tensor(0);
        CHECK_ERROR(ketla_einsum(suite_context(), "ab,cd,ab,cd", 4, tensors, c, &outer, NULL),
                    KETLA_ERROR_MEMORY, "'d' of extent");
        CHECK_EQUAL(c->flags, KETLA_FLAG_NEW);
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_networks_get_the_best_order_that_keeps_to_max_entries),
        cmocka_unit_test(no_intermediate_has_too_many_modes_if_an_order_avoids_it),
        cmocka_unit_test(a_given_order_is_followed_and_checked),
        cmocka_unit_test(a_long_chain_is_swept_from_its_vector),
        cmocka_unit_test(a_grid_counts_the_6728_domino_tilings_of_a_6_by_6_board),
        cmocka_unit_test(long_orders_serve_any_network),
        cmocka_unit_test(scratch_does_not_grow_with_a_chain),
        cmocka_unit_test(a_plan_serves_other_types_layouts_and_contexts),
        cmocka_unit_test(costs_stop_at_the_largest_integer),
        cmocka_unit_test(an_intermediate_beyond_the_memory_is_refused_by_its_labels),
    };
    return RUN_SUITE(argc, argv, tests);
}
