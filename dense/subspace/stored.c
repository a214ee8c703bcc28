#include "dense/subspace/stored.h"

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/conventions.h"
#include "dense/common/graded.h"
#include "dense/common/subspace.h"
#include "dense/eigh/arrow.h"
#include "dense/eigh/hidden.h"
#include "dense/subspace/forecast.h"
#include "dense/subspace/iteration.h"
#include "dense/subspace/scout.h"
#include "dense/subspace/start.h"
#include "dense/svd/scratch.h"

static kt_effort effort_of_auto(kt_lane *lane, kt_values_kind kind, ketla_matrix a) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    int64_t order = kt_min(a.rows, a.cols);
    if (order < tuning->subspace_min_order) {
        return (kt_effort){0};
    }
    int64_t percent =
        kind == KT_SINGULAR ? tuning->subspace_svd_max_percent : tuning->subspace_eigh_max_percent;
    int64_t max_width =
        kt_min(order / tuning->subspace_min_order_per_vector, order / KT_LEAST_ORDER_PER_VECTOR);
    return (kt_effort){max_width,
                       kt_min(order / tuning->subspace_probe_min_order_per_vector, max_width),
                       kt_size_product(order, percent) / 100};
}

/* Poses the problem but for its matrix and start, and returns whether it is worth trying. */
static bool pose(kt_lane *lane, ketla_matrix a, ketla_triangle triangle, ketla_algorithm algorithm,
                 bool warm, kt_subspace_problem *problem) {
    bool forced = algorithm == KETLA_ALGORITHM_SUBSPACE;
    int64_t rows = kt_max(a.rows, a.cols);
    int64_t order = kt_min(a.rows, a.cols);
    if ((!forced && algorithm != KETLA_ALGORITHM_AUTO) || problem->rule->spectrum != NULL) {
        return false;
    }
    problem->a = (kt_map){a.dtype, rows, order, .scale = 1.0, .wide = a.rows < a.cols};
    problem->effort = forced ? kt_patient_effort(order / KT_LEAST_ORDER_PER_VECTOR)
                             : effort_of_auto(lane, problem->kind, a);
    if (order == 0 || kt_first_width(problem->rule, problem->effort, order, 0) == 0 ||
        (!forced && kt_looks_hopeless(lane, problem, a, triangle, warm))) {
        return false;
    }
    int64_t bytes = kt_subspace_bytes(lane, a.dtype, rows, order, problem->effort.max_width);
    return bytes <= kt_scratch_available(lane, bytes);
}

static bool conclude(kt_lane *lane, bool proved, ketla_algorithm algorithm, kt_mark mark,
                     ketla_report *report) {
    if (proved || !kt_ok(lane)) {
        report->algorithm = KETLA_ALGORITHM_SUBSPACE;
        return true;
    }
    kt_scratch_release(lane, mark);
    if (algorithm == KETLA_ALGORITHM_SUBSPACE) {
        kt_fall_back(lane, report, "subspace iteration could not prove a result with few vectors");
    }
    return false;
}

kt_svd kt_svd_of_ritz(const kt_subspace_problem *problem, const kt_ritz *ritz) {
    return (kt_svd){kt_columns(ritz->u, 0, ritz->cut.rank),
                    kt_columns(ritz->v, 0, ritz->cut.rank),
                    .values = ritz->values,
                    .count = ritz->u.cols,
                    .scale = problem->a.scale,
                    .cut = ritz->cut};
}

/* The caller's own matrix serves, if BLAS can take it as it is. */
static void load_general(kt_lane *lane, const kt_svd_problem *job, kt_map *a) {
    a->stored = a->wide ? ketla_adjoint(job->a) : job->a;
    if (!kt_is_resident(lane, job->a) || !kt_suits_blas(a->stored) ||
        !kt_suits_blas(ketla_adjoint(a->stored)) || kt_inspect(lane, "a", job->a) != 1.0) {
        a->stored = kt_load_tall(lane, job, a->dtype, &a->scale);
    }
}

