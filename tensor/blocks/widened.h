/* Runs of a plan on complex operands, where it was made with real ones. */
#ifndef KETLA_TENSOR_BLOCKS_WIDENED_H
#define KETLA_TENSOR_BLOCKS_WIDENED_H

#include "tensor/blocks/network.h"

static inline bool kt_is_widened(ketla_dtype planned, ketla_dtype given) {
    return given != planned && given == ketla_dtype_complex(planned);
}

/* Returns how many operands are complex in a run of a real plan. Each one doubles the work, so the
 * lane fails if there are too many. The bound operands are zeroed. */
int kt_count_split_operands(kt_lane *lane, const ketla_block_plan *plan,
                            const ketla_block_tensor *tensors);

/* As kt_run_plan(), but an operand may be widened. The output is complex if any operand is. This
 * overwrites the list of values. */
void kt_run_widened_plan(kt_lane *lane, ketla_block_plan *plan, ketla_scalar alpha,
                         ketla_matrix *values, ketla_scalar beta, ketla_matrix output);

#endif
