/* The derivatives of the polar decomposition and the exponential of a block-sparse tensor, as those
 * of each charge's matrix. */
#include "core/call.h"
#include "dense/ragged/checks.h"
#include "derivatives/block_operands.h"
#include "derivatives/expm.h"
#include "derivatives/polar.h"
#include "ketla/block_derivatives.h"
#include "krylov/operator.h"

enum { A_CHANGE, U_CHANGE, P_CHANGE, POLAR_OPERANDS };

static void differentiate_polar(kt_lane *lane, kt_polar_job *job, const ketla_block_tensor *a,
                                const kt_unfolding *unfolding, kt_block_operand *changes) {
    const kt_structure *structure = kt_structure_of(a);
    const ketla_matrix *matrices = unfolding->set.matrices;
    ketla_matrix *squares = kt_host_scratch(lane, unfolding->count, sizeof *squares);
    for (int64_t i = 0; i < unfolding->count && kt_ok(lane); i++) {
        squares[i] = (ketla_matrix){.rows = matrices[i].cols, .cols = matrices[i].cols};
    }
    kt_unfold_operand(lane, &changes[A_CHANGE], structure, &unfolding->folding, unfolding,
                      matrices);
    kt_unfold_operand(lane, &changes[U_CHANGE], structure, &unfolding->folding, unfolding,
                      matrices);
    kt_factor_form positive;
    if (changes[P_CHANGE].input != NULL || changes[P_CHANGE].output != NULL) {
        kt_form_positive(structure, unfolding, &positive);
        kt_unfold_operand(lane, &changes[P_CHANGE], &positive.structure, &positive.folding,
                          unfolding, squares);
    }
    for (int64_t i = 0; i < unfolding->count && kt_ok(lane); i++) {
        kt_mark mark = kt_scratch_mark(lane);
        job->a = &matrices[i];
        job->a_change = kt_block_at(changes[A_CHANGE].set.matrices, i);
        job->u_change = kt_block_at(changes[U_CHANGE].set.matrices, i);
        job->p_change = kt_block_at(changes[P_CHANGE].set.matrices, i);
        kt_differentiate_polar(lane, job);
        kt_blame(lane, "block", i);
        kt_scratch_release(lane, mark);
    }
    kt_deliver_operands(lane, changes, POLAR_OPERANDS, a->values.dtype);
}

static ketla_status run_polar(kt_lane *lane, bool forward, const ketla_block_tensor *a,
                              int64_t count, const int32_t *legs, kt_block_operand *changes,
                              const ketla_derivative_options *options) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    kt_polar_job job = {.forward = forward};
    bool has_p = changes[P_CHANGE].input != NULL || changes[P_CHANGE].output != NULL;
    if (kt_read_derivative_options(lane, options, &job.options) &&
        kt_check_block_operands(lane, a, changes, POLAR_OPERANDS, NULL) &&
        kt_check_range(lane, "count", count, 0, KETLA_MAX_MODES / (has_p ? 2 : 1))) {
        int32_t order[KETLA_MAX_MODES];
        kt_unfolding_request request = kt_request_columns(lane, a->modes, count, legs, order);
        if (kt_ok(lane)) {
            kt_unfolding unfolding;
            kt_unfold(lane, a, &request, &unfolding);
            differentiate_polar(lane, &job, a, &unfolding, changes);
        }
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_polar_pullback(ketla_context *context, const ketla_block_tensor *a,
                                               int64_t count, const int32_t *legs,
                                               const ketla_block_tensor *u_bar,
                                               const ketla_block_tensor *p_bar,
                                               ketla_block_tensor *a_bar,
                                               const ketla_derivative_options *options) {
    kt_block_operand changes[] = {
        {"a_bar", .output = a_bar}, {"u_bar", .input = u_bar}, {"p_bar", .input = p_bar}};
    return run_polar(kt_call_begin(context, __func__), false, a, count, legs, changes, options);
}

ketla_status ketla_block_tensor_polar_pushforward(ketla_context *context,
                                                  const ketla_block_tensor *a, int64_t count,
                                                  const int32_t *legs, const ketla_block_tensor *da,
                                                  ketla_block_tensor *du, ketla_block_tensor *dp,
                                                  const ketla_derivative_options *options) {
    kt_block_operand changes[] = {{"da", .input = da}, {"du", .output = du}, {"dp", .output = dp}};
    return run_polar(kt_call_begin(context, __func__), true, a, count, legs, changes, options);
}

/* The changes are the input and the output. */
static void differentiate_expm(kt_lane *lane, bool forward, ketla_scalar t,
                               const ketla_block_tensor *a, const int32_t *order,
                               kt_block_operand *changes) {
    kt_unfolding unfolding;
    kt_unfold(lane, a, &(kt_unfolding_request){a->modes / 2, order, .as_operator = true},
              &unfolding);
    for (int k = 0; k < 2; k++) {
        kt_unfold_operand(lane, &changes[k], kt_structure_of(a), &unfolding.folding, &unfolding,
                          unfolding.set.matrices);
    }
    for (int64_t i = 0; i < unfolding.count && kt_ok(lane); i++) {
        kt_differentiate_expm(lane, forward, t, unfolding.set.matrices[i],
                              kt_block_at(changes[0].set.matrices, i),
                              kt_block_at(changes[1].set.matrices, i));
        kt_blame(lane, "block", i);
    }
    kt_deliver_operands(lane, changes, 2, a->values.dtype);
}

static ketla_status run_expm(kt_lane *lane, bool forward, ketla_scalar t,
                             const ketla_block_tensor *a, const int32_t *order,
                             kt_block_operand *changes) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_block_operands(lane, a, changes, 2, NULL) &&
        kt_check_time(lane, t, a->values.dtype)) {
        order = kt_read_order(lane, a->modes, order);
        if (kt_ok(lane) && kt_check_operator(lane, "a", kt_structure_of(a), order)) {
            differentiate_expm(lane, forward, t, a, order, changes);
        }
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_expm_pullback(ketla_context *context, ketla_scalar t,
                                              const ketla_block_tensor *a, const int32_t *order,
                                              const ketla_block_tensor *y_bar,
                                              ketla_block_tensor *a_bar) {
    kt_block_operand changes[] = {{"y_bar", .input = y_bar}, {"a_bar", .output = a_bar}};
    return run_expm(kt_call_begin(context, __func__), false, t, a, order, changes);
}

ketla_status ketla_block_tensor_expm_pushforward(ketla_context *context, ketla_scalar t,
                                                 const ketla_block_tensor *a, const int32_t *order,
                                                 const ketla_block_tensor *da,
                                                 ketla_block_tensor *dy) {
    kt_block_operand changes[] = {{"da", .input = da}, {"dy", .output = dy}};
    return run_expm(kt_call_begin(context, __func__), true, t, a, order, changes);
}
