#include "tensor/contract/recipes.h"

#include <string.h>

#include "tensor/contract/fit.h"
#include "tensor/plan/compile.h"
#include "tensor/plan/leaves.h"

enum { LINE_ENTRIES = 8 };

bool kt_can_compile(kt_lane *lane, const kt_network *network) {
    int32_t *ends = kt_host_scratch(lane, network->label_count, sizeof *ends);
    if (ends == NULL) {
        return false;
    }
    memset(ends, 0, (size_t)network->label_count * sizeof *ends);
    bool can = network->operands > 1;
    for (int32_t t = 0; t <= network->operands; t++) {
        kt_term term = kt_term_of(network, t);
        for (int32_t i = 0; i < term.count; i++) {
            can = can && kt_find_label(term, term.labels[i]) == i;
            ends[term.labels[i]]++;
        }
    }
    for (int32_t label = 0; label < network->label_count; label++) {
        can = can && ends[label] == 2 && network->extents[label] > 0;
    }
    return can;
}

static const ketla_block_tensor_layout *layout_of(kt_lane *lane, const kt_network *network,
                                                  kt_term term) {
    static const ketla_symmetry none;
    ketla_leg legs[KETLA_MAX_MODES];
    for (int32_t i = 0; i < term.count; i++) {
        legs[i] = (ketla_leg){1, NULL, &network->extents[term.labels[i]], KETLA_LEG_IN, 0};
    }
    return kt_make_layout(lane, &(kt_structure){&none, term.count, .legs = legs}, false);
}

int64_t kt_write_dense_recipe(kt_lane *lane, const kt_network *network, const ketla_matrix *values,
                              const ketla_contract_options *options, kt_recipe *recipe) {
    kt_planned_tensor *tensors = kt_host_scratch(lane, network->operands + 1, sizeof *tensors);
    for (int32_t t = 0; t <= network->operands && kt_ok(lane); t++) {
        const ketla_block_tensor_layout *layout = layout_of(lane, network, kt_term_of(network, t));
        bool bound = t < network->operands && options->bound != NULL && options->bound[t] != 0;
        tensors[t] =
            (kt_planned_tensor){layout, layout != NULL ? layout->forms : NULL, values[t], bound};
    }
    return kt_ok(lane) ? kt_write_recipe(lane, network, tensors, options, recipe) : 0;
}

void kt_write_strided_recipe(kt_lane *lane, const kt_network *network, const ketla_tensor *tensors,
                             const ketla_tensor *c, kt_recipe *recipe) {
    int32_t operands = network->operands;
    const ketla_contract_options options = {sizeof options, .order = network->order};
    /* The order is written back, and other threads may be reading the network's own. */
    kt_network own = *network;
    own.order = kt_host_scratch(lane, 2 * (int64_t)operands, sizeof *own.order);
    ketla_matrix *values = kt_host_scratch(lane, operands + 1, sizeof *values);
    if (values == NULL) {
        return;
    }
    for (int32_t t = 0; t <= operands; t++) {
        values[t] = kt_tensor_run(t < operands ? &tensors[t] : c, 1);
    }
    kt_write_dense_recipe(lane, &own, values, &options, recipe);
    for (int32_t t = 0; t <= operands && kt_ok(lane); t++) {
        const ketla_tensor *a = t < operands ? &tensors[t] : c;
        int64_t *strides = (t < operands ? &recipe->leaves[t] : &recipe->output)->places.strides;
        for (int64_t i = 0; i < a->modes; i++) {
            strides[i] = a->shape[i] > 1 ? a->strides[i] : strides[i];
        }
    }
}

/* Returns the cost of each entry of a window. One whose entries are apart takes whole lines of the
 * cache for them. */
static double entry_cost(const kt_tuning *tuning, const int64_t *strides, int32_t modes) {
    int64_t spacing = LINE_ENTRIES;
    for (int32_t i = 0; i < modes; i++) {
        spacing = kt_min(spacing, kt_max(strides[i], 1));
    }
    return (double)(tuning->entry_cost * spacing);
}

static double gather_cost(const kt_tuning *tuning, const kt_lists *lists, const kt_gather *gather,
                          const int32_t *bound) {
    const int64_t *extents = lists->numbers + gather->shape;
    double cost = entry_cost(tuning, extents + gather->modes, gather->modes);
    for (int32_t k = 0; k < gather->sources; k++) {
        const kt_source *source = &lists->sources[gather->first_source + k];
        int32_t operand = source->buffer - KT_OPERAND_BUFFERS;
        if (bound != NULL && operand >= 0 && bound[operand] != 0) {
            return 0;
        }
        cost += entry_cost(tuning, lists->numbers + source->strides, gather->modes);
    }
    for (int32_t i = 0; i < gather->modes; i++) {
        cost *= (double)extents[i];
    }
    return cost;
}

double kt_program_cost(kt_lane *lane, const kt_recipe *recipe, const int32_t *bound) {
    /* The compiler would move the leaves that are to be bound, so it gets them as plain ones. */
    kt_recipe plain = *recipe;
    plain.leaves = kt_host_scratch(lane, recipe->leaf_count, sizeof *plain.leaves);
    if (plain.leaves == NULL) {
        return 0;
    }
    for (int32_t t = 0; t < recipe->leaf_count; t++) {
        plain.leaves[t] = recipe->leaves[t];
        plain.leaves[t].to_bind = false;
    }
    const kt_tuning *tuning = kt_tuning_of(lane);
    kt_builder builder = kt_new_builder(recipe->dtype, KT_OPERAND_BUFFERS + recipe->operands);
    kt_compile(lane, &plain, KT_TAKES_FACTORS, &builder, NULL);
    const kt_lists *lists = &builder.lists;
    double cost = 0;
    for (const kt_stage *stage = lists->stages;
         kt_ok(lane) && stage < lists->stages + lists->stage_count; stage++) {
        double own = 0;
        for (int64_t i = stage->first; i < stage->first + stage->count; i++) {
            own += stage->multiplies ? kt_product_cost(tuning, (double)lists->products[i].rows,
                                                       (double)lists->products[i].cols,
                                                       (double)lists->products[i].inner)
                                     : gather_cost(tuning, lists, &lists->gathers[i], bound);
        }
        cost += own > 0 ? own + (double)tuning->call_cost : 0;
    }
    kt_free_builder(&builder);
    return cost;
}
