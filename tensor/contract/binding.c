#include "tensor/contract/binding.h"

#include <stdlib.h>

#include "core/call.h"
#include "core/primitives.h"
#include "tensor/contract/evaluate.h"
#include "tensor/contract/recipes.h"
#include "tensor/contract/routes.h"
#include "tensor/operands/staging.h"
#include "tensor/permute/moves.h"

/* Scaled moves find most of their sources in the cache, and are so much faster than their price. */
enum { MOVES_ADVANTAGE = 2 };

/* Checks the bound operands and the others' types, and returns the type of the result. */
static ketla_dtype check_operands(kt_lane *lane, const kt_network *network,
                                  const ketla_tensor *tensors, const int32_t *bound) {
    ketla_dtype dtype = tensors->dtype;
    int32_t unbound = 0;
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        kt_name name = kt_name_operand(network->naming, network->operands, t);
        const ketla_tensor empty =
            ketla_tensor_view(tensors[t].dtype, NULL, 1, (const int64_t[]){0}, NULL);
        if (kt_check_tensor(lane, name.text, bound[t] != 0 ? &tensors[t] : &empty, KT_INPUT)) {
            dtype = kt_joint_type(lane, dtype, name.text, &tensors[t]);
        }
        unbound += bound[t] == 0;
    }
    if (unbound == 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "every operand is bound, and one at least must not be");
    }
    return dtype;
}

static bool is_row_major(const ketla_tensor *a) {
    bool follows = true;
    for (int64_t i = a->modes - 1, stride = 1; i >= 0 && a->strides != NULL; i--) {
        follows = follows && (a->shape[i] == 1 || a->strides[i] == stride);
        stride *= a->shape[i];
    }
    return follows;
}

static ketla_matrix entries_of(const ketla_tensor *a) {
    return kt_tensor_run(a, kt_entries(a->modes, a->shape));
}

/* Returns the tensor itself if it is row-major and not conjugated, and else such a copy in scratch,
 * which gets the entries if `load` is set. */
static ketla_tensor in_row_major(kt_lane *lane, const ketla_tensor *a, bool load) {
    if (is_row_major(a) && !kt_is_conjugated_tensor(a)) {
        return *a;
    }
    ketla_tensor copy = kt_tensor_scratch(lane, a->dtype, a->modes, a->shape);
    if (load) {
        kt_mark mark = kt_scratch_mark(lane);
        ketla_tensor staged = kt_stage_tensor(lane, a, true);
        kt_move_tensor(lane, ketla_real(1), &staged, ketla_real(0), &copy);
        kt_scratch_release(lane, mark);
    }
    return copy;
}

/* Batched GEMM can take a thin step where it lies, and then beats a program that packs it.
 * It also beats scaled moves that have to pick single entries. */
static bool are_steps_faster(kt_lane *lane, const kt_network *network, const kt_binding *self,
                             bool has_sparse) {
    ketla_tensor *outlines = kt_host_scratch(lane, network->operands + 1, sizeof *outlines);
    for (int32_t t = 0; t <= network->operands && kt_ok(lane); t++) {
        outlines[t] = kt_outline_term(lane, network, self->dtype, kt_term_of(network, t));
    }
    if (!kt_ok(lane)) {
        return false;
    }
    const kt_dense_call call = {network, .tensors = outlines, .c = outlines + network->operands};
    double cost = kt_cost_of_steps(lane, network, kt_price_steps(lane, &call).cost);
    return (has_sparse ? MOVES_ADVANTAGE : 1) * cost <
           kt_program_cost(lane, &self->packed.recipe, self->bound);
}

/* Chooses the order, and makes the program unless the steps are faster. */
static void pack(kt_lane *lane, const kt_network *network, const ketla_tensor *tensors,
                 const ketla_contract_options *options, kt_binding *self, ketla_report *report) {
    kt_recipe *recipe = &self->packed.recipe;
    ketla_matrix *values = kt_host_scratch(lane, network->operands + 1, sizeof *values);
    for (int32_t t = 0; t <= network->operands && kt_ok(lane); t++) {
        values[t] = ketla_vector(self->dtype, NULL, 0);
        if (t < network->operands && self->bound[t] != 0) {
            ketla_tensor plain = tensors[t];
            plain.flags = 0;
            plain = in_row_major(lane, &plain, true);
            plain.flags = tensors[t].flags;
            values[t] = entries_of(&plain);
        }
    }
    int64_t most_entries = kt_write_dense_recipe(lane, network, values, options, recipe);
    kt_dense_steps(lane, network, most_entries, report);
    bool has_sparse = false;
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        has_sparse = has_sparse || recipe->leaves[t].sparse;
        values[t] = recipe->leaves[t].to_bind ? values[t] : (ketla_matrix){0};
    }
    if (kt_ok(lane) && !are_steps_faster(lane, network, self, has_sparse)) {
        kt_finish_plan(lane, &self->packed, values);
    } else {
        kt_free_holding(&recipe->memory);
        *recipe = (kt_recipe){0};
    }
}

