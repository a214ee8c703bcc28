/* A split's warm start, which is an earlier factor, as one start for each charge's matrix. */
#ifndef KETLA_TENSOR_BLOCKS_START_H
#define KETLA_TENSOR_BLOCKS_START_H

#include "tensor/blocks/unfolding.h"
#include "tensor/split/labels.h"

typedef struct kt_block_start {
    const ketla_block_tensor *tensor; /* null if there is no start */
    int side;                         /* KT_ROWS or KT_COLUMNS: where it has a's legs */
    int32_t order[KETLA_MAX_MODES];   /* its legs, as the factor's matrices have them */
} kt_block_start;

/* Checks the start of the bond's options against a and its two factors. */
bool kt_read_start(kt_lane *lane, const ketla_block_tensor *a, const int32_t *a_labels,
                   const kt_split_factor *factors, const ketla_bond_options *bond,
                   kt_block_start *start);

/* Sets the options' starts and their side for a's unfolding. The matrices are in scratch. */
void kt_unfold_start(kt_lane *lane, const kt_block_start *start, const kt_unfolding *unfolding,
                     ketla_ragged_options *options);

#endif
