/* A binding is a dense plan's copy of its bound operands. As a rule they are packed for a program
 * that takes the other tensors row-major. If the compiler cannot take the network, or the steps are
 * faster, they are kept as plain tensors, and each run takes a route as an unbound plan does. */
#ifndef KETLA_TENSOR_CONTRACT_BINDING_H
#define KETLA_TENSOR_CONTRACT_BINDING_H

#include "tensor/contract/call.h"
#include "tensor/plan/plan.h"

typedef struct kt_binding {
    kt_home home;
    ketla_dtype dtype; /* of the result */
    int32_t operands;
    int32_t *bound;       /* by operand */
    kt_plan packed;       /* all zero if there is no program */
    ketla_tensor plain[]; /* by operand; all zero if there is one */
} kt_binding;

/* Binds the operands that the options mark, of which there is at least one, and writes the
 * network's order. Returns null if the lane fails. */
kt_binding *kt_bind_operands(kt_lane *lane, const kt_network *network, const ketla_tensor *tensors,
                             const ketla_contract_options *options, ketla_report *report);

/* Runs a staged call whose alpha is not zero. */
void kt_run_binding(kt_lane *lane, kt_binding *binding, const kt_dense_call *call,
                    ketla_report *report);

/* Takes null, and works on a lane that has failed. */
void kt_free_binding(kt_lane *lane, kt_binding *binding);

#endif
