/* The slots that are our own kernels, and what their launchers need from the host code. */
#ifndef KETLA_BACKENDS_CUDA_KERNELS_H
#define KETLA_BACKENDS_CUDA_KERNELS_H

#include <cuda_runtime_api.h>

#include "core/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Fails the lane unless the result is success. Gives whether the lane is still good. */
bool cuda_check(kt_lane *lane, const char *call, cudaError_t result);

/* After a library has failed: whether memory is the likely cause, whatever its status says. It
 * clears the error that the library has left behind. */
bool cuda_is_exhausted(void);

/* Call it before anything that loads the kernel at this address. It fails the lane if that may be
 * the first time and the device is nearly full. Gives whether the lane is still good. */
bool cuda_can_load(kt_lane *lane, uintptr_t kernel);

/* The same for a library's routine, whose kernels are taken to depend on its operands' type, order
 * of storage and rough size. The name must be a literal. */
bool cuda_can_call(kt_lane *lane, const char *routine, ketla_matrix a, ketla_matrix b);

/* The most shared memory that a thread block may ask for. */
int64_t cuda_shared_bytes(const kt_lane *lane);

int64_t cuda_processors(const kt_lane *lane);

/* As the transfer slot, for a multiple of four bytes. Gives whether the lane is still good. */
bool cuda_copy_bytes(kt_lane *lane, ketla_space to, void *target, const void *source,
                     int64_t bytes);

/* Copies a multiple of four bytes from pageable memory to the device. It never waits for the
 * stream, and a graph can replay it. */
void cuda_upload_list(kt_lane *lane, void *target, const void *list, int64_t bytes);

/* Queues that copy through the lane's mailbox, unless that has no room or the stream is capturing.
 * Gives whether it did. */
bool cuda_post(kt_lane *lane, void *target, const void *list, int64_t bytes);

void cuda_gemm(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
               ketla_matrix c);

/* Whether this build has code for the current device. */
cudaError_t cuda_probe_kernels(void);

void cuda_copy(kt_lane *lane, kt_part part, double scale, ketla_matrix source, ketla_matrix target);
void cuda_axpby(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
                ketla_matrix y);
void cuda_fill(kt_lane *lane, ketla_scalar value, ketla_matrix a);
void cuda_random(kt_lane *lane, ketla_distribution distribution, uint64_t seed, ketla_matrix a);
void cuda_scale_columns(kt_lane *lane, ketla_matrix factors, ketla_matrix a);
void cuda_reduce_columns(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a,
                         ketla_matrix results);
void cuda_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results);
void cuda_align_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases);
void cuda_keep_leading(kt_lane *lane, double share, ketla_matrix a);
void cuda_divide_by_differences(kt_lane *lane, kt_differences by, ketla_matrix a);

/* These do the work of copy, axpby and gemm for dense, aligned vectors. Each returns false, having
 * done nothing, for operands that do not suit it. */
bool cuda_copy_vector(kt_lane *lane, double scale, ketla_matrix source, ketla_matrix target);
bool cuda_add_vector(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
                     ketla_matrix y);
bool cuda_combine_columns(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                          ketla_scalar beta, ketla_matrix c);

#ifdef __cplusplus
}
#endif

#endif
