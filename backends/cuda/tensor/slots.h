/* The CUDA backend's slot for permutations; core/tensor_table.h says what it does. */
#ifndef KETLA_BACKENDS_CUDA_TENSOR_SLOTS_H
#define KETLA_BACKENDS_CUDA_TENSOR_SLOTS_H

#include "backends/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

void cuda_move(kt_lane *lane, const kt_moves *moves);

#ifdef __cplusplus
}
#endif

#endif
