/* Evaluates a dense network in slices, so that it takes less scratch. */
#ifndef KETLA_TENSOR_CONTRACT_SLICES_H
#define KETLA_TENSOR_CONTRACT_SLICES_H

#include "tensor/contract/call.h"

/* Runs a staged call within so many entries of scratch, and reports what the slices took. Returns
 * false, having done nothing, if no few thousand slices are small enough. */
bool kt_evaluate_in_slices(kt_lane *lane, const kt_dense_call *call, int64_t room,
                           ketla_report *report);

#endif
