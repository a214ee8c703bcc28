/* The public calls on a real symmetric tridiagonal matrix T. ketla_tridiagonal_eigh() finds T V = V
 * diag(w) in these stages:
 *
 *   load          checks T on the host, scales it by a power of two, and stages it
 *   select_pairs  turns a range of values into indices, by two Sturm counts
 *   choose        picks bisection with inverse iteration, or divide and conquer
 *   solve         runs that, and refines the small values (grading.c)
 *   run_job       undoes the scale, fixes the signs, and writes the outputs */
#include "ketla/tridiagonal.h"

#include <inttypes.h>
#include <math.h>

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "dense/common/single.h"
#include "dense/common/subset.h"
#include "dense/common/truncation.h"
#include "dense/tridiagonal/grading.h"
#include "dense/tridiagonal/inverse_iteration.h"

typedef struct tridiagonal_job {
    const ketla_matrix *w, *v;
    ketla_dtype dtype;
    ketla_tridiagonal_options options;
    kt_tridiagonal matrix;
    int64_t first, count;
} tridiagonal_job;

static bool check_diagonals(kt_lane *lane, const ketla_matrix *d, const ketla_matrix *e) {
    if (ketla_dtype_is_complex(d->dtype)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "d has type %s, and must have type f32 or f64",
                ketla_dtype_name(d->dtype));
    }
    int64_t order = d->rows * d->cols;
    return kt_check_vector(lane, "d", d, d->dtype, order) &&
           kt_check_vector(lane, "e", e, d->dtype, kt_max(order - 1, 0));
}

static void fetch_entries(kt_lane *lane, const char *name, ketla_matrix outside, double *entries) {
    int64_t length = outside.rows * outside.cols;
    if (length > 0) {
        kt_store(lane, kt_stage_input(lane, kt_as_column(outside)),
                 ketla_vector(KETLA_F64, entries, length));
    }
    for (int64_t i = 0; i < length && kt_ok(lane); i++) {
        if (!isfinite(entries[i])) {
            kt_fail(lane, KETLA_ERROR_NONFINITE,
                    "%s has a non-finite entry: %s at index %" PRId64 " (from 0)", name,
                    isnan(entries[i]) ? "NaN" : "Inf", i);
        }
    }
}

static kt_tridiagonal load(kt_lane *lane, ketla_matrix d, ketla_matrix e) {
    kt_tridiagonal matrix = kt_new_tridiagonal(lane, d.rows * d.cols);
    if (kt_ok(lane)) {
        fetch_entries(lane, "d", d, matrix.entries);
        fetch_entries(lane, "e", e, matrix.entries + matrix.order);
    }
    kt_complete_tridiagonal(lane, &matrix);
    return matrix;
}

/* Returns an end of Gershgorin's interval at the matrix's own scale, rounded outwards unless it is
 * exact. */
static double unscale_end(const kt_tridiagonal *matrix, double end, double direction) {
    if (matrix->order == 0 || (matrix->is_diagonal && (isnormal(end) || matrix->exponent <= 0))) {
        return ldexp(end, matrix->exponent);
    }
    return nextafter(ldexp(end + direction * KT_GERSHGORIN_MARGIN, matrix->exponent),
                     direction * INFINITY);
}

ketla_status ketla_tridiagonal_bounds(ketla_context *context, const ketla_matrix *d,
                                      const ketla_matrix *e, double *low, double *high) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (KT_CHECK_OPERANDS(lane, {"d", d, KT_INPUT}, {"e", e, KT_INPUT}) &&
        check_diagonals(lane, d, e) && kt_check_pointer(lane, "low", low) &&
        kt_check_pointer(lane, "high", high)) {
        kt_tridiagonal matrix = load(lane, *d, *e);
        if (kt_ok(lane)) {
            *low = unscale_end(&matrix, matrix.low, -1);
            *high = unscale_end(&matrix, matrix.high, 1);
        }
    }
    return kt_call_end(lane);
}

static void count_up_to(kt_lane *lane, const kt_tridiagonal *matrix, int64_t length,
                        const double *shifts, int64_t *counts) {
    double *scaled = kt_host_scratch(lane, length, sizeof *scaled);
    for (int64_t i = 0; i < length && kt_ok(lane); i++) {
        if (isnan(shifts[i])) {
            kt_fail(lane, KETLA_ERROR_NONFINITE, "shift %" PRId64 " (from 0) is NaN", i);
        }
        scaled[i] = ldexp(shifts[i], -matrix->exponent);
    }
    kt_sturm_counts(lane, matrix, length, scaled);
    for (int64_t i = 0; i < length && kt_ok(lane); i++) {
        counts[i] = (int64_t)scaled[i];
    }
}

