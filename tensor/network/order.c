/* A few operands get the best of all orders, from subsets.c. A longer network gets the best of the
 * sweeps of sweep.c and of the greedy orders of greedy.c, as refine.c improves them. cost.h says
 * what a step costs. */
#include "tensor/network/order.h"

#include <string.h>

#include "core/call.h"
#include "tensor/network/subsets.h"
#include "tensor/network/tree.h"

/* Refinement seldom gains this factor, so a tree that is so far behind another is not refined. */
static const double hopeless_ratio = 64;

static void order_exactly(kt_lane *lane, const kt_network *network, const kt_cost_model *model) {
    kt_subsets subsets = kt_measure_operands(lane, network, model);
    if (kt_ok(lane)) {
        kt_split_subsets(&subsets, INFINITY);
        kt_write_splits(&subsets, network);
    }
}

static void write_tree(kt_lane *lane, const kt_network *network, const kt_tree *tree) {
    const int32_t *steps = kt_list_steps(lane, tree);
    int32_t *terms = kt_host_scratch(lane, tree->count, sizeof *terms);
    for (int32_t k = 0; k < network->operands - 1 && kt_ok(lane); k++) {
        for (int i = 0; i < 2; i++) {
            int32_t part = tree->nodes[steps[k]].parts[i];
            network->order[2 * k + i] = part < network->operands ? part : terms[part];
        }
        terms[steps[k]] = network->operands + k;
    }
}

static void order_long_network(kt_lane *lane, const kt_network *network,
                               const kt_cost_model *model) {
    kt_graph graph = kt_make_graph(lane, network, model);
    kt_contest sweeps = {kt_new_tree(lane, &graph), kt_new_tree(lane, &graph), INFINITY};
    kt_draft_sweeps(lane, &sweeps);
    kt_contest greedy = {kt_new_tree(lane, &graph), sweeps.draft, INFINITY};
    kt_draft_greedily(lane, &greedy);
    kt_contest *leader = sweeps.least <= greedy.least ? &sweeps : &greedy;
    kt_contest *other = leader == &sweeps ? &greedy : &sweeps;
    kt_refine_tree(lane, &leader->best);
    if (kt_ok(lane) && (other->least < hopeless_ratio * leader->least ||
                        kt_tree_cost(&leader->best) >= KT_LEAST_PENALTY)) {
        kt_refine_tree(lane, &other->best);
        leader = kt_tree_cost(&other->best) < kt_tree_cost(&leader->best) ? other : leader;
    }
    write_tree(lane, network, &leader->best);
}

void kt_search_order(kt_lane *lane, const kt_network *network, const kt_cost_model *model) {
    kt_mark mark = kt_scratch_mark(lane);
    if (network->operands <= KT_MOST_EXACT_TERMS) {
        order_exactly(lane, network, model);
    } else {
        order_long_network(lane, network, model);
    }
    kt_scratch_release(lane, mark);
}

static void take_order(kt_lane *lane, const kt_network *network, const int32_t *given) {
    kt_mark mark = kt_scratch_mark(lane);
    int32_t length = 2 * (network->operands - 1);
    bool *used = kt_host_scratch(lane, length, sizeof *used);
    if (used == NULL) {
        return;
    }
    memset(used, 0, (size_t)length * sizeof *used);
    for (int32_t i = 0; i < length; i++) {
        int32_t term = network->order[i] = given[i];
        if (term < 0 || term >= network->operands + i / 2 || used[term]) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "order[%d] is %d, which is no operand or earlier result, or has been "
                    "contracted already",
                    i, term);
            return;
        }
        used[term] = true;
    }
    kt_scratch_release(lane, mark);
}

bool kt_read_order_options(kt_lane *lane, const kt_network *network,
                           const ketla_contract_options *given, int64_t *most_entries) {
    ketla_contract_options options;
    *most_entries = 0;
    if (!kt_read_struct(lane, "options", given, &options, sizeof options) ||
        !kt_check_range(lane, "max_entries", options.max_entries, 0, INT64_MAX)) {
        return false;
    }
    *most_entries = options.max_entries;
    if (options.order != NULL) {
        take_order(lane, network, options.order);
    } else if (network->operands <= 2) {
        network->order[0] = 0;
        network->order[1] = 1;
    }
    return options.order == NULL && network->operands > 2;
}

static kt_cost_model model_dense_tensors(kt_lane *lane, const kt_network *network, double most) {
    kt_steps steps = kt_start_steps(lane, network);
    kt_bulk *labels = kt_host_scratch(lane, network->label_count, sizeof *labels);
    kt_bulk *operands = kt_host_scratch(lane, network->operands, sizeof *operands);
    for (int32_t label = 0; label < network->label_count && kt_ok(lane); label++) {
        labels[label] = kt_scalar_bulk();
        labels[label].volume = (double)kt_max(network->extents[label], 1);
        labels[label].modes = 1;
    }
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        operands[t] = kt_bulk_of(labels, steps.terms[t]);
    }
    return (kt_cost_model){labels, operands, false, most};
}

void kt_search_dense_order(kt_lane *lane, const kt_network *network, int64_t most_entries) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_cost_model model =
        model_dense_tensors(lane, network, most_entries > 0 ? (double)most_entries : INFINITY);
    kt_search_order(lane, network, &model);
    kt_scratch_release(lane, mark);
}
