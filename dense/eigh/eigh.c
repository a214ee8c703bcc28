/* A V = V diag(w), or A V = B V diag(w), for Hermitian A and positive definite B: the public calls.
 * A call has these stages:
 *
 *   check_job                      checks the options and the shapes
 *   kt_eigh_by_subspace            settles a truncation that keeps few values, if it can
 *   pose                           works out which vectors can turn out to be wanted
 *   kt_solve_eigenproblem          chooses an algorithm, and finds all values (eigensystem.c)
 *   kt_solve_by_levels             takes over if a graded matrix's small values count (levels.c)
 *   store_subset, store_truncated  select among the values, and write them
 *   find_vectors                   finishes the selected vectors
 *   store_vectors                  fixes their signs, and writes them */
#include <math.h>

#include "core/call.h"
#include "core/check.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "dense/common/single.h"
#include "dense/common/subset.h"
#include "dense/common/subspace.h"
#include "dense/common/truncation.h"
#include "dense/eigh/eigensystem.h"
#include "dense/eigh/hidden.h"
#include "dense/eigh/levels.h"
#include "dense/eigh/modulus.h"
#include "dense/eigh/standard_form.h"
#include "ketla/eigen.h"

typedef struct eigh_job {
    const ketla_matrix *a, *b, *w, *v; /* the caller's; b is null unless generalised */
    ketla_eigh_options options;
    ketla_truncation rule;
    bool truncated;
    bool dominant; /* whether a caller will truncate the result */
    int64_t capacity;
} eigh_job;

static bool check_job(kt_lane *lane, const ketla_eigh_options *options, eigh_job *job) {
    const ketla_matrix *a = job->a;
    const ketla_matrix *spectrum = job->rule.spectrum;
    if (!kt_read_struct(lane, "options", options, &job->options, sizeof job->options) ||
        !kt_check_algorithm(lane, job->options.algorithm,
                            1U << KETLA_ALGORITHM_ONE_STAGE | 1U << KETLA_ALGORITHM_TWO_STAGE |
                                1U << KETLA_ALGORITHM_RAGGED |
                                (uint32_t)job->truncated << KETLA_ALGORITHM_SUBSPACE) ||
        !kt_check_range(lane, "reserved", job->options.reserved, 0, 0) ||
        !kt_check_range(lane, "triangle", job->options.triangle, KETLA_LOWER, KETLA_UPPER) ||
        !kt_check_range(lane, "absorb", job->rule.absorb, 0, 0) ||
        !KT_CHECK_OPERANDS(lane, {"a", a, KT_INPUT}, {"b", job->b, KT_OPTIONAL_INPUT},
                           {"w", job->w, KT_OPTIONAL_OUTPUT}, {"v", job->v, KT_OPTIONAL_OUTPUT},
                           {"spectrum", spectrum, KT_OPTIONAL_OUTPUT},
                           {"options.spectrum", job->options.spectrum, KT_OPTIONAL_OUTPUT}) ||
        !kt_check_square(lane, "a", a) ||
        !kt_check_range(lane, "subset", job->options.subset, 0,
                        job->truncated ? 0 : KETLA_SUBSET_RANGE) ||
        !kt_check_subset(lane, KT_SUBSET_OF(job->options), a->rows)) {
        return false;
    }
    ketla_dtype real = ketla_dtype_real(a->dtype);
    kt_subset subset = KT_SUBSET_OF(job->options);
    subset.kind = job->truncated ? KETLA_SUBSET_RANGE : subset.kind;
    job->capacity = kt_subset_capacity(subset, a->rows, job->w, job->v);
    return kt_check_start(lane, job->truncated ? job->options.start : NULL, KETLA_START_LEFT,
                          a->dtype, a->rows, a->cols) &&
           kt_check_matrix(lane, "b", job->b, a->dtype, a->rows, a->rows) &&
           kt_check_matrix(lane, "v", job->v, a->dtype, a->rows, job->capacity) &&
           kt_check_vector(lane, "w", job->w, real, job->capacity) &&
           kt_check_vector(lane, "spectrum", spectrum, real, a->rows) &&
           kt_check_vector(lane, "options.spectrum", job->options.spectrum, real, a->rows);
}

