#include "tensor/blocks/network.h"

#include <stdlib.h>
#include <string.h>

#include "core/primitives.h"
#include "tensor/network/steps.h"

static void check_types(kt_lane *lane, kt_naming naming, int64_t count, kt_block_network *job) {
    const ketla_block_tensor *first = job->tensors;
    job->dtype = first->values.dtype;
    for (int64_t t = 1; t < count && kt_ok(lane); t++) {
        const ketla_block_tensor *a = &job->tensors[t];
        if (ketla_dtype_real(a->values.dtype) != ketla_dtype_real(job->dtype)) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has the type %s, but %s has %s",
                    kt_name_operand(naming, count, t).text, ketla_dtype_name(a->values.dtype),
                    kt_name_operand(naming, count, 0).text, ketla_dtype_name(first->values.dtype));
        } else if (kt_symmetries_differ(&first->layout->symmetry, &a->layout->symmetry)) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has another symmetry than %s",
                    kt_name_operand(naming, count, t).text, kt_name_operand(naming, count, 0).text);
        }
        job->dtype = ketla_dtype_is_complex(a->values.dtype) ? a->values.dtype : job->dtype;
    }
}

static bool is_bound(const kt_block_network *job, int64_t t) {
    return job->options.bound != NULL && job->options.bound[t] != 0;
}

/* Returns an operand whose values pass the checks, whatever their address and memory. */
static ketla_block_tensor without_data(ketla_block_tensor a) {
    static const double anywhere[2];
    if (a.layout != NULL) {
        uint32_t flags = a.values.flags;
        a.values = ketla_vector(a.values.dtype, anywhere, a.layout->offsets[a.layout->count]);
        a.values.flags = flags;
    }
    return a;
}

bool kt_read_block_operands(kt_lane *lane, kt_naming naming, int64_t count,
                            const ketla_block_tensor *tensors,
                            const ketla_contract_options *options, bool for_plan,
                            kt_block_network *job) {
    if (!kt_check_range(lane, "count", count, 1, KETLA_MAX_OPERANDS) ||
        !kt_check_pointer(lane, "tensors", tensors) ||
        !kt_read_struct(lane, "options", options, &job->options, sizeof job->options)) {
        return false;
    }
    ketla_tensor *shapes = kt_host_scratch(lane, count, sizeof *shapes);
    job->tensors = tensors;
    job->shapes = shapes;
    job->options.size = sizeof job->options;
    job->options.bound = for_plan ? job->options.bound : NULL;
    int64_t unbound = 0;
    for (int64_t t = 0; t < count && kt_ok(lane); t++) {
        const ketla_block_tensor a =
            for_plan && !is_bound(job, t) ? without_data(tensors[t]) : tensors[t];
        if (kt_check_blocks(lane, kt_name_operand(naming, count, t).text, &a, KT_INPUT)) {
            shapes[t] = ketla_tensor_view(a.values.dtype, NULL, a.modes, a.layout->shape, NULL);
        }
        unbound += !is_bound(job, t);
    }
    if (kt_ok(lane) && unbound == 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "every operand is bound, and one at least must not be");
    }
    if (kt_ok(lane)) {
        check_types(lane, naming, count, job);
    }
    return kt_ok(lane);
}

/* An end says where a label first is on the operands. */
typedef struct end {
    const ketla_leg *leg;
    int32_t holder, count;
} end;

static void add_end(kt_lane *lane, const kt_block_network *job, int32_t t, int32_t i, end *own) {
    const kt_network *network = &job->network;
    const kt_structure *structure = kt_structure_of(&job->tensors[t]);
    char difference[KT_TEXT_SIZE];
    if (own->count++ == 0) {
        own->leg = &structure->legs[i];
        own->holder = t;
    } else if (own->count == 2 &&
               kt_legs_differ(structure->symmetry, own->leg, &structure->legs[i], -1, difference)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "label %s: leg %d of %s does not match that of %s: %s",
                kt_label_name(network, kt_term_of(network, t).labels[i]).text, i,
                kt_name_operand(network->naming, network->operands, t).text,
                kt_name_operand(network->naming, network->operands, own->holder).text, difference);
    }
}

