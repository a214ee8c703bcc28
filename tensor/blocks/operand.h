/* Block-sparse tensors as a call's operands. */
#ifndef KETLA_TENSOR_BLOCKS_OPERAND_H
#define KETLA_TENSOR_BLOCKS_OPERAND_H

#include "tensor/blocks/layout.h"
#include "tensor/network/network.h"

static inline bool kt_is_new_blocks(const ketla_block_tensor *a) {
    return (a->flags & KETLA_FLAG_NEW) != 0;
}

static inline const kt_structure *kt_structure_of(const ketla_block_tensor *a) {
    return &a->layout->forms[(a->flags & KETLA_FLAG_CONJUGATE) != 0];
}

/* These checks are like those of tensor/operands/descriptor.h. */
bool kt_check_blocks(kt_lane *lane, const char *name, const ketla_block_tensor *a, kt_role role);
bool kt_check_blocks_apart(kt_lane *lane, const char *name, const ketla_block_tensor *output,
                           const char *other_name, const ketla_block_tensor *other);

/* This one lets the output be the very same view as the other. */
bool kt_check_reused_blocks(kt_lane *lane, const char *name, const ketla_block_tensor *output,
                            const char *other_name, const ketla_block_tensor *other);

/* Checks an output that must have its legs already. */
bool kt_check_target(kt_lane *lane, const char *name, const ketla_block_tensor *a);

bool kt_check_leg_number(kt_lane *lane, const char *name, int64_t leg, int64_t modes);

/* Checks a list of different legs, and returns a bit for each. */
uint64_t kt_read_leg_list(kt_lane *lane, int64_t count, const int32_t *legs, int64_t modes);

/* Checks that a is an operator whose row legs are the first half of the order. */
bool kt_check_operator(kt_lane *lane, const char *name, const kt_structure *a,
                       const int32_t *order);

/* Checks that a has this structure and type. The labels, if there are any, name its legs in a
 * message. */
bool kt_check_structure(kt_lane *lane, const char *name, const ketla_block_tensor *a,
                        const kt_structure *structure, ketla_dtype dtype,
                        const kt_network *network);

void kt_free_blocks(kt_lane *lane, ketla_block_tensor a);

#endif
