/* The calls that give an isometry with a tensor's own legs: the polar decomposition, and a random
 * one. */
#include "core/call.h"
#include "core/primitives.h"
#include "dense/common/packing.h"
#include "dense/ragged/gemm.h"
#include "tensor/blocks/factors.h"
#include "tensor/blocks/matrices.h"
#include "tensor/blocks/results.h"

static kt_matrix_job job_for(kt_block_kind kind, const kt_unfolding *unfolding) {
    return (kt_matrix_job){kind, .wanted = {true, kind == KT_BLOCK_SVD}, unfolding->set.store.dtype,
                           unfolding->count, .matrices = unfolding->set.matrices};
}

/* Multiplies each of these matrices by its Vh. */
static void multiply_by_vh(kt_lane *lane, const kt_matrix_job *svd, const kt_matrix_set *left,
                           const kt_matrix_set *result) {
    ketla_ragged_product *products = kt_host_scratch(lane, svd->count, sizeof *products);
    for (int64_t i = 0; i < svd->count && kt_ok(lane); i++) {
        products[i] = (ketla_ragged_product){left->matrices[i], svd->factors[1].matrices[i],
                                             ketla_real(1), i, 0};
    }
    if (kt_ok(lane)) {
        kt_ragged_gemm(lane, svd->count, products, ketla_real(0), svd->count, result->matrices);
    }
}

/* Returns V S Vh for each matrix. */
static kt_matrix_set positive_factors(kt_lane *lane, const kt_matrix_job *svd) {
    const ketla_matrix *vh = svd->factors[1].matrices;
    kt_matrix_set scaled = kt_new_matrix_set(lane, svd->count);
    kt_matrix_set squares = kt_new_matrix_set(lane, svd->count);
    for (int64_t i = 0; i < svd->count && kt_ok(lane); i++) {
        scaled.matrices[i] = ketla_transpose(vh[i]);
        squares.matrices[i] = (ketla_matrix){.rows = vh[i].cols, .cols = vh[i].cols};
    }
    kt_place_matrices(lane, &scaled, svd->count, svd->dtype, false);
    kt_place_matrices(lane, &squares, svd->count, svd->dtype, false);
    ketla_matrix values = kt_scratch(lane, KETLA_F64, svd->values.rows, 1);
    kt_copy(lane, svd->values, values);
    kt_block_copy *copies = kt_host_scratch(lane, svd->count, sizeof *copies);
    for (int64_t i = 0, first = 0; i < svd->count && kt_ok(lane); first += vh[i++].rows) {
        copies[i] = (kt_block_copy){ketla_adjoint(vh[i]), scaled.matrices[i],
                                    kt_rows(values, first, vh[i].rows).data};
    }
    kt_deliver(lane, copies, svd->count);
    multiply_by_vh(lane, svd, &scaled, &squares);
    return squares;
}

static bool check_polar(kt_lane *lane, const ketla_block_tensor *a, int64_t count,
                        const ketla_block_tensor *u, const ketla_block_tensor *p) {
    if (!kt_check_blocks(lane, "a", a, KT_INPUT) ||
        !kt_check_blocks(lane, "u", u, KT_OPTIONAL_OUTPUT) ||
        !kt_check_blocks(lane, "p", p, KT_OPTIONAL_OUTPUT)) {
        return false;
    }
    if (u != NULL && u == p) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "u and p are the same tensor");
    }
    const ketla_matrix *u_values = u != NULL && !kt_is_new_blocks(u) ? &u->values : NULL;
    const ketla_matrix *p_values = p != NULL && !kt_is_new_blocks(p) ? &p->values : NULL;
    return KT_CHECK_OPERANDS(lane, {"a", &a->values, KT_INPUT}, {"u", u_values, KT_OPTIONAL_OUTPUT},
                             {"p", p_values, KT_OPTIONAL_OUTPUT}) &&
           kt_check_range(lane, "count", count, 0, KETLA_MAX_MODES / (p != NULL ? 2 : 1));
}

