/* The CUDA backend's slots for programs; core/program_table.h says what they do. */
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_SLOTS_H
#define KETLA_BACKENDS_CUDA_PROGRAM_SLOTS_H

#include "backends/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

void *cuda_prepare_program(kt_lane *lane, const kt_lists *lists, bool lasting);
void cuda_run_program(kt_lane *lane, const void *prepared, void *const *buffers, ketla_scalar alpha,
                      ketla_scalar beta);
void cuda_release_program(kt_lane *lane, void *prepared);
void cuda_count_nonzeros(kt_lane *lane, ketla_matrix values, const int64_t *offsets, int64_t count,
                         int64_t *nonzeros);

#ifdef __cplusplus
}
#endif

#endif
