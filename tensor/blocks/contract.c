/* Contractions and permutations of block-sparse tensors, for callers without a plan of their own.
 * A call passes through these stages:
 *
 *   blocks/network.c  checks the legs, and finds those of the result
 *   plan/cache.c      finds the plan of an earlier call with the same structure, or else:
 *   plan/leaves.c       lists the operands' blocks, and has plan/order.c choose the order
 *   plan/compile.c      turns the steps into the gathers and products of a program
 *   plan/plan.c       runs the program, in slices if memory is short
 *
 * Operands that are dense in all but name go to contract/routes.c instead of the last four. */
#include <string.h>

#include "core/call.h"
#include "tensor/blocks/network.h"
#include "tensor/plan/cache.h"

/* The first word of this file's keys. */
enum { BLOCK_PLAN = 'b' };

/* These append to a key, or only count its length while it has no words. */
static void add_words(kt_key *key, const int64_t *words, int64_t count) {
    if (key->words != NULL && count > 0) {
        memcpy(key->words + key->length, words, (size_t)count * sizeof *words);
    }
    key->length += count;
}

static void add_word(kt_key *key, int64_t word) {
    add_words(key, &word, 1);
}

static void write_key(const kt_block_network *job, kt_key *key) {
    const kt_network *network = &job->network;
    const ketla_symmetry *symmetry = &job->tensors->layout->symmetry;
    add_words(key,
              (const int64_t[]){BLOCK_PLAN, network->operands, job->dtype, job->options.max_entries,
                                job->options.order != NULL, symmetry->fermionic, symmetry->count},
              7);
    add_words(key, symmetry->moduli, symmetry->count);
    for (int32_t i = 0; i < 2 * (network->operands - 1) && job->options.order != NULL; i++) {
        add_word(key, job->options.order[i]);
    }
    for (int32_t t = 0; t <= network->operands; t++) {
        kt_term term = kt_term_of(network, t);
        add_word(key, term.count);
        for (int32_t i = 0; i < term.count; i++) {
            add_word(key, term.labels[i]);
        }
    }
    for (int32_t t = 0; t < network->operands; t++) {
        const kt_structure *structure = kt_structure_of(&job->tensors[t]);
        add_word(key, job->tensors[t].flags & KETLA_FLAG_CONJUGATE);
        add_word(key, kt_is_conjugated(job->tensors[t].values));
        add_words(key, structure->total.parts, symmetry->count);
        for (int64_t i = 0; i < structure->modes; i++) {
            const ketla_leg *leg = &structure->legs[i];
            add_words(key, (const int64_t[]){leg->direction, leg->sectors}, 2);
            add_words(key, leg->extents, leg->sectors);
            add_words(key, leg->charges, leg->sectors * symmetry->count);
        }
    }
}

static kt_key key_of(kt_lane *lane, const kt_block_network *job) {
    kt_key key = {0};
    write_key(job, &key);
    key = (kt_key){kt_host_scratch(lane, key.length, sizeof *key.words), 0};
    write_key(job, &key);
    return key;
}

static int64_t bytes_of(const ketla_block_plan *plan) {
    int64_t bytes =
        plan->plan.recipe.memory.bytes + plan->plan.whole.bytes + plan->plan.sliced.bytes;
    for (int32_t t = 0; t <= plan->plan.recipe.operands; t++) {
        const ketla_block_tensor_layout *layout = plan->tensors[t].layout;
        bytes += layout->count * (layout->forms->modes + 1) * (int64_t)sizeof(int64_t);
    }
    return bytes;
}

typedef struct contraction {
    kt_block_network operands;
    kt_block_output output;
} contraction;

static void run_planned(kt_lane *lane, const contraction *job, ketla_report *report) {
    const kt_block_network *operands = &job->operands;
    kt_key key = key_of(lane, operands);
    ketla_block_plan *found = kt_find_plan(lane, key);
    ketla_block_plan *plan =
        found != NULL ? found : kt_make_block_plan(lane, operands, job->output.c);
    if (plan == NULL) {
        return;
    }
    kt_run_block_plan(lane, plan, operands->tensors, &job->output);
    kt_report_plan(&plan->plan, report);
    if (found == NULL) {
        kt_keep_plan(lane, key, plan, bytes_of(plan), kt_free_block_plan);
    }
}

