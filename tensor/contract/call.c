#include "tensor/contract/call.h"

#include <stdlib.h>
#include <string.h>

#include "core/call.h"
#include "core/primitives.h"
#include "tensor/network/order.h"
#include "tensor/operands/staging.h"
#include "tensor/permute/moves.h"

/* The order of fewer operands is found as quickly as it is looked up. */
enum { FEWEST_CACHED_OPERANDS = 6 };

/* The first word of this file's keys. */
enum { DENSE_ORDER = 'o' };

kt_key kt_key_of_network(kt_lane *lane, int64_t kind, const kt_network *network, int64_t more) {
    int64_t starts = network->operands + 2;
    int64_t labels = network->starts[starts - 1];
    int64_t length = 2 + starts + labels + network->label_count;
    int64_t *words = kt_host_scratch(lane, length + more, sizeof *words);
    if (words == NULL) {
        return (kt_key){0};
    }
    words[0] = kind;
    words[1] = network->operands;
    for (int64_t i = 0; i < starts + labels; i++) {
        words[2 + i] = i < starts ? network->starts[i] : network->labels[i - starts];
    }
    memcpy(words + 2 + starts + labels, network->extents,
           (size_t)network->label_count * sizeof *words);
    return (kt_key){words, length};
}

static void free_order(kt_lane *lane, void *order) {
    (void)lane;
    free(order);
}

static void recall_or_search(kt_lane *lane, const kt_network *network, int64_t most) {
    size_t bytes = 2 * (size_t)(network->operands - 1) * sizeof *network->order;
    kt_key key = kt_key_of_network(lane, DENSE_ORDER, network, 1);
    if (key.words == NULL) {
        return;
    }
    key.words[key.length++] = most;
    int32_t *order = kt_find_plan(lane, key);
    if (order != NULL) {
        memcpy(network->order, order, bytes);
        return;
    }
    kt_search_dense_order(lane, network, most);
    if ((order = malloc(bytes)) != NULL) {
        kt_keep_plan(lane, key, memcpy(order, network->order, bytes), (int64_t)bytes, free_order);
    }
}

int64_t kt_order_dense(kt_lane *lane, const kt_network *network,
                       const ketla_contract_options *options) {
    int64_t most = 0;
    if (kt_read_order_options(lane, network, options, &most)) {
        (network->operands >= FEWEST_CACHED_OPERANDS ? recall_or_search
                                                     : kt_search_dense_order)(lane, network, most);
    }
    return most;
}

ketla_dtype kt_joint_type(kt_lane *lane, ketla_dtype dtype, const char *name,
                          const ketla_tensor *a) {
    if (ketla_dtype_real(a->dtype) != ketla_dtype_real(dtype)) {
        kt_check_tensor_type(lane, name, a, dtype);
    }
    return ketla_dtype_is_complex(a->dtype) ? a->dtype : dtype;
}

ketla_dtype kt_check_dense_call(kt_lane *lane, const kt_dense_call *call, const int32_t *bound,
                                ketla_dtype dtype) {
    const kt_network *network = call->network;
    if (!kt_check_pointer(lane, "tensors", call->tensors) ||
        !kt_check_tensor(lane, "c", call->c, KT_OUTPUT)) {
        return dtype;
    }
    dtype = bound != NULL ? dtype : call->tensors->dtype;
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        const ketla_tensor *a = &call->tensors[t];
        kt_name name = kt_name_operand(network->naming, network->operands, t);
        if ((bound != NULL && bound[t] != 0) || !kt_check_tensor(lane, name.text, a, KT_INPUT)) {
            continue;
        }
        ketla_dtype joint = kt_joint_type(lane, dtype, name.text, a);
        if (bound != NULL && joint != dtype) {
            kt_check_tensor_type(lane, name.text, a, dtype);
        }
        dtype = joint;
        if (kt_ok(lane) && kt_check_against_network(lane, network, t, a)) {
            kt_check_apart(lane, "c", call->c, name.text, a);
        }
    }
    if (kt_ok(lane) && kt_check_against_network(lane, network, network->operands, call->c) &&
        kt_check_scalar(lane, "alpha", call->alpha, dtype)) {
        kt_check_scalar(lane, "beta", call->beta, dtype);
    }
    return dtype;
}

int64_t kt_span_of(const ketla_tensor *a) {
    int64_t span = 1;
    for (int64_t i = 0; i < a->modes; i++) {
        if (a->shape[i] == 0 || (a->shape[i] > 1 && a->strides[i] < 0)) {
            return a->shape[i] == 0 ? 0 : -1;
        }
        span = kt_size_sum(span, kt_size_product(a->shape[i] - 1, kt_max(a->strides[i], 0)));
    }
    return span;
}

/* A tensor without gaps is converted as one run of memory, and any other is packed first. */
ketla_tensor kt_stage_in_type(kt_lane *lane, const ketla_tensor *outside, ketla_dtype dtype) {
    ketla_tensor a = kt_stage_tensor(lane, outside, true);
    if (a.dtype == dtype || !kt_ok(lane)) {
        return a;
    }
    int64_t span = kt_span_of(&a);
    if (span < 0 || span > kt_entries(a.modes, a.shape)) {
        ketla_tensor packed = kt_tensor_scratch(lane, a.dtype, a.modes, a.shape);
        kt_move_tensor(lane, ketla_real(1), &a, ketla_real(0), &packed);
        span = kt_entries(a.modes, a.shape);
        a = packed;
    }
    ketla_matrix run = kt_scratch(lane, dtype, span, 1);
    kt_copy(lane, kt_tensor_run(&a, span), run);
    return (ketla_tensor){run.data, a.shape,   a.strides,           a.modes,
                          dtype,    run.space, .device = run.device};
}

kt_dense_call kt_stage_dense_call(kt_lane *lane, const kt_dense_call *call, const int32_t *bound,
                                  ketla_dtype dtype, kt_tensor_output *output) {
    const kt_network *network = call->network;
    kt_term result = kt_term_of(network, network->operands);
    *output = kt_open_tensor(lane, "c", call->c, dtype, result.count,
                             kt_shape_of(lane, network, result), call->beta);
    ketla_tensor *staged = kt_host_scratch(lane, network->operands, sizeof *staged);
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        bool unread = kt_is_zero(call->alpha) || (bound != NULL && bound[t] != 0);
        staged[t] = unread ? (ketla_tensor){0} : kt_stage_in_type(lane, &call->tensors[t], dtype);
    }
    return (kt_dense_call){network, call->alpha, staged, output->beta, &output->work};
}
