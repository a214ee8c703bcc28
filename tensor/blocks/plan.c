/* The public plans of block-sparse contractions. */
#include "core/call.h"
#include "tensor/blocks/widened.h"

static bool start_plan(kt_lane *lane, kt_naming naming, int64_t count,
                       const ketla_block_tensor *tensors, ketla_block_plan **plan,
                       const ketla_contract_options *options, const ketla_report *report,
                       kt_block_network *job) {
    if (plan != NULL) {
        *plan = NULL;
    }
    return lane != NULL && kt_check_pointer(lane, "plan", plan) &&
           kt_check_struct(lane, "report", report) &&
           kt_read_block_operands(lane, naming, count, tensors, options, true, job);
}

static ketla_status end_plan(kt_lane *lane, const kt_block_network *job, ketla_block_plan **plan,
                             ketla_report *report) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (kt_ok(lane) && plan != NULL && (*plan = kt_make_block_plan(lane, job, NULL)) != NULL) {
        kt_report_plan(&(*plan)->plan, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_plan_block_network(ketla_context *context, int64_t count,
                                      const ketla_block_tensor *tensors,
                                      const int32_t *const *labels, int64_t c_modes,
                                      const int32_t *c_labels, ketla_block_plan **plan,
                                      const ketla_contract_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    kt_block_network job;
    if (start_plan(lane, KT_NUMBERED, count, tensors, plan, options, report, &job)) {
        kt_make_network(lane, KT_NUMBERED, count, job.shapes, labels, c_modes, c_labels,
                        &job.network);
    }
    return end_plan(lane, &job, plan, report);
}

ketla_status ketla_plan_block_einsum(ketla_context *context, const char *equation, int64_t count,
                                     const ketla_block_tensor *tensors, ketla_block_plan **plan,
                                     const ketla_contract_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    kt_block_network job;
    if (start_plan(lane, KT_FROM_EQUATION, count, tensors, plan, options, report, &job)) {
        kt_parse_equation(lane, equation, count, job.shapes, &job.network);
    }
    return end_plan(lane, &job, plan, report);
}

static bool check_plan(kt_lane *lane, const ketla_block_plan *plan) {
    return kt_check_pointer(lane, "plan", plan) && kt_check_home(lane, "plan", plan->plan.home);
}

static bool is_conjugate_view(const kt_planned_tensor *tensor) {
    return tensor->structure != tensor->layout->forms;
}

static void check_operand(kt_lane *lane, const char *name, const ketla_block_tensor *a,
                          const kt_planned_tensor *planned, const ketla_block_tensor *c) {
    bool widened = kt_is_widened(planned->values.dtype, a->values.dtype);
    ketla_dtype dtype = widened ? a->values.dtype : planned->values.dtype;
    if (kt_check_blocks(lane, name, a, KT_INPUT) && kt_check_blocks_apart(lane, "c", c, name, a) &&
        kt_check_structure(lane, name, a, planned->structure, dtype, NULL) &&
        ((!widened && kt_is_conjugated(a->values) != kt_is_conjugated(planned->values)) ||
         (a->layout->symmetry.fermionic != 0 &&
          ((a->flags & KETLA_FLAG_CONJUGATE) != 0) != is_conjugate_view(planned)))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s must be a conjugate view if the plan was made with one, and only then", name);
    }
}

ketla_status ketla_block_plan_run(ketla_context *context, ketla_block_plan *plan,
                                  ketla_scalar alpha, const ketla_block_tensor *tensors,
                                  ketla_scalar beta, ketla_block_tensor *c, ketla_report *report) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (check_plan(lane, plan) && kt_check_pointer(lane, "tensors", tensors) &&
        kt_check_struct(lane, "report", report) && kt_check_blocks(lane, "c", c, KT_OUTPUT)) {
        int32_t operands = plan->plan.recipe.operands;
        ketla_block_tensor *all = kt_host_scratch(lane, operands, sizeof *all);
        for (int32_t t = 0; t < operands && kt_ok(lane); t++) {
            all[t] = plan->tensors[t].bound ? (ketla_block_tensor){0} : *tensors++;
            if (!plan->tensors[t].bound) {
                check_operand(lane, kt_name_operand(KT_NUMBERED, operands, t).text, &all[t],
                              &plan->tensors[t], c);
            }
        }
        int split = kt_ok(lane) ? kt_count_split_operands(lane, plan, all) : 0;
        kt_run_block_plan(lane, plan, all, &(kt_block_output){alpha, beta, "c", c, NULL});
        kt_report_plan(&plan->plan, &result);
        result.products <<= split;
    }
    return kt_call_end_reporting(lane, &result, report);
}

/* Returns the first operand that is not bound. */
static const kt_planned_tensor *argument_of(const ketla_block_plan *plan) {
    const kt_planned_tensor *tensor = plan->tensors;
    while (tensor->bound) {
        tensor++;
    }
    return tensor;
}

static ketla_block_tensor view_of(const kt_planned_tensor *tensor, ketla_matrix values) {
    return (ketla_block_tensor){tensor->layout, values, .modes = tensor->structure->modes};
}

static ketla_status apply_plan(void *user, ketla_context *context, const ketla_matrix *x,
                               const ketla_matrix *y) {
    const ketla_block_tensor vector = view_of(argument_of(user), *x);
    ketla_block_tensor image = view_of(argument_of(user), *y);
    return ketla_block_plan_run(context, user, ketla_real(1), &vector, ketla_real(0), &image, NULL);
}

static void make_operator(kt_lane *lane, ketla_block_plan *plan, ketla_operator *a) {
    const kt_recipe *recipe = &plan->plan.recipe;
    const kt_planned_tensor *x = argument_of(plan);
    const kt_planned_tensor *y = &plan->tensors[recipe->operands];
    int32_t unbound = 0;
    for (int32_t t = 0; t < recipe->operands; t++) {
        unbound += !plan->tensors[t].bound;
    }
    int64_t order = y->layout->offsets[y->layout->count];
    const ketla_block_tensor image = view_of(y, ketla_vector(recipe->dtype, NULL, order));
    if (unbound > 1) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the plan has %d unbound operands, and an operator must have 1", unbound);
    } else if (is_conjugate_view(x) || kt_is_conjugated(x->values)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the plan's unbound operand is a conjugate view, so it is no linear operator");
    } else if (kt_check_structure(lane, "the plan's result, as its unbound operand,", &image,
                                  x->structure, x->values.dtype, NULL)) {
        *a = ketla_callback_operator(recipe->dtype, order, apply_plan, plan);
    }
}

