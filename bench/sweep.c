#include "bench/sweep.h"

#include "bench/results.h"

#include <math.h>
#include <string.h>

/* Below this share of the vendor's speed a case is timed again, for longer. */
static const double SUSPECT_RATIO = 0.95;
/* One run decides, if the vendor takes this long and auto is this far ahead. */
static const double LONG_MS = 200, CLEAR_RATIO = 2;
/* A run this long needs no warming up, and is repeated only if it is suspect. */
static const double VERY_LONG_MS = 2000;

typedef struct sweep_call {
    const bench_operation *operation;
    ketla_algorithm algorithm;
    ketla_matrix a, left, values, right;
    ketla_report report;
} sweep_call;

typedef struct sweep_point {
    bench_case task;
    case_result result;
} sweep_point;

static void call_ketla(bench_rig *rig, void *state) {
    sweep_call *call = state;
    const bench_operation *operation = call->operation;
    const ketla_matrix *left = operation->values_only ? NULL : &call->left;
    ketla_status status = KETLA_OK;
    if (operation->measure == measure_qr) {
        ketla_qr_options options = {sizeof options, .algorithm = call->algorithm};
        status = ketla_qr(rig->context, &call->a, left, &call->right, &options, &call->report);
    } else if (operation->measure == measure_eigh) {
        ketla_eigh_options options = {sizeof options, .algorithm = call->algorithm};
        status = ketla_eigh(rig->context, &call->a, &call->values, left, &options, &call->report);
    } else {
        ketla_svd_options options = {sizeof options, .algorithm = call->algorithm};
        ketla_truncation cut = {sizeof cut, .max_rank = call->values.rows};
        status = ketla_svd_truncated(rig->context, &call->a, &cut, left, &call->values,
                                     left != NULL ? &call->right : NULL, &options, &call->report);
    }
    rig_check(rig, status);
}

static void compare(bench_rig *rig, contender sides[2], bool quick) {
    if (sides[0].ms < VERY_LONG_MS) {
        sides[0].ms = time_once(rig, &sides[0]);
    }
    sides[1].ms = time_once(rig, &sides[1]);
    double enough = sides[0].ms < VERY_LONG_MS ? CLEAR_RATIO : SUSPECT_RATIO;
    if (sides[1].ms > LONG_MS && sides[1].ms > enough * sides[0].ms) {
        return;
    }
    time_in_turn(rig, sides, 2, quick ? EFFORT_GLANCE : EFFORT_QUICK);
    if (sides[1].ms < SUSPECT_RATIO * sides[0].ms) {
        time_in_turn(rig, sides, 2, quick ? EFFORT_QUICK : EFFORT_FULL);
    }
}

static void measure(bench_rig *rig, void *state) {
    sweep_point *point = state;
    const bench_operation *operation = point->task.operation;
    input_spec input = point->task.input;
    int64_t rank = smaller(input.rows, input.cols) / larger(operation->rank_divisor, 1);
    sweep_call own = {operation, KETLA_ALGORITHM_AUTO, .report = KETLA_REPORT_INIT};
    own.a = operation->measure == measure_eigh ? make_hermitian_input(rig, input)
                                               : make_input(rig, input);
    own.left = rig_matrix(rig, input.dtype, input.rows, rank);
    own.values = rig_matrix(rig, ketla_dtype_real(input.dtype), rank, 1);
    own.right = rig_matrix(rig, input.dtype, rank, input.cols);
    sweep_call plain = own;
    plain.algorithm = KETLA_ALGORITHM_VENDOR;
    contender sides[] = {{.run = call_ketla, .state = &own}, {.run = call_ketla, .state = &plain}};
    sides[0].ms = sides[1].ms = time_once(rig, &sides[0]);
    /* Where auto is the vendor, there is nothing to compare. */
    if (own.report.algorithm != KETLA_ALGORITHM_VENDOR || own.report.fell_back) {
        compare(rig, sides, point->task.effort == EFFORT_QUICK);
    }
    point->result = (case_result){sides[0].ms,
                                  sides[1].ms,
                                  "vendor",
                                  .accuracy = {NAN, "unchecked"},
                                  .report = own.report,
                                  .input_bytes = matrix_bytes(own.a)};
}

typedef struct sweep {
    bench_rig *rig;
    const bench_options *options;
    FILE *json;
    int selected, failed;
} sweep;

static void run_types(sweep *all, const char *kind, int64_t rows, int64_t cols) {
    char name[96];
    snprintf(name, sizeof name, "%s/%lldx%lld", kind, (long long)rows, (long long)cols);
    const bench_options *options = all->options;
    sweep_point point = {0};
    if ((options->filter != NULL && strstr(name, options->filter) == NULL) ||
        !parse_case(name, &point.task) ||
        (point.task.operation->measure == measure_eigh && rows != cols)) {
        return;
    }
    point.task.effort = options->quick ? EFFORT_QUICK : EFFORT_FULL;
    for (ketla_dtype dtype = KETLA_F32; dtype <= KETLA_C128; dtype++) {
        if (options->dtypes != 0 && (options->dtypes & DTYPE_BIT(dtype)) == 0) {
            continue;
        }
        point.task.input.dtype = dtype;
        all->selected++;
        if (rig_try(all->rig, measure, &point)) {
            print_result(all->json, all->rig, &point.task, &point.result);
        } else {
            print_failure(all->json, all->rig, &point.task);
            all->failed++;
        }
    }
}

int run_sweep(bench_rig *rig, const bench_options *options, FILE *json, int *selected) {
    static const char *const kinds[] = {
        "qr/gaussian",   "qr/graded",        "qr-r/gaussian",       "svd/gaussian",
        "svd/graded",    "svd-half/graded",  "svd-values/gaussian", "svd-values/graded",
        "eigh/gaussian", "eigvalsh/gaussian"};
    /* Rows per column. A matrix has no more entries than a square one of the highest order. */
    static const double aspects[] = {1, 1.5, 2, 4, 16, 0.5, 0.125};
    sweep all = {rig, options, json, 0, 0};
    double highest = (double)options->sweep_high;
    for (int step = 0; (double)options->sweep_low * exp2(step / 2.0) <= highest; step++) {
        int64_t order = (int64_t)((double)options->sweep_low * exp2(step / 2.0)) | step % 2;
        for (size_t i = 0; i < sizeof aspects / sizeof *aspects; i++) {
            int64_t length = (int64_t)ceil((double)order * fmax(aspects[i], 1 / aspects[i]));
            bool fits = (double)order * (double)length <= highest * highest;
            for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds && fits; kind++) {
                run_types(&all, kinds[kind], aspects[i] >= 1 ? length : order,
                          aspects[i] >= 1 ? order : length);
            }
        }
    }
    *selected += all.selected;
    return all.failed;
}
