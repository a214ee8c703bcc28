/* A sparse matrix, flagged canonical, times a vector or a few dense columns. */
#include "bench/sparse/baseline.h"
#include "bench/sparse/scores.h"
#include "bench/vendor.h"

typedef struct spmm_trial {
    ketla_sparse a;
    ketla_matrix x, y;
} spmm_trial;

static void call_ketla(bench_rig *rig, void *state) {
    spmm_trial *trial = state;
    rig_check(rig, (trial->x.cols == 1 ? ketla_spmv : ketla_spmm)(rig->context, ketla_real(1),
                                                                  &trial->a, &trial->x,
                                                                  ketla_real(0), &trial->y, NULL));
}

/* The same memory, in the case's layout. */
static ketla_matrix laid_out(const bench_case *task, ketla_matrix a) {
    if (task->operation->row_major) {
        a.row_stride = a.cols;
        a.col_stride = 1;
    }
    return a;
}

void measure_spmm(bench_rig *rig, const bench_case *task, case_result *result) {
    ketla_dtype dtype = task->input.dtype;
    int64_t columns = task->operation->columns;
    ketla_sparse a = generate_sparse(rig, task->sparse, dtype);
    spmm_trial trial = {.a = uploaded(rig, a)};
    trial.a.flags |= KETLA_FLAG_CANONICAL;
    trial.x = laid_out(task, make_gaussian(rig, dtype, a.cols, columns, 1));
    trial.y = laid_out(task, rig_output(rig, dtype, a.rows, columns));
    /* A vendor may scale y by zero rather than overwrite it, so its y starts finite. */
    sparse_plan plan = {.a = trial.a, .x = trial.x};
    plan.y = laid_out(task, make_gaussian(rig, dtype, a.rows, columns, 2));
    if (compare_with_routine(rig, task, (contender){.run = call_ketla, .state = &trial},
                             rig->vendor->sparse->spmm, &plan, result)) {
        judge_baseline(score_spmm(rig, a, plan.x, plan.y), result);
    }
    result->accuracy = score_spmm(rig, a, trial.x, trial.y);
}
