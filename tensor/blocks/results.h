/* Bringing block-sparse tensors into the backend's memory, and results back to the caller. A staged
 * tensor is a view whose values are one column there, aligned as a program needs it. */
#ifndef KETLA_TENSOR_BLOCKS_RESULTS_H
#define KETLA_TENSOR_BLOCKS_RESULTS_H

#include "tensor/blocks/operand.h"

ketla_block_tensor kt_stage_block_input(kt_lane *lane, const ketla_block_tensor *a);

/* Checks a vector that has an entry for each index of a leg, of a's type or its real type. */
bool kt_check_along_leg(kt_lane *lane, const char *name, const ketla_matrix *vector,
                        const ketla_block_tensor *a, int64_t leg);

/* Returns any vector as an aligned, plain column of this type in the backend's memory. */
ketla_matrix kt_stage_along_leg(kt_lane *lane, ketla_matrix vector, ketla_dtype dtype);

/* Returns an uninitialised tensor that takes over one ownership of the layout, which is null only
 * if the lane has failed. kt_free_blocks() frees it, whether or not the lane has failed. */
ketla_block_tensor kt_allocate_blocks(kt_lane *lane, ketla_dtype dtype,
                                      const ketla_block_tensor_layout *layout);

typedef struct kt_block_result {
    ketla_block_tensor *given; /* may be null */
    ketla_block_tensor made;   /* for a new one */
    ketla_block_tensor work;   /* where to write; without a layout if there is nothing to write */
} kt_block_result;

/* Opens an output that has passed its check, and whose old value is not needed. Fails unless it is
 * new, or has this structure and type. */
kt_block_result kt_open_result(kt_lane *lane, const char *name, ketla_block_tensor *given,
                               const kt_structure *structure, ketla_dtype dtype);

/* Does the same for the structure of another tensor. The two have the same blocks. */
kt_block_result kt_open_like(kt_lane *lane, const char *name, ketla_block_tensor *given,
                             const ketla_block_tensor *model, ketla_dtype dtype);

/* Hands all results to the caller. If the lane has failed, it frees the new ones instead. */
void kt_close_results(kt_lane *lane, const kt_block_result *results, int64_t count);

/* Returns a's structure with `added` legs in place of `removed` ones from number `first`. Its legs
 * are written to `room`. */
kt_structure kt_replace_legs(const kt_structure *a, int64_t first, int64_t removed,
                             const ketla_leg *legs, int64_t added, ketla_leg *room);

#endif
