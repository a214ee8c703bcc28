#include "tests/stress/mixed.h"

#include "tests/stress/mixed_operands.h"

static ketla_status allocate_matrix(ketla_context *context, const mixed_operands *on) {
    ketla_matrix a;
    ketla_status status = ketla_matrix_alloc(context, on->x->dtype, ORDER, ORDER, &a);
    return after_freeing(status, ketla_matrix_free(context, &a));
}

static ketla_status allocate_tensor(ketla_context *context, const mixed_operands *on) {
    ketla_tensor a;
    ketla_status status = ketla_tensor_alloc(context, on->x->dtype, SHAPE(2, 3), &a);
    return after_freeing(status, ketla_tensor_free(context, &a));
}

static ketla_status take_norms(ketla_context *context, const mixed_operands *on) {
    ketla_status status = KETLA_OK;
    for (ketla_norm_kind kind = 0; kind <= KETLA_NORM_MAX && status == KETLA_OK; kind++) {
        double norm = 0;
        status = ketla_norm(context, kind, on->hermitian, &norm);
        CHECK(status != KETLA_OK || norm > 0);
    }
    return status;
}

static ketla_status count_eigenvalues(ketla_context *context, const mixed_operands *on) {
    double ends[2];
    int64_t counts[2] = {-1, -1};
    ketla_status status = ketla_tridiagonal_bounds(context, on->d, on->e, &ends[0], &ends[1]);
    THEN(status, context, ketla_tridiagonal_count(context, on->d, on->e, 2, ends, counts));
    CHECK(status != KETLA_OK || (counts[0] == 0 && counts[1] == ORDER));
    return status;
}

static ketla_status solve_tridiagonal(ketla_context *context, const mixed_operands *on) {
    return ketla_tridiagonal_eigh(context, on->d, on->e, on->w, NULL, NULL, NULL);
}

static ketla_status exponentiate(ketla_context *context, const mixed_operands *on) {
    return ketla_expm(context, ketla_real(2), on->hermitian, on->square, NULL);
}

static ketla_status find_lowest(ketla_context *context, const mixed_operands *on) {
    ketla_operator a = ketla_dense_operator(on->hermitian);
    ketla_krylov_options rough = {sizeof rough, .tolerance = 0.1};
    return ketla_lanczos(context, &a, NULL, on->y, &rough, NULL);
}

static ketla_status multiply_vector(ketla_context *context, const mixed_operands *on) {
    ketla_sparse a = *on->sparse;
    ketla_status status = ketla_sparse_check(context, &a);
    return status != KETLA_OK
               ? status
               : ketla_spmv(context, ketla_real(1), &a, on->x, ketla_real(0), on->y, NULL);
}

static ketla_status cut_batch(ketla_context *context, const mixed_operands *on) {
    ketla_ragged_plan *plan = NULL;
    ketla_status status =
        ketla_plan_ragged_svd(context, BLOCK_COUNT, on->blocks, NULL, &plan, NULL, NULL, NULL);
    THEN(status, context, ketla_ragged_plan_cut(context, plan, (const int64_t[]){1, 1, 1}, 1));
    THEN(status, context, ketla_ragged_plan_extract(context, plan, NULL, on->values, NULL));
    return after_freeing(status, ketla_ragged_plan_free(context, plan));
}

static ketla_status contract(ketla_context *context, const mixed_operands *on) {
    ketla_tensor c = ketla_tensor_new(2);
    ketla_status status =
        ketla_contract(context, ketla_real(1), &on->tensors[0], KETLA_LABELS("abc"),
                       &on->tensors[1], KETLA_LABELS("cda"), ketla_real(0), &c, KETLA_LABELS("db"));
    return after_freeing(status, ketla_tensor_free(context, &c));
}

static ketla_status run_plan(ketla_context *context, const mixed_operands *on, ketla_status status,
                             ketla_contract_plan *plan) {
    ketla_tensor c = ketla_tensor_new(2);
    CHECK((plan != NULL) == (status == KETLA_OK));
    THEN(status, context,
         ketla_contract_plan_run(context, plan, ketla_real(1), on->tensors, ketla_real(0), &c,
                                 NULL));
    status = after_freeing(status, ketla_tensor_free(context, &c));
    return after_freeing(status, ketla_contract_plan_free(context, plan));
}

