/* The choice between the SVD's algorithms, and their fallbacks. */
#ifndef KETLA_DENSE_SVD_CHOICE_H
#define KETLA_DENSE_SVD_CHOICE_H

#include "dense/svd/problem.h"

/* Returns the SVD of a itself, even if that is wide or empty. The report names the algorithm. */
kt_svd kt_run_svd(kt_lane *lane, const kt_svd_problem *problem, ketla_report *report);

/* Returns whether `auto` takes the bidiagonal SVD for the thin factors of a. */
bool kt_bidiagonal_wins(kt_lane *lane, ketla_matrix a);

#endif
