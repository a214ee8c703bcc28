/* Thin QR of every block. */
#include "bench/dense/scores.h"
#include "bench/ragged/loop.h"

typedef struct qr_trial {
    ketla_ragged_options options;
    ketla_report *report;
    block_batch a;
    ketla_matrix *q, *r;
} qr_trial;

static void call_ketla(bench_rig *rig, void *state) {
    qr_trial *trial = state;
    rig_check(rig, ketla_ragged_qr(rig->context, trial->a.count, trial->a.blocks, trial->q,
                                   trial->r, &trial->options, trial->report));
}

void measure_ragged_qr(bench_rig *rig, const bench_case *task, case_result *result) {
    block_batch a = make_batch(rig, task->batch, task->input.dtype, false);
    qr_trial trial = {.options = ragged_options(task), .report = &result->report, .a = a};
    trial.q = batch_descriptors(rig, a);
    trial.r = batch_descriptors(rig, a);
    for (int64_t i = 0; i < a.count; i++) {
        int64_t m = a.blocks[i].rows, n = a.blocks[i].cols;
        trial.q[i] = rig_output(rig, task->input.dtype, m, smaller(m, n));
        trial.r[i] = rig_output(rig, task->input.dtype, smaller(m, n), n);
    }
    compare_with_plans(rig, task, (contender){.run = call_ketla, .state = &trial}, VENDOR_QR, a,
                       result);

    int mark = rig->allocation_count;
    for (int64_t i = 0; i < a.count; i++) {
        score_qr(rig, a.blocks[i], &trial.q[i], trial.r[i], &result->accuracy);
        rig_release(rig, mark);
    }
}
