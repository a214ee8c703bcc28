/* Subspace iteration as an algorithm of the truncated SVD and eigh, which call it through
 * common/subspace.h. Maps share the way in which it hands over its result. */
#ifndef KETLA_DENSE_SUBSPACE_STORED_H
#define KETLA_DENSE_SUBSPACE_STORED_H

#include "dense/subspace/problem.h"
#include "dense/svd/problem.h"

/* These turn a proved result into the tall matrix's SVD, and into eigh's outputs and report. */
kt_svd kt_svd_of_ritz(const kt_subspace_problem *problem, const kt_ritz *ritz);
void kt_store_ritz_pairs(kt_lane *lane, const kt_subspace_problem *problem, const kt_ritz *ritz,
                         const ketla_matrix *w, const ketla_matrix *v, int64_t capacity,
                         ketla_report *report);

#endif
