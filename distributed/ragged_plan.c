/* One truncation across all ranks' blocks. Each rank makes a plan that keeps everything, all learn
 * all values and cut them alike, and each then cuts its own plan. */
#include <stdlib.h>

#include "dense/ragged/cut.h"
#include "distributed/entries.h"
#include "distributed/operands.h"
#include "distributed/share.h"

struct ketla_mpi_ragged_plan {
    ketla_ragged_plan *own;
    int32_t rank; /* the one that made it */
    kt_share share;
    int32_t owners[];
};

typedef struct plan_job {
    ketla_context *context;
    const ketla_matrix *a; /* this rank's share */
    kt_share share;
    ketla_truncation rule;
    ketla_ragged_options options;
    kt_batch batch; /* of all ranks: the extents and values alone */
} plan_job;

static bool is_own(kt_lane *lane, const plan_job *job, int64_t i) {
    return job->share.owners[i] == kt_grid(lane)->info.rank;
}

static void share_extents(kt_lane *lane, plan_job *job) {
    kt_batch *batch = &job->batch;
    batch->blocks = kt_host_scratch(lane, batch->count, sizeof *batch->blocks);
    double *extents = kt_zeroed_scratch(lane, 2 * batch->count, sizeof *extents);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        const ketla_matrix *a = &job->a[i];
        kt_check_extents(lane, "a", a->dtype, a->rows, a->cols);
        kt_blame(lane, "block", i);
        extents[2 * i] = (double)a->rows;
        extents[2 * i + 1] = (double)a->cols;
    }
    kt_combine(lane, kt_grid(lane)->all, MPI_SUM, extents, 2 * batch->count);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        batch->blocks[i] = (kt_batch_block){(int64_t)extents[2 * i], (int64_t)extents[2 * i + 1],
                                            .values = batch->value_count};
        batch->value_count = kt_size_sum(batch->value_count, kt_block_order(&batch->blocks[i]));
    }
}

static void factor_own(kt_lane *lane, const plan_job *job, ketla_ragged_plan **own,
                       ketla_report *report) {
    ketla_truncation all = KETLA_TRUNCATION_INIT;
    ketla_ragged_options options = job->options;
    all.absorb = job->rule.absorb;
    all.by = job->rule.by;
    /* Only all ranks' values together tell whether a negative one is noise. */
    const ketla_truncation *rule = kt_has_squares(&job->batch) ? NULL : &all;
    options.weights = options.min_ranks = NULL;
    options.real_weights = NULL;
    options.starts = NULL;
    options.final_cut = 0;
    if (kt_agree(lane)) {
        kt_adopt(lane, job->context,
                 (job->batch.kind == KT_BLOCK_SVD ? ketla_plan_ragged_svd : ketla_plan_ragged_eigh)(
                     job->context, job->share.count, job->a, rule, own, NULL, &options, report));
    }
}

static void share_values(kt_lane *lane, plan_job *job, const ketla_ragged_plan *own) {
    kt_batch *batch = &job->batch;
    ketla_dtype real = ketla_dtype_real(batch->dtype);
    batch->values = kt_host_scratch(lane, batch->value_count, sizeof *batch->values);
    void *found = kt_zeroed_scratch(lane, batch->value_count, ketla_dtype_size(real));
    ketla_matrix *parts = kt_host_scratch(lane, batch->count, sizeof *parts);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        parts[i] = kt_rows(ketla_vector(real, found, batch->value_count), batch->blocks[i].values,
                           is_own(lane, job, i) ? kt_block_order(&batch->blocks[i]) : 0);
        /* A plan gives the leading value first, and a batch of eigh has it last. */
        if (batch->kind == KT_BLOCK_EIGH) {
            parts[i] = ketla_transpose(kt_reversed_columns(ketla_transpose(parts[i])));
        }
    }
    if (kt_ok(lane)) {
        kt_adopt(lane, job->context,
                 ketla_ragged_plan_extract(job->context, own, NULL, parts, NULL));
    }
    for (int64_t i = 0; i < batch->value_count && kt_ok(lane); i++) {
        batch->values[i] = value_at(real, found, i).re;
    }
    kt_combine(lane, kt_grid(lane)->all, MPI_SUM, batch->values, batch->value_count);
}

static void cut(kt_lane *lane, const plan_job *job, ketla_ragged_plan *own, ketla_report *report) {
    const kt_batch *batch = &job->batch;
    double *spectrum = kt_host_scratch(lane, batch->value_count, sizeof *spectrum);
    int64_t *ranks = kt_host_scratch(lane, batch->count, sizeof *ranks);
    kt_rescaling rescaling = kt_cut_batch(lane, batch, &job->rule, &job->options, spectrum, report);
    kt_deliver_values(lane, "spectrum", spectrum, batch->value_count, 1.0, job->rule.spectrum);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        ranks[i] = is_own(lane, job, i) ? batch->blocks[i].rank : 0;
    }
    double divisor = rescaling.divisor / rescaling.scale;
    if (kt_ok(lane) && kt_check_fits(lane, "the norm of what is kept", KETLA_F64, divisor)) {
        kt_adopt(lane, job->context, ketla_ragged_plan_cut(job->context, own, ranks, divisor));
    }
}

