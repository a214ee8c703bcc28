/* SpGEMM, both phases in one call: A A of a generated matrix, and A Ah of one from the corpus. */
#include "bench/corpus.h"
#include "bench/sparse/baseline.h"
#include "bench/sparse/scores.h"
#include "bench/vendor.h"

#include <math.h>

/* Of a baseline's result, the count and so many rows are checked. */
enum { BASELINE_ROWS = 1024 };

typedef struct spgemm_trial {
    ketla_sparse a, b, c;
    ketla_spgemm_options options;
    ketla_report *report;
} spgemm_trial;

static void release_trial(bench_rig *rig, void *state) {
    spgemm_trial *trial = state;
    (void)ketla_sparse_free(rig->context, &trial->c);
}

static void multiply(bench_rig *rig, void *state) {
    spgemm_trial *trial = state;
    rig_check(rig, ketla_spgemm(rig->context, &trial->a, &trial->b, &trial->c, &trial->options,
                                trial->report));
}

static void multiply_into_new(bench_rig *rig, spgemm_trial *trial) {
    trial->c = ketla_sparse_new(KETLA_CSR);
    trial->c.offset_bits = trial->c.index_bits = 32;
    multiply(rig, trial);
}

static void multiply_and_free(bench_rig *rig, void *state) {
    spgemm_trial *trial = state;
    multiply_into_new(rig, trial);
    rig_check(rig, ketla_sparse_free(rig->context, &trial->c));
}

/* So that the call that is checked cannot pass on what an earlier one wrote. */
static void spoil(bench_rig *rig, ketla_sparse c) {
    ketla_matrix values = ketla_sparse_values(c), indices = values;
    indices.dtype = KETLA_F32;
    indices.data = c.col_indices;
    rig_check(rig, ketla_fill(rig->context, ketla_real(NAN), &values));
    rig_check(rig, ketla_fill(rig->context, ketla_real(NAN), &indices));
}

/* The CPU's baselines cannot but allocate their result, so there Ketla's allocation is timed too.
 * Leaves a result in trial->c, and gives whether the baseline ran. */
static bool time_both(bench_rig *rig, const bench_case *task, spgemm_trial *trial,
                      sparse_plan *plan, case_result *result) {
    sparse_routine *routine =
        task->operation->graphblas ? graphblas_spgemm : rig->vendor->sparse->spgemm;
    bool allocates = rig->info.space == KETLA_HOST;
    if (!allocates) {
        multiply_into_new(rig, trial);
    }
    contender ketla = {.run = allocates ? multiply_and_free : multiply, .state = trial};
    bool compared = compare_with_routine(rig, task, ketla, routine, plan, result);
    if (allocates) {
        multiply_into_new(rig, trial);
    } else {
        spoil(rig, trial->c);
        multiply(rig, trial);
    }
    return compared;
}

void measure_spgemm(bench_rig *rig, const bench_case *task, case_result *result) {
    const char *file = task->sparse.file;
    ketla_dtype dtype = task->input.dtype;
    ketla_sparse a = file != NULL ? read_corpus_matrix(rig, file, dtype)
                                  : generate_sparse(rig, task->sparse, dtype);
    ketla_sparse b = file != NULL ? conjugate_of(rig, transpose_of(rig, a)) : a;
    spgemm_trial *trial = rig_object(rig, sizeof *trial, release_trial);
    trial->a = uploaded(rig, a);
    trial->b = file != NULL ? uploaded(rig, b) : trial->a;
    trial->options = (ketla_spgemm_options)KETLA_SPGEMM_OPTIONS_INIT;
    trial->options.algorithm = task->algorithm;
    trial->options.repeatable = task->operation->repeatable;
    trial->report = &result->report;
    sparse_plan plan = {.a = trial->a, .b = trial->b, .products = count_products(a, b)};
    result->input_bytes = csr_bytes(a);
    bool compared = time_both(rig, task, trial, &plan, result);

    result->accuracy = score_spgemm(rig, a, b, trial->c, a.rows);
    if (result->report.entries != trial->c.count || result->report.products != plan.products) {
        score_error(&result->accuracy, "report", INFINITY, 1);
    }
    /* Only a right result can convict the baseline's count. */
    if (compared && result->accuracy.ratio <= BOUND_FACTOR && plan.c.count != trial->c.count) {
        judge_baseline((accuracy_score){INFINITY, "count"}, result);
    } else if (compared && plan.c.offsets != NULL) {
        judge_baseline(score_spgemm(rig, a, b, plan.c, smaller(a.rows, BASELINE_ROWS)), result);
    }
}