ketla_status ketla_block_plan_operator(ketla_context *context, ketla_block_plan *plan,
                                       ketla_operator *a) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_plan(lane, plan) && kt_check_pointer(lane, "a", a)) {
        make_operator(lane, plan, a);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_plan_describe(ketla_context *context, const ketla_block_plan *plan,
                                       ketla_block_plan_info *info) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "plan", plan) && kt_check_pointer(lane, "info", info) &&
        kt_check_struct(lane, "info", info)) {
        const kt_plan *own = &plan->plan;
        const kt_planned_tensor *result = &plan->tensors[own->recipe.operands];
        ketla_dtype dtype = own->recipe.dtype;
        ketla_block_plan_info ours = {.operands = own->recipe.operands,
                                      .order = plan->order,
                                      .dtype = dtype,
                                      .modes = result->structure->modes,
                                      .layout = result->layout,
                                      .bound_bytes = kt_bytes(dtype, own->bound.rows, 1),
                                      .scratch_bytes =
                                          kt_bytes(dtype, own->latest->needs.scratch, 1),
                                      .slices = own->latest->slices};
        kt_write_struct(&ours, sizeof ours, info);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_plan_free(ketla_context *context, ketla_block_plan *plan) {
    if (plan == NULL) {
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_plan(lane, plan)) {
        kt_free_block_plan(lane, plan);
    }
    return kt_call_end(lane);
}
