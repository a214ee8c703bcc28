/* The Hermitian eigenproblem: all pairs, and values alone. */
#include "bench/baseline.h"
#include "bench/cases.h"

#include <math.h>

typedef struct eigh_trial {
    const bench_case *task;
    ketla_report *report;
    ketla_matrix a, w, v;
} eigh_trial;

static void call_ketla(bench_rig *rig, void *state) {
    eigh_trial *trial = state;
    const ketla_matrix *v = trial->task->operation->values_only ? NULL : &trial->v;
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    options.algorithm = trial->task->algorithm;
    rig_check(rig, ketla_eigh(rig->context, &trial->a, &trial->w, v, &options, trial->report));
}

static accuracy_score score_pairs(bench_rig *rig, const eigh_trial *trial) {
    error_units units = units_for(trial->a);
    int64_t n = trial->a.rows;
    ketla_matrix a = widened(rig, trial->a);
    const double *w = host_values(rig, trial->w), *expected = baseline_values(rig, VENDOR_EIGH, a);
    accuracy_score score = {0};
    score_error(&score, "values", largest_difference(w, expected, n),
                units.value * fmax(fabs(expected[0]), fabs(expected[n - 1])));
    if (!trial->task->operation->values_only) {
        ketla_matrix v = widened(rig, trial->v);
        score_error(&score, "residual",
                    residual_of(rig, a, scaled_columns(rig, v, w), ketla_adjoint(v)).one,
                    units.matrix * norms_of(rig, a, NULL).one);
        score_error(&score, "orthogonal V", orthogonality_of(rig, v), units.matrix);
    }
    return score;
}

void measure_eigh(bench_rig *rig, const bench_case *task, case_result *result) {
    input_spec input = task->input;
    bool vectors = !task->operation->values_only;
    eigh_trial trial = {.task = task, .report = &result->report};
    trial.a = make_hermitian_input(rig, input);
    trial.w = rig_output(rig, ketla_dtype_real(input.dtype), input.rows, 1);
    if (vectors) {
        trial.v = rig_output(rig, input.dtype, input.rows, input.rows);
    }
    int mark = rig->allocation_count;
    vendor_plan plan = baseline_plan(rig, VENDOR_EIGH, vectors, trial.a);
    result->baseline = rig->vendor->names[VENDOR_EIGH];
    result->input_bytes = matrix_bytes(trial.a);
    compare_times(rig, task, (contender){.run = call_ketla, .state = &trial},
                  baseline_contender(&plan), result);
    rig_release(rig, mark);
    result->accuracy = score_pairs(rig, &trial);
}
