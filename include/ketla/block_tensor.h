/* Block-sparse tensors with abelian charges: U(1), Z_n and their products.
 *
 * Each leg is a list of sectors, each with a charge and an extent. A block is a choice of one
 * sector on each leg, and a tensor stores every block whose charges, each times its leg's
 * direction, add up to the tensor's total. Blocks are row-major, and follow one another in the
 * row-major order of their sectors, so tensors with the same legs and total have the same layout.
 * With no charges and one sector on each leg, a tensor is dense, and takes the dense tensors'
 * paths.
 *
 * A symmetry may be fermionic, and every call then applies these signs:
 *  - Swapping two neighbouring legs gives -1 where both are odd.
 *  - A contraction starts from the legs of all operands in one row, in the order given. Swaps bring
 *    the two legs of each label together, with the outgoing one first, and the other legs into the
 *    output's order. So the order of the steps does not matter.
 *  - Conjugation reverses the legs. A conjugate view keeps their order, and so it has the signs of
 *    swapping them back: -1 for a block with 2 or 3 odd legs, modulo 4. Its `values` lack them,
 *    and it cannot be the output of a permutation or a contraction.
 *
 * Permutations, contractions, fusing and conversions wait on the stream only if an input or the
 * output is in host memory, however many blocks there are, or to check a finite tolerance. */
#ifndef KETLA_BLOCK_TENSOR_H
#define KETLA_BLOCK_TENSOR_H

#include "ketla/block_layout.h"
#include "ketla/block_legs.h"
#include "ketla/block_split.h"
#include "ketla/contract.h"

/* Fills the blocks of a target that is not new. An entry outside them whose modulus is above the
 * tolerance, or NaN, is an error that names it; an infinite tolerance drops them unseen. */
KETLA_API ketla_status ketla_block_tensor_from_dense(ketla_context *context,
                                                     const ketla_tensor *source, double tolerance,
                                                     ketla_block_tensor *target);

KETLA_API ketla_status ketla_block_tensor_to_dense(ketla_context *context,
                                                   const ketla_block_tensor *source,
                                                   ketla_tensor *target);

/* b is a in another type. A complex tensor needs a complex type. */
KETLA_API ketla_status ketla_block_tensor_convert(ketla_context *context,
                                                  const ketla_block_tensor *a, ketla_dtype dtype,
                                                  ketla_block_tensor *b);

/* These fill an operator that is not new, whose first half of legs pairs with the second in order.
 * A contraction with the identity changes nothing. One with a diagonal tensor, which has two legs,
 * scales a leg by the vector, whose type is the target's or its real type. For fermions, the
 * entries have the signs that this takes: none for two legs of which the first comes in. */
KETLA_API ketla_status ketla_block_tensor_identity(ketla_context *context,
                                                   ketla_block_tensor *target);
KETLA_API ketla_status ketla_block_tensor_from_diagonal(ketla_context *context,
                                                        const ketla_matrix *diagonal,
                                                        ketla_block_tensor *target);

/* As ketla_tensor_permute(). With a null order it is a copy or a sum that checks the legs. */
KETLA_API ketla_status ketla_block_tensor_permute(ketla_context *context, ketla_scalar alpha,
                                                  const ketla_block_tensor *a, const int32_t *order,
                                                  ketla_scalar beta, ketla_block_tensor *b);

/* The sum of conj(x) y over the entries of two tensors with the same legs and total. For fermions,
 * that is the contraction of x's conjugate with y, once y's outgoing legs are twisted. */
KETLA_API ketla_status ketla_block_tensor_dot(ketla_context *context, const ketla_block_tensor *x,
                                              const ketla_block_tensor *y, ketla_scalar *result);

/* As ketla_contract() and ketla_einsum(), but a label is either on one operand and the output, or
 * on two legs that have the same sectors and opposite directions. If those are of one operand, it
 * is a trace. Real operands may stand beside complex ones of the same precision. The order, the
 * report and max_entries go by what is stored and multiplied. The context keeps the plans of its
 * latest contractions and permutations, up to 64 MiB; ketla/block_plan.h offers more. */
KETLA_API ketla_status ketla_block_tensor_contract(ketla_context *context, ketla_scalar alpha,
                                                   const ketla_block_tensor *a,
                                                   const int32_t *a_labels,
                                                   const ketla_block_tensor *b,
                                                   const int32_t *b_labels, ketla_scalar beta,
                                                   ketla_block_tensor *c, const int32_t *c_labels);
KETLA_API ketla_status ketla_block_tensor_einsum(ketla_context *context, const char *equation,
                                                 int64_t count, const ketla_block_tensor *tensors,
                                                 ketla_block_tensor *c,
                                                 const ketla_contract_options *options,
                                                 ketla_report *report);

/* c = alpha times the contraction + beta c, where labels[i] are those of tensors[i]. */
KETLA_API ketla_status ketla_block_tensor_network(ketla_context *context, ketla_scalar alpha,
                                                  int64_t count, const ketla_block_tensor *tensors,
                                                  const int32_t *const *labels, ketla_scalar beta,
                                                  ketla_block_tensor *c, const int32_t *c_labels,
                                                  const ketla_contract_options *options,
                                                  ketla_report *report);

#endif
