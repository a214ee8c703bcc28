/* The factorisations of a block-sparse tensor that give it a new bond:
 *
 *   kt_unfold           packs the blocks into one matrix for each charge (unfolding.c)
 *   kt_unfold_start     does the same for a warm start (start.c)
 *   kt_factor_matrices  factors those as one ragged batch, with one cut (matrices.c)
 *   write_factor        makes the bond of the charges that keep anything, and unpacks a factor */
#include "core/call.h"
#include "dense/common/truncation.h"
#include "tensor/blocks/bond.h"
#include "tensor/blocks/diagonal.h"
#include "tensor/blocks/factors.h"
#include "tensor/blocks/matrices.h"
#include "tensor/blocks/start.h"
#include "tensor/operands/output.h"
#include "tensor/split/labels.h"

enum { LEFT, RIGHT };

typedef struct split_job {
    const ketla_block_tensor *a;
    const int32_t *labels;
    ketla_block_tensor *outputs[2];
    kt_split_factor factors[2];
    ketla_tensor *values;
    const ketla_ragged_options *options;
    kt_matrix_job work;
    bool complements; /* whether the left factor is to be the null space */
    /* The rest is found. */
    ketla_bond_options bond_options;
    int32_t order[KETLA_MAX_MODES]; /* a's legs: the left factor's and then the right one's */
    kt_unfolding_request request;
    kt_block_start start;
    kt_unfolding unfolding;
    ketla_leg bond; /* as the left factor has it */
} split_job;

static const char *values_name(const split_job *job) {
    return job->work.kind == KT_BLOCK_EIGH ? "w" : "s";
}

static void check_new(kt_lane *lane, const char *name, const ketla_block_tensor *output,
                      const ketla_block_tensor *other, const ketla_block_tensor *third) {
    if (kt_check_blocks(lane, name, output, KT_OPTIONAL_OUTPUT) && output != NULL &&
        (output->flags != KETLA_FLAG_NEW || output == other || output == third)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s must be a new tensor of its own, from ketla_block_tensor_new()", name);
    }
}

static bool check_outputs(kt_lane *lane, split_job *job) {
    const ketla_block_tensor *diagonal = job->bond_options.diagonal;
    for (int k = LEFT; k <= RIGHT; k++) {
        job->factors[k].wanted = job->work.wanted[k] = job->outputs[k] != NULL;
        job->factors[k].modes = job->outputs[k] != NULL ? job->outputs[k]->modes : 0;
        check_new(lane, job->factors[k].name, job->outputs[k], job->outputs[!k], diagonal);
    }
    check_new(lane, "diagonal", diagonal, NULL, NULL);
    if ((job->work.kind == KT_BLOCK_QR || job->complements) &&
        (diagonal != NULL || kt_has_minima(&job->bond_options))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "the bond's options have minima or a diagonal, which are for the SVD and eigh");
    }
    if (kt_check_tensor(lane, values_name(job), job->values, KT_OPTIONAL_OUTPUT) &&
        job->values != NULL && (!kt_is_new_tensor(job->values) || job->values->modes != 1)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s must be from ketla_tensor_new(1)",
                values_name(job));
    }
    return kt_ok(lane);
}

static bool read_order(kt_lane *lane, split_job *job) {
    if (!kt_read_split(lane, job->a->modes, &job->labels, job->factors)) {
        return false;
    }
    const kt_structure *a = kt_structure_of(job->a);
    kt_charge left_total =
        kt_add_charge(a->symmetry, (kt_charge){{0}}, 1, job->bond_options.left_total);
    job->request =
        kt_request_split(job->factors, job->bond_options.direction, left_total, job->order);
    job->request.as_operator = job->work.kind == KT_BLOCK_EIGH;
    job->request.all_rows = job->complements;
    return !job->request.as_operator || kt_check_halves(lane, a, job->factors, job->order);
}

