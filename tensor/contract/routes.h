/* A route is how a plan runs on tensors of one type and layout: as a prepared program, or step by
 * step where that is faster or the compiler cannot take the network. The context's cache keeps the
 * routes, so the plan itself never changes. */
#ifndef KETLA_TENSOR_CONTRACT_ROUTES_H
#define KETLA_TENSOR_CONTRACT_ROUTES_H

#include "tensor/contract/call.h"

/* Runs a staged call whose alpha is not zero, in slices if memory is short. Only slices change the
 * report. */
void kt_run_route(kt_lane *lane, const kt_dense_call *call, ketla_report *report);

/* Returns the cost of running the steps one by one, with the host's work for each. */
double kt_cost_of_steps(kt_lane *lane, const kt_network *network, double price);

#endif
