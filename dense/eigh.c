/* Hermitian eigenproblems: all pairs, subsets, density matrices, and the generalised form. */
#include <math.h>

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/cholesky.h"
#include "dense/conventions.h"
#include "dense/orthonormality.h"
#include "dense/truncation.h"
#include "ketla/eigen.h"

typedef struct eigh_job {
    const ketla_matrix *a, *b, *w, *v; /* the caller's; b is null unless generalised */
    ketla_eigh_options options;
    ketla_truncation rule;
    bool truncated;
    int64_t capacity;
} eigh_job;

typedef struct eigensystem {
    ketla_matrix vectors; /* in ascending order; only the wanted ones are valid */
    double *values;       /* on the host, `scale` times their size */
    double scale;
    ketla_matrix factor; /* the Cholesky factor of b_scale * b */
    double b_scale;
} eigensystem;

static bool check_subset(kt_lane *lane, const eigh_job *job) {
    const ketla_eigh_options *options = &job->options;
    kt_check_range(lane, "subset", options->subset, 0, job->truncated ? 0 : KETLA_SUBSET_RANGE);
    if (options->subset == KETLA_SUBSET_ALL &&
        (options->index_begin != 0 || options->index_end != 0 || options->range_low != 0 ||
         options->range_high != 0)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "options has an index or a range, but subset is not set");
    }
    if (options->subset == KETLA_SUBSET_INDEX) {
        kt_check_range(lane, "index_begin", options->index_begin, 0, job->a->rows);
        kt_check_range(lane, "index_end", options->index_end, options->index_begin, job->a->rows);
    }
    if (options->subset == KETLA_SUBSET_RANGE && !(options->range_low <= options->range_high)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "range_low is %g and range_high %g: that is no range",
                options->range_low, options->range_high);
    }
    return kt_ok(lane);
}

static int64_t output_capacity(const eigh_job *job) {
    if (job->options.subset == KETLA_SUBSET_INDEX) {
        return job->options.index_end - job->options.index_begin;
    }
    bool fixed = job->options.subset == KETLA_SUBSET_ALL && !job->truncated;
    if (fixed || (job->v == NULL && job->w == NULL)) {
        return job->a->rows;
    }
    return job->v != NULL ? job->v->cols : job->w->rows * job->w->cols;
}

static bool check_job(kt_lane *lane, const ketla_eigh_options *options, eigh_job *job) {
    const ketla_matrix *a = job->a;
    const ketla_matrix *spectrum = job->rule.spectrum;
    if (!kt_read_struct(lane, "options", options, &job->options, sizeof job->options) ||
        !kt_check_algorithm(lane, job->options.algorithm, 0) ||
        !kt_check_range(lane, "triangle", job->options.triangle, KETLA_LOWER, KETLA_UPPER) ||

        !kt_check_range(lane, "absorb", job->rule.absorb, 0, 0) ||
        !KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"b", job->b, KT_OPTIONAL_INPUT},
                           {"w", job->w, KT_OPTIONAL_OUTPUT}, {"v", job->v, KT_OPTIONAL_OUTPUT},
                           {"spectrum", spectrum, KT_OPTIONAL_OUTPUT}) ||
        !kt_check_square(lane, "a", a) || !check_subset(lane, job)) {
        return false;
    }
    ketla_dtype real = ketla_dtype_real(a->dtype);
    job->capacity = output_capacity(job);
    return kt_check_matrix(lane, "b", job->b, a->dtype, a->rows, a->rows) &&
           kt_check_matrix(lane, "v", job->v, a->dtype, a->rows, job->capacity) &&
           kt_check_vector(lane, "w", job->w, real, job->capacity) &&
           kt_check_vector(lane, "spectrum", spectrum, real, a->rows);
}

