/* The mixed calls that factor, pull back and push forward. The factors serve as their own
 * cotangents, and the input as its own tangent. */
#include "ketla/block_derivatives.h"
#include "tests/stress/mixed_operands.h"

static const ketla_truncation keep_few = {sizeof keep_few, .max_rank = KEPT};
static const ketla_scalar TIME = {-0.25, 0};

/* Returns views of the first matrix's leading factors. */
static mixed_factors leading(mixed_factors all) {
    all.left->cols = all.values->rows = all.right->rows = KEPT;
    return all;
}

ketla_status differentiate_svd(ketla_context *context, const mixed_operands *on) {
    const mixed_factors y = leading(on->factors), dy = leading(on->changes);
    const ketla_matrix *a = on->definite;
    const ketla_derivative_options by_products = {sizeof by_products,
                                                  .algorithm = KETLA_ALGORITHM_SUBSPACE};
    ketla_status status =
        ketla_svd_truncated(context, a, &keep_few, y.left, y.values, y.right, NULL, NULL);
    THEN(status, context,
         ketla_svd_pullback(context, a, &keep_few, y.left, y.values, y.right, y.left, y.values,
                            y.right, on->square, &by_products, NULL));
    return THEN(status, context,
                ketla_svd_pushforward(context, a, &keep_few, y.left, y.values, y.right, a, dy.left,
                                      dy.values, dy.right, NULL, NULL));
}

ketla_status differentiate_eigh(ketla_context *context, const mixed_operands *on) {
    const mixed_factors y = leading(on->factors), dy = leading(on->changes);
    const ketla_matrix *a = on->definite;
    ketla_status status = ketla_eigh_truncated(context, a, &keep_few, y.values, y.left, NULL, NULL);
    THEN(status, context,
         ketla_eigh_pullback(context, a, &keep_few, y.values, y.left, y.values, y.left, on->square,
                             NULL, NULL));
    return THEN(status, context,
                ketla_eigh_pushforward(context, a, &keep_few, y.values, y.left, a, dy.values,
                                       dy.left, NULL, NULL));
}

ketla_status differentiate_qr(ketla_context *context, const mixed_operands *on) {
    const ketla_matrix *a = on->definite, *l = on->factors.left, *r = on->factors.right;
    const ketla_matrix *dl = on->changes.left, *dr = on->changes.right;
    ketla_status status = ketla_qr(context, a, l, r, NULL, NULL);
    THEN(status, context, ketla_qr_pullback(context, l, r, l, r, dl, NULL));
    THEN(status, context, ketla_qr_pushforward(context, l, r, a, dl, dr, NULL));
    THEN(status, context, ketla_lq(context, a, l, r, NULL, NULL));
    THEN(status, context, ketla_lq_pullback(context, l, r, l, r, dl, NULL));
    return THEN(status, context, ketla_lq_pushforward(context, l, r, a, dl, dr, NULL));
}

ketla_status differentiate_functions(ketla_context *context, const mixed_operands *on) {
    const ketla_matrix *a = on->definite, *dl = on->changes.left, *dr = on->changes.right;
    ketla_status status = ketla_polar_pullback(context, a, a, a, dl, NULL);
    THEN(status, context, ketla_polar_pushforward(context, a, a, dl, dr, NULL));
    THEN(status, context, ketla_expm_pullback(context, TIME, a, a, dl));
    return THEN(status, context, ketla_expm_pushforward(context, TIME, a, a, dl));
}