static ketla_mpi_ragged_plan *build(kt_lane *lane, plan_job *job, ketla_report *report) {
    size_t owner_bytes = (size_t)job->share.count * sizeof(int32_t);
    job->batch.dtype = job->share.dtype;
    job->batch.by_modulus =
        job->batch.kind == KT_BLOCK_EIGH && job->rule.by == KETLA_TRUNCATE_BY_MODULUS;
    job->a = kt_own_blocks(lane, &job->share, job->a, job->share.dtype);
    share_extents(lane, job);
    ketla_mpi_ragged_plan *plan = calloc(1, sizeof *plan + owner_bytes);
    if (plan == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a plan");
        return NULL;
    }
    *plan = (ketla_mpi_ragged_plan){
        NULL, kt_grid(lane)->info.rank, {job->share.count, plan->owners, job->share.dtype}};
    for (int64_t i = 0; i < job->share.count; i++) {
        plan->owners[i] = job->share.owners[i];
    }
    if (kt_ok(lane) && kt_check_cut(lane, &job->batch, &job->rule, &job->options)) {
        factor_own(lane, job, &plan->own, report);
        share_values(lane, job, plan->own);
        cut(lane, job, plan->own, report);
    }
    return plan;
}

static ketla_status make_plan(kt_lane *lane, plan_job job, const int32_t *owners,
                              const ketla_truncation *truncation, ketla_mpi_ragged_plan **plan,
                              int64_t *ranks, const ketla_ragged_options *options,
                              ketla_report *report) {
    if (plan != NULL) {
        *plan = NULL;
    }
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_mpi_ragged_plan *made = NULL;
    ketla_report result = KETLA_REPORT_INIT;
    if (kt_check_pointer(lane, "plan", plan) && kt_check_struct(lane, "report", report) &&
        kt_read_share(lane, job.context, job.batch.count, owners, job.a, &job.share) &&
        kt_read_share_options(lane, &job.share, options, &job.options) &&
        kt_read_common_truncation(lane, truncation, &job.rule) &&
        KT_CHECK_COLLECTIVE(lane, {"spectrum", KT_OPTIONAL_OUTPUT, NULL, job.rule.spectrum})) {
        made = build(lane, &job, &result);
    }
    if (kt_agree(lane) && plan != NULL) {
        *plan = made;
        for (int64_t i = 0; i < job.share.count && ranks != NULL; i++) {
            ranks[i] = job.batch.blocks[i].rank;
        }
    } else {
        ketla_mpi_ragged_plan_free(job.context, made);
    }
    return kt_collective_end_reporting(lane, &result, report);
}

ketla_status ketla_mpi_plan_ragged_svd(ketla_mpi_grid *grid, ketla_context *context, int64_t count,
                                       const int32_t *owners, const ketla_matrix *a,
                                       const ketla_truncation *truncation,
                                       ketla_mpi_ragged_plan **plan, int64_t *ranks,
                                       const ketla_ragged_options *options, ketla_report *report) {
    plan_job job = {context, a, .batch = {KT_BLOCK_SVD, .count = count}};
    return make_plan(kt_collective_begin(grid, __func__), job, owners, truncation, plan, ranks,
                     options, report);
}

ketla_status ketla_mpi_plan_ragged_eigh(ketla_mpi_grid *grid, ketla_context *context, int64_t count,
                                        const int32_t *owners, const ketla_matrix *a,
                                        const ketla_truncation *truncation,
                                        ketla_mpi_ragged_plan **plan, int64_t *ranks,
                                        const ketla_ragged_options *options, ketla_report *report) {
    plan_job job = {context, a, .batch = {KT_BLOCK_EIGH, .count = count}};
    return make_plan(kt_collective_begin(grid, __func__), job, owners, truncation, plan, ranks,
                     options, report);
}

ketla_status ketla_mpi_ragged_plan_extract(ketla_mpi_grid *grid, ketla_context *context,
                                           const ketla_mpi_ragged_plan *plan,
                                           const ketla_matrix *left, const ketla_matrix *values,
                                           const ketla_matrix *right) {
    kt_lane *lane = kt_collective_begin(grid, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "context", context) && kt_check_pointer(lane, "plan", plan) &&
        kt_check_range(lane, "the rank that made the plan", plan->rank, grid->info.rank,
                       grid->info.rank)) {
        const kt_share *share = &plan->share;
        left = kt_own_blocks(lane, share, left, share->dtype);
        values = kt_own_blocks(lane, share, values, ketla_dtype_real(share->dtype));
        right = kt_own_blocks(lane, share, right, share->dtype);
        if (kt_ok(lane)) {
            kt_adopt(lane, context,
                     ketla_ragged_plan_extract(context, plan->own, left, values, right));
        }
    }
    return kt_collective_end(lane);
}

ketla_status ketla_mpi_ragged_plan_free(ketla_context *context, ketla_mpi_ragged_plan *plan) {
    ketla_status status = ketla_ragged_plan_free(context, plan != NULL ? plan->own : NULL);
    if (status == KETLA_OK) {
        free(plan);
    }
    return status;
}
