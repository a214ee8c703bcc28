/* The approximate truncation is subspace iteration from a warm start (Halko, Martinsson and Tropp,
 * 2011, algorithms 4.4, 5.1 and 5.3), with one cut across the blocks:
 *
 *   kt_choose_widths         adds spare columns to each start, so that its block can grow
 *   kt_make_steps            Y = orth(B X) and X = B^H Y, for X = [start, random] (steps.c)
 *   kt_ritz_triplets      takes the SVD of Y X^H, and weighs B - Y X^H (ritz.c)
 *   kt_cut_batch             cuts all values, and counts that weight as discarded
 *   kt_widen_full_subspaces  asks for another round if a block kept all that it found (widths.c)
 *
 * Each stage is a few ragged products, factorisations and copies. leading.c has the exact method.
 */
#include "dense/ragged/warm/warm.h"

#include <math.h>

#include "core/check.h"
#include "dense/common/packing.h"
#include "dense/ragged/cut.h"
#include "dense/ragged/warm/leading.h"
#include "dense/ragged/warm/ritz.h"
#include "dense/ragged/warm/steps.h"
#include "dense/ragged/warm/widths.h"

bool kt_check_starts(kt_lane *lane, const kt_batch *batch, const ketla_truncation *rule,
                     const ketla_ragged_options *options) {
    kt_check_range(lane, "start_side", options->start_side, KETLA_START_RIGHT, KETLA_START_LEFT);
    kt_check_range(lane, "approximate_steps", options->approximate_steps, 0, INT64_MAX);
    if (options->approximate_steps > 0 && rule->spectrum != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "approximate_steps cannot give the whole spectrum");
    }
    bool in_rows = batch->kind == KT_BLOCK_SVD && options->start_side == KETLA_START_RIGHT;
    for (int64_t i = 0; i < batch->count && options->starts != NULL && kt_ok(lane); i++) {
        const ketla_matrix *start = &options->starts[i];
        if (start->rows != 0 && start->cols != 0 &&
            KT_CHECK_OPERANDS(lane, {"start", start, KT_INPUT})) {
            kt_check_matrix(lane, "start", start, batch->dtype,
                            in_rows ? start->rows : batch->blocks[i].rows,
                            in_rows ? batch->blocks[i].cols : start->cols);
        }
        kt_blame_block(lane, batch, i);
    }
    return kt_ok(lane);
}

static void describe_blocks(kt_lane *lane, kt_subspaces *job) {
    const kt_batch *batch = job->batch;
    int64_t **arrays[] = {&job->rows, &job->cols, &job->orders, &job->known, &job->widths};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) {
        *arrays[k] = kt_host_scratch(lane, batch->count, sizeof(int64_t));
    }
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        const kt_batch_block *block = &batch->blocks[i];
        job->rows[i] = job->adjoint ? block->cols : block->rows;
        job->cols[i] = job->adjoint ? block->rows : block->cols;
        job->orders[i] = kt_block_order(block);
    }
}

static const ketla_matrix *stage_blocks(kt_lane *lane, const ketla_matrix *a, int64_t count) {
    ketla_matrix *staged = kt_host_scratch(lane, count, sizeof *staged);
    ketla_matrix **views = kt_host_scratch(lane, count, sizeof(ketla_matrix *));
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        staged[i] = a[i];
        views[i] = &staged[i];
    }
    kt_packing packing = kt_pack(lane, views, count);
    kt_upload_packed(lane, &packing);
    return staged;
}

static kt_rescaling run_round(kt_lane *lane, kt_subspaces *job) {
    kt_mark mark = kt_scratch_mark(lane);
    const ketla_matrix *b = kt_load_blocks(lane, job);
    kt_make_steps(lane, job, b);
    (job->batch->kind == KT_BLOCK_SVD ? kt_ritz_triplets : kt_ritz_pairs)(lane, job, b);
    double *spectrum = kt_host_scratch(lane, job->batch->value_count, sizeof *spectrum);
    kt_rescaling rescaling =
        kt_cut_batch(lane, job->batch, job->rule, job->options, spectrum, job->report);
    kt_scratch_release(lane, mark);
    return rescaling;
}

/* Returns false once the subspaces are too wide to save time. */
static bool run_rounds(kt_lane *lane, kt_subspaces *job, const ketla_matrix *a,
                       kt_rescaling *rescaling) {
    job->shelving = kt_shelve_batch(lane, job->batch);
    kt_load_starts(lane, job);
    if (!kt_ok(lane)) {
        return true;
    }
    kt_choose_widths(job);
    while (kt_widths_save_time(job)) {
        job->inputs = job->inputs != NULL ? job->inputs : stage_blocks(lane, a, job->batch->count);
        *rescaling = run_round(lane, job);
        if (!kt_ok(lane) || !kt_widen_full_subspaces(job)) {
            return true;
        }
    }
    return false;
}

/* A cut by value judges each block's negative values against those of all, which a single call
 * cannot. */
static bool has_use_for_starts(const kt_batch *batch, const ketla_truncation *rule,
                               const ketla_ragged_options *options) {
    return options->starts != NULL && options->algorithm == KETLA_ALGORITHM_AUTO &&
           rule->size > 0 && rule->spectrum == NULL && !kt_has_squares(batch);
}

bool kt_truncate_warm(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *rule,
                      const ketla_ragged_options *options, kt_batch *batch, kt_rescaling *rescaling,
                      ketla_report *report) {
    bool approximate = options->approximate_steps > 0;
    if (!approximate && !has_use_for_starts(batch, rule, options)) {
        return false;
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_report own = {.algorithm =
                            approximate ? KETLA_ALGORITHM_RANDOMIZED : KETLA_ALGORITHM_RAGGED};
    kt_subspaces job = {batch, rule, options, &own,
                        .adjoint =
                            batch->kind == KT_BLOCK_SVD && options->start_side == KETLA_START_LEFT};
    *rescaling = (kt_rescaling){0};
    describe_blocks(lane, &job);
    bool done = !kt_ok(lane) ||
                (approximate ? run_rounds : kt_truncate_from_starts)(lane, &job, a, rescaling);
    kt_scratch_release(lane, mark);
    if (done) {
        *report = own;
        report->residual = approximate ? sqrt(own.discarded_weight) : 0;
        kt_progress(lane, "subspace", 1.0);
    } else {
        batch->value_count = batch->element_count = 0;
        kt_lay_out_batch(lane, a, false, batch);
    }
    return done;
}