kt_structure kt_join_legs(kt_lane *lane, const kt_block_network *job) {
    const kt_network *network = &job->network;
    kt_term output = kt_term_of(network, network->operands);
    end *ends = kt_host_scratch(lane, network->label_count, sizeof *ends);
    ketla_leg *legs = kt_host_scratch(lane, output.count, sizeof *legs);
    kt_structure result = {&job->tensors->layout->symmetry, output.count, .legs = legs};
    if (!kt_ok(lane)) {
        return result;
    }
    memset(ends, 0, (size_t)network->label_count * sizeof *ends);
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        kt_term term = kt_term_of(network, t);
        for (int32_t i = 0; i < term.count; i++) {
            add_end(lane, job, t, i, &ends[term.labels[i]]);
        }
        result.total = kt_add_charge(result.symmetry, result.total, 1,
                                     kt_structure_of(&job->tensors[t])->total.parts);
    }
    for (int32_t i = 0; i < output.count && kt_ok(lane); i++) {
        legs[i] = *ends[output.labels[i]].leg;
        ends[output.labels[i]].count++;
    }
    for (int32_t label = 0; label < network->label_count && kt_ok(lane); label++) {
        if (ends[label].count != 2) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "label %s is on %d leg%s, the output's included, and must be on 2",
                    kt_label_name(network, label).text, ends[label].count,
                    ends[label].count == 1 ? "" : "s");
        }
    }
    return result;
}

static bool has_structure(const ketla_block_tensor_layout *layout, const kt_structure *structure) {
    const kt_structure *own = layout->forms;
    bool same = own->modes == structure->modes &&
                !kt_symmetries_differ(own->symmetry, structure->symmetry) &&
                kt_compare_charges(&own->total, &structure->total) == 0;
    for (int64_t i = 0; i < own->modes && same; i++) {
        char difference[KT_TEXT_SIZE];
        same = own->legs[i].direction == structure->legs[i].direction &&
               own->legs[i].sectors == structure->legs[i].sectors &&
               !kt_legs_differ(own->symmetry, &own->legs[i], &structure->legs[i], 1, difference);
    }
    return same;
}

/* Returns the first of the tensors' layouts that has this structure, or null. */
static const ketla_block_tensor_layout *find_layout(const ketla_block_tensor *tensors,
                                                    int64_t count, const kt_structure *structure) {
    for (int64_t t = 0; t < count; t++) {
        if (tensors[t].layout != NULL && has_structure(tensors[t].layout, structure)) {
            return tensors[t].layout;
        }
    }
    return NULL;
}

/* Refuses an intermediate over max_entries, in the words that dense contractions use. */
static void check_largest(kt_lane *lane, const kt_network *network, const kt_plan *plan,
                          int64_t most) {
    const kt_needs *needs = &plan->whole.needs;
    int32_t largest = needs->largest_step - (plan->recipe.leaf_count - network->operands);
    if (most == 0 || needs->largest_entries <= most) {
        return;
    }
    kt_steps steps = kt_start_steps(lane, network);
    int64_t *entries = kt_host_scratch(lane, network->operands, sizeof *entries);
    for (int64_t step = 0; step < network->operands - 1 && kt_ok(lane); step++) {
        kt_take_step(lane, &steps, network->order[2 * step], network->order[2 * step + 1]);
        entries[step] = step == largest ? needs->largest_entries : 0;
    }
    kt_check_intermediates(lane, &steps, entries, most, &(ketla_report){0});
}

static void fill_plan(kt_lane *lane, const kt_block_network *job, ketla_block_plan *plan) {
    int32_t operands = job->network.operands;
    ketla_matrix *bound = kt_host_scratch(lane, operands, sizeof *bound);
    int64_t most =
        kt_write_recipe(lane, &job->network, plan->tensors, &job->options, &plan->plan.recipe);
    for (int32_t t = 0; t < operands && kt_ok(lane); t++) {
        bound[t] = plan->plan.recipe.leaves[t].to_bind ? job->tensors[t].values : (ketla_matrix){0};
        plan->tensors[t].values.data = NULL;
    }
    kt_finish_plan(lane, &plan->plan, bound);
    check_largest(lane, &job->network, &plan->plan, most);
    if (kt_ok(lane)) {
        memcpy(plan->order, job->network.order, 2 * (size_t)(operands - 1) * sizeof *plan->order);
    }
}

