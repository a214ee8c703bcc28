#include "tools/factorizations/spectrum.h"

#include <inttypes.h>
#include <math.h>

#include "tools/factorizations/agreement.h"
#include "tools/factorizations/trial.h"

/* Vectors that no file asks for serve only the residual. They are computed up to this order, and in
 * a thorough run up to so many entries. */
enum { LARGEST_CHECKED_ORDER = 1024, MOST_CHECKED_ENTRIES = 1 << 28 };

/* A range's count is known only afterwards. Its first run has room for so many entries, or for as
 * many vectors as the library finds in little scratch. */
enum { FIRST_RANGE_ENTRIES = 1 << 24, ORDER_PER_FEW_VECTORS = 50 };

bool check_subset(const options *call, int64_t order, failure *why) {
    return (call->subset.index_begin <= order && call->subset.index_end <= order) ||
           FAIL(why, "%s: --index goes past the matrix's %" PRId64 " eigenvalues",
                call->operands[0], order);
}

ketla_eigh_options subset_settings(const options *call, int64_t order) {
    ketla_eigh_options settings = call->subset;
    settings.algorithm = call->algorithm;
    settings.index_end = settings.index_end < 0 ? order : settings.index_end;
    return settings;
}

static bool needs_vectors(const options *call, int64_t order, int64_t count, bool thorough) {
    if (call->output != NULL || call->tolerance > 0) {
        return call->output != NULL;
    }
    return thorough ? (double)order * (double)count <= MOST_CHECKED_ENTRIES
                    : order <= LARGEST_CHECKED_ORDER;
}

factor_room spectrum_room(const options *call, const ketla_matrix *shape, bool thorough) {
    int64_t order = shape->rows;
    ketla_eigh_options settings = subset_settings(call, order);
    int64_t count =
        settings.subset == KETLA_SUBSET_INDEX ? settings.index_end - settings.index_begin : order;
    bool vectors = needs_vectors(call, order, count, thorough);
    if (vectors && settings.subset == KETLA_SUBSET_RANGE && order > 0) {
        int64_t few = order / ORDER_PER_FEW_VECTORS, affordable = FIRST_RANGE_ENTRIES / order;
        count = affordable >= order ? order : affordable > few ? affordable : few;
    }
    return (factor_room){count, !vectors};
}

const ketla_matrix *wanted_vectors(const ketla_matrix *factors) {
    return factors[V].dtype != 0 ? &factors[V] : NULL;
}

ketla_matrix spectrum_values(const ketla_matrix *factors) {
    return factors[W];
}

ketla_status scale_vectors(ketla_context *context, const ketla_matrix *factors,
                           ketla_matrix *scaled) {
    ketla_status status = clone_matrix(context, &factors[V], scaled);
    return status != KETLA_OK ? status : ketla_scale_diagonal(context, NULL, &factors[W], scaled);
}

/* A value within rounding of a range's end may fall on either side. This lets `early` have such
 * values at the low end, and either list at the high end, and keeps the best match in *best. */
static void match_in_range(const ketla_eigh_options *range, const outcome *early,
                           const outcome *other, agreement *best) {
    for (int64_t skipped = 0; skipped <= early->report.rank; skipped++) {
        if (skipped > 0 && early->values[skipped - 1] > range->range_low + best->bound) {
            return;
        }
        const double *rest = early->values + skipped;
        int64_t left = early->report.rank - skipped;
        int64_t count = left < other->report.rank ? left : other->report.rank;
        const double *longer = left > count ? rest : other->values;
        double difference = largest_difference(rest, other->values, count);
        if ((left == other->report.rank || longer[count] >= range->range_high - best->bound) &&
            (best->problem != NULL || difference < best->difference)) {
            best->difference = difference;
            best->problem = NULL;
        }
    }
}

agreement compare_spectra(const options *call, const outcome *first, const outcome *second) {
    int64_t count = first->report.rank;
    /* A subset does not tell the 2-norm, but the 1-norm of a Hermitian matrix bounds it. */
    double norm = first->norm;
    if (count == first->order && count > 0) {
        norm = fmax(fabs(first->values[0]), fabs(first->values[count - 1]));
    }
    agreement found = {0,
                       2 * (value_tolerance(first->dtype, first->order) * norm + call->tolerance),
                       "the numbers of eigenvalues differ"};
    if (call->subset.subset == KETLA_SUBSET_RANGE) {
        match_in_range(&call->subset, first, second, &found);
        match_in_range(&call->subset, second, first, &found);
    } else if (count == second->report.rank) {
        found.difference = largest_difference(first->values, second->values, count);
        found.problem = NULL;
    }
    return found;
}
