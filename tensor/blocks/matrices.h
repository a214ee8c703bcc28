/* Factoring the matrices of a block-sparse tensor, one for each charge of the bond. */
#ifndef KETLA_TENSOR_BLOCKS_MATRICES_H
#define KETLA_TENSOR_BLOCKS_MATRICES_H

#include "tensor/blocks/unfolding.h"

typedef struct kt_matrix_job {
    kt_block_kind kind;
    bool lq;
    bool wanted[2]; /* the left factor and the right one, which eigh does not have */
    ketla_dtype dtype;
    int64_t count;
    const ketla_matrix *matrices;
    const ketla_truncation *truncation;
    ketla_ragged_options options; /* checked, and without a bond; it may have starts */
    /* The results, in scratch: each matrix's factors, at their rank, and all kept values. A factor
     * that is not wanted has only its extents. */
    kt_matrix_set factors[2];
    ketla_matrix values;
} kt_matrix_job;

/* Reads the options of a call on block tensors. They may have a bond and approximate_steps only if
 * `bond` is not null, which then gets the bond. */
bool kt_read_block_options(kt_lane *lane, const ketla_ragged_options *given,
                           ketla_ragged_options *options, const ketla_bond_options **bond);

void kt_factor_matrices(kt_lane *lane, kt_matrix_job *job, ketla_report *report);

/* Replaces the job's left factors by orthonormal bases of their complements. */
void kt_complement_factors(kt_lane *lane, kt_matrix_job *job, ketla_report *report);

#endif
