/* Memory in stream order, from one pool for each device that lasts while any lane uses it.
 *
 * The device's default pool hands all free memory back at each wait, so that the next allocation
 * has to map it again, and its settings are the host program's. Ours keeps some. */
#ifndef KETLA_BACKENDS_CUDA_POOL_H
#define KETLA_BACKENDS_CUDA_POOL_H

#include "backends/cuda/kernels.h"

typedef struct cuda_pool cuda_pool;

/* Gives null if it fails the lane. cuda_leave_pool() takes null; allocations may outlive a pool. */
cuda_pool *cuda_join_pool(kt_lane *lane, int device, int64_t device_bytes);
void cuda_leave_pool(cuda_pool *pool);

cudaError_t cuda_pool_allocate(const cuda_pool *pool, void **memory, int64_t bytes,
                               cudaStream_t stream);
cudaError_t cuda_pool_release(const cuda_pool *pool, void *memory, cudaStream_t stream);

/* The bytes that are kept and not in use, and giving them back. */
int64_t cuda_pool_reserve(const cuda_pool *pool);
cudaError_t cuda_pool_trim(const cuda_pool *pool);

#endif
