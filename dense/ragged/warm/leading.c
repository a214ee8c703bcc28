/* A single call finds a block's leading values from its start, and proves that they lead. If the
 * cut then discards the last of them, it would have discarded all the others too, and so it is the
 * exact cut. The remaining blocks are factored in full. */
#include "dense/ragged/warm/leading.h"

#include <math.h>
#include <string.h>

#include "core/staging.h"
#include "dense/common/packing.h"
#include "dense/common/single.h"
#include "dense/ragged/cut.h"

/* A block finds a few values more than its start has, since the cut moves from step to step. */
enum { SPARE_SHARE = 16, FEWEST_SPARE = 4 };

/* The single call needs room for about twice the vectors that it is to find. */
enum { ROOM_PER_VALUE = 2 };

static int64_t width_of(kt_lane *lane, const kt_subspaces *job, int64_t i) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    ketla_matrix start = job->options->starts[i];
    int64_t order = job->orders[i];
    if (kt_is_empty(start) || order < tuning->subspace_min_order) {
        return order;
    }
    int64_t width = job->batch->kind == KT_BLOCK_SVD && !job->adjoint ? start.rows : start.cols;
    width = kt_min(order,
                   kt_max(width, job->options->min_ranks != NULL ? job->options->min_ranks[i] : 0));
    width += kt_max(width / SPARE_SHARE, FEWEST_SPARE);
    return width <= order / ROOM_PER_VALUE / tuning->subspace_min_order_per_vector ? width : order;
}

static void find_leading(kt_lane *lane, const kt_subspaces *job, ketla_matrix a, int64_t i) {
    const kt_batch *batch = job->batch;
    kt_batch_block *block = &batch->blocks[i];
    int64_t width = job->widths[i];
    kt_mark mark = kt_scratch_mark(lane);
    ketla_truncation rule = {sizeof rule, width, .by = KETLA_TRUNCATE_BY_MODULUS};
    ketla_matrix values = kt_scratch(lane, ketla_dtype_real(batch->dtype), width, 1);
    ketla_matrix left = kt_left_factor(batch, i);
    ketla_report report = {0};
    if (batch->kind == KT_BLOCK_SVD) {
        ketla_matrix right = ketla_adjoint(kt_right_factor(batch, i));
        ketla_svd_options options = {sizeof options, .start = &job->options->starts[i],
                                     job->options->start_side};
        kt_checked_svd(lane, &a, &rule, &left, &values, &right, &options, &report);
    } else {
        /* A batch of eigh has its leading pair last. */
        left = kt_reversed_columns(left);
        ketla_eigh_options options = {sizeof options, .triangle = job->options->triangle,
                                      .start = &job->options->starts[i]};
        kt_checked_eigh(lane, &a, &rule, &values, &left, &options, &report);
    }
    const double *found = kt_fetch_real(lane, values);
    for (int64_t j = 0; j < width && found != NULL; j++) {
        batch->values[block->values + (batch->kind == KT_BLOCK_SVD ? j : width - 1 - j)] = found[j];
    }
    block->tail = report.kept_norm * sqrt(report.discarded_weight / (1 - report.discarded_weight));
    job->report->fell_back |= report.fell_back;
    job->report->steps += report.steps;
    kt_scratch_release(lane, mark);
}

static void factor_others(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *a) {
    const kt_batch *batch = job->batch;
    ketla_matrix *whole = kt_host_scratch(lane, batch->count, sizeof *whole);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        whole[i] = kt_is_whole(job, i) ? a[i] : ketla_block(a[i], 0, 0, 0, 0);
    }
    kt_batch others = kt_factor_all(lane, job, batch->kind, whole);
    kt_copy_list list = kt_new_copy_list(lane, 2 * batch->count);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        if (kt_is_whole(job, i)) {
            kt_push_copy(&list, kt_left_factor(&others, i), kt_left_factor(batch, i), NULL);
            kt_push_copy(&list, kt_right_factor(&others, i), kt_right_factor(batch, i), NULL);
            memcpy(batch->values + batch->blocks[i].values, others.values + others.blocks[i].values,
                   (size_t)job->widths[i] * sizeof *batch->values);
        }
    }
    kt_deliver(lane, list.copies, list.count);
}

bool kt_truncate_from_starts(kt_lane *lane, kt_subspaces *job, const ketla_matrix *a,
                             kt_rescaling *rescaling) {
    kt_batch *batch = job->batch;
    bool gains = false;
    for (int64_t i = 0; i < batch->count; i++) {
        job->widths[i] = width_of(lane, job, i);
        gains = gains || !kt_is_whole(job, i);
    }
    if (!gains) {
        return false;
    }
    kt_lay_out_found_values(job);
    kt_progress(lane, "subspace", 0.0);
    factor_others(lane, job, a);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        if (!kt_is_whole(job, i)) {
            kt_hold_progress(lane, true);
            find_leading(lane, job, a[i], i);
            kt_hold_progress(lane, false);
            kt_blame(lane, "block", i);
        }
    }
    double *spectrum = kt_host_scratch(lane, batch->value_count, sizeof *spectrum);
    ketla_truncation parting = *job->rule;
    parting.degeneracy = 0;
    kt_cut_batch(lane, batch, &parting, job->options, spectrum, job->report);
    for (int64_t i = 0; i < batch->count && kt_ok(lane); i++) {
        if (!kt_is_whole(job, i) &&
            (batch->blocks[i].rank == job->widths[i] || !isfinite(batch->blocks[i].tail))) {
            return false;
        }
    }
    *rescaling = kt_cut_batch(lane, batch, job->rule, job->options, spectrum, job->report);
    return true;
}
