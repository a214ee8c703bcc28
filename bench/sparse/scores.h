/* Errors of sparse results, found entry by entry against plain loops on the host, in double
 * precision. An entry that sums k terms has the bound k epsilon times the sum of their moduli,
 * which implies the promised one. A wrong pattern scores infinity.
 *
 * Sparse inputs are on the host. Results and dense operands are in the backend's memory. */
#ifndef KETLA_BENCH_SPARSE_SCORES_H
#define KETLA_BENCH_SPARSE_SCORES_H

#include "bench/accuracy.h"
#include "bench/sparse/csr.h"

/* The first `rows` rows of c against a b. */
accuracy_score score_spgemm(bench_rig *rig, ketla_sparse a, ketla_sparse b, ketla_sparse c,
                            int64_t rows);

/* y against a x. They are plain, or transposed views of plain matrices. */
accuracy_score score_spmm(bench_rig *rig, ketla_sparse a, ketla_matrix x, ketla_matrix y);

/* 0 if the result has the very bits that are expected. */
accuracy_score score_exact(bench_rig *rig, ketla_sparse expected, ketla_sparse result);

#endif
