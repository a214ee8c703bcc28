/* The product of a sparse and a dense matrix, for other algorithms. */
#ifndef KETLA_SPARSE_SPMM_H
#define KETLA_SPARSE_SPMM_H

#include "core/lane.h"

/* y = alpha a x + beta y in the backend's memory, for a as kt_sparse_input() gives it. */
void kt_spmm(kt_lane *lane, ketla_scalar alpha, ketla_sparse a, ketla_matrix x, ketla_scalar beta,
             ketla_matrix y);

#endif
