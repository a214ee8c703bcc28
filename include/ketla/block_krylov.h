/* The solvers of ketla/krylov.h on block-sparse tensors, with the same options, reports and errors.
 * A start or x gives the legs, total and type of all vectors, so the options have no start. A
 * solver that does not converge still writes its best result, and so allocates new outputs. */
#ifndef KETLA_BLOCK_KRYLOV_H
#define KETLA_BLOCK_KRYLOV_H

#include "ketla/block_plan.h"

/* Sets y = A x, as a ketla_apply does. Both are views in the backend's memory, and neither is
 * conjugate. The callback writes y's values, and must not replace or free y. */
typedef ketla_status ketla_block_apply(void *user, ketla_context *context,
                                       const ketla_block_tensor *x, ketla_block_tensor *y);

/* Exactly one of apply and plan is set. A plan has one unbound operand. */
typedef struct ketla_block_operator {
    ketla_block_apply *apply;
    void *user;
    ketla_block_plan *plan;
    uint32_t flags;       /* KETLA_OPERATOR_HERMITIAN, or 0 */
    uint32_t reserved[5]; /* zero */
} ketla_block_operator;

KETLA_INLINE ketla_block_operator ketla_block_operator_of_callback(ketla_block_apply *apply,
                                                                   void *user) {
    ketla_block_operator a = {apply, user, NULL, 0, {0, 0, 0, 0, 0}};
    return a;
}

KETLA_INLINE ketla_block_operator ketla_block_operator_of_plan(ketla_block_plan *plan) {
    ketla_block_operator a = {NULL, NULL, plan, 0, {0, 0, 0, 0, 0}};
    return a;
}

KETLA_INLINE ketla_block_operator ketla_block_operator_hermitian(ketla_block_operator a) {
    a.flags |= (uint32_t)KETLA_OPERATOR_HERMITIAN;
    return a;
}

/* These find k pairs: w has k entries, and v is an array of k tensors. Either may be null, but not
 * both. A start of zeros means a random one, and v[0] may be the very view start. Arnoldi's w and v
 * have the complex type. */
KETLA_API ketla_status ketla_block_tensor_lanczos(ketla_context *context,
                                                  const ketla_block_operator *a,
                                                  const ketla_block_tensor *start, int64_t k,
                                                  const ketla_matrix *w, ketla_block_tensor *v,
                                                  const ketla_krylov_options *options,
                                                  ketla_report *report);
KETLA_API ketla_status ketla_block_tensor_arnoldi(ketla_context *context,
                                                  const ketla_block_operator *a,
                                                  const ketla_block_tensor *start, int64_t k,
                                                  const ketla_matrix *w, ketla_block_tensor *v,
                                                  const ketla_krylov_options *options,
                                                  ketla_report *report);

/* y = exp(t A) x, where y may be the very view x. A complex t needs a complex x, but a plan may be
 * real. */
KETLA_API ketla_status ketla_block_tensor_expm_multiply(ketla_context *context, ketla_scalar t,
                                                        const ketla_block_operator *a,
                                                        const ketla_block_tensor *x,
                                                        ketla_block_tensor *y,
                                                        const ketla_krylov_options *options,
                                                        ketla_report *report);

#endif
