/* The transpose, from CSR to CSR, into arrays that are made beforehand. */
#include "bench/sparse/baseline.h"
#include "bench/sparse/scores.h"
#include "bench/vendor.h"

typedef struct transpose_trial {
    ketla_sparse view, target;
} transpose_trial;

static void call_ketla(bench_rig *rig, void *state) {
    transpose_trial *trial = state;
    rig_check(rig, ketla_sparse_convert(rig->context, &trial->view, &trial->target));
}

void measure_transpose(bench_rig *rig, const bench_case *task, case_result *result) {
    ketla_sparse a = generate_sparse(rig, task->sparse, task->input.dtype);
    ketla_sparse expected = transpose_of(rig, a);
    sparse_plan plan = {.a = uploaded(rig, a), .c = rig_csr(rig, a.dtype, a.cols, a.rows, a.count)};
    transpose_trial trial = {ketla_sparse_transpose(plan.a),
                             rig_csr(rig, a.dtype, a.cols, a.rows, a.count)};
    if (compare_with_routine(rig, task, (contender){.run = call_ketla, .state = &trial},
                             rig->vendor->sparse->transpose, &plan, result)) {
        judge_baseline(score_exact(rig, expected, plan.c), result);
    }
    result->accuracy = score_exact(rig, expected, trial.target);
}
