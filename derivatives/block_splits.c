/* The derivatives of the splits of a block-sparse tensor, as those of the ragged batch of its
 * charges' matrices. The left factor tells how the bond was made. */
#include "core/call.h"
#include "dense/common/truncation.h"
#include "derivatives/block_operands.h"
#include "derivatives/job.h"
#include "ketla/block_derivatives.h"

enum { LEFT, RIGHT, A_CHANGE, LEFT_CHANGE, RIGHT_CHANGE, OPERANDS };

typedef struct split_job {
    kt_derivative_job batch;
    const ketla_block_tensor *a;
    const int32_t *a_labels, *labels[2];
    const ketla_matrix *values, *value_change;
    kt_block_operand operands[OPERANDS];
    /* The rest is found. */
    kt_split_factor factors[2];
    int32_t order[KETLA_MAX_MODES];
    kt_unfolding unfolding;
    kt_factor_form forms[2];
} split_job;

static bool check_operands(kt_lane *lane, split_job *job) {
    const kt_derivative_job *batch = &job->batch;
    job->operands[A_CHANGE].name = kt_a_change_name(batch);
    for (int k = LEFT; k <= RIGHT; k++) {
        const ketla_block_tensor *given = job->operands[k].input;
        const char *name = job->operands[k].name = kt_factor_name(batch, k);
        job->operands[LEFT_CHANGE + k].name = kt_change_name(batch, k);
        if (name != NULL && kt_check_blocks(lane, name, given, KT_INPUT)) {
            job->factors[k] = (kt_split_factor){name, true, given->modes, .labels = job->labels[k]};
        }
    }
    const char *values = kt_factor_name(batch, KT_VALUES);
    kt_operand vectors[] = {{values, job->values, values != NULL ? KT_INPUT : KT_OPTIONAL_INPUT},
                            {kt_change_name(batch, KT_VALUES), job->value_change,
                             batch->forward ? KT_OPTIONAL_OUTPUT : KT_OPTIONAL_INPUT}};
    return kt_ok(lane) && kt_check_block_operands(lane, job->a, job->operands, OPERANDS, vectors) &&
           kt_read_split(lane, job->a->modes, &job->a_labels, job->factors);
}

/* Returns the bond that the matrices have with the given one's extents. The check of the factors'
 * legs then shows whether the two are the same. */
static ketla_leg match_bond(kt_lane *lane, split_job *job, const ketla_leg *given) {
    const ketla_symmetry *symmetry = &job->a->layout->symmetry;
    for (int64_t i = 0, sector = 0; i < job->unfolding.count && kt_ok(lane); i++) {
        kt_sum *own = &job->unfolding.bond[i];
        own->entries = 0;
        if (sector < given->sectors) {
            kt_charge charge =
                kt_add_sector(symmetry, (kt_charge){{0}}, given->direction, given, sector);
            own->entries =
                kt_compare_charges(&charge, &own->charge) == 0 ? given->extents[sector++] : 0;
        }
    }
    return kt_leg_of_sums(lane, symmetry, job->unfolding.bond, job->unfolding.count,
                          given->direction);
}

static void unfold_factor(kt_lane *lane, split_job *job, int side, ketla_leg bond,
                          kt_charge left_total) {
    const kt_unfolding *unfolding = &job->unfolding;
    ketla_matrix *shapes = kt_host_scratch(lane, unfolding->count, sizeof *shapes);
    if (!job->factors[side].wanted || !kt_ok(lane)) {
        return;
    }
    for (int64_t i = 0; i < unfolding->count; i++) {
        shapes[i] = unfolding->set.matrices[i];
        *(side == LEFT ? &shapes[i].cols : &shapes[i].rows) = unfolding->bond[i].entries;
    }
    kt_factor_form *form = &job->forms[side];
    kt_form_factor(kt_structure_of(job->a), unfolding, &job->factors[side], side, bond, left_total,
                   form);
    kt_unfold_operand(lane, &job->operands[side], &form->structure, &form->folding, unfolding,
                      shapes);
    kt_unfold_operand(lane, &job->operands[LEFT_CHANGE + side], &form->structure, &form->folding,
                      unfolding, shapes);
    job->batch.factors[side] = job->operands[side].set.matrices;
    job->batch.changes[side] = job->operands[LEFT_CHANGE + side].set.matrices;
}

