/* The block-sparse operands of a derivative, as one matrix for each charge. Unfolding only moves
 * entries and changes their signs, so a cotangent unfolds just as a tangent does. */
#ifndef KETLA_DERIVATIVES_BLOCK_OPERANDS_H
#define KETLA_DERIVATIVES_BLOCK_OPERANDS_H

#include "tensor/blocks/factors.h"
#include "tensor/blocks/results.h"

enum { KT_MOST_BLOCK_OPERANDS = 5 };

typedef struct kt_block_operand {
    const char *name;
    const ketla_block_tensor *input; /* at most one of these two is not null */
    ketla_block_tensor *output;
    /* The rest is found. */
    const kt_structure *structure;
    const kt_folding *folding;
    kt_matrix_set set; /* its matrices are null if the operand is */
} kt_block_operand;

/* Checks the descriptors of a, of the operands, and of two vectors or null, and that the outputs
 * are apart. */
bool kt_check_block_operands(kt_lane *lane, const ketla_block_tensor *a,
                             const kt_block_operand *operands, int count,
                             const kt_operand *vectors);

/* Gives an operand that is not null its matrices, with the extents of `shapes`, and fills them from
 * an input. It fails unless the operand has the structure. */
void kt_unfold_operand(kt_lane *lane, kt_block_operand *operand, const kt_structure *structure,
                       const kt_folding *folding, const kt_unfolding *unfolding,
                       const ketla_matrix *shapes);

/* Folds the outputs among the operands, and hands them to the caller. */
void kt_deliver_operands(kt_lane *lane, const kt_block_operand *operands, int count,
                         ketla_dtype dtype);

#endif
