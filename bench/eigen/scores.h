/* The accuracy of eigenvalues and eigenvectors. Values are on the host, and ascend. */
#ifndef KETLA_BENCH_EIGEN_SCORES_H
#define KETLA_BENCH_EIGEN_SCORES_H

#include "bench/accuracy.h"

/* The residual and the orthogonality of some or all eigenvectors of plain a. */
void score_eigenvectors(bench_rig *rig, ketla_matrix a, const double *w, ketla_matrix v,
                        accuracy_score *score);

/* All eigenvalues of plain a, by their sum and their 2-norm. This is cheap, and values within the
 * bound pass, but so may some that are not. */
void score_moments(bench_rig *rig, ketla_matrix a, const double *w, accuracy_score *score);

/* All n eigenvalues of a tridiagonal matrix on the host, by Sturm counts in long double on either
 * side of each, or of an evenly spread sample for large n. The score is rounded up by at most a
 * fifth. */
void score_by_counts(int64_t n, const double *d, const double *e, const double *w, double unit,
                     accuracy_score *score);

/* The 2-norm of a matrix with these eigenvalues. */
double spectral_radius(const double *w, int64_t n);

#endif
