/* The mixed calls that keep operands in a plan, or that iterate on a few vectors. */
#include "tests/stress/mixed_operands.h"

static const ketla_krylov_options two_steps = {sizeof two_steps, .fixed_steps = 2};
static const ketla_truncation keep_few = {sizeof keep_few, .max_rank = KEPT};

ketla_status share_plan(ketla_context *context, const mixed_operands *on) {
    ketla_tensor c = ketla_tensor_new_col_major(2);
    ketla_status status = ketla_contract_plan_run(context, on->pairwise, ketla_real(1), on->tensors,
                                                  ketla_real(0), &c, NULL);
    status = after_freeing(status, ketla_tensor_free(context, &c));
    THEN(status, context, ketla_tensor_alloc_col_major(context, on->x->dtype, SHAPE(2, 3), &c));
    return after_freeing(status, ketla_tensor_free(context, &c));
}

ketla_status bind_dense_plan(ketla_context *context, const mixed_operands *on) {
    const int64_t shape[] = {ORDER, ORDER};
    const ketla_tensor h = ketla_tensor_view(on->x->dtype, on->hermitian->data, 2, shape, NULL);
    const ketla_contract_options options = {sizeof options, .bound = (const int32_t[]){1, 0, 1}};
    ketla_contract_plan *plan = NULL;
    ketla_operator a = {0};
    ketla_status status = ketla_plan_einsum(context, "ab,bc,cd->ad", 3,
                                            (const ketla_tensor[]){h, h, h}, &plan, &options, NULL);
    THEN(status, context, ketla_contract_plan_operator(context, plan, &a));
    a = ketla_hermitian_operator(a);
    THEN(status, context, ketla_lanczos(context, &a, on->values, NULL, &two_steps, NULL));
    return after_freeing(status, ketla_contract_plan_free(context, plan));
}

ketla_status bind_block_plan(ketla_context *context, const mixed_operands *on) {
    const ketla_block_tensor tensors[] = {*on->block_operator, *on->ket};
    const ketla_contract_options options = {sizeof options, .bound = (const int32_t[]){1, 0}};
    ketla_block_tensor y = ketla_block_tensor_new(3);
    ketla_block_plan *plan = NULL;
    ketla_operator on_values;
    ketla_status status =
        ketla_plan_block_einsum(context, "ax,xbc->abc", 2, tensors, &plan, &options, NULL);
    const ketla_block_operator a = ketla_block_operator_of_plan(plan);
    THEN(status, context, ketla_block_plan_operator(context, plan, &on_values));
    THEN(status, context,
         ketla_block_tensor_expm_multiply(context, ketla_real(0.1), &a, on->ket, &y, &two_steps,
                                          NULL));
    return discard(context, &y, after_freeing(status, ketla_block_plan_free(context, plan)));
}

ketla_status contract_block_network(ketla_context *context, const mixed_operands *on) {
    const ketla_block_tensor tensors[] = {ketla_block_tensor_conjugate(*on->ket),
                                          *on->block_operator, *on->ket};
    const int32_t *labels[] = {KETLA_LABELS("adc"), KETLA_LABELS("ax"), KETLA_LABELS("xbc")};
    const ketla_scalar one = ketla_real(1);
    ketla_block_tensor c = ketla_block_tensor_new(2);
    ketla_block_plan *plan = NULL;
    ketla_status status = ketla_block_tensor_network(context, one, 3, tensors, labels, one, &c,
                                                     KETLA_LABELS("bd"), NULL, NULL);
    THEN(status, context,
         ketla_plan_block_network(context, 3, tensors, labels, 2, KETLA_LABELS("bd"), &plan, NULL,
                                  NULL));
    THEN(status, context, ketla_block_plan_run(context, plan, one, tensors, one, &c, NULL));
    return discard(context, &c, after_freeing(status, ketla_block_plan_free(context, plan)));
}

static ketla_status apply_hermitian(void *user, ketla_context *context, int32_t adjoint,
                                    const ketla_matrix *x, const ketla_matrix *y) {
    (void)adjoint;
    return ketla_gemm(context, ketla_real(1), user, x, ketla_real(0), y);
}

ketla_status truncate_maps(ketla_context *context, const mixed_operands *on) {
    const ketla_matrix factors[] = {*on->tall, ketla_adjoint(*on->tall)};
    ketla_matrix gram = *on->gram;
    const ketla_linear_map product = ketla_product_map(2, factors);
    const ketla_linear_map callback =
        ketla_callback_map(gram.dtype, LONG_SIDE, LONG_SIDE, apply_hermitian, &gram);
    ketla_status status = ketla_map_svd(context, &product, &keep_few, on->few_left, on->few_values,
                                        on->few_right, NULL, NULL);
    return THEN(
        status, context,
        ketla_map_eigh(context, &callback, &keep_few, on->few_values, on->few_left, NULL, NULL));
}

static ketla_status truncate_gram(ketla_context *context, const mixed_operands *on,
                                  ketla_algorithm algorithm, const ketla_matrix *start,
                                  int32_t steps) {
    const ketla_svd_options svd = {sizeof svd, algorithm, .start = start,
                                   .start_side = KETLA_START_LEFT, .approximate_steps = steps};
    const ketla_eigh_options eigh = {sizeof eigh, algorithm, .start = start,
                                     .approximate_steps = steps};
    ketla_status status = ketla_svd_truncated(context, on->gram, &keep_few, on->few_left,
                                              on->few_values, on->few_right, &svd, NULL);
    return THEN(status, context,
                ketla_eigh_truncated(context, on->gram, &keep_few, on->few_values, on->few_left,
                                     &eigh, NULL));
}

ketla_status iterate_subspace(ketla_context *context, const mixed_operands *on) {
    return truncate_gram(context, on, KETLA_ALGORITHM_SUBSPACE, NULL, 0);
}

ketla_status start_warm(ketla_context *context, const mixed_operands *on) {
    return truncate_gram(context, on, KETLA_ALGORITHM_AUTO, on->tall, 1);
}

ketla_status cut_batch_finally(ketla_context *context, const mixed_operands *on) {
    const ketla_ragged_options options = {sizeof options, .final_cut = 1,
                                          .real_weights = (const double[]){1, 1.5, 2},
                                          .count_multiplets = 1};
    ketla_ragged_plan *plan = NULL;
    ketla_status status = ketla_plan_ragged_svd(context, BLOCK_COUNT, on->blocks, &keep_few, &plan,
                                                NULL, &options, NULL);
    return after_freeing(status, ketla_ragged_plan_free(context, plan));
}
