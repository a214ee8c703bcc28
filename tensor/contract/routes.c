#include "tensor/contract/routes.h"

#include <stdlib.h>

#include "core/primitives.h"
#include "tensor/contract/evaluate.h"
#include "tensor/contract/recipes.h"
#include "tensor/contract/slices.h"
#include "tensor/plan/plan.h"

/* The first word of this file's keys. */
enum { DENSE_ROUTE = 'd' };

/* A program saves only the host's work, since the steps can copy and multiply just as it does. So
 * none is compiled where that work is less than this part of the whole. */
static const double least_saving = 0.05;

typedef struct route {
    int64_t scratch; /* the entries that the steps take */
    kt_plan plan;    /* all zero if there is no program */
} route;

/* The host plans a step in about the time of a call. */
double kt_cost_of_steps(kt_lane *lane, const kt_network *network, double price) {
    return price + (double)(network->operands - 1) * (double)kt_tuning_of(lane)->call_cost;
}

static bool is_aligned(const ketla_tensor *a) {
    return kt_is_ready(ketla_vector(a->dtype, a->data, 1));
}

static const ketla_tensor *tensor_of(const kt_dense_call *call, int32_t number) {
    return number < call->network->operands ? &call->tensors[number] : call->c;
}

static kt_key key_of(kt_lane *lane, const kt_dense_call *call) {
    const kt_network *network = call->network;
    int64_t operands = network->operands;
    kt_key key =
        kt_key_of_network(lane, DENSE_ROUTE, network, 3 * operands + network->starts[operands + 1]);
    if (key.words == NULL) {
        return key;
    }
    key.words[key.length++] = call->c->dtype;
    for (int64_t i = 0; i < 2 * (operands - 1); i++) {
        key.words[key.length++] = network->order[i];
    }
    for (int32_t t = 0; t <= operands; t++) {
        const ketla_tensor *a = tensor_of(call, t);
        key.words[key.length++] = 2 * kt_is_conjugated_tensor(a) + is_aligned(a);
        for (int64_t i = 0; i < a->modes; i++) {
            key.words[key.length++] = a->strides[i];
        }
    }
    return key;
}

static bool suits_a_program(kt_lane *lane, const kt_dense_call *call) {
    bool suits = !lane->capturing && !kt_is_conjugated_tensor(call->c);
    for (int32_t t = 0; t <= call->network->operands; t++) {
        suits = suits && is_aligned(tensor_of(call, t)) && kt_span_of(tensor_of(call, t)) > 0;
    }
    return suits && kt_can_compile(lane, call->network);
}

static void free_route(kt_lane *lane, void *own) {
    kt_clear_plan(lane, &((route *)own)->plan);
    free(own);
}

static route *make_route(kt_lane *lane, const kt_dense_call *call) {
    route *self = kt_ok(lane) ? calloc(1, sizeof *self) : NULL;
    if (self == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a plan");
        return NULL;
    }
    kt_mark mark = kt_scratch_mark(lane);
    kt_price price = kt_price_steps(lane, call);
    double cost = kt_cost_of_steps(lane, call->network, price.cost);
    self->scratch = price.scratch;
    if (cost - price.cost >= least_saving * cost && suits_a_program(lane, call)) {
        kt_recipe *recipe = &self->plan.recipe;
        kt_write_strided_recipe(lane, call->network, call->tensors, call->c, recipe);
        if (kt_program_cost(lane, recipe, NULL) <= cost) {
            kt_finish_plan(lane, &self->plan, NULL);
        } else {
            kt_free_holding(&recipe->memory);
            *recipe = (kt_recipe){0};
        }
    }
    kt_scratch_release(lane, mark);
    return self;
}

static void run_program(kt_lane *lane, kt_plan *plan, const kt_dense_call *call) {
    int32_t operands = call->network->operands;
    ketla_matrix *values = kt_host_scratch(lane, operands + 1, sizeof *values);
    if (values == NULL) {
        return;
    }
    for (int32_t t = 0; t <= operands; t++) {
        values[t] = kt_tensor_run(tensor_of(call, t), kt_span_of(tensor_of(call, t)));
    }
    kt_run_plan(lane, plan, call->alpha, values, call->beta, values[operands]);
}

static void follow(kt_lane *lane, route *self, const kt_dense_call *call, ketla_report *report) {
    ketla_dtype dtype = call->c->dtype;
    const kt_compiled *whole = &self->plan.whole;
    if (whole->program != NULL &&
        whole->needs.scratch <= kt_room_for(lane, dtype, whole->needs.scratch)) {
        run_program(lane, &self->plan, call);
        return;
    }
    int64_t room = self->scratch > 0 ? kt_room_for(lane, dtype, self->scratch) : 0;
    if (self->scratch <= room ||
        !kt_evaluate_in_slices(lane, call, kt_room_for_slices(lane, room), report)) {
        kt_steps steps = kt_lay_out_steps(lane, call->network);
        kt_evaluate(lane, &steps, kt_dense_intermediates(lane, &steps, dtype), call);
    }
}

void kt_run_route(kt_lane *lane, const kt_dense_call *call, ketla_report *report) {
    kt_key key = key_of(lane, call);
    route *found = kt_find_plan(lane, key);
    route *self = found != NULL ? found : make_route(lane, call);
    if (self != NULL && kt_ok(lane)) {
        follow(lane, self, call, report);
    }
    if (self != NULL && found == NULL) {
        int64_t bytes = self->plan.recipe.memory.bytes + self->plan.whole.bytes;
        kt_keep_plan(lane, key, self, (int64_t)sizeof *self + bytes, free_route);
    }
}
