/* The order in which a network of block-sparse tensors is contracted. */
#ifndef KETLA_TENSOR_PLAN_ORDER_H
#define KETLA_TENSOR_PLAN_ORDER_H

#include "tensor/blocks/layout.h"
#include "tensor/network/network.h"

typedef struct kt_operand_costs {
    const kt_structure *structure;
    int64_t entries; /* that it stores, without its dropped blocks; if it is sparse, its nonzeros */
    bool bound;      /* a bound operand is packed once, and not in each run */
    /* A step with one sparse term is one pass of scaled moves over the other, with one source for
     * each nonzero. Two sparse terms are multiplied once, on the host, and give a sparse term. */
    bool sparse;
} kt_operand_costs;

/* Writes the network's order, unless the options give one. Each label is on two operands, or on one
 * and the output. Returns the options' max_entries. */
int64_t kt_choose_block_order(kt_lane *lane, const kt_network *network,
                              const kt_operand_costs *operands,
                              const ketla_contract_options *options);

#endif