static ketla_status plan_by_labels(ketla_context *context, const mixed_operands *on) {
    const int32_t *labels[] = {KETLA_LABELS("abc"), KETLA_LABELS("cda")};
    ketla_contract_plan *plan = NULL;
    ketla_status status = ketla_plan_contract(context, 2, on->tensors, labels, 2,
                                              KETLA_LABELS("db"), &plan, NULL, NULL);
    return run_plan(context, on, status, plan);
}

static ketla_status plan_by_equation(ketla_context *context, const mixed_operands *on) {
    ketla_contract_plan *plan = NULL;
    ketla_status status =
        ketla_plan_einsum(context, "abc,cda->db", 2, on->tensors, &plan, NULL, NULL);
    return run_plan(context, on, status, plan);
}

static ketla_status fill_blocks(ketla_context *context, const mixed_operands *on) {
    const host_blocks *of = &on->layout;
    ketla_block_tensor a;
    ketla_scalar overlap;
    ketla_status status = ketla_block_tensor_alloc(context, on->x->dtype, of->symmetry, 3, of->legs,
                                                   of->total.parts, &a);
    if (status == KETLA_OK) {
        status = ketla_block_tensor_from_dense(context, on->dense_ket, 0, &a);
    }
    THEN(status, context, ketla_block_tensor_dot(context, &a, on->ket, &overlap));
    return after_freeing(status, ketla_block_tensor_free(context, &a));
}

static ketla_status contract_blocks(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor bra = ketla_block_tensor_conjugate(*on->ket), c = ketla_block_tensor_new(2);
    ketla_status status =
        ketla_block_tensor_contract(context, ketla_real(1), on->ket, KETLA_LABELS("abc"), &bra,
                                    KETLA_LABELS("adc"), ketla_real(0), &c, KETLA_LABELS("bd"));
    return after_freeing(status, ketla_block_tensor_free(context, &c));
}

static ketla_status fuse_and_unfuse(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor fused = ketla_block_tensor_new(2), back = ketla_block_tensor_new(3);
    ketla_status status = ketla_block_tensor_fuse(context, on->ket, 1, 2, &fused);
    THEN(status, context,
         ketla_block_tensor_unfuse(context, &fused, 1, 2, &on->layout.legs[1], &back));
    status = after_freeing(status, ketla_block_tensor_free(context, &back));
    return after_freeing(status, ketla_block_tensor_free(context, &fused));
}

static ketla_status relabel_layout(ketla_context *context, const mixed_operands *on) {
    const host_blocks *of = &on->layout;
    const ketla_block_tensor_layout *layouts[3] = {NULL};
    ketla_block_tensor zeros = {0};
    ketla_status status =
        ketla_block_layout_alloc(context, of->symmetry, 3, of->legs, of->total.parts, &layouts[0]);
    if (status == KETLA_OK) {
        status = ketla_block_layout_flip(context, layouts[0], 1, &layouts[1]);
    }
    if (status == KETLA_OK) {
        status = ketla_block_layout_shift(context, layouts[1], 2, &(int64_t){1}, &layouts[2]);
    }
    if (status == KETLA_OK) {
        status = ketla_block_tensor_zeros(context, on->x->dtype, layouts[2], &zeros);
    }
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        ketla_block_layout_free(layouts[i]);
    }
    return discard(context, &zeros, status);
}

static ketla_status sum_directly(ketla_context *context, const mixed_operands *on) {
    const ketla_block_tensor pair[] = {*on->ket, *on->ket};
    const int32_t legs[] = {0, 2};
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b, ketla_block_tensor_direct_sum(context, 2, pair, 2, legs, 1, &b));
}

static ketla_status pad_leg(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b, ketla_block_tensor_pad(context, on->ket, 0, on->layout.legs, &b));
}

static ketla_status project_leg(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b,
                   ketla_block_tensor_project(context, on->ket, 0, on->layout.legs->extents, &b));
}

static ketla_status mask_leg(ketla_context *context, const mixed_operands *on) {
    const uint8_t mask[9] = {1, 0, 1};
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b, ketla_block_tensor_mask(context, on->ket, 0, mask, &b));
}