/* With a = U S Vh, the isometry is U Vh and the positive factor is V S Vh. */
static void decompose(kt_lane *lane, const ketla_block_tensor *a,
                      const kt_unfolding_request *request, const ketla_ragged_options *options,
                      ketla_block_tensor *const outputs[2], ketla_report *report) {
    kt_unfolding unfolding;
    kt_factor_form positive;
    kt_block_result results[2] = {kt_open_like(lane, "u", outputs[0], a, a->values.dtype)};
    kt_unfold(lane, a, request, &unfolding);
    if (outputs[1] != NULL) {
        kt_form_positive(kt_structure_of(a), &unfolding, &positive);
        results[1] = kt_open_result(lane, "p", outputs[1], &positive.structure, a->values.dtype);
    }
    kt_matrix_job svd = job_for(KT_BLOCK_SVD, &unfolding);
    svd.options = *options;
    kt_factor_matrices(lane, &svd, report);
    if (outputs[0] != NULL) {
        multiply_by_vh(lane, &svd, &svd.factors[0], &unfolding.set);
        kt_fold(lane, &unfolding.set, &unfolding.folding, &results[0].work);
    }
    if (outputs[1] != NULL) {
        kt_matrix_set squares = positive_factors(lane, &svd);
        kt_fold(lane, &squares, &positive.folding, &results[1].work);
    }
    kt_close_results(lane, results, 2);
}

ketla_status ketla_block_tensor_polar(ketla_context *context, const ketla_block_tensor *a,
                                      int64_t count, const int32_t *legs, ketla_block_tensor *u,
                                      ketla_block_tensor *p, const ketla_ragged_options *options,
                                      ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_ragged_options own;
    ketla_report result = {0};
    if (kt_check_struct(lane, "report", report) &&
        kt_read_block_options(lane, options, &own, NULL) && check_polar(lane, a, count, u, p)) {
        int32_t order[KETLA_MAX_MODES];
        kt_unfolding_request request = kt_request_columns(lane, a->modes, count, legs, order);
        if (kt_ok(lane)) {
            decompose(lane, a, &request, &own, (ketla_block_tensor *[]){u, p}, &result);
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}

static void check_tall(kt_lane *lane, const kt_unfolding *unfolding) {
    const kt_matrix_side *columns = &unfolding->sides[KT_COLUMNS];
    for (int64_t i = 0; kt_ok(lane) && i < columns->places.sums.lengths[0]; i++) {
        const kt_sum *sum = &columns->places.sums.tails[0][i];
        int64_t number = columns->matrix_of[i];
        int64_t rows = number >= 0 ? unfolding->set.matrices[number].rows : 0;
        if (rows < sum->entries) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "where the listed legs bring in the charge %s, a has %" PRId64
                    " columns and only %" PRId64 " rows",
                    kt_format_charge(columns->places.sums.symmetry, sum->charge.parts).text,
                    sum->entries, rows);
        }
    }
}

/* The Q of a Gaussian matrix is uniform, as R has a positive diagonal (Mezzadri, 2007). */
static void draw(kt_lane *lane, uint64_t seed, const kt_unfolding_request *request,
                 ketla_block_tensor *a) {
    kt_unfolding unfolding;
    kt_lay_out_unfolding(lane, a, request, &unfolding);
    check_tall(lane, &unfolding);
    kt_random(lane, KETLA_RANDOM_NORMAL, seed, unfolding.set.store);
    kt_matrix_job qr = job_for(KT_BLOCK_QR, &unfolding);
    kt_factor_matrices(lane, &qr, &(ketla_report){0});
    kt_block_result result = kt_open_like(lane, "a", a, a, a->values.dtype);
    kt_fold(lane, &qr.factors[0], &unfolding.folding, &result.work);
    kt_close_results(lane, &result, 1);
}

ketla_status ketla_block_tensor_random_isometry(ketla_context *context, uint64_t seed,
                                                int64_t count, const int32_t *legs,
                                                ketla_block_tensor *a) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_target(lane, "a", a)) {
        int32_t order[KETLA_MAX_MODES];
        kt_unfolding_request request = kt_request_columns(lane, a->modes, count, legs, order);
        if (kt_ok(lane)) {
            draw(lane, seed, &request, a);
        }
    }
    return kt_call_end(lane);
}
