/* Eigenvalues and eigenvectors of a real symmetric tridiagonal matrix, for other algorithms. */
#ifndef KETLA_DENSE_SPECTRUM_H
#define KETLA_DENSE_SPECTRUM_H

#include "core/lane.h"

/* All numbers here and below are 2^-exponent times the matrix's own. */
typedef struct kt_tridiagonal {
    int64_t order;
    int exponent;
    double *entries;  /* on the host: the diagonal, then the off-diagonal and a 0 */
    ketla_matrix t;   /* the same, as the table takes it */
    double low, high; /* Gershgorin's interval, as rounded */
    bool is_diagonal;
} kt_tridiagonal;

/* Room for the entries, which the caller writes before it has them scaled and staged. */
kt_tridiagonal kt_new_tridiagonal(kt_lane *lane, int64_t order);
void kt_complete_tridiagonal(kt_lane *lane, kt_tridiagonal *matrix);

/* The margin that makes Gershgorin's interval certain, for entries scaled as above. */
#define KT_GERSHGORIN_MARGIN (4 * DBL_EPSILON)

/* Replaces each shift by the number of eigenvalues that are at most it. */
void kt_sturm_counts(kt_lane *lane, const kt_tridiagonal *matrix, int64_t length, double *shifts);

/* Some eigenvalues, ascending, in host scratch: to the rounding of `precision`, plus a tolerance.
 * Progress goes between the two fractions.
 */
double *kt_bisect(kt_lane *lane, const kt_tridiagonal *matrix, ketla_dtype precision,
                  double tolerance, int64_t first, int64_t count, const double progress[2]);

/* All eigenvalues likewise, and the eigenvectors from number `first` in any view z. */
double *kt_divide(kt_lane *lane, const kt_tridiagonal *matrix, int64_t first, ketla_matrix z,
                  ketla_report *report);

/* The same by one routine, which gives null if it does not converge. */
double *kt_try_divide(kt_lane *lane, kt_routine routine, const kt_tridiagonal *matrix,
                      int64_t first, ketla_matrix z);

/* The eigenvectors for these neighbouring values, which have full double precision. Gives false
 * where it would miss a bound. */
bool kt_inverse_iteration(kt_lane *lane, const kt_tridiagonal *matrix, const double *values,
                          ketla_matrix z);

#endif
