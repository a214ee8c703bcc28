#include "dense/eigh/hidden.h"

#include <math.h>

#include "dense/common/graded.h"
#include "dense/common/truncation.h"

/* A value below so many epsilon of the largest is sure of two digits at best. */
static const double noise_units = 256;

/* A density matrix's values fall steadily, while those under a penalty term lie past a gap. This
 * ratio of two neighbours counts as one. */
static const double gap_ratio = 0x1p-10;

bool kt_cuts_density(const ketla_truncation *rule, int64_t count, int64_t rank) {
    return rule->by == KETLA_TRUNCATE_BY_VALUE && rule->spectrum == NULL && rank < count;
}

double kt_tolerated_modulus(const ketla_truncation *rule, int64_t count, int64_t rank,
                            double largest, double scale) {
    if (rank >= kt_largest_rank(rule, count)) {
        return INFINITY;
    }
    bool squares = rule->by == KETLA_TRUNCATE_BY_VALUE;
    double share = fmax(rule->rtol, sqrt(rule->discard));
    double tolerated = squares ? fmax(rule->atol * scale * rule->atol, share * largest * share)
                               : fmax(rule->atol * scale, share * largest);
    return rule->atol > 0 || share > 0 ? tolerated : INFINITY;
}

bool kt_cuts_among_hidden(ketla_dtype dtype, kt_cut_values values, double tolerated) {
    if (values.count == 0) {
        return false;
    }
    double largest = fabs(values.first[0]);
    double noise = noise_units * kt_epsilon(dtype) * largest;
    int64_t judged = kt_min(values.kept + (tolerated < noise), values.count);
    double least = largest;
    bool has_gap = false;
    for (int64_t i = 1; i < judged; i++) {
        double modulus = fabs(values.first[i * values.step]);
        has_gap = has_gap || (least >= noise && modulus < gap_ratio * least);
        least = fmin(least, modulus);
    }
    double small = kt_small_share(dtype);
    /* The states in a density matrix's steady tail have no weight to lose. */
    bool is_tail = values.cuts_density && tolerated >= kt_epsilon(dtype) * largest;
    return (least < noise && !is_tail) || (has_gap && least < small * small * largest);
}