/* a, or L^-1 a L^-H for b = L L^H. */
static void load_standard_form(kt_lane *lane, const eigh_job *job, eigensystem *system) {
    ketla_matrix work = system->vectors;
    system->scale = kt_load_hermitian(lane, "a", job->options.triangle, *job->a, work);
    kt_apply_scale(lane, system->scale, work);
    if (job->b != NULL) {
        kt_solve_triangular(lane, KT_LEFT, KETLA_LOWER, system->factor, work);
        kt_solve_triangular(lane, KT_RIGHT, KETLA_UPPER, ketla_adjoint(system->factor), work);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, work, work);
        kt_unscale(lane, "w", 1.0, 1.0, work);
        system->scale *= kt_scale_safely(lane, "a", work) / system->b_scale;
    }
}

/* The vectors that can turn out to be wanted. */
static void wanted_vectors(const eigh_job *job, int64_t *first, int64_t *count) {
    int64_t order = job->a->rows;
    bool by_index = job->options.subset == KETLA_SUBSET_INDEX;
    *count = by_index ? job->capacity : order;
    if (job->truncated) {
        *count = kt_min(job->capacity, kt_largest_rank(&job->rule, order));
    }
    *count = job->v != NULL ? *count : 0;
    *first = by_index ? job->options.index_begin : order - *count;
}

static kt_outcome diagonalize(kt_lane *lane, const eigh_job *job, kt_attempt attempt,
                              eigensystem *system) {
    int64_t first = 0;
    int64_t count = 0;
    wanted_vectors(job, &first, &count);
    ketla_matrix w = kt_scratch(lane, ketla_dtype_real(job->a->dtype), job->a->rows, 1);
    load_standard_form(lane, job, system);
    if (attempt == KT_DITHERED) {
        kt_dither(lane, system->vectors);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, system->vectors, system->vectors);
    }
    if (!kt_vendor_eigh(lane, kt_routine_for(attempt), system->vectors, w, first, count)) {
        return KT_DIVERGED;
    }
    system->values = kt_fetch_real(lane, w);
    for (int64_t i = 0; i < w.rows && kt_ok(lane); i++) {
        if (!isfinite(system->values[i])) {
            return KT_DIVERGED;
        }
    }
    return kt_seems_orthonormal(lane, kt_columns(system->vectors, first, count), w.rows)
               ? KT_SOLVED
               : KT_SPOILED;
}

static void store_vectors(kt_lane *lane, const eigh_job *job, const eigensystem *system,
                          int64_t first, int64_t count) {
    if (job->v == NULL) {
        return;
    }
    ketla_matrix vectors = kt_columns(system->vectors, first, count);
    if (job->b != NULL) {
        kt_solve_triangular(lane, KT_LEFT, KETLA_UPPER, ketla_adjoint(system->factor), vectors);
        kt_unscale(lane, "v", sqrt(system->b_scale), 1.0, vectors);
    }
    kt_fix_vector_phases(lane, vectors.dtype, vectors, kt_columns(vectors, 0, 0));
    kt_store_padded(lane, job->truncated ? kt_reversed_columns(vectors) : vectors, *job->v);
}

/* Compares the values as the caller will see them. */
static int64_t count_up_to(const eigensystem *system, double limit) {
    bool single = kt_is_single(system->vectors.dtype);
    int64_t count = 0;
    for (; count < system->vectors.rows; count++) {
        double value = system->values[count] / system->scale;
        if ((single && fabs(value) <= FLT_MAX ? (double)(float)value : value) > limit) {
            break;
        }
    }
    return count;
}

static void store_subset(kt_lane *lane, const eigh_job *job, const eigensystem *system,
                         ketla_report *report) {
    const ketla_eigh_options *options = &job->options;
    int64_t first = options->subset == KETLA_SUBSET_INDEX ? options->index_begin : 0;
    report->rank = job->capacity;
    if (options->subset == KETLA_SUBSET_RANGE) {
        first = count_up_to(system, options->range_low);
        report->rank = count_up_to(system, options->range_high) - first;
    }
    if (kt_check_capacity(lane, report->rank, job->capacity)) {
        kt_store_values(lane, "w", system->values + first, report->rank, system->scale, job->w);
        store_vectors(lane, job, system, first, report->rank);
    }
}

