/* All eigenvalues and the lowest vectors of a matrix that may fill half the memory. Ketla
 * overwrites it, so the call is timed once, and checked against the matrix's definition. */
#include "bench/cases.h"
#include "bench/eigen/known_matrix.h"
#include "interchange/entry.h"

#include <complex.h>
#include <math.h>

typedef struct known_trial {
    ketla_eigh_options options;
    ketla_report *report;
    ketla_matrix a, spectrum, w, v;
} known_trial;

static void call_ketla(bench_rig *rig, void *state) {
    known_trial *trial = state;
    rig_check(rig, ketla_eigh(rig->context, &trial->a, &trial->w, &trial->v, &trial->options,
                              trial->report));
}

static void score_values(bench_rig *rig, ketla_matrix values, int64_t order, double unit,
                         accuracy_score *score) {
    const double *w = host_values(rig, values);
    for (int64_t i = 0; i < values.rows; i++) {
        score_error(score, "values", fabs(w[i] - known_eigenvalue(order, i)), unit);
    }
}

static double complex entry_at(ketla_matrix a, int64_t index) {
    ketla_scalar value = value_at(a.dtype, a.data, index);
    return value.re + I * value.im;
}

static void score_residuals(bench_rig *rig, const known_matrix *known, const known_trial *trial,
                            double unit, accuracy_score *score) {
    const double *w = host_values(rig, trial->w);
    ketla_matrix v = widened_on_host(rig, trial->v);
    double complex *products = rig_host(rig, v.rows * v.cols * (int64_t)sizeof *products);
    for (int64_t i = 0; i < v.rows * v.cols; i++) {
        products[i] = entry_at(v, i);
    }
    apply_known(rig, known, ketla_col_major(KETLA_C128, products, v.rows, v.cols));
    for (int64_t j = 0; j < v.cols; j++) {
        double squares = 0;
        for (int64_t i = j * v.rows; i < (j + 1) * v.rows; i++) {
            double complex error = products[i] - w[j] * entry_at(v, i);
            squares += creal(error * conj(error));
        }
        score_error(score, "residual", sqrt(squares), unit);
    }
}

static accuracy_score score_trial(bench_rig *rig, const known_matrix *known,
                                  const known_trial *trial, double tolerance) {
    error_units units = units_for(trial->v);
    bool single = is_single(trial->v.dtype);
    double value_unit = single ? tolerance / BOUND_FACTOR : units.value;
    accuracy_score score = {0};
    score_values(rig, trial->spectrum, known->order, value_unit, &score);
    score_values(rig, trial->w, known->order, value_unit, &score);
    score_residuals(rig, known, trial, single ? value_unit : units.matrix, &score);
    score_error(&score, "orthogonal V", orthogonality_of(rig, widened(rig, trial->v)),
                units.matrix);
    return score;
}

void measure_known(bench_rig *rig, const bench_case *task, case_result *result) {
    ketla_dtype dtype = task->input.dtype;
    int64_t n = task->input.rows, count = smaller(task->operation->lowest, n);
    known_matrix known = define_known(rig, n);
    known_trial trial = {.options = KETLA_EIGH_OPTIONS_INIT, .report = &result->report};
    trial.options.algorithm = task->algorithm;
    trial.options.subset = KETLA_SUBSET_INDEX;
    trial.options.index_end = count;
    trial.options.overwrite = 1;
    trial.options.spectrum = &trial.spectrum;
    trial.spectrum = rig_output(rig, ketla_dtype_real(dtype), n, 1);
    trial.w = rig_output(rig, ketla_dtype_real(dtype), count, 1);
    trial.v = rig_output(rig, dtype, n, count);

    int mark = rig->allocation_count;
    trial.a = rig_matrix(rig, dtype, n, n);
    write_known(rig, &known, trial.a);
    rig_check(rig, ketla_context_trim(rig->context));
    result->input_bytes = matrix_bytes(trial.a);
    result->ms = time_once(rig, &(contender){.run = call_ketla, .state = &trial});
    omit_baseline(result, "the case has none");
    rig_release(rig, mark);
    result->accuracy = score_trial(rig, &known, &trial, task->operation->tolerance);
}
