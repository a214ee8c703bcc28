/* Whether a truncation of a graded matrix must resolve the small values. Most need not, as they
 * keep only values that stand well above the rounding errors of the largest. */
#ifndef KETLA_DENSE_EIGH_HIDDEN_H
#define KETLA_DENSE_EIGH_HIDDEN_H

#include "core/base.h"
#include "ketla/truncation.h"

/* One matrix's values, in the order in which a cut keeps them. */
typedef struct kt_cut_values {
    const double *first;
    int64_t step, count, kept;
    bool cuts_density; /* whether the cut is by value, drops something, and gives no spectrum */
} kt_cut_values;

/* Returns that last field, for a rule that keeps `rank` of `count` values. */
bool kt_cuts_density(const ketla_truncation *rule, int64_t count, int64_t rank);

/* Returns the modulus below which the rule's tolerances drop a value. That and the largest modulus
 * are `scale` times their true size. It is infinite if the rank alone has ended the cut. */
double kt_tolerated_modulus(const ketla_truncation *rule, int64_t count, int64_t rank,
                            double largest, double scale);

/* Returns whether the cut delivers a value that the largest one's rounding errors may have hidden,
 * or may have dropped one by mistake. The answer does not depend on the matrix's scale. */
bool kt_cuts_among_hidden(ketla_dtype dtype, kt_cut_values values, double tolerated);

#endif
