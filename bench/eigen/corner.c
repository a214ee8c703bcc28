/* The pairs of largest modulus of a matrix like CTMRG's enlarged corner. */
#include "bench/baseline.h"
#include "bench/cases.h"
#include "bench/dense/scores.h"
#include "bench/eigen/scores.h"

#include <math.h>

typedef struct corner_trial {
    ketla_algorithm algorithm;
    ketla_report *report;
    ketla_matrix a, w, v;
} corner_trial;

static void call_ketla(bench_rig *rig, void *state) {
    corner_trial *trial = state;
    ketla_eigh_options options = {sizeof options, .algorithm = trial->algorithm};
    ketla_truncation truncation = {sizeof truncation, .max_rank = trial->w.rows,
                                   .by = KETLA_TRUNCATE_BY_MODULUS};
    rig_check(rig, ketla_eigh_truncated(rig->context, &trial->a, &truncation, &trial->w, &trial->v,
                                        &options, trial->report));
}

static void score_trial(bench_rig *rig, input_spec input, const corner_trial *trial,
                        accuracy_score *score) {
    int64_t count = trial->w.rows;
    error_units units = units_for(trial->a);
    const double *expected = power_spectrum(rig, input.rows);
    const double *w = host_values(rig, trial->w);
    /* Values of opposite signs may swap places by rounding. The residual checks the signs. */
    for (int64_t i = 0; i < count; i++) {
        score_error(score, "values", fabs(fabs(w[i]) - fabs(expected[i])), units.value);
    }
    score_eigenvectors(rig, trial->a, w, trial->v, score);
    /* The SVD's bound on the weight is tighter than eigh's, and a cut by modulus meets it too. */
    score_discarded_weight(
        units, trial->report->discarded_weight,
        tail_weight(trial->a, expected, count) / tail_weight(trial->a, expected, 0), score);
}

void measure_corner(bench_rig *rig, const bench_case *task, case_result *result) {
    input_spec input = task->input;
    int64_t count = smaller(task->operation->kept, input.rows);
    corner_trial trial = {task->algorithm, &result->report, .a = make_hermitian_input(rig, input)};
    trial.w = rig_output(rig, ketla_dtype_real(input.dtype), count, 1);
    trial.v = rig_output(rig, input.dtype, input.rows, count);
    result->baseline = rig->vendor->names[VENDOR_EIGH];
    result->input_bytes = matrix_bytes(trial.a);

    int mark = rig->allocation_count;
    vendor_plan plan = baseline_plan(rig, VENDOR_EIGH, true, trial.a);
    compare_times(rig, task, (contender){.run = call_ketla, .state = &trial},
                  baseline_contender(&plan), result);
    rig_release(rig, mark);
    score_trial(rig, input, &trial, &result->accuracy);
}