static kt_eigenproblem pose(const eigh_job *job) {
    int64_t order = job->a->rows;
    int64_t most = job->v != NULL ? kt_min(job->capacity, kt_largest_rank(&job->rule, order)) : 0;
    kt_selection possible = {.count = most};
    if (job->rule.by == KETLA_TRUNCATE_BY_MODULUS && 2 * most < order) {
        possible.lowest = most;
    } else if (most > 0 && (job->rule.by == KETLA_TRUNCATE_BY_MODULUS ||
                            job->options.subset == KETLA_SUBSET_RANGE)) {
        possible.count = order;
    }
    possible.first = job->options.subset == KETLA_SUBSET_INDEX ? job->options.index_begin
                                                               : order - possible.count;
    return (kt_eigenproblem){job->a,   job->b, &job->options,
                             possible, most,   job->truncated || job->dominant};
}

static void find_vectors(kt_lane *lane, const kt_eigensystem *system, kt_selection wanted,
                         ketla_report *report) {
    if (system->levels.rows != NULL) {
        kt_find_vectors_by_levels(lane, system, wanted);
    } else {
        kt_find_eigenvectors(lane, system, wanted, report);
    }
    /* Only a truncation wants the lowest vectors apart, and it has no b. */
    kt_leave_standard_form(lane, system, kt_columns(system->work, wanted.first, wanted.count));
}

static void store_vectors(kt_lane *lane, const eigh_job *job, ketla_matrix vectors) {
    kt_fix_vector_phases(lane, job->a->dtype, vectors, kt_columns(vectors, 0, 0));
    kt_store_padded(lane, vectors, *job->v);
}

/* Compares the values as the caller will see them. */
static int64_t count_up_to(const eigh_job *job, const kt_eigensystem *system, double limit) {
    bool single = kt_is_single(job->a->dtype);
    int64_t count = 0;
    for (; count < system->work.rows; count++) {
        double value = system->values[count] / system->scale;
        if ((single && fabs(value) <= FLT_MAX ? (double)(float)value : value) > limit) {
            break;
        }
    }
    return count;
}

static void store_subset(kt_lane *lane, const eigh_job *job, const kt_eigensystem *system,
                         ketla_report *report) {
    const ketla_eigh_options *options = &job->options;
    int64_t first = options->subset == KETLA_SUBSET_INDEX ? options->index_begin : 0;
    report->rank = job->capacity;
    if (options->subset == KETLA_SUBSET_RANGE) {
        first = count_up_to(job, system, options->range_low);
        report->rank = count_up_to(job, system, options->range_high) - first;
    }
    if (!kt_check_capacity(lane, report->rank, job->capacity)) {
        return;
    }
    kt_store_values(lane, "w", system->values + first, report->rank, system->scale, job->w);
    if (job->v != NULL) {
        find_vectors(lane, system, (kt_selection){0, first, report->rank}, report);
        store_vectors(lane, job, kt_columns(system->work, first, report->rank));
    }
}

/* Returns all values in the order in which the cut keeps them, or null if it refuses them. */
static const double *order_for_cut(kt_lane *lane, const eigh_job *job, const double *ascending) {
    int64_t order = job->a->rows;
    if (job->rule.by == KETLA_TRUNCATE_BY_MODULUS) {
        return kt_order_by_modulus(lane, job->a->dtype, order, ascending, order);
    }
    if (order > 0) {
        kt_check_density(lane, &job->rule, job->a->dtype, order, ascending[0],
                         ascending[order - 1]);
    }
    double *descending = kt_host_scratch(lane, order, sizeof *descending);
    for (int64_t i = 0; i < order && descending != NULL; i++) {
        descending[i] = ascending[order - 1 - i];
    }
    return descending;
}

