/* The truncation rule of ketla/truncation.h, on host values. */
#ifndef KETLA_DENSE_COMMON_TRUNCATION_H
#define KETLA_DENSE_COMMON_TRUNCATION_H

#include "core/base.h"
#include "ketla/truncation.h"

/* A density matrix that was stored or summed in single precision has negative eigenvalues of up to
 * some hundred times that type's epsilon, whatever type it has now. */
#define KT_DENSITY_NOISE (512 * (double)FLT_EPSILON)

/* Descending singular values, each `scale` times its true size. */
typedef struct kt_spectrum {
    const double *values;
    int64_t count;
    double tail; /* the sum of the squares of further values, which cannot be kept */
    double scale;
    const double *weights; /* null, or what each square is multiplied by */
} kt_spectrum;

typedef struct kt_cut {
    int64_t rank;
    int64_t limit;          /* the rank before `degeneracy` lowered it */
    double kept, discarded; /* sums of the scaled squares */
} kt_cut;

/* Copies and checks the caller's rule. A null one becomes all zero, its size included. */
bool kt_read_truncation(kt_lane *lane, const ketla_truncation *given, ketla_truncation *rule);

/* Refuses to cut by value if the lowest eigenvalue is clearly negative. */
bool kt_check_density(kt_lane *lane, const ketla_truncation *rule, ketla_dtype dtype, int64_t order,
                      double lowest, double highest);

/* Keeps the longest run of leading values that max_rank, atol, rtol and discard all allow, but at
 * least min_rank. It then drops a multiplet that the cut would part, unless too few values would
 * remain. */
kt_cut kt_truncate(const ketla_truncation *rule, kt_spectrum spectrum);

/* Returns the most values that the rule can keep out of `count`. */
int64_t kt_largest_rank(const ketla_truncation *rule, int64_t count);

/* Returns the divisor that turns the kept scaled values into those that the caller gets. */
double kt_output_scale(const ketla_truncation *rule, kt_cut cut, double scale);

/* Returns, in host scratch, the factors that singular vectors absorb: values / divisor, or their
 * roots if both sides absorb them. Fails if such a value does not fit the type. */
const double *kt_absorbed_factors(kt_lane *lane, ketla_absorb absorb, ketla_dtype dtype,
                                  const double *values, int64_t count, double divisor);

void kt_report_cut(kt_cut cut, double scale, ketla_report *report);

/* Fails with KETLA_ERROR_CAPACITY if the rank exceeds the capacity. */
bool kt_check_capacity(kt_lane *lane, int64_t rank, int64_t capacity);

void kt_sort_descending(double *values, int64_t count);

#endif
