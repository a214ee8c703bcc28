/* The public plans of dense contractions. A plan keeps a network with its order. A run checks and
 * stages its tensors as contract.c does, and goes on to:
 *
 *   contract/routes.c    which finds a program or the steps for their layout, in the cache
 *   contract/binding.c   instead, if the plan has bound operands */
#include <stdlib.h>
#include <string.h>

#include "core/call.h"
#include "tensor/contract/binding.h"
#include "tensor/contract/evaluate.h"
#include "tensor/contract/routes.h"
#include "tensor/permute/moves.h"

struct ketla_contract_plan {
    kt_network network;
    ketla_report report;
    kt_binding *binding; /* null without bound operands */
    int64_t arrays[];
};

static void *keep_array(char **next, const void *array, int64_t count, size_t size) {
    void *copy = memcpy(*next, array, (size_t)count * size);
    *next += (size_t)count * size;
    return copy;
}

static ketla_contract_plan *keep_network(kt_lane *lane, kt_network network) {
    int64_t operands = network.operands;
    int64_t total = network.starts[operands + 1];
    int64_t words = 3 * operands + total + 3 * (int64_t)network.label_count;
    ketla_contract_plan *plan =
        kt_ok(lane) ? malloc(sizeof *plan + (size_t)words * sizeof(int32_t)) : NULL;
    if (plan == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a plan");
        return NULL;
    }
    char *next = (char *)plan->arrays;
    network.extents = keep_array(&next, network.extents, network.label_count, sizeof(int64_t));
    network.names = keep_array(&next, network.names, network.label_count, sizeof(int32_t));
    network.labels = keep_array(&next, network.labels, total, sizeof(int32_t));
    network.starts = keep_array(&next, network.starts, operands + 2, sizeof(int32_t));
    network.order = keep_array(&next, network.order, 2 * (operands - 1), sizeof(int32_t));
    plan->network = network;
    return plan;
}

static ketla_contract_plan *make_plan(kt_lane *lane, const kt_network *network,
                                      const ketla_tensor *tensors,
                                      const ketla_contract_options *given, ketla_report *report) {
    ketla_contract_options options;
    if (!kt_read_struct(lane, "options", given, &options, sizeof options)) {
        return NULL;
    }
    options.size = sizeof options;
    bool binds = false;
    for (int32_t t = 0; t < network->operands && options.bound != NULL; t++) {
        binds = binds || options.bound[t] != 0;
    }
    kt_binding *binding = binds ? kt_bind_operands(lane, network, tensors, &options, report) : NULL;
    if (!binds) {
        kt_dense_steps(lane, network, kt_order_dense(lane, network, &options), report);
    }
    ketla_contract_plan *plan = keep_network(lane, *network);
    if (plan == NULL) {
        kt_free_binding(lane, binding);
        return NULL;
    }
    plan->report = *report;
    plan->binding = binding;
    return plan;
}

static bool start_plan(kt_lane *lane, int64_t count, const ketla_tensor *tensors,
                       ketla_contract_plan **plan, const ketla_report *report) {
    if (plan != NULL) {
        *plan = NULL;
    }
    return lane != NULL && kt_check_pointer(lane, "plan", plan) &&
           kt_check_struct(lane, "report", report) &&
           kt_check_shapes(lane, KT_NUMBERED, count, tensors);
}

ketla_status ketla_plan_contract(ketla_context *context, int64_t count, const ketla_tensor *tensors,
                                 const int32_t *const *labels, int64_t c_modes,
                                 const int32_t *c_labels, ketla_contract_plan **plan,
                                 const ketla_contract_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    kt_network network;
    ketla_report result = {0};
    if (start_plan(lane, count, tensors, plan, report) &&
        kt_make_network(lane, KT_NUMBERED, count, tensors, labels, c_modes, c_labels, &network)) {
        *plan = make_plan(lane, &network, tensors, options, &result);
    }
    return lane != NULL ? kt_call_end_reporting(lane, &result, report) : KETLA_ERROR_ARGUMENT;
}

ketla_status ketla_plan_einsum(ketla_context *context, const char *equation, int64_t count,
                               const ketla_tensor *tensors, ketla_contract_plan **plan,
                               const ketla_contract_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    kt_network network;
    ketla_report result = {0};
    if (start_plan(lane, count, tensors, plan, report) &&
        kt_parse_equation(lane, equation, count, tensors, &network)) {
        *plan = make_plan(lane, &network, tensors, options, &result);
    }
    return lane != NULL ? kt_call_end_reporting(lane, &result, report) : KETLA_ERROR_ARGUMENT;
}

static bool check_plan(kt_lane *lane, const ketla_contract_plan *plan) {
    return kt_check_pointer(lane, "plan", plan) &&
           (plan->binding == NULL || kt_check_home(lane, "plan", plan->binding->home));
}

/* Returns a list of all operands, in which the entries of the bound ones are empty. */
static const ketla_tensor *spread_operands(kt_lane *lane, const kt_binding *binding,
                                           const ketla_tensor *unbound) {
    if (binding == NULL) {
        return unbound;
    }
    ketla_tensor *all = kt_host_scratch(lane, binding->operands, sizeof *all);
    for (int32_t t = 0; t < binding->operands && kt_ok(lane); t++) {
        all[t] = binding->bound[t] != 0 ? (ketla_tensor){0} : *unbound++;
    }
    return all;
}

