/* The Hermitian eigenproblem: all pairs, the lowest, and values alone. */
#include "bench/baseline.h"
#include "bench/cases.h"
#include "bench/eigen/scores.h"

/* Above this order a call takes about a second. The warm-up is then on a leading block, and the
 * reference is what the timed baseline gave. */
enum { LARGE_ORDER = 4096, WARM_UP_ORDER = 2048 };

typedef struct eigh_trial {
    const bench_operation *operation;
    ketla_algorithm algorithm;
    ketla_report *report;
    ketla_matrix a, w, v;
} eigh_trial;

static eigh_trial prepare_trial(bench_rig *rig, const bench_case *task, ketla_matrix a,
                                ketla_report *report) {
    const bench_operation *operation = task->operation;
    int64_t count = operation->lowest > 0 ? smaller(operation->lowest, a.rows) : a.rows;
    eigh_trial trial = {
        .operation = operation, .algorithm = task->algorithm, .report = report, .a = a};
    trial.w = rig_output(rig, ketla_dtype_real(a.dtype), count, 1);
    if (!operation->values_only) {
        trial.v = rig_output(rig, a.dtype, a.rows, count);
    }
    return trial;
}

static void call_ketla(bench_rig *rig, void *state) {
    eigh_trial *trial = state;
    const ketla_matrix *v = trial->operation->values_only ? NULL : &trial->v;
    ketla_eigh_options options = KETLA_EIGH_OPTIONS_INIT;
    options.algorithm = trial->algorithm;
    if (trial->operation->lowest > 0) {
        options.subset = KETLA_SUBSET_INDEX;
        options.index_end = trial->w.rows;
    }
    rig_check(rig, ketla_eigh(rig->context, &trial->a, &trial->w, v, &options, trial->report));
}

static vendor_plan plan_baseline(bench_rig *rig, const eigh_trial *trial) {
    return trial->operation->lowest > 0
               ? baseline_lowest_plan(rig, trial->w.rows, trial->a)
               : baseline_plan(rig, VENDOR_EIGH, !trial->operation->values_only, trial->a);
}

static void warm_up(bench_rig *rig, const bench_case *task, ketla_matrix a) {
    int mark = rig->allocation_count;
    eigh_trial trial =
        prepare_trial(rig, task, ketla_block(a, 0, 0, WARM_UP_ORDER, WARM_UP_ORDER), NULL);
    /* At this order auto may not take the path that the large matrix does. */
    if (trial.algorithm == KETLA_ALGORITHM_AUTO) {
        trial.algorithm = KETLA_ALGORITHM_TWO_STAGE;
    }
    call_ketla(rig, &trial);
    if (!task->skip_baseline) {
        vendor_plan plan = plan_baseline(rig, &trial);
        baseline_run_once(rig, &plan);
    }
    rig_release(rig, mark);
}

/* Each of these two gives the reference's values, or null. */

static const double *time_large(bench_rig *rig, const bench_case *task, eigh_trial *trial,
                                case_result *result) {
    warm_up(rig, task, trial->a);
    result->ms = time_long_job(rig, &(contender){.run = call_ketla, .state = trial}, task->effort);
    rig_check(rig, ketla_context_trim(rig->context));
    if (task->skip_baseline) {
        omit_baseline(result, BASELINE_SKIPPED);
        return NULL;
    }
    int64_t count = trial->w.rows;
    ketla_matrix values = rig_matrix(rig, trial->w.dtype, count, 1);
    int mark = rig->allocation_count;
    vendor_plan plan = plan_baseline(rig, trial);
    contender baseline = baseline_contender(&plan);
    result->baseline_ms = time_long_job(rig, &baseline, task->effort);
    rig->vendor->copy(rig, ketla_block(plan.values, 0, 0, count, 1), values);
    rig_release(rig, mark);
    return host_values(rig, values);
}

static const double *time_small(bench_rig *rig, const bench_case *task, eigh_trial *trial,
                                case_result *result) {
    int mark = rig->allocation_count;
    vendor_plan plan = plan_baseline(rig, trial);
    compare_times(rig, task, (contender){.run = call_ketla, .state = trial},
                  baseline_contender(&plan), result);
    rig_release(rig, mark);
    return baseline_values(rig, VENDOR_EIGH, trial->a);
}

static accuracy_score score_trial(bench_rig *rig, const eigh_trial *trial, const double *expected) {
    const double *w = host_values(rig, trial->w);
    int64_t count = trial->w.rows;
    accuracy_score score = {0};
    if (expected != NULL) {
        /* A large subset's reference gives only a lower bound of the norm, which is stricter. */
        double norm =
            spectral_radius(expected, trial->a.rows > LARGE_ORDER ? count : trial->a.rows);
        score_error(&score, "values", largest_difference(w, expected, count),
                    units_for(trial->a).value * norm);
    } else if (trial->operation->values_only) {
        score_moments(rig, trial->a, w, &score);
    }
    if (!trial->operation->values_only) {
        score_eigenvectors(rig, trial->a, w, trial->v, &score);
    }
    return score;
}

void measure_eigh(bench_rig *rig, const bench_case *task, case_result *result) {
    eigh_trial trial =
        prepare_trial(rig, task, make_hermitian_input(rig, task->input), &result->report);
    result->baseline =
        rig->vendor->names[task->operation->lowest > 0 ? VENDOR_EIGH_LOWEST : VENDOR_EIGH];
    result->input_bytes = matrix_bytes(trial.a);
    const double *expected =
        (trial.a.rows > LARGE_ORDER ? time_large : time_small)(rig, task, &trial, result);
    result->accuracy = score_trial(rig, &trial, expected);
}