static void store_truncated(kt_lane *lane, const eigh_job *job, const eigensystem *system,
                            ketla_report *report) {
    int64_t order = job->a->rows;
    double *descending = kt_host_scratch(lane, order, sizeof *descending);
    double *roots = kt_host_scratch(lane, order, sizeof *roots);
    if (!kt_ok(lane)) {
        return;
    }
    for (int64_t i = 0; i < order; i++) {
        descending[i] = system->values[order - 1 - i];
        roots[i] = sqrt(fmax(descending[i], 0.0));
    }
    double root_scale = sqrt(system->scale);
    kt_cut cut = kt_truncate(&job->rule, (kt_spectrum){roots, order, 0.0, root_scale});
    kt_report_cut(cut, root_scale, report);
    if (kt_check_capacity(lane, cut.rank, job->capacity)) {
        double divisor = kt_output_scale(&job->rule, cut, root_scale);
        kt_store_values(lane, "w", descending, cut.rank, divisor * divisor, job->w);
        kt_store_values(lane, "spectrum", descending, order, system->scale, job->rule.spectrum);
        store_vectors(lane, job, system, order - cut.rank, cut.rank);
    }
}

static void run_job(kt_lane *lane, const eigh_job *job, ketla_report *report) {
    ketla_matrix a = *job->a;
    eigensystem system = {.vectors = kt_scratch(lane, a.dtype, a.rows, a.rows)};
    if (job->b != NULL) {
        system.factor = kt_scratch(lane, a.dtype, a.rows, a.rows);
        system.b_scale = kt_load_cholesky(lane, "b", job->options.triangle, *job->b, system.factor);
    }
    kt_attempt attempt = KT_PLAIN;
    kt_outcome outcome = KT_SOLVED;
    do {
        outcome = diagonalize(lane, job, attempt, &system);
    } while (kt_try_again(lane, outcome, &attempt, report));
    if (!kt_ok(lane)) {
        return;
    }
    if (job->truncated) {
        store_truncated(lane, job, &system, report);
    } else {
        store_subset(lane, job, &system, report);
    }
}

static ketla_status finish_call(kt_lane *lane, eigh_job *job, const ketla_eigh_options *options,
                                ketla_report *report) {
    ketla_report result = {.algorithm = KETLA_ALGORITHM_VENDOR};
    if (kt_check_struct(lane, "report", report) && check_job(lane, options, job) &&
        kt_progress(lane, "eigh", 0.0)) {
        run_job(lane, job, &result);
        kt_progress(lane, "eigh", 1.0);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_eigh(ketla_context *context, const ketla_matrix *a, const ketla_matrix *w,
                        const ketla_matrix *v, const ketla_eigh_options *options,
                        ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    eigh_job job = {.a = a, .w = w, .v = v};
    return lane != NULL ? finish_call(lane, &job, options, report) : KETLA_ERROR_ARGUMENT;
}

ketla_status ketla_eigh_truncated(ketla_context *context, const ketla_matrix *a,
                                  const ketla_truncation *truncation, const ketla_matrix *w,
                                  const ketla_matrix *v, const ketla_eigh_options *options,
                                  ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    eigh_job job = {.a = a, .w = w, .v = v, .truncated = true};
    kt_read_truncation(lane, truncation, &job.rule);
    return finish_call(lane, &job, options, report);
}

ketla_status ketla_eigh_generalized(ketla_context *context, const ketla_matrix *a,
                                    const ketla_matrix *b, const ketla_matrix *w,
                                    const ketla_matrix *v, const ketla_eigh_options *options,
                                    ketla_report *report) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    eigh_job job = {.a = a, .b = b, .w = w, .v = v};
    kt_check_pointer(lane, "b", b);
    return finish_call(lane, &job, options, report);
}