static void store_kept_vectors(kt_lane *lane, const eigh_job *job, const kt_eigensystem *system,
                               const double *ordered, ketla_report *report) {
    int64_t lowest = 0;
    for (int64_t i = 0; i < report->rank && job->rule.by == KETLA_TRUNCATE_BY_MODULUS; i++) {
        lowest += ordered[i] < 0;
    }
    int64_t highest = report->rank - lowest;
    kt_selection kept = {lowest, job->a->rows - highest, highest};
    find_vectors(lane, system, kept, report);
    store_vectors(lane, job,
                  lowest > 0 ? kt_gather_by_modulus(lane, ordered, report->rank, system->work)
                             : kt_reversed_columns(kt_columns(system->work, kept.first, highest)));
}

typedef struct eigh_cut {
    const double *ordered; /* all values, or null if the lane has failed */
    double scale;          /* of the sigmas */
    kt_cut cut;
} eigh_cut;

static eigh_cut cut_values(kt_lane *lane, const eigh_job *job, const kt_eigensystem *system) {
    int64_t order = job->a->rows;
    bool by_value = job->rule.by == KETLA_TRUNCATE_BY_VALUE;
    const double *ordered = order_for_cut(lane, job, system->values);
    double *sigmas = kt_host_scratch(lane, order, sizeof *sigmas);
    if (!kt_ok(lane)) {
        return (eigh_cut){0};
    }
    for (int64_t i = 0; i < order; i++) {
        sigmas[i] = by_value ? sqrt(fmax(ordered[i], 0.0)) : fabs(ordered[i]);
    }
    double scale = by_value ? sqrt(system->scale) : system->scale;
    return (eigh_cut){ordered, scale,
                      kt_truncate(&job->rule, (kt_spectrum){sigmas, order, 0.0, scale, NULL})};
}

/* Returns whether the caller gets, or might have got, values that the largest have hidden. */
static bool wants_hidden_values(kt_lane *lane, const eigh_job *job, const kt_eigensystem *system) {
    if (!job->truncated) {
        return !job->dominant;
    }
    int64_t order = job->a->rows;
    eigh_cut made = cut_values(lane, job, system);
    if (made.ordered == NULL) {
        return false;
    }
    bool gets_all = job->rule.spectrum != NULL || job->options.spectrum != NULL;
    return kt_cuts_among_hidden(
        job->a->dtype,
        (kt_cut_values){made.ordered, 1, order, gets_all ? order : made.cut.rank,
                        !gets_all && kt_cuts_density(&job->rule, order, made.cut.rank)},
        kt_tolerated_modulus(&job->rule, order, made.cut.rank, fabs(made.ordered[0]),
                             system->scale));
}

/* Looks at the matrix again if its values suggest an arrow, so that others cost nothing more. */
static bool proves_arrow(kt_lane *lane, const eigh_job *job, const kt_eigenproblem *problem,
                         const kt_eigensystem *system) {
    int64_t order = job->a->rows;
    if (job->options.algorithm == KETLA_ALGORITHM_VENDOR || system->work.data == job->a->data ||
        !kt_suggests_arrow(job->a->dtype, system->values, order) ||
        !wants_hidden_values(lane, job, system)) {
        return false;
    }
    kt_mark mark = kt_scratch_mark(lane);
    kt_eigensystem again = *system;
    if (problem->most > 0) {
        again.work = kt_scratch(lane, job->a->dtype, order, order);
    }
    kt_load_standard_form(lane, problem, &again);
    bool found = kt_is_arrow(lane, again.work);
    kt_scratch_release(lane, mark);
    return found;
}

