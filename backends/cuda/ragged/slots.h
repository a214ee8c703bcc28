/* The CUDA backend's slots for many small matrices; core/ragged_table.h says what each does. */
#ifndef KETLA_BACKENDS_CUDA_RAGGED_SLOTS_H
#define KETLA_BACKENDS_CUDA_RAGGED_SLOTS_H

#include "backends/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

bool cuda_takes_block(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                      int64_t cols);
void cuda_factor_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                        int64_t count);
void cuda_copy_blocks(kt_lane *lane, const kt_block_copy *copies, int64_t count);
void cuda_multiply_blocks(kt_lane *lane, const ketla_ragged_product *products,
                          int64_t product_count, ketla_scalar beta, const kt_block_sum *sums,
                          int64_t count);

#ifdef __cplusplus
}
#endif

#endif
