#include "tests/stress/mixed_operands.h"

#include "tests/sparse/checked.h"

static void make_outputs(setting at, mixed_operands *on) {
    setting real = with_real_type(at);
    on->square = output(at, ORDER, ORDER);
    on->y = output(at, ORDER, 1);
    on->w = output(real, ORDER, 1);
    on->few_left = output(at, LONG_SIDE, KEPT);
    on->few_values = output(real, KEPT, 1);
    on->few_right = output(at, KEPT, LONG_SIDE);
    for (int i = 0; i < BLOCK_COUNT; i++) {
        on->values[i] = *output(real, 1, 1);
    }
    for (int i = 0; i < 2 * PAIR; i++) {
        mixed_factors *room = i < PAIR ? &on->factors : &on->changes;
        int64_t order = on->definite[i % PAIR].rows;
        room->left[i % PAIR] = *output(at, order, order);
        room->values[i % PAIR] = *output(real, order, 1);
        room->right[i % PAIR] = *output(at, order, order);
    }
    on->block_target = block_output(at, on->operator_layout);
}

static void make_block_inputs(setting at, mixed_operands *on) {
    leg_set *legs = case_allocate(1, sizeof *legs);
    *legs = sample_legs(1, 3, 3);
    on->layout = sample_blocks(at.dtype, legs, "abc");
    on->ket = block_input(at, on->layout);
    on->dense_ket = tensor_input(at, on->layout.dense);
    on->along_leg = input(with_real_type(at), host_constant(on->layout.dense.shape[0], 1, 2));
    host_blocks h = blocks_with_total(at.dtype, legs, "aA", (charge){{0}});
    host_matrix square = {h.dense.shape[0], h.dense.shape[0], h.dense.values.data};
    h.dense.values.data = host_sum(1, square, 1, host_adjoint(square)).data;
    on->operator_layout = h;
    on->block_operator = block_input(at, h);
}

static void free_plan(void *plan) {
    CHECK_EQUAL(ketla_contract_plan_free(suite_shared_context(), plan), KETLA_OK);
}

const mixed_operands *make_mixed_operands(ketla_dtype dtype) {
    mixed_operands *on = case_allocate(1, sizeof *on);
    setting at = {.dtype = dtype, .space = KETLA_HOST}, real = with_real_type(at);
    on->hermitian = input(at, sample_hermitian(dtype, ORDER));
    on->x = input(at, sample_gaussian(dtype, ORDER, 1));
    on->d = input(real, sample_gaussian(real.dtype, ORDER, 1));
    on->e = input(real, sample_gaussian(real.dtype, ORDER - 1, 1));
    for (int i = 0; i < BLOCK_COUNT; i++) {
        on->blocks[i] = *input(at, sample_gaussian(dtype, 3 + 9 * i, 2 + 7 * i));
    }
    sparse_form form = plain_form(dtype, KETLA_COO);
    form.space = KETLA_HOST;
    on->sparse = sparse_input(form, sample_sparse(dtype, ORDER, ORDER, 40));
    host_tensor cube = sample_tensor(dtype, SHAPE(4, 4, 4));
    on->tensors = tensor_inputs(at, 2, (const host_tensor[]){cube, cube});
    make_block_inputs(at, on);
    for (int i = 0; i < PAIR; i++) {
        on->definite[i] = *input(at, sample_definite(dtype, ORDER / (i + 1)));
    }
    host_matrix tall =
        sample_with_singular_values(dtype, LONG_SIDE, LOW_RANK, graded_values(LOW_RANK, 0.1));
    on->tall = input(at, tall);
    on->gram = input(at, host_product(tall, host_adjoint(tall)));
    ketla_contract_plan *plan = NULL;
    REQUIRE_OK(
        ketla_plan_einsum(suite_context(), "abc,cda->db", 2, on->tensors, &plan, NULL, NULL));
    at_end_of_case(free_plan, plan);
    on->pairwise = plan;
    make_outputs(at, on);
    return on;
}

const mixed_operands *with_other_outputs(const mixed_operands *original) {
    mixed_operands *on = case_allocate(1, sizeof *on);
    *on = *original;
    make_outputs((setting){.dtype = on->x->dtype, .space = KETLA_HOST}, on);
    return on;
}

ketla_status after_freeing(ketla_status status, ketla_status freed) {
    CHECK_EQUAL(freed, KETLA_OK);
    return status;
}

ketla_status discard(ketla_context *context, ketla_block_tensor *made, ketla_status status) {
    return after_freeing(status, ketla_block_tensor_free(context, made));
}

void drop_scratch(ketla_context *context) {
    if (suite_backend_is("strict")) {
        CHECK_EQUAL(ketla_context_trim(context), KETLA_OK);
    }
}
