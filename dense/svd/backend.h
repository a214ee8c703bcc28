/* The SVDs that one slot does whole. */
#ifndef KETLA_DENSE_SVD_BACKEND_H
#define KETLA_DENSE_SVD_BACKEND_H

#include "dense/common/orthonormality.h"
#include "dense/svd/problem.h"

/* Checks a backend's factors, and fetches its values to host scratch. */
kt_outcome kt_check_svd(kt_lane *lane, ketla_matrix u, ketla_matrix s, ketla_matrix v,
                        double **values);

/* Returns a form for a tall matrix that is not empty, with its other members in scratch. */
kt_bidiagonal_form kt_new_bidiagonal_form(kt_lane *lane, ketla_matrix a);

/* Makes one attempt with the vendor's routines. */
kt_outcome kt_svd_vendor(kt_lane *lane, const kt_svd_problem *problem, kt_attempt attempt,
                         kt_svd *svd);

/* These run the slot bidiagonal_svd and the ragged kernel, and return whether they succeeded. */
bool kt_svd_bidiagonal(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd);
bool kt_svd_small(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd);

/* Runs the ragged table's joint reduction on a list of one, and returns whether it succeeded. */
bool kt_svd_jointly(kt_lane *lane, const kt_svd_problem *problem, kt_svd *svd);

#endif