ketla_status differentiate_solves(ketla_context *context, const mixed_operands *on) {
    const ketla_matrix *a = on->definite, *l = on->factors.left;
    const ketla_matrix *dl = on->changes.left, *dr = on->changes.right;
    ketla_status status = ketla_cholesky(context, a, l, NULL, NULL);
    THEN(status, context, ketla_cholesky_pullback(context, l, l, dl, NULL));
    THEN(status, context, ketla_cholesky_pushforward(context, l, a, dl, NULL));
    THEN(status, context, ketla_solve_pullback(context, a, l, l, dl, dr));
    THEN(status, context, ketla_solve_pushforward(context, a, l, a, a, dl));
    THEN(status, context, ketla_solve_triangular_pullback(context, l, a, a, dl, dr, NULL));
    return THEN(status, context, ketla_solve_triangular_pushforward(context, l, a, a, a, dl, NULL));
}

ketla_status differentiate_ragged_spectra(ketla_context *context, const mixed_operands *on) {
    const mixed_factors y = on->factors, dy = on->changes;
    const ketla_matrix *a = on->definite;
    ketla_status status = ketla_ragged_svd(context, PAIR, a, y.left, y.values, y.right, NULL, NULL);
    THEN(status, context,
         ketla_ragged_svd_pullback(context, PAIR, a, NULL, y.left, y.values, y.right, y.left,
                                   y.values, y.right, dy.left, NULL, NULL));
    THEN(status, context,
         ketla_ragged_svd_pushforward(context, PAIR, a, NULL, y.left, y.values, y.right, a, dy.left,
                                      dy.values, dy.right, NULL, NULL));
    THEN(status, context, ketla_ragged_eigh(context, PAIR, a, y.values, y.left, NULL, NULL));
    THEN(status, context,
         ketla_ragged_eigh_pullback(context, PAIR, a, NULL, y.values, y.left, y.values, y.left,
                                    dy.left, NULL, NULL));
    return THEN(status, context,
                ketla_ragged_eigh_pushforward(context, PAIR, a, NULL, y.values, y.left, a,
                                              dy.values, dy.left, NULL, NULL));
}

ketla_status differentiate_ragged_qr(ketla_context *context, const mixed_operands *on) {
    const ketla_matrix *a = on->definite, *l = on->factors.left, *r = on->factors.right;
    const ketla_matrix *dl = on->changes.left, *dr = on->changes.right;
    ketla_status status = ketla_ragged_qr(context, PAIR, a, l, r, NULL, NULL);
    THEN(status, context, ketla_ragged_qr_pullback(context, PAIR, l, r, l, r, dl, NULL));
    THEN(status, context, ketla_ragged_qr_pushforward(context, PAIR, l, r, a, dl, dr, NULL));
    THEN(status, context, ketla_ragged_lq(context, PAIR, a, l, r, NULL, NULL));
    THEN(status, context, ketla_ragged_lq_pullback(context, PAIR, l, r, l, r, dl, NULL));
    return THEN(status, context, ketla_ragged_lq_pushforward(context, PAIR, l, r, a, dl, dr, NULL));
}

/* All that the calls on a block tensor allocate. */
typedef struct split {
    ketla_block_tensor left, right, left_change, right_change, a_bar;
    ketla_tensor values;
} split;

static split new_split(int64_t modes) {
    const ketla_block_tensor like_a = ketla_block_tensor_new(modes);
    const ketla_block_tensor matrix = ketla_block_tensor_new(2);
    return (split){like_a, matrix, like_a, matrix, like_a, ketla_tensor_new(1)};
}

static ketla_status discard_split(ketla_context *context, split *y, ketla_status status) {
    ketla_block_tensor *made[] = {&y->left, &y->right, &y->left_change, &y->right_change,
                                  &y->a_bar};
    for (int i = 0; i < COUNT_OF(made); i++) {
        status = discard(context, made[i], status);
    }
    return after_freeing(status, ketla_tensor_free(context, &y->values));
}

