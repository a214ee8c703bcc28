#include "dense/common/truncation.h"

#include <inttypes.h>
#include <math.h>

#include "core/arguments.h"

static void check_tolerance(kt_lane *lane, const char *name, double value) {
    if (!(value >= 0 && isfinite(value))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s is %g, and must be finite and not negative", name,
                value);
    }
}

bool kt_read_truncation(kt_lane *lane, const ketla_truncation *given, ketla_truncation *rule) {
    kt_read_struct(lane, "truncation", given, rule, sizeof *rule);
    kt_check_range(lane, "max_rank", rule->max_rank, 0, INT64_MAX);
    kt_check_range(lane, "min_rank", rule->min_rank, -1, INT64_MAX);
    if (rule->max_rank > 0 && rule->min_rank > rule->max_rank) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "min_rank is %" PRId64 ", above max_rank of %" PRId64,
                rule->min_rank, rule->max_rank);
    }
    check_tolerance(lane, "atol", rule->atol);
    check_tolerance(lane, "rtol", rule->rtol);
    check_tolerance(lane, "discard", rule->discard);
    check_tolerance(lane, "degeneracy", rule->degeneracy);
    kt_check_range(lane, "renormalize", rule->renormalize, 0, KETLA_RENORMALIZE_PRESERVE);
    kt_check_range(lane, "by", rule->by, 0, KETLA_TRUNCATE_BY_MODULUS);
    kt_check_range(lane, "reserved", rule->reserved, 0, 0);
    return kt_check_range(lane, "absorb", rule->absorb, 0, KETLA_ABSORB_BOTH);
}

bool kt_check_density(kt_lane *lane, const ketla_truncation *rule, ketla_dtype dtype, int64_t order,
                      double lowest, double highest) {
    double share = lowest / fmax(-lowest, highest);
    bool cuts = rule->size > 0;
    if (cuts && lowest < 0 &&
        -share > KT_DENSITY_NOISE + 30 * sqrt((double)order) * kt_epsilon(dtype)) {
        kt_fail(lane, KETLA_ERROR_NOT_DEFINITE,
                "a has a negative eigenvalue, %.3g times the largest modulus, which a cut by value "
                "would lose: cut by modulus, with KETLA_TRUNCATE_BY_MODULUS (by=\"modulus\" in "
                "Python)",
                share);
    }
    return kt_ok(lane);
}

int64_t kt_largest_rank(const ketla_truncation *rule, int64_t count) {
    return rule->max_rank > 0 ? kt_min(rule->max_rank, count) : count;
}

static double square_of(const kt_spectrum *spectrum, int64_t i) {
    return (spectrum->weights != NULL ? spectrum->weights[i] : 1) * spectrum->values[i] *
           spectrum->values[i];
}

/* Sums from the small end, so that no weight is lost beside a larger one. */
static double add_squares(double sum, const kt_spectrum *spectrum, int64_t begin, int64_t end) {
    for (int64_t i = end - 1; i >= begin; i--) {
        sum += square_of(spectrum, i);
    }
    return sum;
}

static int64_t count_above(const double *values, int64_t count, double threshold) {
    while (count > 0 && values[count - 1] <= threshold) {
        count--;
    }
    return count;
}

static int64_t fewest_within(kt_spectrum spectrum, double discard) {
    double allowed = discard * add_squares(spectrum.tail, &spectrum, 0, spectrum.count);
    double discarded = spectrum.tail;
    int64_t rank = spectrum.count;
    while (rank > 0 && (discarded += square_of(&spectrum, rank - 1)) <= allowed) {
        rank--;
    }
    return rank;
}

kt_cut kt_truncate(const ketla_truncation *rule, kt_spectrum spectrum) {
    const double *values = spectrum.values;
    int64_t rank = kt_largest_rank(rule, spectrum.count);
    if (rule->atol > 0) {
        rank = count_above(values, rank, rule->atol * spectrum.scale);
    }
    if (rule->rtol > 0 && rank > 0) {
        rank = count_above(values, rank, rule->rtol * values[0]);
    }
    if (rule->discard > 0) {
        rank = kt_min(rank, fewest_within(spectrum, rule->discard));
    }
    int64_t fewest = kt_min(rule->min_rank == 0 ? 1 : kt_max(rule->min_rank, 0), spectrum.count);
    kt_cut cut = {.limit = kt_max(rank, fewest)};

    rank = cut.limit;
    while (rule->degeneracy > 0 && rank > 0 && rank < spectrum.count &&
           values[rank - 1] - values[rank] <= rule->degeneracy * values[rank - 1]) {
        rank--;
    }
    cut.rank = rank >= fewest ? rank : cut.limit;
    cut.kept = add_squares(0.0, &spectrum, 0, cut.rank);
    cut.discarded = add_squares(spectrum.tail, &spectrum, cut.rank, spectrum.count);
    return cut;
}

double kt_output_scale(const ketla_truncation *rule, kt_cut cut, double scale) {
    if (rule->renormalize == KETLA_RENORMALIZE_NONE || cut.kept == 0) {
        return scale;
    }
    if (rule->renormalize == KETLA_RENORMALIZE_UNIT) {
        return sqrt(cut.kept);
    }
    return scale * sqrt(cut.kept / (cut.kept + cut.discarded));
}

const double *kt_absorbed_factors(kt_lane *lane, ketla_absorb absorb, ketla_dtype dtype,
                                  const double *values, int64_t count, double divisor) {
    double *factors = kt_host_scratch(lane, count, sizeof *factors);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        double value = values[i] / divisor;
        kt_check_fits(lane, "s", dtype, value);
        factors[i] = absorb == KETLA_ABSORB_BOTH ? sqrt(value) : value;
    }
    return factors;
}

void kt_report_cut(kt_cut cut, double scale, ketla_report *report) {
    report->rank = cut.rank;
    report->discarded_weight = cut.discarded > 0 ? cut.discarded / (cut.kept + cut.discarded) : 0.0;
    report->kept_norm = sqrt(cut.kept) / scale;
}

bool kt_check_capacity(kt_lane *lane, int64_t rank, int64_t capacity) {
    if (rank > capacity) {
        kt_fail(lane, KETLA_ERROR_CAPACITY,
                "the result has %" PRId64 " values, but the outputs have a capacity of %" PRId64,
                rank, capacity);
    }
    return kt_ok(lane);
}

/* This is Shell's sort, because the input is nearly sorted and qsort() may allocate. */
void kt_sort_descending(double *values, int64_t count) {
    for (int64_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (int64_t i = gap; i < count; i++) {
            double value = values[i];
            int64_t place = i;
            for (; place >= gap && values[place - gap] < value; place -= gap) {
                values[place] = values[place - gap];
            }
            values[place] = value;
        }
    }
}
