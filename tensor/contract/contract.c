/* The public contractions of dense tensors without a plan: c = alpha (the network) + beta c, where
 * every label that c lacks is summed. A call passes through these stages:
 *
 *   network/equation.c, network.c  read the labels, and number them
 *   network/order.c                chooses which two terms each step contracts
 *   network/steps.c                orders each intermediate's modes, and places it in scratch
 *   contract/call.c                checks and stages the tensors
 *   contract/evaluate.c            runs the steps
 *   contract/pairs.c               decides which tensors of a step are copied
 *   contract/fit.c                 finds the matrices in them
 *   contract/products.c            multiplies those */
#include "core/call.h"
#include "tensor/contract/evaluate.h"

static void contract(kt_lane *lane, const kt_dense_call *call,
                     const ketla_contract_options *options, ketla_report *report) {
    const kt_network *network = call->network;
    int64_t most_entries = kt_order_dense(lane, network, options);
    ketla_dtype dtype = kt_check_dense_call(lane, call, NULL, 0);
    for (int32_t t = 1; t < network->operands && kt_ok(lane); t++) {
        if (call->tensors[t].dtype != call->tensors->dtype) {
            kt_check_tensor_type(lane, kt_name_operand(network->naming, network->operands, t).text,
                                 &call->tensors[t], call->tensors->dtype);
        }
    }
    if (!kt_ok(lane)) {
        return;
    }
    kt_steps steps = kt_dense_steps(lane, network, most_entries, report);
    const ketla_matrix *intermediates = kt_dense_intermediates(lane, &steps, dtype);
    kt_tensor_output output;
    kt_dense_call staged = kt_stage_dense_call(lane, call, NULL, dtype, &output);
    kt_evaluate(lane, &steps, intermediates, &staged);
    kt_close_tensors(lane, &output, 1);
}

ketla_status ketla_contract(ketla_context *context, ketla_scalar alpha, const ketla_tensor *a,
                            const int32_t *a_labels, const ketla_tensor *b, const int32_t *b_labels,
                            ketla_scalar beta, ketla_tensor *c, const int32_t *c_labels) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "a", a) && kt_check_pointer(lane, "b", b) &&
        kt_check_pointer(lane, "c", c)) {
        const ketla_tensor tensors[] = {*a, *b};
        kt_network network;
        if (kt_check_shapes(lane, KT_NAMED_PAIR, 2, tensors) &&
            kt_make_network(lane, KT_NAMED_PAIR, 2, tensors,
                            (const int32_t *[]){a_labels, b_labels}, c->modes, c_labels,
                            &network)) {
            contract(lane, &(kt_dense_call){&network, alpha, tensors, beta, c}, NULL,
                     &(ketla_report){0});
        }
    }
    return kt_call_end(lane);
}

ketla_status ketla_einsum(ketla_context *context, const char *equation, int64_t count,
                          const ketla_tensor *tensors, ketla_tensor *c,
                          const ketla_contract_options *options, ketla_report *report) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    kt_network network;
    ketla_report result = {0};
    if (kt_check_struct(lane, "report", report) &&
        kt_check_shapes(lane, KT_FROM_EQUATION, count, tensors) &&
        kt_parse_equation(lane, equation, count, tensors, &network)) {
        contract(lane, &(kt_dense_call){&network, ketla_real(1), tensors, ketla_real(0), c},
                 options, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}
