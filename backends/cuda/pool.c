#include "backends/cuda/pool.h"

#include <pthread.h>
#include <stdlib.h>

/* Beyond what is in use, the pool may keep half as much again: a program that holds large tensors
 * frees and allocates others like them between waits, and mapping those anew takes longer than
 * computing them. What it keeps stays between these two shares of the device's memory. */
enum { LEAST_KEPT_DIVISOR = 64, MOST_KEPT_DIVISOR = 8 };

struct cuda_pool {
    cuda_pool *next;
    cudaMemPool_t handle;
    int device, users;
    int64_t device_bytes;
};

static cuda_pool *pools;
static pthread_mutex_t pools_lock = PTHREAD_MUTEX_INITIALIZER;

static cuda_pool *make_pool(kt_lane *lane, int device, int64_t device_bytes) {
    struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                          .location = {cudaMemLocationTypeDevice, device}};
    cuda_pool *pool = malloc(sizeof *pool);
    if (pool == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of host memory");
        return NULL;
    }
    *pool = (cuda_pool){pools, NULL, device, 0, device_bytes};
    cudaError_t result = cudaMemPoolCreate(&pool->handle, &properties);
    if (result != cudaSuccess) {
        cuda_check(lane, "cudaMemPoolCreate", result);
        free(pool);
        return NULL;
    }
    pools = pool;
    return pool;
}

cuda_pool *cuda_join_pool(kt_lane *lane, int device, int64_t device_bytes) {
    pthread_mutex_lock(&pools_lock);
    cuda_pool *pool = pools;
    while (pool != NULL && pool->device != device) {
        pool = pool->next;
    }
    pool = pool != NULL ? pool : make_pool(lane, device, device_bytes);
    if (pool != NULL) {
        pool->users++;
    }
    pthread_mutex_unlock(&pools_lock);
    return pool;
}

void cuda_leave_pool(cuda_pool *pool) {
    pthread_mutex_lock(&pools_lock);
    if (pool != NULL && --pool->users == 0) {
        cuda_pool **link = &pools;
        while (*link != pool) {
            link = &(*link)->next;
        }
        *link = pool->next;
        cudaMemPoolDestroy(pool->handle);
        free(pool);
    }
    pthread_mutex_unlock(&pools_lock);
}

static uint64_t attribute(const cuda_pool *pool, enum cudaMemPoolAttr name) {
    uint64_t value = 0;
    cudaMemPoolGetAttribute(pool->handle, name, &value);
    return value;
}

/* The threshold counts the memory in use too, so it has to follow that. */
static void move_threshold(const cuda_pool *pool) {
    int64_t used = (int64_t)attribute(pool, cudaMemPoolAttrUsedMemCurrent);
    int64_t kept = kt_max(pool->device_bytes / LEAST_KEPT_DIVISOR,
                          kt_min(used / 2, pool->device_bytes / MOST_KEPT_DIVISOR));
    uint64_t threshold = (uint64_t)(used + kept);
    cudaMemPoolSetAttribute(pool->handle, cudaMemPoolAttrReleaseThreshold, &threshold);
}

cudaError_t cuda_pool_allocate(const cuda_pool *pool, void **memory, int64_t bytes,
                               cudaStream_t stream) {
    cudaError_t result = cudaMallocFromPoolAsync(memory, (size_t)bytes, pool->handle, stream);
    move_threshold(pool);
    return result;
}

cudaError_t cuda_pool_release(const cuda_pool *pool, void *memory, cudaStream_t stream) {
    cudaError_t result = cudaFreeAsync(memory, stream);
    move_threshold(pool);
    return result;
}

int64_t cuda_pool_reserve(const cuda_pool *pool) {
    return kt_max((int64_t)attribute(pool, cudaMemPoolAttrReservedMemCurrent) -
                      (int64_t)attribute(pool, cudaMemPoolAttrUsedMemCurrent),
                  0);
}

cudaError_t cuda_pool_trim(const cuda_pool *pool) {
    return cudaMemPoolTrimTo(pool->handle, 0);
}
