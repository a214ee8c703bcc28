/* The orders of block-sparse networks, against the costs that their plans report for given orders.
 * The unbound operands have no values, so they may be large. */
#include <stdlib.h>

#include "tests/tensor/block_operands.h"
#include "tests/tensor/lattices.h"

static const ketla_symmetry symmetries[] = {
    {.count = 1}, {.count = 2}, {.count = 1, .moduli = {3}}, {.count = 3, .moduli = {2, 0, 5}}};

/* The sectors have the charges from -reach to reach in each part, and shrink away from 0. */
static ketla_leg make_leg(const ketla_symmetry *symmetry, int64_t reach, int64_t widest) {
    int64_t side = 2 * reach + 1;
    int64_t sectors = symmetry->count == 2 ? side * side : side;
    int64_t *charges = case_allocate(sectors * symmetry->count, sizeof *charges);
    int64_t *extents = case_allocate(sectors, sizeof *extents);
    for (int64_t sector = 0; sector < sectors; sector++) {
        int64_t distance = 0;
        for (int64_t i = 0; i < symmetry->count; i++) {
            int64_t part = (symmetry->count == 2 && i == 1 ? sector / side : sector % side) - reach;
            charges[sector * symmetry->count + i] = part;
            distance = larger(distance, llabs(part));
        }
        extents[sector] = larger(widest >> distance, 1);
    }
    return (ketla_leg){sectors, charges, extents, KETLA_LEG_IN, 0};
}

static void free_layout(void *layout) {
    ketla_block_layout_free(layout);
}

static ketla_block_tensor outline_blocks(const ketla_symmetry *symmetry, int64_t modes,
                                         const ketla_leg *legs, const int64_t *total) {
    const ketla_block_tensor_layout *layout = NULL;
    REQUIRE_OK(ketla_block_layout_alloc(suite_context(), symmetry, modes, legs, total, &layout));
    at_end_of_case(free_layout, (void *)(uintptr_t)layout);
    return ketla_block_tensor_view(
        layout, ketla_vector(KETLA_F64, NULL, ketla_block_layout_entries(layout)));
}

typedef struct problem {
    int32_t count;
    ketla_block_tensor *tensors;
    const int32_t **labels;
    const char *output;
    const int32_t *bound;
} problem;

static problem new_problem(int32_t count, const char *output) {
    return (problem){count, case_allocate(count, sizeof(ketla_block_tensor)),
                     case_allocate(count, sizeof(void *)), output, NULL};
}

static problem problem_of(const leg_set *set, int32_t count, const char *const *terms) {
    problem self = new_problem(count, terms[count]);
    for (int32_t t = 0; t < count; t++) {
        self.tensors[t] =
            outline_blocks(set->symmetry, (int64_t)strlen(terms[t]), legs_of(set, terms[t]), NULL);
        self.labels[t] = labels_of(in_small_letters(terms[t]));
    }
    return self;
}

static ketla_status try_plan(const problem *self, int64_t max_entries, const int32_t *order,
                             ketla_report *report) {
    const ketla_contract_options options = {sizeof options, max_entries, order, self->bound};
    ketla_block_plan *plan = NULL;
    *report = (ketla_report)KETLA_REPORT_INIT;
    ketla_status status = ketla_plan_block_network(
        suite_context(), self->count, self->tensors, self->labels, (int64_t)strlen(self->output),
        labels_of(self->output), &plan, &options, report);
    if (plan != NULL) {
        ketla_block_plan_free(suite_context(), plan);
    }
    return status;
}

static ketla_report cost_of(const problem *self, int64_t max_entries, const int32_t *order) {
    ketla_report report;
    REQUIRE_OK(try_plan(self, max_entries, order, &report));
    return report;
}

/* Leg a is the longest, so dense matrices would be multiplied from the right. But only one of its
 * sectors, of extent 10, has a charge that leg b has too. */
