/* The truncated SVD and eigh of a matrix that is never formed: the public calls. */
#include "ketla/linear_map.h"

#include <inttypes.h>

#include "core/call.h"
#include "core/check.h"
#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/subspace.h"
#include "dense/subspace/formed.h"
#include "dense/subspace/iteration.h"
#include "dense/subspace/start.h"
#include "dense/subspace/stored.h"
#include "dense/svd/outputs.h"

enum { DEFAULT_WIDTH = 1024, DEFAULT_WIDTH_PER_VALUE = 8 };

/* Where the values hardly fall, forming a map is quicker than trying blocks that are wider than
 * both so many vectors and this share of its order. */
enum { BLIND_WIDTH = 256, ORDER_PER_BLIND_VECTOR = 8 };

typedef struct map_job {
    const ketla_matrix *left, *values, *right; /* the outputs; eigh has no right one */
    bool hermitian;
    ketla_linear_map map; /* a product's type and extents are filled in */
    ketla_truncation rule;
    ketla_map_options options;
    int64_t capacity;
} map_job;

/* Checks the outputs, and that they do not overlap this factor, or null. */
static bool check_operands(kt_lane *lane, const map_job *job, const ketla_matrix *factor) {
    return KT_CHECK_OPERANDS(lane, {"the factor", factor, KT_OPTIONAL_INPUT},
                             {job->hermitian ? "v" : "u", job->left, KT_OPTIONAL_OUTPUT},
                             {job->hermitian ? "w" : "s", job->values, KT_OPTIONAL_OUTPUT},
                             {"vh", job->right, KT_OPTIONAL_OUTPUT});
}

static bool check_factors(kt_lane *lane, map_job *job) {
    ketla_linear_map *map = &job->map;
    kt_check_range(lane, "count", map->count, 1, INT64_MAX);
    for (int64_t i = 0; i < map->count && kt_ok(lane); i++) {
        const ketla_matrix *factor = &map->factors[i];
        if (check_operands(lane, job, factor) && i > 0) {
            kt_check_matrix(lane, "the factor", factor, factor[-1].dtype, factor[-1].cols,
                            factor->cols);
        }
        if (!kt_ok(lane)) {
            kt_blame(lane, "factor", i);
            return false;
        }
        map->dtype = factor->dtype;
        map->rows = map->factors[0].rows;
        map->cols = factor->cols;
    }
    return kt_ok(lane);
}

static bool check_map(kt_lane *lane, const ketla_linear_map *given, map_job *job) {
    ketla_linear_map *map = &job->map;
    if (!kt_check_pointer(lane, "a", given)) {
        return false;
    }
    *map = *given;
    if ((map->apply == NULL) == (map->factors == NULL)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "a must have exactly one of apply and factors");
    }
    kt_check_range(lane, "block", map->block, 0, INT64_MAX);
    for (size_t i = 0; i < sizeof map->reserved / sizeof *map->reserved; i++) {
        kt_check_range(lane, "a's reserved", map->reserved[i], 0, 0);
    }
    if (!check_operands(lane, job, NULL) || (map->factors != NULL && !check_factors(lane, job))) {
        return false;
    }
    /* The matrix itself may have more bytes than can be counted. */
    ketla_matrix shape = ketla_col_major(map->dtype, NULL, map->rows, map->cols);
    return kt_check_extents(lane, "a column of a", map->dtype, map->rows, 1) &&
           kt_check_extents(lane, "a row of a", map->dtype, 1, map->cols) &&
           (!job->hermitian || kt_check_square(lane, "a", &shape));
}

static bool check_settings(kt_lane *lane, const ketla_truncation *truncation,
                           const ketla_map_options *given, map_job *job) {
    ketla_map_options *options = &job->options;
    kt_read_truncation(lane, truncation, &job->rule);
    kt_read_struct(lane, "options", given, options, sizeof *options);
    kt_check_range(lane, "max_width", options->max_width, 0, INT64_MAX);
    if (!(options->tolerance >= 0 && options->tolerance < 1)) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "tolerance is %g, and must be from 0 to below 1",
                options->tolerance);
    }
    if (job->rule.spectrum != NULL) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "a map that is never formed gives no whole spectrum");
    }
    if (job->hermitian) {
        kt_check_range(lane, "absorb", job->rule.absorb, 0, 0);
        options->start_side = KETLA_START_LEFT;
    }
    return kt_check_start(lane, options->start, options->start_side, job->map.dtype, job->map.rows,
                          job->map.cols);
}

static bool check_shapes(kt_lane *lane, map_job *job) {
    const ketla_linear_map *a = &job->map;
    job->capacity = job->left != NULL     ? job->left->cols
                    : job->right != NULL  ? job->right->rows
                    : job->values != NULL ? job->values->rows * job->values->cols
                                          : kt_min(a->rows, a->cols);
    return kt_check_matrix(lane, job->hermitian ? "v" : "u", job->left, a->dtype, a->rows,
                           job->capacity) &&
           kt_check_vector(lane, job->hermitian ? "w" : "s", job->values,
                           ketla_dtype_real(a->dtype), job->capacity) &&
           kt_check_matrix(lane, "vh", job->right, a->dtype, job->capacity, a->cols);
}

static void stage_factors(kt_lane *lane, ketla_linear_map *map) {
    ketla_matrix *staged = kt_host_scratch(lane, map->count, sizeof *staged);
    for (int64_t i = 0; i < map->count && kt_ok(lane); i++) {
        staged[i] = kt_as_blas_operand(lane, kt_stage_input(lane, map->factors[i]));
    }
    map->factors = staged;
}

