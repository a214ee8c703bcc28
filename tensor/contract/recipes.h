/* Dense networks for the compiler of plan/: a dense tensor is one block, with one sector a leg. */
#ifndef KETLA_TENSOR_CONTRACT_RECIPES_H
#define KETLA_TENSOR_CONTRACT_RECIPES_H

#include "tensor/network/network.h"
#include "tensor/plan/recipe.h"

/* Returns whether the compiler takes the network: it has a step, no extent is 0, and each label is
 * on two different operands, or on one and the output. */
bool kt_can_compile(kt_lane *lane, const kt_network *network);

/* Writes the recipe for row-major tensors, and the network's order unless the options give one.
 * `values` has a column for each operand and for the output, of which only the type, the
 * conjugation and the entries of the options' bound operands are read. Returns max_entries. */
int64_t kt_write_dense_recipe(kt_lane *lane, const kt_network *network, const ketla_matrix *values,
                              const ketla_contract_options *options, kt_recipe *recipe);

/* Writes the recipe for the network's order, and for the strides and conjugation of these tensors.
 */
void kt_write_strided_recipe(kt_lane *lane, const kt_network *network, const ketla_tensor *tensors,
                             const ketla_tensor *c, kt_recipe *recipe);

/* Returns what a run of a recipe's program would cost, as kt_price counts it. `bound` is null,
 * or marks operands whose packing is left out. */
double kt_program_cost(kt_lane *lane, const kt_recipe *recipe, const int32_t *bound);

#endif
