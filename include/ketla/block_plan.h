/* Plans for block-sparse contractions. A plan compiles a network once, for operands with given legs
 * and totals, and then runs with no planning, upload or wait. With one operand it is a permutation.
 *
 * The options' `bound` marks the operands whose values stay the same from run to run. The plan
 * keeps its own copy of them, so the originals may change or be freed. It drops their blocks of
 * zeros, and applies a sparse one, such as an MPO tensor or a gate, as scaled moves. So its zeros
 * need not turn Inf into NaN. Binding an operand that is on a device waits on the stream.
 *
 * A plan serves any context of its backend and device whose work is ordered after the plan's
 * making and its earlier runs, and one thread at a time. If the intermediates do not fit the
 * scratch limit or the free memory, a run compiles the plan again, to work in slices of a leg. */
#ifndef KETLA_BLOCK_PLAN_H
#define KETLA_BLOCK_PLAN_H

#include "ketla/block_tensor.h"
#include "ketla/krylov.h"

typedef struct ketla_block_plan ketla_block_plan;

/* These take a network as ketla_block_tensor_network() and ketla_block_tensor_einsum() do, and
 * report as they do. At least one operand must be left unbound, and of those only the legs, totals,
 * types and conjugation are read. On failure *plan is null. */
KETLA_API ketla_status ketla_plan_block_network(ketla_context *context, int64_t count,
                                                const ketla_block_tensor *tensors,
                                                const int32_t *const *labels, int64_t c_modes,
                                                const int32_t *c_labels, ketla_block_plan **plan,
                                                const ketla_contract_options *options,
                                                ketla_report *report);
KETLA_API ketla_status ketla_plan_block_einsum(ketla_context *context, const char *equation,
                                               int64_t count, const ketla_block_tensor *tensors,
                                               ketla_block_plan **plan,
                                               const ketla_contract_options *options,
                                               ketla_report *report);

/* c = alpha times the contraction + beta c. `tensors` are the unbound operands, in their order; an
 * error numbers them among all operands. Each has the legs, total, type and conjugation that the
 * plan was made with, except that a real one may have become complex. A real plan takes up to four
 * of those, and each doubles its work. A graph that has captured a run may be replayed until the
 * plan is freed. */
KETLA_API ketla_status ketla_block_plan_run(ketla_context *context, ketla_block_plan *plan,
                                            ketla_scalar alpha, const ketla_block_tensor *tensors,
                                            ketla_scalar beta, ketla_block_tensor *c,
                                            ketla_report *report);

/* Makes the operator that maps the values of the plan's one unbound operand to those of its result.
 * The two must have the same legs, total and type. The operator lasts as long as the plan, and
 * ketla_hermitian_operator() can mark it. It is for the solvers of ketla/krylov.h; those of
 * ketla/block_krylov.h take ketla_block_operator_of_plan(). */
KETLA_API ketla_status ketla_block_plan_operator(ketla_context *context, ketla_block_plan *plan,
                                                 ketla_operator *a);

/* The order and the layout last as long as the plan. */
typedef struct ketla_block_plan_info {
    int64_t size;
    int64_t operands;     /* bound or not */
    const int32_t *order; /* as the options take it */
    ketla_dtype dtype;    /* of the result */
    int32_t reserved;
    int64_t modes;                           /* of the result */
    const ketla_block_tensor_layout *layout; /* of the result */
    int64_t bound_bytes;                     /* of the backend's memory, for the bound operands */
    int64_t scratch_bytes;                   /* that a run takes for its intermediates */
    int64_t slices;                          /* of the latest run; 1 unless it lacked memory */
} ketla_block_plan_info;
#define KETLA_BLOCK_PLAN_INFO_INIT                                                                 \
    { sizeof(ketla_block_plan_info), 0, NULL, 0, 0, 0, NULL, 0, 0, 0 }

KETLA_API ketla_status ketla_block_plan_describe(ketla_context *context,
                                                 const ketla_block_plan *plan,
                                                 ketla_block_plan_info *info);

/* Takes a null plan. */
KETLA_API ketla_status ketla_block_plan_free(ketla_context *context, ketla_block_plan *plan);

#endif
