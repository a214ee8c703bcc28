/* The Rayleigh-Ritz step, which finds the best vectors in a block. */
#ifndef KETLA_DENSE_SUBSPACE_RITZ_H
#define KETLA_DENSE_SUBSPACE_RITZ_H

#include "dense/subspace/problem.h"

kt_ritz kt_allocate_ritz(kt_lane *lane, const kt_subspace_problem *problem, int64_t width);

/* Fills all but the tail, from a block whose bases are orthonormal. It refuses a map that is not
 * stored if the block shows it to be other than it claims. */
void kt_find_ritz(kt_lane *lane, const kt_subspace_problem *problem, kt_block block, kt_ritz *ritz);

/* Cuts the values again, after the tail has changed. */
void kt_cut_ritz(const kt_subspace_problem *problem, kt_ritz *ritz);

/* Factors and cuts the whole of A, which has been formed. The result is in scratch, and has no
 * residuals. */
kt_ritz kt_ritz_of_whole(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix a,
                         ketla_report *report);

/* Refuses a map for which H = Q^H (A X) differs from Z^H X. It does not read the block's y. */
void kt_check_adjoint(kt_lane *lane, const kt_subspace_problem *problem, kt_block block,
                      ketla_matrix h);

#endif