/* Returns each matrix's part of a vector along the bond, or null for a null vector. */
static const ketla_matrix *parts_of(kt_lane *lane, const split_job *job, const char *name,
                                    const ketla_matrix *vector) {
    const kt_unfolding *unfolding = &job->unfolding;
    int64_t length = 0;
    for (int64_t i = 0; i < unfolding->count && kt_ok(lane); i++) {
        length += unfolding->bond[i].entries;
    }
    if (vector == NULL ||
        !kt_check_vector(lane, name, vector, ketla_dtype_real(job->a->values.dtype), length)) {
        return NULL;
    }
    ketla_matrix *parts = kt_host_scratch(lane, unfolding->count, sizeof *parts);
    for (int64_t i = 0, first = 0; i < unfolding->count && kt_ok(lane); i++) {
        parts[i] = kt_rows(kt_as_column(*vector), first, unfolding->bond[i].entries);
        first += parts[i].rows;
    }
    return parts;
}

static void differentiate(kt_lane *lane, split_job *job, ketla_report *report) {
    kt_derivative_job *batch = &job->batch;
    const kt_structure *a = kt_structure_of(job->a);
    const kt_structure *left = kt_structure_of(job->operands[LEFT].input);
    const ketla_leg *given = &left->legs[job->factors[LEFT].bond];
    kt_unfolding_request request =
        kt_request_split(job->factors, given->direction, left->total, job->order);
    request.as_operator = batch->kind == KT_OF_EIGH;
    if (kt_symmetries_differ(a->symmetry, left->symmetry)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s has another symmetry", job->factors[LEFT].name);
    }
    if (!kt_ok(lane) ||
        (request.as_operator && !kt_check_halves(lane, a, job->factors, job->order))) {
        return;
    }
    kt_unfold(lane, job->a, &request, &job->unfolding);
    ketla_leg bond = match_bond(lane, job, given);
    unfold_factor(lane, job, LEFT, bond, left->total);
    unfold_factor(lane, job, RIGHT, bond, left->total);
    kt_unfold_operand(lane, &job->operands[A_CHANGE], a, &job->unfolding.folding, &job->unfolding,
                      job->unfolding.set.matrices);
    batch->is_batch = true;
    batch->count = job->unfolding.count;
    batch->a = job->unfolding.set.matrices;
    batch->a_change = job->operands[A_CHANGE].set.matrices;
    batch->factors[KT_VALUES] = parts_of(lane, job, kt_factor_name(batch, KT_VALUES), job->values);
    batch->changes[KT_VALUES] =
        parts_of(lane, job, kt_change_name(batch, KT_VALUES), job->value_change);
    if (kt_ok(lane)) {
        kt_differentiate(lane, batch, report);
    }
    kt_deliver_operands(lane, job->operands, OPERANDS, job->a->values.dtype);
}

