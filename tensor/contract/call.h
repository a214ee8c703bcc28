/* The stages that all dense contractions share, with a plan or without. */
#ifndef KETLA_TENSOR_CONTRACT_CALL_H
#define KETLA_TENSOR_CONTRACT_CALL_H

#include "tensor/network/network.h"
#include "tensor/operands/output.h"
#include "tensor/plan/cache.h"

/* c = alpha (the network of the tensors) + beta c. Once a call is staged, its tensors have strides
 * and c's type, and are in the backend's memory; with alpha zero, they are left out. */
typedef struct kt_dense_call {
    const kt_network *network;
    ketla_scalar alpha;
    const ketla_tensor *tensors;
    ketla_scalar beta;
    ketla_tensor *c;
} kt_dense_call;

/* Chooses and writes the network's order, or finds it in the context's cache. Returns the options'
 * max_entries. */
int64_t kt_order_dense(kt_lane *lane, const kt_network *network,
                       const ketla_contract_options *options);

/* Returns the type of a product of two types, which is complex if either is. Fails, with the name
 * of the second, if their precisions differ. */
ketla_dtype kt_joint_type(kt_lane *lane, ketla_dtype dtype, const char *name,
                          const ketla_tensor *a);

/* Checks a call, and returns its result's type. `bound` is null, or marks the operands that are
 * passed over; their joint type is `dtype`, and the result must have it. */
ketla_dtype kt_check_dense_call(kt_lane *lane, const kt_dense_call *call, const int32_t *bound,
                                ketla_dtype dtype);

/* Opens the output, and returns the staged call that writes it. Bound operands are left zero. */
kt_dense_call kt_stage_dense_call(kt_lane *lane, const kt_dense_call *call, const int32_t *bound,
                                  ketla_dtype dtype, kt_tensor_output *output);

/* Returns a tensor in the backend's memory with strides, in this type. */
ketla_tensor kt_stage_in_type(kt_lane *lane, const ketla_tensor *outside, ketla_dtype dtype);

/* Returns the elements from a tensor's first to its last, or -1 if a stride is negative. */
int64_t kt_span_of(const ketla_tensor *a);

/* A key for the context's cache has the kind, the network's labels and extents, and room for so
 * many more words. Its words are null if the lane has failed. */
kt_key kt_key_of_network(kt_lane *lane, int64_t kind, const kt_network *network, int64_t more);

#endif