static void keep_plain(kt_lane *lane, const ketla_tensor *tensors, kt_binding *self) {
    for (int32_t t = 0; t < self->operands && kt_ok(lane); t++) {
        if (self->bound[t] != 0) {
            kt_mark mark = kt_scratch_mark(lane);
            self->plain[t] =
                kt_allocate_tensor(lane, self->dtype, tensors[t].modes, tensors[t].shape, false);
            ketla_tensor staged = kt_stage_in_type(lane, &tensors[t], self->dtype);
            ketla_tensor copy = kt_with_strides(lane, self->plain[t]);
            kt_move_tensor(lane, ketla_real(1), &staged, ketla_real(0), &copy);
            kt_scratch_release(lane, mark);
        }
    }
}

static bool is_packed(const kt_binding *self) {
    return self->packed.recipe.operands > 0;
}

kt_binding *kt_bind_operands(kt_lane *lane, const kt_network *network, const ketla_tensor *tensors,
                             const ketla_contract_options *options, ketla_report *report) {
    int32_t operands = network->operands;
    kt_refuse_capture(lane, "binds operands");
    ketla_dtype dtype = check_operands(lane, network, tensors, options->bound);
    size_t bytes = sizeof(kt_binding) + (size_t)operands * (sizeof(ketla_tensor) + sizeof(int32_t));
    kt_binding *self = kt_ok(lane) ? calloc(1, bytes) : NULL;
    if (self == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a plan");
        return NULL;
    }
    *self = (kt_binding){kt_home_of(lane), dtype, operands,
                         .bound = (int32_t *)(self->plain + operands)};
    for (int32_t t = 0; t < operands; t++) {
        self->bound[t] = options->bound[t] != 0;
    }
    if (kt_can_compile(lane, network)) {
        kt_mark mark = kt_scratch_mark(lane);
        pack(lane, network, tensors, options, self, report);
        kt_scratch_release(lane, mark);
    } else {
        kt_dense_steps(lane, network, kt_order_dense(lane, network, options), report);
    }
    if (!is_packed(self)) {
        keep_plain(lane, tensors, self);
    } else if (kt_ok(lane)) {
        kt_report_plan(&self->packed, report);
    }
    if (!kt_ok(lane)) {
        kt_free_binding(lane, self);
        return NULL;
    }
    return self;
}

static void run_packed(kt_lane *lane, kt_binding *self, const kt_dense_call *call) {
    ketla_matrix *values = kt_host_scratch(lane, self->operands, sizeof *values);
    for (int32_t t = 0; t < self->operands && kt_ok(lane); t++) {
        values[t] = (ketla_matrix){0};
        if (self->bound[t] == 0) {
            ketla_tensor plain = in_row_major(lane, &call->tensors[t], true);
            values[t] = entries_of(&plain);
        }
    }
    ketla_tensor result = in_row_major(lane, call->c, false);
    if (result.data == call->c->data) {
        kt_run_plan(lane, &self->packed, call->alpha, values, call->beta, entries_of(&result));
        return;
    }
    kt_run_plan(lane, &self->packed, call->alpha, values, ketla_real(0), entries_of(&result));
    kt_move_tensor(lane, ketla_real(1), &result, call->beta, call->c);
}

void kt_run_binding(kt_lane *lane, kt_binding *binding, const kt_dense_call *call,
                    ketla_report *report) {
    if (is_packed(binding)) {
        run_packed(lane, binding, call);
        kt_report_plan(&binding->packed, report);
        return;
    }
    ketla_tensor *all = kt_host_scratch(lane, binding->operands, sizeof *all);
    for (int32_t t = 0; t < binding->operands && kt_ok(lane); t++) {
        all[t] =
            binding->bound[t] != 0 ? kt_with_strides(lane, binding->plain[t]) : call->tensors[t];
    }
    kt_run_route(lane, &(kt_dense_call){call->network, call->alpha, all, call->beta, call->c},
                 report);
}

void kt_free_binding(kt_lane *lane, kt_binding *binding) {
    if (binding == NULL) {
        return;
    }
    for (int32_t t = 0; t < binding->operands; t++) {
        kt_free_tensor(lane, binding->plain[t]);
    }
    kt_clear_plan(lane, &binding->packed);
    free(binding);
}
