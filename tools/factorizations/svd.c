#include <math.h>

#include "tools/factorizations/agreement.h"
#include "tools/factorizations/trial.h"

enum { U, S, VH };

static factor_room room(const options *call, const ketla_matrix *a, bool thorough) {
    (void)thorough;
    int64_t count = a->rows < a->cols ? a->rows : a->cols;
    int64_t max_rank = call->truncation.max_rank;
    return (factor_room){.rank = max_rank > 0 && max_rank < count ? max_rank : count};
}

static ketla_status run(ketla_context *context, const options *call, const operand *a,
                        const ketla_matrix *factors, ketla_report *report) {
    ketla_svd_options settings = KETLA_SVD_OPTIONS_INIT;
    settings.algorithm = call->algorithm;
    return ketla_svd_truncated(context, &a->dense, &call->truncation, &factors[U], &factors[S],
                               &factors[VH], &settings, report);
}

static ketla_matrix values(const ketla_matrix *factors) {
    return factors[S];
}

/* A - U S Vh, whose norm includes what was discarded. */
static ketla_status subtract(ketla_context *context, const operand *a, const ketla_matrix *factors,
                             ketla_matrix *difference) {
    ketla_matrix scaled = {0};
    ketla_status status = clone_matrix(context, &factors[U], &scaled);
    if (status == KETLA_OK) {
        status = ketla_scale_diagonal(context, NULL, &factors[S], &scaled);
    }
    status = status != KETLA_OK ? status : clone_matrix(context, &a->dense, difference);
    if (status == KETLA_OK) {
        status =
            ketla_gemm(context, ketla_real(-1), &scaled, &factors[VH], ketla_real(1), difference);
    }
    ketla_matrix_free(context, &scaled);
    return status;
}

/* Whether errors within the bounds explain why one backend kept more values than the other: those
 * values sit on a limit, or form a multiplet that the degeneracy rule drops as a whole. */
static bool is_borderline(const ketla_truncation *rule, const outcome *fewer, const outcome *more,
                          double bound) {
    const double *sigma = more->values;
    int64_t first = fewer->report.rank;
    double threshold = fmax(rule->atol, rule->rtol * sigma[0]);
    if (threshold > 0 && sigma[first] <= threshold + bound) {
        return true;
    }
    double slack = weight_tolerance(fewer) + weight_tolerance(more);
    if (rule->discard > 0 && fabs(fewer->report.discarded_weight - rule->discard) <= slack) {
        return true;
    }
    bool multiplet = rule->degeneracy > 0;
    for (int64_t index = first; multiplet && index + 1 < more->report.rank; index++) {
        multiplet = sigma[index] - sigma[index + 1] <= rule->degeneracy * sigma[index] + 2 * bound;
    }
    return multiplet;
}

static agreement compare(const options *call, const outcome *first, const outcome *second) {
    const outcome *fewer = first->report.rank < second->report.rank ? first : second;
    const outcome *more = fewer == first ? second : first;
    double largest = more->report.rank > 0 ? more->values[0] : 0;
    /* Each backend may err by the bound, in opposite directions. */
    agreement found = {largest_difference(first->values, second->values, fewer->report.rank),
                       2 * value_tolerance(first->dtype, first->order) * largest, NULL};

    double weight = more->report.discarded_weight; /* as if it had kept as few */
    for (int64_t index = fewer->report.rank; index < more->report.rank && more->norm > 0; index++) {
        weight += pow(more->values[index] / more->norm, 2);
    }
    if (fewer->report.rank < more->report.rank &&
        !is_borderline(&call->truncation, fewer, more, found.bound)) {
        found.problem = "the ranks differ";
    } else if (!(fabs(weight - fewer->report.discarded_weight) <= 2 * weight_tolerance(fewer))) {
        found.problem = "the discarded weights differ beyond their bound";
    }
    return found;
}

const factorization svd_factorization = {
    .factor_count = 3,
    .factors = {[U] = {"u", FACTOR_COLUMNS, true},
                [S] = {"s", FACTOR_VALUES, false},
                [VH] = {"vh", FACTOR_ROWS, true}},
    .truncates = true,
    .norm = KETLA_NORM_FROBENIUS,
    .room = room,
    .run = run,
    .values = values,
    .subtract = subtract,
    .compare = compare,
};