static void contract(kt_lane *lane, const contraction *job, ketla_report *report) {
    const kt_network *network = &job->operands.network;
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        kt_name name = kt_name_operand(network->naming, network->operands, t);
        kt_check_blocks_apart(lane, job->output.name, job->output.c, name.text,
                              &job->operands.tensors[t]);
    }
    if (kt_is_new_blocks(job->output.c)) {
        kt_refuse_capture(lane, "allocates its output");
    }
    if (kt_ok(lane) && kt_is_dense_network(&job->operands) && !kt_is_zero(job->output.alpha)) {
        kt_run_dense_network(lane, &job->operands, &job->output, report);
    } else if (kt_ok(lane)) {
        run_planned(lane, job, report);
    }
}

static bool read_call(kt_lane *lane, kt_naming naming, int64_t count,
                      const ketla_block_tensor *tensors, const ketla_contract_options *options,
                      contraction *job) {
    return kt_read_block_operands(lane, naming, count, tensors, options, false, &job->operands) &&
           kt_check_blocks(lane, job->output.name, job->output.c, KT_OUTPUT);
}

ketla_status ketla_block_tensor_contract(ketla_context *context, ketla_scalar alpha,
                                         const ketla_block_tensor *a, const int32_t *a_labels,
                                         const ketla_block_tensor *b, const int32_t *b_labels,
                                         ketla_scalar beta, ketla_block_tensor *c,
                                         const int32_t *c_labels) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "a", a) && kt_check_pointer(lane, "b", b)) {
        const ketla_block_tensor tensors[] = {*a, *b};
        contraction job = {.output = {alpha, beta, "c", c, &job.operands.network}};
        if (read_call(lane, KT_NAMED_PAIR, 2, tensors, NULL, &job) &&
            kt_make_network(lane, KT_NAMED_PAIR, 2, job.operands.shapes,
                            (const int32_t *[]){a_labels, b_labels}, c->modes, c_labels,
                            &job.operands.network)) {
            contract(lane, &job, &(ketla_report){0});
        }
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_einsum(ketla_context *context, const char *equation, int64_t count,
                                       const ketla_block_tensor *tensors, ketla_block_tensor *c,
                                       const ketla_contract_options *options,
                                       ketla_report *report) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    contraction job = {.output = {ketla_real(1), ketla_real(0), "c", c, &job.operands.network}};
    ketla_report result = {0};
    if (kt_check_struct(lane, "report", report) &&
        read_call(lane, KT_FROM_EQUATION, count, tensors, options, &job) &&
        kt_parse_equation(lane, equation, count, job.operands.shapes, &job.operands.network)) {
        contract(lane, &job, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_block_tensor_network(ketla_context *context, ketla_scalar alpha, int64_t count,
                                        const ketla_block_tensor *tensors,
                                        const int32_t *const *labels, ketla_scalar beta,
                                        ketla_block_tensor *c, const int32_t *c_labels,
                                        const ketla_contract_options *options,
                                        ketla_report *report) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    contraction job = {.output = {alpha, beta, "c", c, &job.operands.network}};
    ketla_report result = {0};
    if (kt_check_struct(lane, "report", report) &&
        read_call(lane, KT_NUMBERED, count, tensors, options, &job) &&
        kt_make_network(lane, KT_NUMBERED, count, job.operands.shapes, labels, c->modes, c_labels,
                        &job.operands.network)) {
        contract(lane, &job, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_block_tensor_permute(ketla_context *context, ketla_scalar alpha,
                                        const ketla_block_tensor *a, const int32_t *order,
                                        ketla_scalar beta, ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    contraction job = {.output = {alpha, beta, "b", b, NULL}};
    if (kt_check_pointer(lane, "a", a) && read_call(lane, KT_NAMED_PAIR, 1, a, NULL, &job)) {
        const int32_t *labels = kt_read_order(lane, a->modes, NULL);
        order = kt_read_order(lane, a->modes, order);
        if (kt_ok(lane) && kt_make_network(lane, KT_NAMED_PAIR, 1, job.operands.shapes, &labels,
                                           a->modes, order, &job.operands.network)) {
            contract(lane, &job, &(ketla_report){0});
        }
    }
    return kt_call_end(lane);
}
