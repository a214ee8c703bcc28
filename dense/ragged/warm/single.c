/* The approximate truncation of one matrix, as a batch of one. */
#include "dense/common/single.h"

#include "core/staging.h"
#include "dense/common/truncation.h"
#include "dense/ragged/outputs.h"
#include "dense/ragged/warm/warm.h"

static void write_outputs(kt_lane *lane, const kt_approximation *job, const kt_batch *batch,
                          kt_rescaling rescaling) {
    const kt_batch_block *block = batch->blocks;
    bool eigh = batch->kind == KT_BLOCK_EIGH;
    ketla_matrix left = kt_scratch(lane, batch->dtype, block->rows, block->rank);
    ketla_matrix values = kt_scratch(lane, ketla_dtype_real(batch->dtype), block->rank, 1);
    ketla_matrix right = kt_scratch(lane, batch->dtype, eigh ? 0 : block->rank, block->cols);
    kt_batch_outputs out = {&left,
                            &values,
                            eigh ? NULL : &right,
                            .values_name = eigh ? "w" : "s",
                            .reversed = eigh,
                            .rescaling = rescaling,
                            .absorb = job->rule->absorb};
    kt_write_batch(lane, batch, &out);
    if (job->values != NULL) {
        kt_store_padded(lane, values, kt_as_column(*job->values));
    }
    if (job->left != NULL) {
        kt_store_padded(lane, left, *job->left);
    }
    if (job->right != NULL) {
        kt_store_padded(lane, right, *job->right);
    }
}

bool kt_approximate_single(kt_lane *lane, const kt_approximation *job, ketla_report *report) {
    if (job->options.approximate_steps == 0) {
        return false;
    }
    kt_mark mark = kt_scratch_mark(lane);
    kt_batch_block block;
    kt_batch batch = {job->kind, .count = 1, .blocks = &block,
                      .by_modulus =
                          job->kind == KT_BLOCK_EIGH && job->rule->by == KETLA_TRUNCATE_BY_MODULUS,
                      .is_single = true};
    kt_lay_out_batch(lane, job->a, false, &batch);
    batch.values = kt_host_scratch(lane, batch.value_count, sizeof *batch.values);
    batch.store = kt_scratch(lane, batch.dtype, batch.element_count, 1);
    kt_rescaling rescaling = {0};
    bool approximate =
        !kt_check_starts(lane, &batch, job->rule, &job->options) ||
        kt_truncate_warm(lane, job->a, job->rule, &job->options, &batch, &rescaling, report);
    if (approximate && kt_ok(lane) && kt_check_capacity(lane, block.rank, job->capacity)) {
        write_outputs(lane, job, &batch, rescaling);
    }
    kt_scratch_release(lane, mark);
    return approximate;
}