static kt_subspace_problem pose(kt_lane *lane, map_job *job) {
    ketla_linear_map *map = &job->map;
    const ketla_map_options *options = &job->options;
    int64_t order = kt_min(map->rows, map->cols);
    int64_t usual =
        kt_max(DEFAULT_WIDTH, kt_size_product(DEFAULT_WIDTH_PER_VALUE, job->rule.max_rank));
    kt_subspace_problem problem = {
        {map->dtype, kt_max(map->rows, map->cols), order, .given = map,
         .wide = map->rows < map->cols},
        job->hermitian ? kt_hermitian_kind(&job->rule) : KT_SINGULAR,
        &job->rule,
        kt_patient_effort(kt_min(options->max_width > 0 ? options->max_width : usual, order)),
        .seed = options->seed,
        .tolerance = options->tolerance,
        .estimates_tail = options->estimate_weight != 0,
        .is_semidefinite = options->estimate_weight != 0 || options->max_width > 0};
    if (map->factors != NULL) {
        stage_factors(lane, map);
    }
    if (options->start != NULL && !kt_is_empty(*options->start)) {
        ketla_matrix start = kt_stage_input(lane, *options->start);
        kt_inspect(lane, "start", start);
        kt_set_start(lane, &start, options->start_side, &problem);
    }
    return problem;
}

/* A caller's max_width is a limit on memory too, so it rules out forming the map. */
static bool solve(kt_lane *lane, const map_job *job, kt_subspace_problem *problem, kt_ritz *ritz,
                  ketla_report *report) {
    if (job->options.max_width > 0) {
        return kt_iterate_subspace(lane, problem, ritz);
    }
    kt_effort *effort = &problem->effort;
    int64_t blind = kt_max(BLIND_WIDTH, problem->a.cols / ORDER_PER_BLIND_VECTOR);
    effort->probe_width = kt_min(blind, effort->max_width);
    if (kt_iterate_subspace(lane, problem, ritz)) {
        return true;
    }
    if (kt_ok(lane) && kt_can_form(lane, &problem->a)) {
        *ritz = kt_cut_formed(lane, problem, report);
        return true;
    }
    effort->probe_width = effort->max_width;
    return kt_ok(lane) && blind < effort->max_width && kt_iterate_subspace(lane, problem, ritz);
}

static void store_svd(kt_lane *lane, const map_job *job, const kt_subspace_problem *problem,
                      const kt_ritz *ritz, ketla_report *report) {
    kt_svd svd = kt_svd_of_ritz(problem, ritz);
    if (problem->a.wide) {
        ketla_matrix left = svd.v;
        svd.v = svd.u;
        svd.u = left;
    }
    kt_svd_problem stated = {.a.dtype = job->map.dtype,
                             .rule = job->rule,
                             .vectors = job->left != NULL || job->right != NULL};
    kt_store_svd(lane, &stated, &svd, (kt_svd_outputs){job->left, job->values, job->right},
                 job->capacity, report);
}

static void run(kt_lane *lane, map_job *job, ketla_report *report) {
    kt_subspace_problem problem = pose(lane, job);
    kt_ritz ritz = {.u = kt_scratch(lane, problem.a.dtype, problem.a.rows, 0),
                    .v = kt_scratch(lane, problem.a.dtype, problem.a.cols, 0)};
    report->algorithm = KETLA_ALGORITHM_SUBSPACE;
    if (problem.a.cols == 0) {
        problem.a.scale = 1.0;
    } else if (!solve(lane, job, &problem, &ritz, report)) {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE,
                "no block of up to %" PRId64 " vectors gave a proved result: too many values lie "
                "above or near the cut for this max_width, or the map's own errors need a "
                "tolerance; %s",
                problem.effort.max_width,
                job->options.max_width > 0 ? "without max_width, the call may form the matrix"
                                           : "there is too little memory to form the matrix");
    }
    report->steps = problem.a.products;
    if (kt_ok(lane) && job->hermitian) {
        kt_store_ritz_pairs(lane, &problem, &ritz, job->values, job->left, job->capacity, report);
    } else if (kt_ok(lane)) {
        store_svd(lane, job, &problem, &ritz, report);
    }
}

static ketla_status finish_call(kt_lane *lane, map_job *job, const ketla_linear_map *a,
                                const ketla_truncation *truncation,
                                const ketla_map_options *options, ketla_report *report) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    ketla_report result = {0};
    if (kt_check_struct(lane, "report", report) && check_map(lane, a, job) &&
        check_settings(lane, truncation, options, job) && check_shapes(lane, job) &&
        kt_progress(lane, "subspace", 0.0)) {
        run(lane, job, &result);
        kt_progress(lane, "subspace", 1.0);
    }
    return kt_call_end_reporting(lane, &result, report);
}

ketla_status ketla_map_svd(ketla_context *context, const ketla_linear_map *a,
                           const ketla_truncation *truncation, const ketla_matrix *u,
                           const ketla_matrix *s, const ketla_matrix *vh,
                           const ketla_map_options *options, ketla_report *report) {
    map_job job = {u, s, vh, .hermitian = false};
    return finish_call(kt_call_begin(context, __func__), &job, a, truncation, options, report);
}

ketla_status ketla_map_eigh(ketla_context *context, const ketla_linear_map *a,
                            const ketla_truncation *truncation, const ketla_matrix *w,
                            const ketla_matrix *v, const ketla_map_options *options,
                            ketla_report *report) {
    map_job job = {v, w, .hermitian = true};
    return finish_call(kt_call_begin(context, __func__), &job, a, truncation, options, report);
}
