/* The divisions of the spectral rules, for k x k matrices over a block's kept values. */
#ifndef KETLA_DERIVATIVES_GAPS_H
#define KETLA_DERIVATIVES_GAPS_H

#include "derivatives/spectra.h"

/* The values from `first` on, `count` of them, hold every pair that is tied or close, and the two
 * of a pair are at most `reach` places apart. */
typedef struct kt_close_pairs {
    int64_t first, count, reach;
} kt_close_pairs;

static inline bool kt_are_tied(const kt_spectra *p, double x, double y) {
    return fabs(x - y) <= p->tie;
}

/* Close values have a gap that would blow rounding errors up. */
static inline bool kt_are_close(const kt_spectra *p, double x, double y) {
    double share = kt_is_single(p->dtype) ? 0x1p-10 : 0x1p-13;
    return fabs(x - y) <= p->tie + share * fabs(x + y);
}

kt_close_pairs kt_find_close_pairs(const kt_spectra *p, const kt_spectral_block *b);

/* Divides entry (i, j) by s_j - s_i, or with an absorbed left factor by (s_j^2 - s_i^2) / 2. It
 * becomes zero for a tied pair. */
void kt_divide_by_gaps(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                       ketla_matrix a);

/* These divide entry (i, j) by s_i + s_j, and by the sum of their roots. */
void kt_divide_by_sums(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                       ketla_matrix a);
void kt_divide_by_root_sums(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                            ketla_matrix a);

/* Multiplies column j by s_j^(power - 1), for a power of 0, 1/2 or 1. */
void kt_divide_by_values(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                         double power, ketla_matrix a);

/* Returns 1 / s, or 0 for a value that the rules leave out. */
double kt_inverse_value(const kt_spectra *p, const kt_spectral_block *b, int64_t j);

#endif
