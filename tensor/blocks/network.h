/* Networks of block-sparse tensors: their checks, and the making and running of their plans. */
#ifndef KETLA_TENSOR_BLOCKS_NETWORK_H
#define KETLA_TENSOR_BLOCKS_NETWORK_H

#include "ketla/block_plan.h"
#include "tensor/blocks/operand.h"
#include "tensor/plan/leaves.h"
#include "tensor/plan/plan.h"

struct ketla_block_plan {
    kt_plan plan;
    /* The operands, and then the output, without their data. The plan owns their layouts. */
    kt_planned_tensor *tensors;
    int32_t *order;
};

/* A call's operands. */
typedef struct kt_block_network {
    kt_network network;
    const ketla_block_tensor *tensors;
    const ketla_tensor *shapes; /* dense tensors with no data */
    ketla_dtype dtype;          /* of the result */
    ketla_contract_options options;
} kt_block_network;

/* Checks the descriptors, their types and symmetries, and the options. The caller then makes the
 * network from the shapes. Only a plan's maker may have operands without values, or bind any. */
bool kt_read_block_operands(kt_lane *lane, kt_naming naming, int64_t count,
                            const ketla_block_tensor *tensors,
                            const ketla_contract_options *options, bool for_plan,
                            kt_block_network *job);

/* Checks that the labels join legs that match. Returns the result's structure, in host scratch. */
kt_structure kt_join_legs(kt_lane *lane, const kt_block_network *job);

/* Returns a plan, or null if the lane fails. `c` is null, or the output that the call is to write.
 */
ketla_block_plan *kt_make_block_plan(kt_lane *lane, const kt_block_network *job,
                                     const ketla_block_tensor *c);
void kt_free_block_plan(kt_lane *lane, void *plan);

/* c = alpha times the contraction + beta c. */
typedef struct kt_block_output {
    ketla_scalar alpha, beta;
    const char *name;
    ketla_block_tensor *c;
    const kt_network *network; /* null, or names c's legs in messages */
} kt_block_output;

/* Runs a plan on all its operands, which have been checked against it; the bound ones are zeroed.
 */
void kt_run_block_plan(kt_lane *lane, ketla_block_plan *plan, const ketla_block_tensor *tensors,
                       const kt_block_output *output);

/* Returns whether each operand of a contraction is one whole block, with no signs. Batched GEMM can
 * often take those where they lie, so the second function contracts them as dense tensors. Its
 * alpha must not be zero. */
bool kt_is_dense_network(const kt_block_network *job);
void kt_run_dense_network(kt_lane *lane, const kt_block_network *job, const kt_block_output *output,
                          ketla_report *report);

#endif
