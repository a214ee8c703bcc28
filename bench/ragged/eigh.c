/* All eigenpairs of every block. */
#include "bench/baseline.h"
#include "bench/eigen/scores.h"
#include "bench/ragged/loop.h"

typedef struct eigh_trial {
    ketla_ragged_options options;
    ketla_report *report;
    block_batch a;
    ketla_matrix *w, *v;
} eigh_trial;

static void call_ketla(bench_rig *rig, void *state) {
    eigh_trial *trial = state;
    rig_check(rig, ketla_ragged_eigh(rig->context, trial->a.count, trial->a.blocks, trial->w,
                                     trial->v, &trial->options, trial->report));
}

static void score_block(bench_rig *rig, ketla_matrix a, ketla_matrix w, ketla_matrix v,
                        accuracy_score *score) {
    int mark = rig->allocation_count;
    const double *values = host_values(rig, w), *expected = baseline_values(rig, VENDOR_EIGH, a);
    score_error(score, "values", largest_difference(values, expected, a.rows),
                units_for(a).value * spectral_radius(expected, a.rows));
    score_eigenvectors(rig, a, values, v, score);
    rig_release(rig, mark);
}

void measure_ragged_eigh(bench_rig *rig, const bench_case *task, case_result *result) {
    ketla_dtype dtype = task->input.dtype;
    block_batch a = make_batch(rig, task->batch, dtype, true);
    eigh_trial trial = {.options = ragged_options(task), .report = &result->report, .a = a};
    trial.w = batch_descriptors(rig, a);
    trial.v = batch_descriptors(rig, a);
    for (int64_t i = 0; i < a.count; i++) {
        int64_t n = a.blocks[i].rows;
        trial.w[i] = rig_output(rig, ketla_dtype_real(dtype), n, 1);
        trial.v[i] = rig_output(rig, dtype, n, n);
    }
    compare_with_plans(rig, task, (contender){.run = call_ketla, .state = &trial}, VENDOR_EIGH, a,
                       result);
    for (int64_t i = 0; i < a.count; i++) {
        score_block(rig, a.blocks[i], trial.w[i], trial.v[i], &result->accuracy);
    }
}
