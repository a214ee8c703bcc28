/* What the truncated SVD and eigh call of dense/subspace/. That folder lies above them, since it
 * gives its small problems to their other algorithms. */
#ifndef KETLA_DENSE_COMMON_SUBSPACE_H
#define KETLA_DENSE_COMMON_SUBSPACE_H

#include "core/lane.h"
#include "ketla/eigen.h"

struct kt_svd_problem;
struct kt_svd;

/* Checks a start, or null, for a rows x cols matrix. That of eigh is on the left. */
bool kt_check_start(kt_lane *lane, const ketla_matrix *start, ketla_start_side side,
                    ketla_dtype dtype, int64_t rows, int64_t cols);

/* These try the iteration if it is asked for, or if `auto` may gain by it. They return whether the
 * call is settled: by a result, or by a failure of the lane. Otherwise they have taken no scratch,
 * and the report says that a forced iteration fell back. The first leaves the tall matrix's SVD,
 * and the second writes the outputs. */
bool kt_svd_by_subspace(kt_lane *lane, const struct kt_svd_problem *job, struct kt_svd *svd,
                        ketla_report *report);
bool kt_eigh_by_subspace(kt_lane *lane, ketla_matrix a, const ketla_truncation *rule,
                         const ketla_eigh_options *options, const ketla_matrix *w,
                         const ketla_matrix *v, int64_t capacity, ketla_report *report);

#endif