ketla_block_plan *kt_make_block_plan(kt_lane *lane, const kt_block_network *job,
                                     const ketla_block_tensor *c) {
    int32_t operands = job->network.operands;
    kt_structure result = kt_join_legs(lane, job);
    if (!kt_ok(lane)) {
        return NULL;
    }
    ketla_block_plan *plan =
        calloc(1, sizeof *plan + (size_t)(operands + 1) * sizeof *plan->tensors +
                      2 * (size_t)operands * sizeof *plan->order);
    if (plan == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a plan");
        return NULL;
    }
    plan->tensors = (kt_planned_tensor *)(plan + 1);
    plan->order = (int32_t *)(plan->tensors + operands + 1);
    plan->plan.recipe.operands = operands;
    for (int32_t t = 0; t < operands; t++) {
        const ketla_block_tensor *a = &job->tensors[t];
        plan->tensors[t] = (kt_planned_tensor){kt_share_layout(a->layout), kt_structure_of(a),
                                               a->values, is_bound(job, t)};
    }
    const ketla_block_tensor_layout *layout = find_layout(job->tensors, operands, &result);
    layout = layout != NULL ? layout : find_layout(c, c != NULL, &result);
    layout = layout != NULL ? kt_share_layout(layout) : kt_make_layout(lane, &result, true);
    if (layout != NULL) {
        plan->tensors[operands] =
            (kt_planned_tensor){layout, layout->forms, .values.dtype = job->dtype};
        fill_plan(lane, job, plan);
    }
    if (!kt_ok(lane)) {
        kt_free_block_plan(lane, plan);
        return NULL;
    }
    return plan;
}

void kt_free_block_plan(kt_lane *lane, void *plan) {
    ketla_block_plan *own = plan;
    for (int32_t t = 0; t <= own->plan.recipe.operands; t++) {
        kt_drop_layout(own->tensors[t].layout);
    }
    kt_clear_plan(lane, &own->plan);
    free(own);
}

void kt_run_block_plan(kt_lane *lane, ketla_block_plan *plan, ketla_scalar alpha,
                       const ketla_block_tensor *tensors, ketla_scalar beta, const char *name,
                       ketla_block_tensor *c, const kt_network *network) {
    const kt_recipe *recipe = &plan->plan.recipe;
    const ketla_block_tensor_layout *layout = plan->tensors[recipe->operands].layout;
    ketla_matrix *values = kt_host_scratch(lane, recipe->operands, sizeof *values);
    for (int32_t t = 0; t < recipe->operands && values != NULL; t++) {
        values[t] = tensors[t].values;
    }
    if (!kt_check_scalar(lane, "alpha", alpha, recipe->dtype) ||
        !kt_check_scalar(lane, "beta", beta, recipe->dtype)) {
        return;
    }
    if (c->modes != layout->forms->modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has %" PRId64 " legs, and must have %" PRId64, name,
                c->modes, layout->forms->modes);
    } else if (kt_is_new_blocks(c)) {
        ketla_matrix made = kt_allocate(lane, recipe->dtype, layout->offsets[layout->count], 1);
        kt_run_plan(lane, &plan->plan, alpha, values, ketla_real(0), made);
        if (!kt_ok(lane)) {
            kt_deallocate(lane, made);
            return;
        }
        const ketla_block_tensor_layout *known =
            find_layout(tensors, recipe->operands, layout->forms);
        *c = (ketla_block_tensor){kt_share_layout(known != NULL ? known : layout), made, c->modes,
                                  .flags = KETLA_FLAG_ALLOCATED};
    } else if (recipe->fermionic && (c->flags & KETLA_FLAG_CONJUGATE) != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s is a conjugate view of a fermionic tensor, which cannot be an output", name);
    } else if (kt_check_structure(lane, name, c, layout->forms, recipe->dtype, network)) {
        kt_run_plan(lane, &plan->plan, alpha, values, beta, c->values);
    }
}
