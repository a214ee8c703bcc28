/* A tensor that a call writes: the caller's own, in either memory, or a new one. */
#ifndef KETLA_TENSOR_OPERANDS_OUTPUT_H
#define KETLA_TENSOR_OPERANDS_OUTPUT_H

#include "tensor/operands/descriptor.h"

/* Returns a tensor that owns its shape, and has strides only if it is column-major. If the lane
 * fails it is all zero, which is safe to free. */
ketla_tensor kt_allocate_tensor(kt_lane *lane, ketla_dtype dtype, int64_t modes,
                                const int64_t *shape, bool col_major);
void kt_free_tensor(kt_lane *lane, ketla_tensor a);

typedef struct kt_tensor_output {
    ketla_tensor *given; /* may be null */
    ketla_tensor made;   /* for a new one */
    ketla_tensor work;   /* where to write, in the backend's memory */
    ketla_scalar beta;   /* the factor of its old value: zero if there is none */
} kt_tensor_output;

/* Opens an output whose descriptor has passed its check. Fails unless it has this type and shape.
 */
kt_tensor_output kt_open_tensor(kt_lane *lane, const char *name, ketla_tensor *given,
                                ketla_dtype dtype, int64_t modes, const int64_t *shape,
                                ketla_scalar beta);

/* Hands all outputs to the caller. If the lane has failed, it frees the new ones instead. */
void kt_close_tensors(kt_lane *lane, const kt_tensor_output *outputs, int count);

#endif
