/* The matrix product: M x N by N x N. */
#include "bench/cases.h"
#include "bench/dense/scores.h"
#include "bench/vendor.h"

typedef struct gemm_trial {
    ketla_matrix a, b, c;
} gemm_trial;

static void call_ketla(bench_rig *rig, void *state) {
    gemm_trial *trial = state;
    rig_check(rig, ketla_gemm(rig->context, ketla_real(1), &trial->a, &trial->b, ketla_real(0),
                              &trial->c));
}

static void call_vendor(bench_rig *rig, void *state) {
    gemm_trial *trial = state;
    rig->vendor->gemm(rig, 1, trial->a, trial->b, 0, trial->c);
}

void score_product(bench_rig *rig, ketla_matrix a, ketla_matrix b, ketla_matrix c,
                   accuracy_score *score) {
    ketla_matrix wide_a = widened(rig, a), wide_b = widened(rig, b);
    double error = residual_of(rig, widened(rig, c), wide_a, wide_b).one;
    double scale = norms_of(rig, wide_a, NULL).one * norms_of(rig, wide_b, NULL).one;
    score_error(score, "product", error, units_for(b).matrix * scale);
}

void measure_gemm(bench_rig *rig, const bench_case *task, case_result *result) {
    ketla_dtype dtype = task->input.dtype;
    int64_t m = task->input.rows, n = task->input.cols;
    gemm_trial trial;
    trial.a = make_gaussian(rig, dtype, m, n, 1);
    trial.b = make_gaussian(rig, dtype, n, n, 2);
    trial.c = rig_output(rig, dtype, m, n);
    gemm_trial baseline = {trial.a, trial.b, rig_output(rig, dtype, m, n)};
    result->baseline = rig->vendor->names[VENDOR_GEMM];
    compare_times(rig, task, (contender){.run = call_ketla, .state = &trial},
                  (contender){.run = call_vendor, .state = &baseline}, result);
    score_product(rig, trial.a, trial.b, trial.c, &result->accuracy);
}
