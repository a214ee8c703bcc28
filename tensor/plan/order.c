#include "tensor/plan/order.h"

#include "tensor/network/steps.h"

int64_t kt_choose_block_order(kt_lane *lane, const kt_network *network,
                              const kt_operand_costs *operands,
                              const ketla_contract_options *options) {
    (void)operands;
    return kt_choose_order(lane, network, options, true);
}