TEST(sectors_that_store_nothing_cost_nothing) {
    leg_set set = {.symmetry = symmetries};
    set.legs[0] =
        (ketla_leg){2, (const int64_t[]){0, 7}, (const int64_t[]){10, 5000}, KETLA_LEG_IN, 0};
    set.legs[1] = set.legs[2] = set.legs[3] = make_leg(symmetries, 0, 500);
    problem self = problem_of(&set, 3, (const char *const[]){"aB", "bC", "cD", "ad"});
    ketla_report found = cost_of(&self, 0, NULL);
    CHECK_EQUAL(found.products, INT64_C(2) * 10 * 500 * 500);
    CHECK_EQUAL(found.entries, INT64_C(10) * 500);

    const ketla_tensor dense[] = {outline(SHAPE(5010, 500)), outline(SHAPE(500, 500)),
                                  outline(SHAPE(500, 500))};
    ketla_contract_plan *plan = NULL;
    REQUIRE_OK(ketla_plan_einsum(suite_context(), "ab,bc,cd->ad", 3, dense, &plan, NULL, NULL));
    CHECK(cost_of(&self, 0, ketla_contract_plan_order(plan)).products > 20 * found.products);
    ketla_contract_plan_free(suite_context(), plan);
}

enum { ORDERS_OF_FOUR = 18 };

static const int32_t *order_of_four(int number) {
    static const int32_t firsts[6][4] = {{0, 1, 2, 3}, {0, 2, 1, 3}, {0, 3, 1, 2},
                                         {1, 2, 0, 3}, {1, 3, 0, 2}, {2, 3, 0, 1}};
    const int32_t *own = firsts[number / 3];
    const int32_t left[] = {own[2], own[3], 4};
    const int32_t order[] = {
        own[0], own[1], left[number % 3], left[(number + 1) % 3], left[(number + 2) % 3], 5};
    return memcpy(case_allocate(6, sizeof *order), order, sizeof order);
}

/* The sectors are so large that multiplications are most of any order's cost. Each leg has
 * several charges, so that few blocks of an intermediate are out of reach. */
TEST(four_operands_get_the_best_order_that_keeps_to_max_entries) {
    static const char *const networks[][5] = {{"aB", "bC", "cD", "dE", "ae"},
                                              {"aB", "bCe", "cD", "dAE", ""},
                                              {"bCA", "aeD", "cFEg", "BGh", "dfh"}};
    for (int trial = 0; trial < 96; trial++) {
        begin_case("trial %d", trial);
        leg_set set = {.symmetry = &symmetries[trial % 4]};
        for (int i = 0; i < 8; i++) {
            int64_t widest = trial % 3 == 2 ? 30 + sample_below(70) : 100 + sample_below(900);
            set.legs[i] = make_leg(set.symmetry, trial % 4 == 1 ? 1 : 1 + sample_below(3), widest);
        }
        problem self = problem_of(&set, 4, networks[trial % 3]);
        int64_t least_products = INT64_MAX;
        int64_t least_entries = INT64_MAX;
        for (int number = 0; number < ORDERS_OF_FOUR; number++) {
            ketla_report given;
            if (try_plan(&self, 0, order_of_four(number), &given) == KETLA_OK) {
                least_products = smaller(least_products, given.products);
                least_entries = smaller(least_entries, given.entries);
            }
        }
        CHECK((double)cost_of(&self, 0, NULL).products <= 1.25 * (double)least_products);
        CHECK_EQUAL(cost_of(&self, least_entries, NULL).entries, least_entries);
        CHECK_ERROR(try_plan(&self, least_entries - 1, NULL, &(ketla_report){0}),
                    KETLA_ERROR_MEMORY, "max_entries");
        end_case();
    }
}

/* Gives an operand values, of which about one in so many is not zero. */
static void fill(ketla_block_tensor *a, int64_t one_in) {
    double *values = case_allocate(a->values.rows, sizeof *values);
    for (int64_t i = 0; i < a->values.rows; i++) {
        values[i] = sample_below(one_in) == 0;
    }
    a->values.data = values;
}

