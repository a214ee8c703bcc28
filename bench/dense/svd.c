/* The SVD: thin, truncated, and values alone. */
#include "bench/baseline.h"
#include "bench/cases.h"
#include "bench/dense/scores.h"

#include <math.h>

typedef struct svd_trial {
    const bench_case *task;
    case_result *result;
    ketla_matrix a;
    int64_t rank;
    svd_factors factors;        /* Ketla's */
    const double *spectrum;     /* the true one */
    vendor_routine alternative; /* the vendor's SVD that is not the baseline */
} svd_trial;

static bool truncates(const bench_operation *operation) {
    return operation->rank_divisor > 0 || operation->kept > 0;
}

static void call_ketla(bench_rig *rig, void *state) {
    svd_trial *trial = state;
    const bench_operation *operation = trial->task->operation;
    const ketla_matrix *u = operation->values_only ? NULL : &trial->factors.u;
    const ketla_matrix *vh = operation->values_only ? NULL : &trial->factors.vh;
    ketla_report *report = &trial->result->report;
    ketla_svd_options options = KETLA_SVD_OPTIONS_INIT;
    options.algorithm = trial->task->algorithm;
    if (!truncates(operation)) {
        rig_check(rig,
                  ketla_svd(rig->context, &trial->a, u, &trial->factors.s, vh, &options, report));
        return;
    }
    ketla_truncation truncation = KETLA_TRUNCATION_INIT;
    truncation.max_rank = trial->rank;
    rig_check(rig, ketla_svd_truncated(rig->context, &trial->a, &truncation, u, &trial->factors.s,
                                       vh, &options, report));
}

double tail_weight(ketla_matrix a, const double *spectrum, int64_t first) {
    double sum = 0;
    for (int64_t i = smaller(a.rows, a.cols) - 1; i >= first; i--) {
        sum += spectrum[i] * spectrum[i];
    }
    return sum;
}

/* The norms of a - u diag(s) vh, where u may be an adjoint view. */
static matrix_norms reconstruction_error(bench_rig *rig, ketla_matrix a, ketla_matrix u,
                                         const double *s, ketla_matrix vh) {
    if (is_adjoint(u)) {
        ketla_matrix plain = rig_matrix(rig, u.dtype, u.rows, u.cols);
        rig_check(rig, ketla_copy(rig->context, &u, &plain));
        u = plain;
    }
    return residual_of(rig, a, scaled_columns(rig, u, s), vh);
}

void score_svd(bench_rig *rig, ketla_matrix input, const double *spectrum, svd_factors factors,
               accuracy_score *score) {
    int64_t rank = factors.s.rows;
    error_units units = units_for(input);
    const double *s = host_values(rig, factors.s);
    score_error(score, "values", largest_difference(s, spectrum, rank), units.value * spectrum[0]);
    if (factors.u.data == NULL) {
        return;
    }
    ketla_matrix a = widened(rig, input), u = widened(rig, factors.u);
    ketla_matrix vh = widened(rig, factors.vh), v = ketla_adjoint(vh);
    score_error(score, "orthogonal U", orthogonality_of(rig, u), units.matrix);
    score_error(score, "orthogonal V", orthogonality_of(rig, v), units.matrix);
    matrix_norms norms = norms_of(rig, a, NULL), error = reconstruction_error(rig, a, u, s, vh);
    if (rank == smaller(a.rows, a.cols)) {
        score_error(score, "residual", error.one, units.matrix * norms.one);
        return;
    }
    /* The residual of a partial SVD is Uh A V - S, as in LAPACK's test of gesvdx. */
    ketla_matrix projected = product_of(rig, ketla_adjoint(u), product_of(rig, a, v));
    score_error(score, "residual", norms_of(rig, projected, s).one, units.matrix * norms.one);
    score_error(score, "truncation", error.frobenius - sqrt(tail_weight(a, spectrum, rank)),
                units.matrix * norms.frobenius);
}

void score_discarded_weight(error_units units, double reported, double weight,
                            accuracy_score *score) {
    /* The bound's second term has the factor squared, so one of the two stays. */
    double unit = units.value * sqrt(weight) + BOUND_FACTOR * units.matrix * units.matrix;
    score_error(score, "discarded", fabs(reported - weight), unit);
}