static bool check_start(kt_lane *lane, split_job *job) {
    bool cuts = job->work.kind == KT_BLOCK_SVD ? !job->complements : job->work.truncation != NULL;
    if ((!cuts || job->work.kind == KT_BLOCK_QR) &&
        (job->bond_options.start != NULL || job->work.options.approximate_steps != 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "a start and approximate_steps are for the SVD and truncated eigh");
    }
    if (kt_ok(lane) && job->bond_options.start != NULL &&
        kt_read_start(lane, job->a, job->labels, job->factors, &job->bond_options, &job->start) &&
        job->work.kind == KT_BLOCK_EIGH && job->start.side != KT_ROWS) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "start must have the labels that v has of a's");
    }
    return kt_ok(lane);
}

static bool check_call(kt_lane *lane, split_job *job) {
    const ketla_bond_options *bond = NULL;
    ketla_truncation rule;
    return kt_check_blocks(lane, "a", job->a, KT_INPUT) &&
           kt_read_block_options(lane, job->options, &job->work.options, &bond) &&
           kt_read_bond_options(lane, &job->a->layout->symmetry, bond, &job->bond_options) &&
           check_outputs(lane, job) && kt_read_truncation(lane, job->work.truncation, &rule) &&
           KT_CHECK_OPERANDS(lane, {"spectrum", rule.spectrum, KT_OPTIONAL_OUTPUT},
                             {"a", &job->a->values, KT_INPUT}) &&
           read_order(lane, job) && check_start(lane, job);
}

static ketla_leg reversed(ketla_leg leg) {
    leg.direction = -leg.direction;
    return leg;
}

static kt_block_result write_factor(kt_lane *lane, const split_job *job, int side) {
    const kt_split_factor *factor = &job->factors[side];
    if (!factor->wanted) {
        return (kt_block_result){0};
    }
    kt_factor_form form;
    kt_form_factor(kt_structure_of(job->a), &job->unfolding, factor, side, job->bond,
                   job->request.left_total, &form);
    kt_block_result result =
        kt_open_result(lane, factor->name, job->outputs[side], &form.structure, job->work.dtype);
    kt_fold(lane, &job->work.factors[side], &form.folding, &result.work);
    return result;
}

static kt_block_result write_diagonal(kt_lane *lane, const split_job *job) {
    const ketla_leg legs[] = {reversed(job->bond), job->bond};
    kt_structure structure = {&job->a->layout->symmetry, 2, .legs = legs};
    kt_block_result result =
        kt_open_result(lane, "diagonal", job->bond_options.diagonal, &structure, job->work.dtype);
    if (result.given != NULL) {
        kt_fill_diagonal(lane, &job->work.values, &result.work);
    }
    return result;
}

static void deliver(kt_lane *lane, split_job *job) {
    for (int64_t i = 0; i < job->work.count && kt_ok(lane); i++) {
        job->unfolding.bond[i].entries = job->work.factors[LEFT].matrices[i].cols;
    }
    job->bond = kt_leg_of_sums(lane, &job->a->layout->symmetry, job->unfolding.bond,
                               job->work.count, job->bond_options.direction);
    const kt_block_result results[] = {write_factor(lane, job, LEFT),
                                       write_factor(lane, job, RIGHT), write_diagonal(lane, job)};
    ketla_tensor values = kt_tensor_over(lane, job->work.values, 1, &job->work.values.rows);
    kt_tensor_output output = kt_open_tensor(lane, values_name(job), job->values, values.dtype, 1,
                                             values.shape, ketla_real(0));
    if (job->values != NULL) {
        kt_move_tensor(lane, ketla_real(1), &values, ketla_real(0), &output.work);
    }
    kt_close_tensors(lane, &output, 1);
    kt_close_results(lane, results, sizeof results / sizeof *results);
}

static ketla_status split(kt_lane *lane, split_job *job, ketla_report *report) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (kt_check_struct(lane, "report", report) && check_call(lane, job)) {
        kt_unfold(lane, job->a, &job->request, &job->unfolding);
        job->work.dtype = job->a->values.dtype;
        job->work.count = job->unfolding.count;
        job->work.matrices = job->unfolding.set.matrices;
        job->work.options.min_ranks =
            kt_least_ranks(lane, &job->a->layout->symmetry, &job->bond_options, &job->unfolding);
        kt_unfold_start(lane, &job->start, &job->unfolding, &job->work.options);
        kt_factor_matrices(lane, &job->work, &result);
        if (job->complements) {
            kt_complement_factors(lane, &job->work, &result);
        }
        deliver(lane, job);
    }
    return kt_call_end_reporting(lane, &result, report);
}