static void store_truncated(kt_lane *lane, const eigh_job *job, const kt_eigensystem *system,
                            ketla_report *report) {
    int64_t order = job->a->rows;
    bool by_value = job->rule.by == KETLA_TRUNCATE_BY_VALUE;
    eigh_cut made = cut_values(lane, job, system);
    if (!kt_ok(lane)) {
        return;
    }
    const double *ordered = made.ordered;
    double scale = made.scale;
    kt_cut cut = made.cut;
    kt_report_cut(cut, scale, report);
    if (!kt_check_capacity(lane, cut.rank, job->capacity)) {
        return;
    }
    double divisor = kt_output_scale(&job->rule, cut, scale);
    kt_store_values(lane, "w", ordered, cut.rank, by_value ? divisor * divisor : divisor, job->w);
    kt_store_values(lane, "spectrum", ordered, order, system->scale, job->rule.spectrum);
    if (job->v != NULL) {
        store_kept_vectors(lane, job, system, ordered, report);
    }
}

static void run_job(kt_lane *lane, const eigh_job *job, ketla_report *report) {
    kt_eigenproblem problem = pose(job);
    kt_eigensystem system;
    kt_mark start = kt_scratch_mark(lane);
    kt_solve_eigenproblem(lane, &problem, &system, report);
    if (kt_ok(lane) && (system.unresolved ? wants_hidden_values(lane, job, &system)
                                          : proves_arrow(lane, job, &problem, &system))) {
        kt_scratch_release(lane, start);
        /* A matrix that has been loaded in its own memory is whole there, and scaled. */
        kt_eigensystem loaded = system;
        bool in_place = loaded.work.data == job->a->data;
        problem.a = in_place ? &loaded.work : job->a;
        kt_solve_by_levels(lane, &problem, &system, report);
        system.scale *= in_place ? loaded.scale : 1;
    }
    if (!kt_ok(lane)) {
        return;
    }
    kt_store_values(lane, "spectrum", system.values, job->a->rows, system.scale,
                    job->options.spectrum);
    if (job->truncated) {
        store_truncated(lane, job, &system, report);
    } else {
        store_subset(lane, job, &system, report);
    }
}

void kt_single_eigh(kt_lane *lane, ketla_eigh_options options, bool dominant, ketla_matrix a,
                    ketla_matrix w, const ketla_matrix *v, ketla_report *report) {
    eigh_job job = {
        .a = &a, .w = &w, .v = v, .options = options, .dominant = dominant, .capacity = a.rows};
    run_job(lane, &job, report);
}

static bool approximate(kt_lane *lane, const eigh_job *job, ketla_report *report) {
    const ketla_eigh_options *own = &job->options;
    if (own->approximate_steps > 0 && own->spectrum != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "approximate_steps cannot give the whole spectrum");
    }
    ketla_ragged_options options = {.triangle = own->triangle,
                                    .starts = own->start,
                                    .approximate_steps = own->approximate_steps};
    kt_approximation single = {KT_BLOCK_EIGH, job->a, &job->rule, options,
                               job->v,        job->w, NULL,       job->capacity};
    return job->truncated && kt_approximate_single(lane, &single, report);
}

static void check_and_run(kt_lane *lane, eigh_job *job, const ketla_eigh_options *options,
                          ketla_report *report) {
    if (check_job(lane, options, job) && !approximate(lane, job, report) &&
        kt_progress(lane, "eigh", 0.0)) {
        if (!job->truncated || !kt_eigh_by_subspace(lane, *job->a, &job->rule, &job->options,
                                                    job->w, job->v, job->capacity, report)) {
            run_job(lane, job, report);
        }
        kt_progress(lane, "eigh", 1.0);
    }
}

void kt_checked_eigh(kt_lane *lane, const ketla_matrix *a, const ketla_truncation *truncation,
                     const ketla_matrix *w, const ketla_matrix *v,
                     const ketla_eigh_options *options, ketla_report *report) {
    eigh_job job = {.a = a, .w = w, .v = v, .truncated = truncation != NULL};
    kt_read_truncation(lane, truncation, &job.rule);
    check_and_run(lane, &job, options, report);
}

static ketla_status finish_call(kt_lane *lane, eigh_job *job, const ketla_eigh_options *options,
                                ketla_report *report) {
    ketla_report result = {.algorithm = KETLA_ALGORITHM_VENDOR};
    if (kt_check_struct(lane, "report", report)) {
        check_and_run(lane, job, options, &result);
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
