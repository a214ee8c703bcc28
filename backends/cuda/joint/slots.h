/* The CUDA backend's slots that factor the blocks of a batch together; core/ragged_table.h says
 * what each does. */
#ifndef KETLA_BACKENDS_CUDA_JOINT_SLOTS_H
#define KETLA_BACKENDS_CUDA_JOINT_SLOTS_H

#include "backends/cuda/kernels.h"

int64_t cuda_reduction_bytes(kt_lane *lane, kt_block_kind kind, ketla_dtype dtype, int64_t rows,
                             int64_t cols);
void *cuda_reduce_blocks(kt_lane *lane, kt_block_kind kind, const kt_block_task *tasks,
                         int64_t count);
void cuda_expand_blocks(kt_lane *lane, void *reduction, const kt_wanted_vectors *wanted);

#endif
