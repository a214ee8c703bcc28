/* Making the recipe of a network. */
#ifndef KETLA_TENSOR_PLAN_LEAVES_H
#define KETLA_TENSOR_PLAN_LEAVES_H

#include "tensor/blocks/layout.h"
#include "tensor/network/network.h"
#include "tensor/plan/recipe.h"

/* An operand or the output, as a plan takes it. */
typedef struct kt_planned_tensor {
    const ketla_block_tensor_layout *layout;
    const kt_structure *structure; /* one of the layout's two forms */
    /* The column of its entries, in either memory. Only that of a bound operand is read. */
    ketla_matrix values;
    bool bound;
} kt_planned_tensor;

/* Writes the recipe of a network whose legs have been checked, and chooses its order unless the
 * options give one. `tensors` has the operands and then the output. A label is on two legs, which
 * may be one operand's. `network` gets the order. Returns the options' max_entries. */
int64_t kt_write_recipe(kt_lane *lane, const kt_network *network, const kt_planned_tensor *tensors,
                        const ketla_contract_options *options, kt_recipe *recipe);

#endif