static ketla_status take_leg(ketla_context *context, const mixed_operands *on) {
    const int64_t indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b,
                   ketla_block_tensor_take(context, on->ket, 0, on->layout.legs, indices, &b));
}

static ketla_status scale_leg(ketla_context *context, const mixed_operands *on) {
    const ketla_block_tensor bra = ketla_block_tensor_conjugate(*on->ket);
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b, ketla_block_tensor_scale(context, &bra, 0, on->along_leg, &b));
}

static ketla_status divide_leg(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b,
                   ketla_block_tensor_divide(context, on->ket, 0, on->along_leg, 0, &b));
}

static ketla_status twist_leg(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b, ketla_block_tensor_twist(context, on->ket, 1, &(int32_t){2}, &b));
}

static ketla_status convert_blocks(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b, ketla_block_tensor_convert(context, on->ket, KETLA_C128, &b));
}

static ketla_status fill_identity(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor target = *on->block_target;
    return ketla_block_tensor_identity(context, &target);
}

static ketla_status fill_diagonal(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor target = *on->block_target;
    return ketla_block_tensor_from_diagonal(context, on->along_leg, &target);
}

static ketla_status draw_isometry(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor target = *on->block_target;
    return ketla_block_tensor_random_isometry(context, 1, 1, &(int32_t){1}, &target);
}

static ketla_status diagonalize_blocks(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor v = ketla_block_tensor_new(2), w = ketla_block_tensor_new(2);
    const ketla_truncation rule = {sizeof rule, .rtol = 0.5, .by = KETLA_TRUNCATE_BY_MODULUS};
    const ketla_bond_options bond = {sizeof bond, .min_sector_rank = 1, .diagonal = &w,
                                     on->block_operator, KETLA_LABELS("ax")};
    const ketla_ragged_options options = {sizeof options, .bond = &bond, .approximate_steps = 1};
    ketla_status status =
        ketla_block_tensor_eigh(context, on->block_operator, KETLA_LABELS("ab"), &rule, NULL, &v,
                                KETLA_LABELS("ax"), &options, NULL);
    return discard(context, &v, discard(context, &w, status));
}

static ketla_status split_polar(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor u = ketla_block_tensor_new(3), p = ketla_block_tensor_new(2);
    ketla_status status =
        ketla_block_tensor_polar(context, on->ket, 1, &(int32_t){1}, &u, &p, NULL, NULL);
    return discard(context, &u, discard(context, &p, status));
}

static ketla_status find_null_space(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b,
                   ketla_block_tensor_null_space(context, on->ket, KETLA_LABELS("abc"), 0.1, &b,
                                                 KETLA_LABELS("abx"), NULL, NULL));
}

static ketla_status exponentiate_blocks(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(2);
    return discard(
        context, &b,
        ketla_block_tensor_expm(context, ketla_real(0.1), on->block_operator, NULL, &b, NULL));
}

static ketla_status double_blocks(void *user, ketla_context *context, const ketla_block_tensor *x,
                                  ketla_block_tensor *y) {
    (void)user;
    return ketla_axpby(context, ketla_real(2), &x->values, ketla_real(0), &y->values);
}

static const ketla_block_operator doubling = {.apply = double_blocks};
static const ketla_krylov_options two_steps = {sizeof two_steps, .fixed_steps = 2};

static ketla_status find_lowest_blocks(ketla_context *context, const mixed_operands *on) {
    const ketla_block_tensor start = ketla_block_tensor_conjugate(*on->block_operator);
    ketla_block_tensor v[] = {ketla_block_tensor_new(2), ketla_block_tensor_new(2)};
    ketla_status status = ketla_block_tensor_lanczos(
        context, &doubling, &start, smaller(2, start.values.rows), NULL, v, &two_steps, NULL);
    return discard(context, &v[0], discard(context, &v[1], status));
}

static ketla_status find_largest_blocks(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(2);
    return discard(context, &b,
                   ketla_block_tensor_arnoldi(context, &doubling, on->block_operator, 1, NULL, &b,
                                              &two_steps, NULL));
}