TEST(a_two_site_hamiltonian_joins_its_mpo_tensors_between_its_environments) {
    static const char *const terms[] = {"bUA", "astC", "uVpS", "vWqT", "cwD", "bpqd"};
    for (int64_t widest = 1; widest <= 64; widest *= 2) {
        begin_case("sectors of up to %d", (int)widest);
        leg_set set = {.symmetry = &symmetries[1]};
        for (int letter = 'a'; letter <= 'z'; letter++) {
            set.legs[letter - 'a'] = letter <= 'd'
                                         ? make_leg(set.symmetry, 2, widest)
                                         : make_leg(set.symmetry, 1, letter >= 'u' ? 4 : 1);
        }
        problem self = problem_of(&set, 5, terms);
        self.bound = (const int32_t[]){1, 0, 1, 1, 1};
        for (int t = 0; t < 5; t += t == 0 ? 2 : 1) {
            fill(&self.tensors[t], t == 2 || t == 3 ? 8 : 1);
        }
        int64_t from_left = cost_of(&self, 0, (const int32_t[]){0, 1, 2, 3, 5, 6, 7, 4}).products;
        int64_t from_right = cost_of(&self, 0, (const int32_t[]){4, 1, 2, 3, 5, 6, 7, 0}).products;
        int64_t found = cost_of(&self, 0, NULL).products;
        CHECK(widest >= 8 ? found == from_left || found == from_right : found <= 2 * from_left);
        end_case();
    }
}

static problem problem_on(const lattice *net, const ketla_symmetry *symmetry) {
    problem self = new_problem(net->count, "");
    bool *met = case_allocate(net->label_count, sizeof *met);
    for (int32_t t = 0; t < net->count; t++) {
        const lattice_node *node = &net->nodes[t];
        ketla_leg legs[MOST_LATTICE_LEGS];
        for (int32_t i = 0; i < node->modes; i++) {
            legs[i] = make_leg(symmetry, node->shape[i] > 8 ? 3 : 1, node->shape[i]);
            legs[i].direction = met[node->labels[i]] ? KETLA_LEG_OUT : KETLA_LEG_IN;
            met[node->labels[i]] = true;
        }
        self.tensors[t] = outline_blocks(symmetry, node->modes, legs, NULL);
        self.labels[t] = node->labels;
    }
    return self;
}

TEST(long_networks_cost_at_most_one_and_a_half_sweeps) {
    static const lattice_shape shapes[] = {
        {"a short chain", 3, 3, {128, 3, 128}, .rung = 1},
        {"an expectation value", 20, 3, {128, 3, 128}, .rung = 1},
        {"uneven bonds", 20, 3, {256, 3, 256}, .rung = 2, .uneven = true},
        {"two MPO layers", 10, 4, {128, 2, 2, 128}, .rung = 1},
        {"a binary tree", 15, 2, {64, 64}, .rung = 1, .children = 2},
    };
    for (int trial = 0; trial < 2 * COUNT_OF(shapes); trial++) {
        begin_case("%s", shapes[trial / 2].name);
        lattice net = make_lattice(&shapes[trial / 2]);
        problem self = problem_on(&net, &symmetries[trial % 2 == 0 ? 0 : 2]);
        ketla_report sweep = cost_of(&self, 0, net.sweep);
        CHECK(2 * cost_of(&self, 0, NULL).products <= 3 * sweep.products);
        ketla_report limited = cost_of(&self, sweep.entries, NULL);
        CHECK(2 * limited.products <= 3 * sweep.products && limited.entries <= sweep.entries);
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sectors_that_store_nothing_cost_nothing),
        cmocka_unit_test(four_operands_get_the_best_order_that_keeps_to_max_entries),
        cmocka_unit_test(a_two_site_hamiltonian_joins_its_mpo_tensors_between_its_environments),
        cmocka_unit_test(long_networks_cost_at_most_one_and_a_half_sweeps),
    };
    return RUN_SUITE(argc, argv, tests);
}