bool kt_svd_by_subspace(kt_lane *lane, const kt_svd_problem *job, kt_svd *svd,
                        ketla_report *report) {
    const ketla_svd_options *options = &job->options;
    kt_subspace_problem problem = {.kind = KT_SINGULAR, .rule = &job->rule, .seed = options->seed};
    kt_mark mark = kt_scratch_mark(lane);
    bool proved =
        pose(lane, job->a, KETLA_LOWER, options->algorithm, options->start != NULL, &problem);
    if (proved) {
        load_general(lane, job, &problem.a);
        kt_set_start(lane, options->start, options->start_side, &problem);
        kt_ritz ritz = {0};
        proved = kt_iterate_subspace(lane, &problem, &ritz);
        *svd = kt_svd_of_ritz(&problem, &ritz);
    }
    return conclude(lane, proved, options->algorithm, mark, report);
}

/* The other algorithms give a graded matrix's small values more digits than the bounds promise. */
static bool hides_graded_values(kt_lane *lane, const kt_subspace_problem *problem,
                                const kt_ritz *ritz) {
    ketla_matrix a = problem->a.stored;
    int64_t rank = ritz->cut.rank;
    kt_cut_values values = {ritz->values, 1, ritz->u.cols, rank,
                            kt_cuts_density(problem->rule, a.rows, rank)};
    double tolerated =
        kt_tolerated_modulus(problem->rule, a.rows, rank, fabs(ritz->values[0]), problem->a.scale);
    if (!kt_cuts_among_hidden(a.dtype, values, tolerated)) {
        return false;
    }
    const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, a);
    return sizes != NULL && (kt_is_graded(a.dtype, sizes, a.cols) || kt_is_arrow(lane, a));
}

void kt_store_ritz_pairs(kt_lane *lane, const kt_subspace_problem *problem, const kt_ritz *ritz,
                         const ketla_matrix *w, const ketla_matrix *v, int64_t capacity,
                         ketla_report *report) {
    kt_cut cut = ritz->cut;
    kt_report_cut(cut, kt_sigma_scale(problem), report);
    if (!kt_check_capacity(lane, cut.rank, capacity)) {
        return;
    }
    double divisor = kt_output_scale(problem->rule, cut, kt_sigma_scale(problem));
    kt_store_values(lane, "w", ritz->values, cut.rank,
                    problem->kind == KT_BY_VALUE ? divisor * divisor : divisor, w);
    if (v != NULL) {
        ketla_matrix vectors = kt_columns(ritz->u, 0, cut.rank);
        kt_fix_vector_phases(lane, vectors.dtype, vectors, kt_columns(vectors, 0, 0));
        kt_store_padded(lane, vectors, *v);
    }
}

bool kt_eigh_by_subspace(kt_lane *lane, ketla_matrix a, const ketla_truncation *rule,
                         const ketla_eigh_options *options, const ketla_matrix *w,
                         const ketla_matrix *v, int64_t capacity, ketla_report *report) {
    kt_subspace_problem problem = {.kind = kt_hermitian_kind(rule), .rule = rule};
    kt_mark mark = kt_scratch_mark(lane);
    /* A caller who lets a be overwritten is promised less scratch than this takes. */
    bool spares_memory = options->overwrite != 0 && options->algorithm == KETLA_ALGORITHM_AUTO;
    bool proved =
        options->spectrum == NULL && !spares_memory &&
        pose(lane, a, options->triangle, options->algorithm, options->start != NULL, &problem);
    if (proved) {
        problem.a.stored = kt_scratch(lane, a.dtype, a.rows, a.cols);
        problem.a.scale = kt_load_hermitian(lane, "a", options->triangle, a, problem.a.stored);
        kt_apply_scale(lane, problem.a.scale, problem.a.stored);
        kt_set_start(lane, options->start, KETLA_START_LEFT, &problem);
        kt_ritz ritz = {0};
        proved = kt_iterate_subspace(lane, &problem, &ritz) &&
                 !hides_graded_values(lane, &problem, &ritz);
        if (proved) {
            kt_store_ritz_pairs(lane, &problem, &ritz, w, v, capacity, report);
        }
    }
    return conclude(lane, proved, options->algorithm, mark, report);
}
