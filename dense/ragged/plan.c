/* The public calls that truncate a batch. The ranks are not known in advance, so a plan keeps the
 * factors until the caller has made room for them:
 *
 *   kt_factor_batch            factors all blocks into the plan's store (batch.c)
 *   kt_cut_batch               cuts all their values together, and sets each rank (cut.c)
 *   ketla_ragged_plan_cut      optionally replaces those ranks by the caller's
 *   ketla_ragged_plan_extract  copies the kept parts to the caller's arrays (outputs.c) */
#include <math.h>
#include <stdlib.h>

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "dense/common/truncation.h"
#include "dense/ragged/cut.h"
#include "dense/ragged/outputs.h"
#include "dense/ragged/truncate.h"

struct ketla_ragged_plan {
    kt_home home;
    kt_batch batch;
    kt_rescaling rescaling;
    ketla_absorb absorb;
    kt_batch_block blocks[];
};

static void destroy(kt_lane *lane, ketla_ragged_plan *plan) {
    if (plan != NULL) {
        kt_deallocate(lane, plan->batch.store);
        free(plan->batch.values);
        free(plan);
    }
}

static void *allocate(kt_lane *lane, size_t bytes) {
    void *memory = kt_ok(lane) ? calloc(1, bytes) : NULL;
    if (memory == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a plan");
    }
    return memory;
}

static ketla_ragged_plan *build(kt_lane *lane, kt_block_kind kind, int64_t count,
                                const ketla_matrix *a, const ketla_truncation *rule,
                                const ketla_ragged_options *options, ketla_report *report) {
    ketla_ragged_plan *plan = allocate(lane, sizeof *plan + (size_t)count * sizeof(kt_batch_block));
    if (plan == NULL) {
        return NULL;
    }
    kt_batch *batch = &plan->batch;
    plan->home = kt_home_of(lane);
    plan->absorb = rule->absorb;
    *batch =
        (kt_batch){kind,
                   .count = count,
                   .blocks = plan->blocks,
                   .truncated = true,
                   .may_be_recut = options->final_cut == 0,
                   .by_modulus = kind == KT_BLOCK_EIGH && rule->by == KETLA_TRUNCATE_BY_MODULUS};
    kt_lay_out_batch(lane, a, false, batch);
    if (KT_CHECK_OPERANDS(lane, {"spectrum", rule->spectrum, KT_OPTIONAL_OUTPUT})) {
        kt_check_cut(lane, batch, rule, options);
    }
    batch->values = allocate(lane, (size_t)(batch->value_count + 1) * sizeof *batch->values);
    batch->store = kt_allocate(lane, batch->dtype, batch->element_count, 1);
    plan->rescaling = kt_truncate_batch(lane, a, rule, options, batch, report);
    /* Another context may use the plan at once. */
    kt_wait(lane);
    if (!kt_ok(lane)) {
        destroy(lane, plan);
        return NULL;
    }
    return plan;
}

static ketla_status make_plan(kt_lane *lane, kt_block_kind kind, int64_t count,
                              const ketla_matrix *a, const ketla_truncation *truncation,
                              ketla_ragged_plan **plan, int64_t *ranks,
                              const ketla_ragged_options *given, ketla_report *report) {
    if (plan != NULL) {
        *plan = NULL;
    }
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_ragged_options options;
    ketla_truncation rule;
    ketla_report result = {0};
    if (kt_check_pointer(lane, "plan", plan) && kt_read_truncation(lane, truncation, &rule) &&
        kt_read_batch_options(lane, count, a, given, true, &options) &&
        kt_check_struct(lane, "report", report) &&
        kt_check_batch_operands(lane, count, a, &(kt_batch_outputs){0})) {
        *plan = build(lane, kind, count, a, &rule, &options, &result);
        for (int64_t i = 0; i < count && ranks != NULL && *plan != NULL; i++) {
            ranks[i] = (*plan)->blocks[i].rank;
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_plan_ragged_svd(ketla_context *context, int64_t count, const ketla_matrix *a,
                                   const ketla_truncation *truncation, ketla_ragged_plan **plan,
                                   int64_t *ranks, const ketla_ragged_options *options,
                                   ketla_report *report) {
    return make_plan(kt_call_begin(context, __func__), KT_BLOCK_SVD, count, a, truncation, plan,
                     ranks, options, report);
}

ketla_status ketla_plan_ragged_eigh(ketla_context *context, int64_t count, const ketla_matrix *a,
                                    const ketla_truncation *truncation, ketla_ragged_plan **plan,
                                    int64_t *ranks, const ketla_ragged_options *options,
                                    ketla_report *report) {
    return make_plan(kt_call_begin(context, __func__), KT_BLOCK_EIGH, count, a, truncation, plan,
                     ranks, options, report);
}

static bool check_ranks(kt_lane *lane, const kt_batch *batch, const int64_t *ranks) {
    if (!batch->may_be_recut) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the plan was made with final_cut, so its cut cannot be replaced");
    }
    kt_check_list(lane, "ranks", ranks, batch->count);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        kt_check_range(lane, "its rank", ranks[i], 0, kt_block_order(&batch->blocks[i]));
        kt_blame(lane, "block", i);
    }
    return kt_ok(lane);
}

ketla_status ketla_ragged_plan_cut(ketla_context *context, ketla_ragged_plan *plan,
                                   const int64_t *ranks, double divisor) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (!(divisor > 0 && isfinite(divisor))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "divisor is %g, and must be finite and positive",
                divisor);
    }
    if (kt_check_pointer(lane, "plan", plan) && kt_check_home(lane, "plan", plan->home) &&
        check_ranks(lane, &plan->batch, ranks)) {
        for (int64_t i = 0; i < plan->batch.count; i++) {
            plan->blocks[i].rank = ranks[i];
        }
        plan->rescaling = (kt_rescaling){1.0, divisor};
    }
    return kt_call_end(lane);
}

ketla_status ketla_ragged_plan_extract(ketla_context *context, const ketla_ragged_plan *plan,
                                       const ketla_matrix *left, const ketla_matrix *values,
                                       const ketla_matrix *right) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "plan", plan) && kt_check_home(lane, "plan", plan->home)) {
        bool eigh = plan->batch.kind == KT_BLOCK_EIGH;
        kt_batch_outputs out = {left,    values, right, "left",          "values",
                                "right", false,  eigh,  plan->rescaling, plan->absorb};
        if (eigh && right != NULL) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "right must be null for a plan of eigh");
        }
        if (kt_ok(lane) && kt_check_batch_operands(lane, plan->batch.count, NULL, &out) &&
            kt_check_batch_shapes(lane, &plan->batch, &out)) {
            kt_write_batch(lane, &plan->batch, &out);
        }
    }
    return kt_call_end(lane);
}

ketla_status ketla_ragged_plan_free(ketla_context *context, ketla_ragged_plan *plan) {
    if (plan == NULL) {
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_home(lane, "plan", plan->home)) {
        destroy(lane, plan);
    }
    return kt_call_end(lane);
}