/* Begins a call that has no right factor. */
static kt_lane *begin_with_one_factor(ketla_context *context, const char *function,
                                      const split_job *job) {
    kt_lane *lane = kt_call_begin(context, function);
    if (lane != NULL) {
        kt_check_pointer(lane, job->factors[LEFT].name, job->outputs[LEFT]);
    }
    return lane;
}

ketla_status ketla_block_tensor_qr(ketla_context *context, const ketla_block_tensor *a,
                                   const int32_t *a_labels, ketla_block_tensor *q,
                                   const int32_t *q_labels, ketla_block_tensor *r,
                                   const int32_t *r_labels, const ketla_ragged_options *options,
                                   ketla_report *report) {
    split_job job = {a,
                     a_labels,
                     {q, r},
                     {{"q", .labels = q_labels}, {"r", .labels = r_labels}},
                     .options = options,
                     .work = {.kind = KT_BLOCK_QR}};
    return split(kt_call_begin(context, __func__), &job, report);
}

ketla_status ketla_block_tensor_lq(ketla_context *context, const ketla_block_tensor *a,
                                   const int32_t *a_labels, ketla_block_tensor *l,
                                   const int32_t *l_labels, ketla_block_tensor *q,
                                   const int32_t *q_labels, const ketla_ragged_options *options,
                                   ketla_report *report) {
    split_job job = {a,
                     a_labels,
                     {l, q},
                     {{"l", .labels = l_labels}, {"q", .labels = q_labels}},
                     .options = options,
                     .work = {KT_BLOCK_QR, .lq = true}};
    return split(kt_call_begin(context, __func__), &job, report);
}

ketla_status ketla_block_tensor_svd(ketla_context *context, const ketla_block_tensor *a,
                                    const int32_t *a_labels, const ketla_truncation *truncation,
                                    ketla_block_tensor *u, const int32_t *u_labels, ketla_tensor *s,
                                    ketla_block_tensor *vh, const int32_t *vh_labels,
                                    const ketla_ragged_options *options, ketla_report *report) {
    split_job job = {a,
                     a_labels,
                     {u, vh},
                     {{"u", .labels = u_labels}, {"vh", .labels = vh_labels}},
                     s,
                     options,
                     .work = {KT_BLOCK_SVD, .truncation = truncation}};
    return split(kt_call_begin(context, __func__), &job, report);
}

ketla_status ketla_block_tensor_eigh(ketla_context *context, const ketla_block_tensor *a,
                                     const int32_t *a_labels, const ketla_truncation *truncation,
                                     ketla_tensor *w, ketla_block_tensor *v,
                                     const int32_t *v_labels, const ketla_ragged_options *options,
                                     ketla_report *report) {
    split_job job = {a,
                     a_labels,
                     {v},
                     {{"v", .labels = v_labels}},
                     w,
                     options,
                     .work = {KT_BLOCK_EIGH, .truncation = truncation}};
    return split(begin_with_one_factor(context, __func__, &job), &job, report);
}

ketla_status ketla_block_tensor_null_space(ketla_context *context, const ketla_block_tensor *a,
                                           const int32_t *a_labels, double rtol,
                                           ketla_block_tensor *n, const int32_t *n_labels,
                                           const ketla_ragged_options *options,
                                           ketla_report *report) {
    /* The least atol makes exact zeros count as zero when rtol is 0. */
    const ketla_truncation range = {sizeof range, .min_rank = -1, DBL_TRUE_MIN, rtol};
    split_job job = {
        a,
        a_labels,
        {n},
        {{"n", .labels = n_labels}},
        .options = options,
        .work = {rtol < 0 ? KT_BLOCK_QR : KT_BLOCK_SVD, .truncation = rtol < 0 ? NULL : &range},
        .complements = true};
    return split(begin_with_one_factor(context, __func__, &job), &job, report);
}
