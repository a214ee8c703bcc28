/* Contracts a network of dense tensors, two at a time, in the order that has been chosen. */
#ifndef KETLA_TENSOR_CONTRACT_EVALUATE_H
#define KETLA_TENSOR_CONTRACT_EVALUATE_H

#include "tensor/contract/call.h"
#include "tensor/contract/pairs.h"
#include "tensor/network/steps.h"

/* Lays out the steps, checks them against a limit on the entries, and adds their cost to the
 * report. */
kt_steps kt_dense_steps(kt_lane *lane, const kt_network *network, int64_t most_entries,
                        ketla_report *report);

/* Returns scratch for the steps' results. It may refuse, so it is best called before staging. */
const ketla_matrix *kt_dense_intermediates(kt_lane *lane, const kt_steps *steps, ketla_dtype dtype);

/* Runs a staged call. */
void kt_evaluate(kt_lane *lane, const kt_steps *steps, const ketla_matrix *intermediates,
                 const kt_dense_call *call);

/* Returns what those two would take for a staged call. It reads no values. */
kt_price kt_price_steps(kt_lane *lane, const kt_dense_call *call);

/* Returns the entries of scratch that those two take at most, whatever the tensors' layout. */
int64_t kt_most_scratch(kt_lane *lane, const kt_steps *steps, ketla_dtype dtype);

/* Returns a row-major tensor with a term's extents, and no data. */
ketla_tensor kt_outline_term(kt_lane *lane, const kt_network *network, ketla_dtype dtype,
                             kt_term term);

#endif