static svd_factors leading_factors(const svd_trial *trial, const vendor_plan *plan) {
    int64_t m = trial->a.rows, n = trial->a.cols, rank = trial->rank;
    ketla_matrix right =
        plan->routine == VENDOR_POLAR_SVD ? ketla_adjoint(plan->right) : plan->right;
    ketla_matrix u = m >= n ? plan->left : ketla_adjoint(right);
    ketla_matrix vh = m >= n ? right : ketla_adjoint(plan->left);
    return (svd_factors){ketla_block(u, 0, 0, m, rank), ketla_block(plan->values, 0, 0, rank, 1),
                         ketla_block(vh, 0, 0, rank, n)};
}

static void measure_alternative(bench_rig *rig, void *state) {
    svd_trial *trial = state;
    vendor_plan plan = baseline_plan(rig, trial->alternative, true, trial->a);
    contender side = baseline_contender(&plan);
    time_in_turn(rig, &side, 1, EFFORT_QUICK);
    trial->result->alternative.ms = side.ms;
    score_svd(rig, trial->a, trial->spectrum, leading_factors(trial, &plan),
              &trial->result->alternative.accuracy);
}

/* Acts on an alternative that has proved both right and faster than the baseline. */
static void weigh_alternative(const bench_case *task, case_result *result) {
    alternative_result other = result->alternative;
    if (other.failed || other.accuracy.ratio > BOUND_FACTOR || other.ms >= result->baseline_ms) {
        return;
    }
    if (task->fastest) {
        result->baseline = other.name;
        result->baseline_ms = other.ms;
        result->alternative.name = NULL;
    } else {
        result->unfair = "the other SVD is faster, and right on this input";
    }
}

static svd_trial prepare_trial(bench_rig *rig, const bench_case *task, case_result *result) {
    input_spec input = task->input;
    svd_trial trial = {.task = task, .result = result, .a = make_input(rig, input)};
    int64_t divisor = larger(task->operation->rank_divisor, 1);
    trial.rank = larger(smaller(input.rows, input.cols) / divisor, 1);
    trial.rank =
        task->operation->kept > 0 ? smaller(task->operation->kept, trial.rank) : trial.rank;
    trial.factors.s = rig_output(rig, ketla_dtype_real(input.dtype), trial.rank, 1);
    if (!task->operation->values_only) {
        trial.factors.u = rig_output(rig, input.dtype, input.rows, trial.rank);
        trial.factors.vh = rig_output(rig, input.dtype, trial.rank, input.cols);
    }
    trial.spectrum = known_spectrum(rig, input);
    if (trial.spectrum == NULL) {
        trial.spectrum = baseline_values(rig, VENDOR_SVD, trial.a);
    }
    return trial;
}

void measure_svd(bench_rig *rig, const bench_case *task, case_result *result) {
    svd_trial trial = prepare_trial(rig, task, result);
    bool vectors = !task->operation->values_only;
    bool has_polar = vectors && rig->vendor->names[VENDOR_POLAR_SVD] != NULL;
    /* The polar SVD is always right on Gaussian input, and seldom on deep spectra. */
    bool polar_is_right = has_polar && task->input.kind == INPUT_GAUSSIAN;
    vendor_routine routine = polar_is_right ? VENDOR_POLAR_SVD : VENDOR_SVD;
    trial.alternative = polar_is_right ? VENDOR_SVD : VENDOR_POLAR_SVD;

    int mark = rig->allocation_count;
    vendor_plan plan = baseline_plan(rig, routine, vectors, trial.a);
    result->baseline = rig->vendor->names[routine];
    result->input_bytes = matrix_bytes(trial.a);
    compare_times(rig, task, (contender){.run = call_ketla, .state = &trial},
                  baseline_contender(&plan), result);
    rig_release(rig, mark);

    score_svd(rig, trial.a, trial.spectrum, trial.factors, &result->accuracy);
    if (truncates(task->operation)) {
        double weight = tail_weight(trial.a, trial.spectrum, trial.rank) /
                        tail_weight(trial.a, trial.spectrum, 0);
        score_discarded_weight(units_for(trial.a), result->report.discarded_weight, weight,
                               &result->accuracy);
    }
    rig_release(rig, mark);
    if (has_polar && !task->skip_baseline) {
        result->alternative.name = rig->vendor->names[trial.alternative];
        result->alternative.failed = !rig_try(rig, measure_alternative, &trial);
        weigh_alternative(task, result);
    }
}
