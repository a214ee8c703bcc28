#include "tensor/blocks/network.h"

#include <stdlib.h>
#include <string.h>

#include "core/primitives.h"
#include "tensor/blocks/results.h"
#include "tensor/blocks/widened.h"
#include "tensor/contract/evaluate.h"
#include "tensor/contract/routes.h"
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

/* Checks an output and its factors, and allocates it if it is new. The result's layout is null, or
 * has that structure. An output that is not new is left where it is. */
static kt_block_result open_output(kt_lane *lane, const kt_block_output *output,
                                   const kt_structure *structure, ketla_dtype dtype,
                                   const ketla_block_tensor_layout *layout) {
    ketla_block_tensor *c = output->c;
    if (!kt_check_scalar(lane, "alpha", output->alpha, dtype) ||
        !kt_check_scalar(lane, "beta", output->beta, dtype)) {
        return (kt_block_result){0};
    }
    if (c->modes != structure->modes) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has %" PRId64 " legs, and must have %" PRId64,
                output->name, c->modes, structure->modes);
    } else if (kt_is_new_blocks(c)) {
        const ketla_block_tensor made = kt_allocate_blocks(
            lane, dtype,
            layout != NULL ? kt_share_layout(layout) : kt_make_layout(lane, structure, true));
        return (kt_block_result){c, made, made};
    } else if (structure->symmetry->fermionic != 0 && (c->flags & KETLA_FLAG_CONJUGATE) != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s is a conjugate view of a fermionic tensor, which cannot be an output",
                output->name);
    } else {
        kt_check_structure(lane, output->name, c, structure, dtype, output->network);
    }
    return (kt_block_result){.work = *c};
}

/* The old value of a new output counts as zero. */
static ketla_scalar beta_of(const kt_block_output *output) {
    return kt_is_new_blocks(output->c) ? ketla_real(0) : output->beta;
}

void kt_run_block_plan(kt_lane *lane, ketla_block_plan *plan, const ketla_block_tensor *tensors,
                       const kt_block_output *output) {
    const kt_recipe *recipe = &plan->plan.recipe;
    const ketla_block_tensor_layout *layout = plan->tensors[recipe->operands].layout;
    ketla_matrix *values = kt_host_scratch(lane, recipe->operands, sizeof *values);
    if (values == NULL) {
        return;
    }
    ketla_dtype dtype = recipe->dtype;
    for (int32_t t = 0; t < recipe->operands; t++) {
        values[t] = tensors[t].values;
        dtype = kt_is_widened(dtype, values[t].dtype) ? values[t].dtype : dtype;
    }
    const ketla_block_tensor_layout *known =
        kt_is_new_blocks(output->c) ? find_layout(tensors, recipe->operands, layout->forms) : NULL;
    const kt_block_result result =
        open_output(lane, output, layout->forms, dtype, known != NULL ? known : layout);
    kt_run_widened_plan(lane, plan, output->alpha, values, beta_of(output), result.work.values);
    kt_close_results(lane, &result, 1);
}

bool kt_is_dense_network(const kt_block_network *job) {
    bool dense = job->network.operands > 1 && job->tensors->layout->symmetry.fermionic == 0;
    for (int32_t t = 0; t < job->network.operands && dense; t++) {
        const ketla_block_tensor_layout *layout = job->tensors[t].layout;
        dense = layout->count == 1;
        for (int64_t i = 0; i < layout->forms->modes; i++) {
            dense = dense && layout->forms->legs[i].sectors == 1;
        }
    }
    return dense;
}

static ketla_tensor only_block_of(const ketla_block_tensor *a) {
    return ketla_tensor_over(a->values, a->modes, a->layout->shape);
}

void kt_run_dense_network(kt_lane *lane, const kt_block_network *job, const kt_block_output *output,
                          ketla_report *report) {
    const kt_network *network = &job->network;
    const kt_structure structure = kt_join_legs(lane, job);
    ketla_tensor *blocks = kt_host_scratch(lane, network->operands + 1, sizeof *blocks);
    if (blocks == NULL) {
        return;
    }
    kt_dense_steps(lane, network, kt_order_dense(lane, network, &job->options), report);
    const kt_block_result result =
        open_output(lane, output, &structure, job->dtype,
                    find_layout(job->tensors, network->operands, &structure));
    if (kt_ok(lane) && result.work.layout != NULL) {
        for (int32_t t = 0; t <= network->operands; t++) {
            blocks[t] = only_block_of(t < network->operands ? &job->tensors[t] : &result.work);
        }
        const kt_dense_call call = {network, output->alpha, blocks, beta_of(output),
                                    blocks + network->operands};
        kt_tensor_output opened;
        const kt_dense_call staged = kt_stage_dense_call(lane, &call, NULL, job->dtype, &opened);
        if (kt_ok(lane)) {
            kt_run_route(lane, &staged, report);
        }
        kt_close_tensors(lane, &opened, 1);
    }
    kt_close_results(lane, &result, 1);
    report->algorithm = KETLA_ALGORITHM_RAGGED;
}