static ketla_status run(kt_lane *lane, split_job *job, const ketla_truncation *truncation,
                        const ketla_derivative_options *options, ketla_report *report) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (kt_read_derivative_options(lane, options, &job->batch.options) &&
        kt_read_truncation(lane, truncation, &job->batch.rule) &&
        kt_check_struct(lane, "report", report) && check_operands(lane, job)) {
        differentiate(lane, job, &result);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_block_tensor_svd_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_block_tensor *u, const int32_t *u_labels,
    const ketla_matrix *s, const ketla_block_tensor *vh, const int32_t *vh_labels,
    const ketla_block_tensor *u_bar, const ketla_matrix *s_bar, const ketla_block_tensor *vh_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options, ketla_report *report) {
    split_job job = {
        {KT_OF_SVD, .forward = false},
        a,
        a_labels,
        {u_labels, vh_labels},
        s,
        s_bar,
        .operands = {
            {.input = u}, {.input = vh}, {.output = a_bar}, {.input = u_bar}, {.input = vh_bar}}};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_block_tensor_svd_pushforward(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_block_tensor *u, const int32_t *u_labels,
    const ketla_matrix *s, const ketla_block_tensor *vh, const int32_t *vh_labels,
    const ketla_block_tensor *da, ketla_block_tensor *du, const ketla_matrix *ds,
    ketla_block_tensor *dvh, const ketla_derivative_options *options, ketla_report *report) {
    split_job job = {
        {KT_OF_SVD, .forward = true},
        a,
        a_labels,
        {u_labels, vh_labels},
        s,
        ds,
        .operands = {{.input = u}, {.input = vh}, {.input = da}, {.output = du}, {.output = dvh}}};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_block_tensor_eigh_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_matrix *w, const ketla_block_tensor *v,
    const int32_t *v_labels, const ketla_matrix *w_bar, const ketla_block_tensor *v_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options, ketla_report *report) {
    split_job job = {{KT_OF_EIGH, .forward = false},
                     a,
                     a_labels,
                     {v_labels},
                     w,
                     w_bar,
                     .operands = {{.input = v}, [A_CHANGE] = {.output = a_bar}, {.input = v_bar}}};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_block_tensor_eigh_pushforward(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_truncation *truncation, const ketla_matrix *w, const ketla_block_tensor *v,
    const int32_t *v_labels, const ketla_block_tensor *da, const ketla_matrix *dw,
    ketla_block_tensor *dv, const ketla_derivative_options *options, ketla_report *report) {
    split_job job = {{KT_OF_EIGH, .forward = true},
                     a,
                     a_labels,
                     {v_labels},
                     w,
                     dw,
                     .operands = {{.input = v}, [A_CHANGE] = {.input = da}, {.output = dv}}};
    return run(kt_call_begin(context, __func__), &job, truncation, options, report);
}

ketla_status ketla_block_tensor_qr_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_block_tensor *q, const int32_t *q_labels, const ketla_block_tensor *r,
    const int32_t *r_labels, const ketla_block_tensor *q_bar, const ketla_block_tensor *r_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options) {
    split_job job = {
        {KT_OF_QR, .forward = false},
        a,
        a_labels,
        {q_labels, r_labels},
        .operands = {
            {.input = q}, {.input = r}, {.output = a_bar}, {.input = q_bar}, {.input = r_bar}}};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_block_tensor_qr_pushforward(ketla_context *context, const ketla_block_tensor *a,
                                               const int32_t *a_labels, const ketla_block_tensor *q,
                                               const int32_t *q_labels, const ketla_block_tensor *r,
                                               const int32_t *r_labels,
                                               const ketla_block_tensor *da, ketla_block_tensor *dq,
                                               ketla_block_tensor *dr,
                                               const ketla_derivative_options *options) {
    split_job job = {
        {KT_OF_QR, .forward = true},
        a,
        a_labels,
        {q_labels, r_labels},
        .operands = {{.input = q}, {.input = r}, {.input = da}, {.output = dq}, {.output = dr}}};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_block_tensor_lq_pullback(
    ketla_context *context, const ketla_block_tensor *a, const int32_t *a_labels,
    const ketla_block_tensor *l, const int32_t *l_labels, const ketla_block_tensor *q,
    const int32_t *q_labels, const ketla_block_tensor *l_bar, const ketla_block_tensor *q_bar,
    ketla_block_tensor *a_bar, const ketla_derivative_options *options) {
    split_job job = {
        {KT_OF_LQ, .forward = false},
        a,
        a_labels,
        {l_labels, q_labels},
        .operands = {
            {.input = l}, {.input = q}, {.output = a_bar}, {.input = l_bar}, {.input = q_bar}}};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}

ketla_status ketla_block_tensor_lq_pushforward(ketla_context *context, const ketla_block_tensor *a,
                                               const int32_t *a_labels, const ketla_block_tensor *l,
                                               const int32_t *l_labels, const ketla_block_tensor *q,
                                               const int32_t *q_labels,
                                               const ketla_block_tensor *da, ketla_block_tensor *dl,
                                               ketla_block_tensor *dq,
                                               const ketla_derivative_options *options) {
    split_job job = {
        {KT_OF_LQ, .forward = true},
        a,
        a_labels,
        {l_labels, q_labels},
        .operands = {{.input = l}, {.input = q}, {.input = da}, {.output = dl}, {.output = dq}}};
    return run(kt_call_begin(context, __func__), &job, NULL, options, NULL);
}
