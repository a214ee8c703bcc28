/* The orders of long networks, against a plain sweep's. */
#include "tests/tensor/lattices.h"

static ketla_status plan_lattice(const lattice *net, int64_t max_entries, const int32_t *order,
                                 ketla_report *report) {
    ketla_tensor *outlines = case_allocate(net->count, sizeof *outlines);
    const int32_t **labels = case_allocate(net->count, sizeof *labels);
    for (int32_t t = 0; t < net->count; t++) {
        outlines[t] = outline(net->nodes[t].modes, net->nodes[t].shape);
        labels[t] = net->nodes[t].labels;
    }
    const ketla_contract_options options = {sizeof options, max_entries, .order = order};
    ketla_contract_plan *plan = NULL;
    *report = (ketla_report)KETLA_REPORT_INIT;
    ketla_status status = ketla_plan_contract(suite_context(), net->count, outlines, labels, 0,
                                              NULL, &plan, &options, report);
    ketla_contract_plan_free(suite_context(), plan);
    return status;
}

/* A cheaper order may hold a somewhat larger intermediate, unless max_entries forbids it. */
static void check_against_sweep(const lattice_shape *shape) {
    begin_case("%s", shape->name);
    lattice net = make_lattice(shape);
    ketla_report sweep;
    ketla_report found;
    REQUIRE_OK(plan_lattice(&net, 0, net.sweep, &sweep));
    REQUIRE_OK(plan_lattice(&net, 0, NULL, &found));
    CHECK(2 * found.products <= 3 * sweep.products);
    CHECK(found.entries <= 4 * sweep.entries);
    REQUIRE_OK(plan_lattice(&net, sweep.entries, NULL, &found));
    CHECK(2 * found.products <= 3 * sweep.products);
    CHECK(found.entries <= sweep.entries);
    end_case();
}

TEST(chains_ladders_rings_and_trees_cost_at_most_one_and_a_half_sweeps) {
    static const lattice_shape shapes[] = {
        {"an overlap", 50, 2, {256, 256}, .rung = 2},
        {"an expectation value", 50, 3, {256, 5, 256}, .rung = 2},
        {"a wide MPO", 24, 3, {1024, 18, 1024}, .rung = 4},
        {"an MPO of bond 1", 30, 3, {64, 1, 64}, .rung = 2},
        {"two MPO layers", 40, 4, {128, 5, 5, 128}, .rung = 3},
        {"a ladder with three legs", 40, 3, {8, 8, 8}, .rung = 8},
        {"a ladder with four legs", 40, 4, {6, 6, 6, 6}, .rung = 6},
        {"a square", 6, 6, {4, 4, 4, 4, 4, 4}, .rung = 4},
        {"a ring of matrices", 50, 1, {100}, .wrapped = 1},
        {"a periodic chain", 31, 3, {32, 5, 32}, 2, .wrapped = 7},
        {"a periodic MPO on an open state", 30, 3, {128, 5, 128}, 2, .wrapped = 2},
        {"a binary tree", 63, 3, {32, 5, 32}, 2, .children = 2},
        {"a ternary tree", 40, 2, {16, 16}, 3, .children = 3},
    };
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        lattice_shape shape = shapes[i];
        check_against_sweep(&shape);
        shape.uneven = true;
        check_against_sweep(&shape);
    }
}

TEST(the_longest_network_is_swept_too) {
    check_against_sweep(&(lattice_shape){"4096 operands", 1024, 4, {64, 5, 5, 64}, .rung = 2});
}

/* Every order of a ladder passes a cut through all its legs. */
TEST(a_limit_under_the_thinnest_cut_is_refused) {
    lattice net = make_lattice(&(lattice_shape){"a ladder", 20, 3, {8, 8, 8}, .rung = 8});
    ketla_report report;
    CHECK_ERROR(plan_lattice(&net, 8 * 8 * 8 - 1, NULL, &report), KETLA_ERROR_MEMORY,
                "max_entries");
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chains_ladders_rings_and_trees_cost_at_most_one_and_a_half_sweeps),
        cmocka_unit_test(the_longest_network_is_swept_too),
        cmocka_unit_test(a_limit_under_the_thinnest_cut_is_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
