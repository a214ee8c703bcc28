/* c = alpha a b + beta c for tensors in the backend's memory. Whichever of the three are worth it
 * are copied into an order that suits GEMM. */
#ifndef KETLA_TENSOR_CONTRACT_PAIRS_H
#define KETLA_TENSOR_CONTRACT_PAIRS_H

#include "tensor/network/network.h"

/* One tensor of a pair. Each label occurs once, and is in another of the three tensors too. */
typedef struct kt_labelled {
    kt_term term;
    const ketla_tensor *tensor;
} kt_labelled;

void kt_contract_pair(kt_lane *lane, ketla_scalar alpha, const kt_labelled sides[KT_SIDES],
                      ketla_scalar beta);

/* A price is a cost in multiplications of a large product, and some entries of scratch. */
typedef struct kt_price {
    double cost;
    int64_t scratch;
} kt_price;

/* Returns what kt_contract_pair() would take. It reads no values. */
kt_price kt_price_pair(kt_lane *lane, const kt_labelled sides[KT_SIDES]);

#endif