/* The call lists only the unbound operands. */
static void run(kt_lane *lane, kt_binding *binding, kt_dense_call call, ketla_report *report) {
    call.tensors = spread_operands(lane, binding, call.tensors);
    const int32_t *bound = binding != NULL ? binding->bound : NULL;
    ketla_dtype dtype =
        kt_check_dense_call(lane, &call, bound, binding != NULL ? binding->dtype : 0);
    if (!kt_ok(lane)) {
        return;
    }
    kt_tensor_output output;
    kt_dense_call staged = kt_stage_dense_call(lane, &call, bound, dtype, &output);
    if (!kt_ok(lane) || kt_is_zero(call.alpha)) {
        kt_move_tensor(lane, call.alpha, staged.c, staged.beta, staged.c);
    } else if (binding != NULL) {
        kt_run_binding(lane, binding, &staged, report);
    } else {
        kt_run_route(lane, &staged, report);
    }
    kt_close_tensors(lane, &output, 1);
}

ketla_status ketla_contract_plan_run(ketla_context *context, const ketla_contract_plan *plan,
                                     ketla_scalar alpha, const ketla_tensor *tensors,
                                     ketla_scalar beta, ketla_tensor *c, ketla_report *report) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (check_plan(lane, plan) && kt_check_struct(lane, "report", report) &&
        kt_check_pointer(lane, "tensors", tensors)) {
        result = plan->report;
        run(lane, plan->binding, (kt_dense_call){&plan->network, alpha, tensors, beta, c}, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}

/* Returns the number of the first operand that is not bound. */
static int32_t argument_of(const kt_binding *binding) {
    int32_t number = 0;
    while (binding->bound[number] != 0) {
        number++;
    }
    return number;
}

static ketla_tensor row_major_over(const ketla_matrix *vector, kt_term term, const int64_t *shape) {
    return (ketla_tensor){vector->data,
                          shape,
                          NULL,
                          term.count,
                          vector->dtype,
                          vector->space,
                          .device = vector->device};
}

static ketla_status apply_plan(void *user, ketla_context *context, const ketla_matrix *x,
                               const ketla_matrix *y) {
    kt_lane *lane = kt_call_begin_replayable(context, "ketla_contract_plan_run");
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    const ketla_contract_plan *plan = user;
    const kt_network *network = &plan->network;
    kt_term term = kt_term_of(network, network->operands);
    const int64_t *shape = kt_shape_of(lane, network, term);
    if (check_plan(lane, plan)) {
        ketla_tensor image = row_major_over(y, term, shape);
        ketla_tensor argument = row_major_over(x, term, shape);
        run(lane, plan->binding,
            (kt_dense_call){network, ketla_real(1), &argument, ketla_real(0), &image},
            &(ketla_report){0});
    }
    return kt_call_end(lane);
}

static void make_operator(kt_lane *lane, ketla_contract_plan *plan, ketla_operator *a) {
    const kt_network *network = &plan->network;
    int32_t unbound = network->operands;
    for (int32_t t = 0; t < network->operands && plan->binding != NULL; t++) {
        unbound -= plan->binding->bound[t];
    }
    if (plan->binding == NULL || unbound > 1) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the plan has %d bound and %d unbound operands, and an operator must have some "
                "that are bound and 1 that is not",
                network->operands - unbound, unbound);
        return;
    }
    kt_term x = kt_term_of(network, argument_of(plan->binding));
    kt_term y = kt_term_of(network, network->operands);
    bool same = x.count == y.count;
    for (int32_t i = 0; i < x.count && same; i++) {
        same = network->extents[x.labels[i]] == network->extents[y.labels[i]];
    }
    if (!same) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the plan's result has another shape than its unbound operand %d",
                argument_of(plan->binding));
        return;
    }
    *a = ketla_callback_operator(plan->binding->dtype, kt_size_of(network, y), apply_plan, plan);
}

ketla_status ketla_contract_plan_operator(ketla_context *context, ketla_contract_plan *plan,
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

const int32_t *ketla_contract_plan_order(const ketla_contract_plan *plan) {
    return plan != NULL ? plan->network.order : NULL;
}

int64_t ketla_contract_plan_shape(const ketla_contract_plan *plan, int64_t *shape) {
    if (plan == NULL) {
        return -1;
    }
    kt_term result = kt_term_of(&plan->network, plan->network.operands);
    for (int32_t i = 0; i < result.count && shape != NULL; i++) {
        shape[i] = plan->network.extents[result.labels[i]];
    }
    return result.count;
}

ketla_status ketla_contract_plan_free(ketla_context *context, ketla_contract_plan *plan) {
    if (plan == NULL || plan->binding == NULL) {
        free(plan);
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_plan(lane, plan)) {
        kt_free_binding(lane, plan->binding);
        free(plan);
    }
    return kt_call_end(lane);
}
