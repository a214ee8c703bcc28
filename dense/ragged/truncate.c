#include "dense/ragged/truncate.h"

#include "dense/common/conventions.h"
#include "dense/ragged/cut.h"
#include "dense/ragged/graded_blocks.h"
#include "dense/ragged/warm/warm.h"

kt_rescaling kt_truncate_batch(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *rule,
                               const ketla_ragged_options *options, kt_batch *batch,
                               ketla_report *report) {
    kt_rescaling warm;
    if (kt_check_starts(lane, batch, rule, options) &&
        kt_truncate_warm(lane, a, rule, options, batch, &warm, report)) {
        return warm;
    }
    double *spectrum = kt_host_scratch(lane, batch->value_count, sizeof *spectrum);
    int64_t *suspects = kt_host_scratch(lane, batch->count, sizeof *suspects);
    kt_mark mark = kt_scratch_mark(lane);
    kt_pending_vectors pending = kt_factor_batch_for_cut(lane, a, options, batch, report);
    kt_rescaling rescaling = kt_cut_batch(lane, batch, rule, options, spectrum, report);
    int64_t count = batch->kind == KT_BLOCK_EIGH && options->algorithm != KETLA_ALGORITHM_VENDOR
                        ? kt_list_blocks_cut_among_hidden(lane, batch, rule, report->rank, suspects)
                        : 0;
    kt_form_pending_vectors(lane, batch, pending, count > 0);
    kt_scratch_release(lane, mark);
    if (kt_has_graded_block(lane, batch, suspects, count)) {
        batch->truncated = false;
        kt_hold_progress(lane, true);
        kt_factor_batch(lane, a, false, options, batch, report);
        kt_hold_progress(lane, false);
        rescaling = kt_cut_batch(lane, batch, rule, options, spectrum, report);
    }
    kt_store_values(lane, "spectrum", spectrum, batch->value_count, 1.0, rule->spectrum);
    return rescaling;
}