ketla_status differentiate_block_svd(ketla_context *context, const mixed_operands *on) {
    const int32_t *abc = KETLA_LABELS("abc"), *abx = KETLA_LABELS("abx"), *xc = KETLA_LABELS("xc");
    split y = new_split(3);
    ketla_status status = ketla_block_tensor_svd(context, on->ket, abc, &keep_few, &y.left, abx,
                                                 &y.values, &y.right, xc, NULL, NULL);
    if (status == KETLA_OK) {
        const ketla_matrix s = ketla_tensor_values(y.values);
        THEN(status, context,
             ketla_block_tensor_svd_pullback(context, on->ket, abc, &keep_few, &y.left, abx, &s,
                                             &y.right, xc, &y.left, &s, &y.right, &y.a_bar, NULL,
                                             NULL));
        THEN(status, context,
             ketla_block_tensor_svd_pushforward(context, on->ket, abc, &keep_few, &y.left, abx, &s,
                                                &y.right, xc, on->ket, &y.left_change, NULL,
                                                &y.right_change, NULL, NULL));
    }
    return discard_split(context, &y, status);
}

ketla_status differentiate_block_eigh(ketla_context *context, const mixed_operands *on) {
    const int32_t *ab = KETLA_LABELS("ab"), *ax = KETLA_LABELS("ax");
    const ketla_block_tensor *a = on->block_operator;
    split y = new_split(2);
    ketla_status status =
        ketla_block_tensor_eigh(context, a, ab, NULL, &y.values, &y.left, ax, NULL, NULL);
    if (status == KETLA_OK) {
        const ketla_matrix w = ketla_tensor_values(y.values);
        THEN(status, context,
             ketla_block_tensor_eigh_pullback(context, a, ab, NULL, &w, &y.left, ax, &w, &y.left,
                                              &y.a_bar, NULL, NULL));
        THEN(status, context,
             ketla_block_tensor_eigh_pushforward(context, a, ab, NULL, &w, &y.left, ax, a, NULL,
                                                 &y.left_change, NULL, NULL));
    }
    return discard_split(context, &y, status);
}

static ketla_status differentiate_triangular_split(ketla_context *context,
                                                   const ketla_block_tensor *a, bool is_qr) {
    const int32_t *abc = KETLA_LABELS("abc"), *abx = KETLA_LABELS("abx"), *xc = KETLA_LABELS("xc");
    split y = new_split(3);
    ketla_status status = (is_qr ? ketla_block_tensor_qr : ketla_block_tensor_lq)(
        context, a, abc, &y.left, abx, &y.right, xc, NULL, NULL);
    THEN(status, context,
         (is_qr ? ketla_block_tensor_qr_pullback : ketla_block_tensor_lq_pullback)(
             context, a, abc, &y.left, abx, &y.right, xc, &y.left, &y.right, &y.a_bar, NULL));
    THEN(status, context,
         (is_qr ? ketla_block_tensor_qr_pushforward
                : ketla_block_tensor_lq_pushforward)(context, a, abc, &y.left, abx, &y.right, xc, a,
                                                     &y.left_change, &y.right_change, NULL));
    return discard_split(context, &y, status);
}

ketla_status differentiate_block_qr(ketla_context *context, const mixed_operands *on) {
    return differentiate_triangular_split(context, on->ket, true);
}

ketla_status differentiate_block_lq(ketla_context *context, const mixed_operands *on) {
    return differentiate_triangular_split(context, on->ket, false);
}

ketla_status differentiate_block_functions(ketla_context *context, const mixed_operands *on) {
    const ketla_block_tensor *a = on->block_operator;
    const int32_t columns = 1;
    split y = new_split(2);
    ketla_status status =
        ketla_block_tensor_polar_pullback(context, a, 1, &columns, a, NULL, &y.a_bar, NULL);
    THEN(status, context,
         ketla_block_tensor_polar_pushforward(context, a, 1, &columns, a, &y.left_change,
                                              &y.right_change, NULL));
    THEN(status, context, ketla_block_tensor_expm_pullback(context, TIME, a, NULL, a, &y.left));
    THEN(status, context, ketla_block_tensor_expm_pushforward(context, TIME, a, NULL, a, &y.right));
    return discard_split(context, &y, status);
}