ketla_status ketla_tridiagonal_count(ketla_context *context, const ketla_matrix *d,
                                     const ketla_matrix *e, int64_t length, const double *shifts,
                                     int64_t *counts) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (KT_CHECK_OPERANDS(lane, {"d", d, KT_INPUT}, {"e", e, KT_INPUT}) &&
        check_diagonals(lane, d, e) && kt_check_range(lane, "length", length, 0, INT64_MAX) &&
        (length == 0 ||
         (kt_check_pointer(lane, "shifts", shifts) && kt_check_pointer(lane, "counts", counts)))) {
        kt_tridiagonal matrix = load(lane, *d, *e);
        count_up_to(lane, &matrix, length, shifts, counts);
    }
    return kt_call_end(lane);
}

static void select_pairs(kt_lane *lane, tridiagonal_job *job, int64_t capacity) {
    const ketla_tridiagonal_options *options = &job->options;
    int64_t ends[2] = {options->subset == KETLA_SUBSET_INDEX ? options->index_begin : 0};
    ends[1] = ends[0] + capacity;
    if (options->subset == KETLA_SUBSET_RANGE) {
        count_up_to(lane, &job->matrix, 2,
                    (const double[]){options->range_low, options->range_high}, ends);
    }
    job->first = ends[0];
    job->count = kt_max(ends[1] - ends[0], 0);
}

static ketla_algorithm choose(kt_lane *lane, const tridiagonal_job *job, int64_t vectors,
                              ketla_report *report) {
    ketla_algorithm asked = job->options.algorithm;
    bool few = vectors <= job->matrix.order / kt_tuning_of(lane)->iteration_min_order_per_vector;
    if (asked == KETLA_ALGORITHM_BISECTION || (asked == KETLA_ALGORITHM_AUTO && few)) {
        return KETLA_ALGORITHM_BISECTION;
    }
    if (kt_needs_inverse_iteration(&job->matrix, vectors)) {
        if (asked != KETLA_ALGORITHM_AUTO) {
            kt_fall_back(lane, report, "divide and conquer would spoil a graded matrix's vectors");
        }
        return KETLA_ALGORITHM_BISECTION;
    }
    if (asked == KETLA_ALGORITHM_VENDOR && kt_device_of(lane)->space != KETLA_HOST) {
        kt_fall_back(lane, report, "the vendor has no tridiagonal eigensolver");
        return KETLA_ALGORITHM_DIVIDE;
    }
    return asked == KETLA_ALGORITHM_AUTO ? KETLA_ALGORITHM_DIVIDE : asked;
}

/* Divide and conquer would spoil a graded matrix's vectors, but the dense eigh keeps them. */
static void find_vectors_densely(kt_lane *lane, const tridiagonal_job *job, ketla_matrix z,
                                 ketla_report *report) {
    int64_t n = job->matrix.order;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix a = kt_scratch(lane, KETLA_F64, n, n);
    ketla_matrix w = kt_scratch(lane, KETLA_F64, n, 1);
    ketla_matrix v = kt_scratch(lane, KETLA_F64, n, n);
    kt_fill(lane, 0.0, a);
    kt_copy(lane, kt_columns(job->matrix.t, 0, 1), ketla_diagonal(a));
    kt_copy(lane, ketla_block(job->matrix.t, 0, 1, n - 1, 1),
            ketla_diagonal(ketla_block(a, 1, 0, n - 1, n - 1)));
    kt_hold_progress(lane, true);
    kt_single_eigh(lane, (ketla_eigh_options){0}, false, a, w, &v, report);
    kt_hold_progress(lane, false);
    kt_copy(lane, kt_columns(v, job->first, job->count), z);
    kt_scratch_release(lane, mark);
}