static ketla_status evolve_blocks(ketla_context *context, const mixed_operands *on) {
    ketla_block_tensor b = ketla_block_tensor_new(3);
    return discard(context, &b,
                   ketla_block_tensor_expm_multiply(context, ketla_real(1), &doubling, on->ket, &b,
                                                    &two_steps, NULL));
}

/* y = 40 x x^T x, through scratch and through partial sums. */
static ketla_status run_program(ketla_context *context, const mixed_operands *on) {
    enum { TERMS = 40 };
    ketla_program_product dots[TERMS];
    ketla_matrix_window x = {0, 0, 0, 1, 1}, y = {1, 0, 0, 1, 1}, dot = {2, 0, 0, 1, 1};
    for (int i = 0; i < TERMS; i++) {
        dots[i] = (ketla_program_product){1, 1, ORDER, x, x, dot, {1, 0}, 0, 0};
    }
    const ketla_program_product scaling = {ORDER, 1, 1, x, dot, y, {1, 0}, 0, 0};
    const ketla_program_stage stages[] = {{.product_count = TERMS, .products = dots},
                                          {.product_count = 1, .products = &scaling}};
    ketla_program_options options = {sizeof options, .scratch_buffers = 1};
    ketla_program *program = NULL;
    ketla_status status = ketla_prepare_program(
        context, on->x->dtype, 3, (int64_t[]){ORDER, ORDER, 1}, 2, stages, &program, &options);
    CHECK((program != NULL) == (status == KETLA_OK));
    THEN(status, context,
         ketla_program_run(context, program, ketla_real(1), ketla_real(0), 2,
                           (const ketla_matrix[]){*on->x, *on->y}));
    return after_freeing(status, ketla_program_free(context, program));
}

/* clang-format off */
#define CALL(function) {#function, function, 1}
#define LONG_CALL(function) {#function, function, 4}
#define FAILED_ELSEWHERE(function) {#function, function, 0}

const mixed_call mixed_calls[] = {
    CALL(allocate_matrix), CALL(allocate_tensor), CALL(take_norms), CALL(count_eigenvalues),
    CALL(solve_tridiagonal), CALL(exponentiate), CALL(find_lowest), CALL(multiply_vector),
    CALL(cut_batch), CALL(contract), CALL(plan_by_labels), CALL(plan_by_equation),
    CALL(fill_blocks), CALL(contract_blocks), CALL(fuse_and_unfuse), CALL(relabel_layout),
    CALL(sum_directly), CALL(pad_leg), CALL(project_leg), CALL(mask_leg), CALL(take_leg),
    CALL(scale_leg), CALL(divide_leg), CALL(twist_leg), CALL(convert_blocks), CALL(fill_identity),
    CALL(fill_diagonal), CALL(draw_isometry), CALL(diagonalize_blocks), CALL(split_polar),
    CALL(find_null_space), CALL(exponentiate_blocks), CALL(find_lowest_blocks),
    CALL(find_largest_blocks), CALL(evolve_blocks), CALL(run_program), CALL(share_plan),
    CALL(bind_block_plan), CALL(cut_batch_finally),
    LONG_CALL(start_warm), LONG_CALL(differentiate_ragged_spectra),
    LONG_CALL(differentiate_ragged_qr),
    FAILED_ELSEWHERE(bind_dense_plan), FAILED_ELSEWHERE(contract_block_network),
    FAILED_ELSEWHERE(truncate_maps), FAILED_ELSEWHERE(iterate_subspace),
    FAILED_ELSEWHERE(differentiate_svd), FAILED_ELSEWHERE(differentiate_eigh),
    FAILED_ELSEWHERE(differentiate_qr), FAILED_ELSEWHERE(differentiate_functions),
    FAILED_ELSEWHERE(differentiate_solves), FAILED_ELSEWHERE(differentiate_block_svd),
    FAILED_ELSEWHERE(differentiate_block_eigh), FAILED_ELSEWHERE(differentiate_block_qr),
    FAILED_ELSEWHERE(differentiate_block_lq), FAILED_ELSEWHERE(differentiate_block_functions),
};
/* clang-format on */
const int mixed_call_count = COUNT_OF(mixed_calls);
