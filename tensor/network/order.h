/* Chooses which two terms each step of a network contracts. */
#ifndef KETLA_TENSOR_NETWORK_ORDER_H
#define KETLA_TENSOR_NETWORK_ORDER_H

#include "tensor/network/cost.h"

/* Reads the options. Returns whether the order is still open: it is written if the options give
 * one, or if there is no choice. */
bool kt_read_order_options(kt_lane *lane, const kt_network *network,
                           const ketla_contract_options *given, int64_t *most_entries);

/* Writes the cheapest order that it finds for three or more operands. */
void kt_search_order(kt_lane *lane, const kt_network *network, const kt_cost_model *model);

/* Does that by the costs of dense tensors. A limit of 0 is none. */
void kt_search_dense_order(kt_lane *lane, const kt_network *network, int64_t most_entries);

#endif