/* Returns the wanted values, still scaled. */
static double *solve(kt_lane *lane, const tridiagonal_job *job, ketla_matrix z,
                     ketla_report *report) {
    const kt_tridiagonal *matrix = &job->matrix;
    ketla_dtype precision = z.cols > 0 ? KETLA_F64 : job->dtype;
    double tolerance = z.cols > 0 ? 0 : ldexp(job->options.tolerance, -matrix->exponent);
    double progress[2] = {0, z.cols > 0 ? 0.5 : 1};
    if (report->algorithm == KETLA_ALGORITHM_BISECTION) {
        double *values =
            kt_bisect(lane, matrix, precision, tolerance, job->first, job->count, progress);
        kt_refine_values(lane, matrix, precision, tolerance, job->first, job->count, values);
        if (z.cols == 0 || !kt_progress(lane, "vectors", 0.5) ||
            kt_inverse_iteration(lane, matrix, values, z)) {
            return values;
        }
        kt_fall_back(lane, report, "inverse iteration left too large a residual");
        if (kt_needs_inverse_iteration(matrix, z.cols)) {
            find_vectors_densely(lane, job, z, report);
            return values;
        }
        report->algorithm = KETLA_ALGORITHM_DIVIDE;
    }
    double *values = kt_divide(lane, matrix, job->first, z, report);
    values = values != NULL ? values + job->first : NULL;
    kt_refine_values(lane, matrix, KETLA_F64, tolerance, job->first, job->count, values);
    return values;
}

/* Returns the nearest number of the job's type that lies in the range, if there is one. */
static double clamp_to_range(const tridiagonal_job *job, double value) {
    double low = job->options.range_low;
    double high = job->options.range_high;
    value = fmin(fmax(value, nextafter(low, high)), high);
    if (job->dtype != KETLA_F32 || !(fabs(value) <= FLT_MAX)) {
        return value;
    }
    float rounded = (float)value;
    return rounded > high   ? nextafterf(rounded, -INFINITY)
           : rounded <= low ? nextafterf(rounded, INFINITY)
                            : rounded;
}

static void run_job(kt_lane *lane, const tridiagonal_job *job, ketla_report *report) {
    int64_t order = job->matrix.order;
    ketla_matrix z = job->v != NULL ? kt_ready_output(lane, kt_columns(*job->v, 0, job->count))
                                    : kt_scratch(lane, job->dtype, order, 0);
    report->algorithm = choose(lane, job, z.cols, report);
    double *values = job->count > 0 ? solve(lane, job, z, report) : NULL;
    for (int64_t i = 0; i < job->count && kt_ok(lane) && values != NULL; i++) {
        values[i] = ldexp(values[i], job->matrix.exponent);
        if (job->options.subset == KETLA_SUBSET_RANGE) {
            values[i] = clamp_to_range(job, values[i]);
        }
    }
    kt_store_values(lane, "w", values, job->count, 1.0, job->w);
    if (job->v != NULL) {
        kt_fix_vector_phases(lane, job->dtype, z, kt_columns(z, 0, 0));
        kt_store_padded(lane, z, *job->v);
    }
    kt_progress(lane, "tridiagonal", 1.0);
}

static bool check_options(kt_lane *lane, const ketla_tridiagonal_options *options, int64_t order) {
    if (!(options->tolerance >= 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "tolerance is %g, and must be at least 0",
                options->tolerance);
    }
    return kt_check_algorithm(lane, options->algorithm,
                              1U << KETLA_ALGORITHM_BISECTION | 1U << KETLA_ALGORITHM_DIVIDE) &&
           kt_check_subset(lane, KT_SUBSET_OF(*options), order);
}

ketla_status ketla_tridiagonal_eigh(ketla_context *context, const ketla_matrix *d,
                                    const ketla_matrix *e, const ketla_matrix *w,
                                    const ketla_matrix *v, const ketla_tridiagonal_options *options,
                                    ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    tridiagonal_job job = {.w = w, .v = v};
    ketla_report result = {0};
    if (kt_read_struct(lane, "options", options, &job.options, sizeof job.options) &&
        kt_check_struct(lane, "report", report) &&
        KT_CHECK_OPERANDS(lane, {"d", d, KT_INPUT}, {"e", e, KT_INPUT},
                          {"w", w, KT_OPTIONAL_OUTPUT}, {"v", v, KT_OPTIONAL_OUTPUT}) &&
        check_diagonals(lane, d, e) && check_options(lane, &job.options, d->rows * d->cols)) {
        int64_t order = d->rows * d->cols;
        int64_t capacity = kt_subset_capacity(KT_SUBSET_OF(job.options), order, w, v);
        job.dtype = d->dtype;
        kt_check_vector(lane, "w", w, job.dtype, capacity);
        kt_check_matrix(lane, "v", v, job.dtype, order, capacity);
        kt_progress(lane, "tridiagonal", 0.0);
        job.matrix = load(lane, *d, *e);
        select_pairs(lane, &job, capacity);
        result = (ketla_report){.algorithm = KETLA_ALGORITHM_BISECTION, .rank = job.count};
        if (kt_check_capacity(lane, job.count, capacity)) {
            run_job(lane, &job, &result);
        }
    }
    return kt_call_end_reporting(lane, &result, report);
}
