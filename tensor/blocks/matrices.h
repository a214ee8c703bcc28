/* Factoring the matrices of a block-sparse tensor, one for each charge of the bond. */
#ifndef KETLA_TENSOR_BLOCKS_MATRICES_H
#define KETLA_TENSOR_BLOCKS_MATRICES_H

#include "core/lane.h"

typedef struct kt_matrix_job {
    kt_block_kind kind; /* QR or SVD */
    bool lq;
    ketla_dtype dtype;
    int64_t count;
    const ketla_matrix *matrices; /* none is empty */
    const ketla_truncation *truncation;
    const ketla_ragged_options *options;
    /* The results, in scratch: each matrix's factors, at their rank, and all kept values. */
    ketla_matrix *factors[2];
    ketla_matrix values;
} kt_matrix_job;

void kt_factor_matrices(kt_lane *lane, kt_matrix_job *job, ketla_report *report);

#endif
