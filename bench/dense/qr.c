/* Thin QR, and R alone. */
#include "bench/baseline.h"
#include "bench/cases.h"
#include "bench/dense/scores.h"

#include <math.h>

typedef struct qr_trial {
    const bench_case *task;
    ketla_report *report;
    ketla_matrix a, q, r;
} qr_trial;

static void call_ketla(bench_rig *rig, void *state) {
    qr_trial *trial = state;
    const ketla_matrix *q = trial->task->operation->values_only ? NULL : &trial->q;
    ketla_qr_options options = KETLA_QR_OPTIONS_INIT;
    options.algorithm = trial->task->algorithm;
    rig_check(rig, ketla_qr(rig->context, &trial->a, q, &trial->r, &options, trial->report));
}

/* Whether r has a real non-negative diagonal and exact zeros under it. */
static bool has_promised_form(bench_rig *rig, ketla_matrix r) {
    double *entries = rig_host(rig, matrix_bytes(r));
    rig->vendor->copy(rig, r, ketla_col_major(r.dtype, entries, r.rows, r.cols));
    int64_t parts = ketla_dtype_is_complex(r.dtype) ? 2 : 1;
    bool promised = true;
    for (int64_t j = 0; j < r.rows; j++) {
        const double *column = entries + j * r.rows * parts;
        promised = promised && column[j * parts] >= 0;
        for (int64_t i = j * parts + 1; i < r.rows * parts; i++) {
            promised = promised && column[i] == 0;
        }
    }
    return promised;
}

void score_qr(bench_rig *rig, ketla_matrix input, const ketla_matrix *left, ketla_matrix right,
              accuracy_score *score) {
    double unit = units_for(input).matrix;
    ketla_matrix a = widened(rig, input), r = widened(rig, right);
    if (left == NULL) {
        ketla_matrix gram = product_of(rig, ketla_adjoint(a), a);
        score_error(score, "residual", residual_of(rig, gram, ketla_adjoint(r), r).one,
                    unit * norms_of(rig, gram, NULL).one);
    } else {
        ketla_matrix q = widened(rig, *left);
        score_error(score, "residual", residual_of(rig, a, q, r).one,
                    unit * norms_of(rig, a, NULL).one);
        score_error(score, "orthogonal Q", orthogonality_of(rig, q), unit);
    }
    score_error(score, "form of R", has_promised_form(rig, r) ? 0 : INFINITY, 1);
}

void measure_qr(bench_rig *rig, const bench_case *task, case_result *result) {
    input_spec input = task->input;
    int64_t k = smaller(input.rows, input.cols);
    bool wants_q = !task->operation->values_only;
    qr_trial trial = {.task = task, .report = &result->report, .a = make_input(rig, input)};
    trial.r = rig_output(rig, input.dtype, k, input.cols);
    if (wants_q) {
        trial.q = rig_output(rig, input.dtype, input.rows, k);
    }
    int mark = rig->allocation_count;
    vendor_plan plan = baseline_plan(rig, wants_q ? VENDOR_QR : VENDOR_QR_R, wants_q, trial.a);
    result->baseline = rig->vendor->names[plan.routine];
    result->input_bytes = matrix_bytes(trial.a);
    compare_times(rig, task, (contender){.run = call_ketla, .state = &trial},
                  baseline_contender(&plan), result);
    rig_release(rig, mark);
    score_qr(rig, trial.a, wants_q ? &trial.q : NULL, trial.r, &result->accuracy);
}
