/* Contractions of two or many tensors.
 *
 * Modes with one label have one extent and share an index. A label that the output has is kept, in
 * as many operands as it may be; any other is summed over. So a label twice in one operand takes a
 * diagonal or a trace. The output's labels differ, and each is in some operand. Conjugate by views.
 * NaN and Inf pass through, and a call waits on the stream only if an input or the output is in
 * host memory. Long sums keep the accuracy that ketla/basic.h states. */
#ifndef KETLA_CONTRACT_H
#define KETLA_CONTRACT_H

#include "ketla/krylov.h"
#include "ketla/report.h"
#include "ketla/tensor.h"

enum { KETLA_MAX_OPERANDS = 4096 };

/* c = alpha a b + beta c. With beta zero, c is not read. */
KETLA_API ketla_status ketla_contract(ketla_context *context, ketla_scalar alpha,
                                      const ketla_tensor *a, const int32_t *a_labels,
                                      const ketla_tensor *b, const int32_t *b_labels,
                                      ketla_scalar beta, ketla_tensor *c, const int32_t *c_labels);

/* Operands are contracted two at a time. Unless it is given, the order is that with the fewest
 * multiplications plus entries written: exactly up to 12 operands, and by a heuristic beyond. */
typedef struct ketla_contract_options {
    int64_t size;
    int64_t max_entries; /* of any intermediate; an error if no order is found that keeps to it */
    /* Null, or count - 1 pairs of numbers. The operands count from 0, and the pairs' results after.
     */
    const int32_t *order;
    /* Null, or for each operand 1 if a plan is to keep its values, and 0 if not. A call that makes
     * no plan ignores it. */
    const int32_t *bound;
} ketla_contract_options;
#define KETLA_CONTRACT_OPTIONS_INIT                                                                \
    { sizeof(ketla_contract_options), 0, NULL, NULL }

/* c = the contraction of `count` tensors, by an equation as NumPy takes it, such as "ab,bc->ac":
 * letters are labels, "..." stands for further modes, and without "->" the output has the labels
 * that come once, in their order by ASCII. An extent of 1 is broadcast only under "...". The
 * report's `products` are the multiplications, and its `entries` those of the largest intermediate;
 * both stop at INT64_MAX. */
KETLA_API ketla_status ketla_einsum(ketla_context *context, const char *equation, int64_t count,
                                    const ketla_tensor *tensors, ketla_tensor *c,
                                    const ketla_contract_options *options, ketla_report *report);

/* The labels, the extents and the order of a contraction. Without bound operands, a plan serves any
 * context, several threads at once, and operands of those extents in any type, layout and memory.
 * Real operands may stand beside complex ones of their precision, and the result is then complex.
 * If the intermediates do not fit the scratch limit or the free memory, a run works in slices.
 *
 * The options' `bound` marks the operands whose values stay the same from run to run; one at least
 * must be left unbound. The plan keeps its own copy of them, so the originals may change or be
 * freed. It applies a sparse one, such as an MPO tensor or a gate, as scaled moves unless GEMM is
 * far faster, so its zeros need not turn Inf into NaN. Binding an operand that is on a device may
 * wait on the stream. Such a plan has the type that all operands, bound or not, give its result. It
 * serves any context of its backend and device whose work is ordered after the plan's making and
 * its earlier runs, and one thread at a time. */
typedef struct ketla_contract_plan ketla_contract_plan;

/* These report as ketla_einsum() does. Of an unbound tensor they read only the modes and the shape,
 * and its type if others are bound. labels[i] are those of tensors[i]. On failure *plan is null. */
KETLA_API ketla_status ketla_plan_contract(ketla_context *context, int64_t count,
                                           const ketla_tensor *tensors,
                                           const int32_t *const *labels, int64_t c_modes,
                                           const int32_t *c_labels, ketla_contract_plan **plan,
                                           const ketla_contract_options *options,
                                           ketla_report *report);
KETLA_API ketla_status ketla_plan_einsum(ketla_context *context, const char *equation,
                                         int64_t count, const ketla_tensor *tensors,
                                         ketla_contract_plan **plan,
                                         const ketla_contract_options *options,
                                         ketla_report *report);

/* c = alpha times the contraction + beta c, as often as wanted. `tensors` are the unbound operands,
 * in their order; an error numbers them among all operands. A graph that has captured a run of a
 * plan with bound operands may be replayed until the plan is freed. */
KETLA_API ketla_status ketla_contract_plan_run(ketla_context *context,
                                               const ketla_contract_plan *plan, ketla_scalar alpha,
                                               const ketla_tensor *tensors, ketla_scalar beta,
                                               ketla_tensor *c, ketla_report *report);

/* Makes the operator that maps the plan's one unbound operand to its result, both as the vectors of
 * their row-major entries. The two must have one shape. The operator lasts as long as the plan, and
 * ketla_hermitian_operator() can mark it. */
KETLA_API ketla_status ketla_contract_plan_operator(ketla_context *context,
                                                    ketla_contract_plan *plan, ketla_operator *a);

/* The plan's order, as the options take it; it lasts as long as the plan. Null for a null plan. */
KETLA_API const int32_t *ketla_contract_plan_order(const ketla_contract_plan *plan);

/* Gives the result's number of modes, or -1 for a null plan. Its extents go to `shape`, which is
 * null or has room for KETLA_MAX_MODES. */
KETLA_API int64_t ketla_contract_plan_shape(const ketla_contract_plan *plan, int64_t *shape);

/* Takes a null plan. One with bound operands needs a context that it serves. */
KETLA_API ketla_status ketla_contract_plan_free(ketla_context *context, ketla_contract_plan *plan);

#endif
