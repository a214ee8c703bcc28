/* Device memory. */
#include "backends/cuda/lane.h"

enum { DEVICE_PAGE_BYTES = 2 << 20 };

/* In stream order where the device allows, since cudaFree() waits for the whole device. */
static void *allocate(kt_lane *lane, int64_t bytes) {
    void *memory = NULL;
    cuda_pool *pool = cuda_state(lane)->pool;
    cudaError_t result = pool != NULL ? cuda_pool_allocate(pool, &memory, bytes, lane->stream)
                                      : cudaMalloc(&memory, (size_t)bytes);
    if (result == cudaErrorMemoryAllocation) {
        cudaGetLastError();
    } else {
        cuda_check(lane, "allocating device memory", result);
    }
    return result == cudaSuccess ? memory : NULL;
}

static void release(kt_lane *lane, void *memory) {
    cuda_pool *pool = cuda_state(lane)->pool;
    if (!cuda_is_forked()) {
        cuda_check(lane, "freeing device memory",
                   pool != NULL ? cuda_pool_release(pool, memory, lane->stream) : cudaFree(memory));
    }
}

/* What the pool has in reserve is free to us too, but not what loading kernels may need. */
static int64_t available(kt_lane *lane) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    const cuda_pool *pool = cuda_state(lane)->pool;
    cuda_check(lane, "cudaMemGetInfo", cudaMemGetInfo(&free_bytes, &total_bytes));
    int64_t bytes = (int64_t)free_bytes + (pool != NULL ? cuda_pool_reserve(pool) : 0);
    return kt_max(bytes - CUDA_LOADING_BYTES, 0);
}

static void trim(kt_lane *lane) {
    if (cuda_state(lane)->pool != NULL) {
        cuda_check(lane, "trimming the pool", cuda_pool_trim(cuda_state(lane)->pool));
    }
}

/* A kernel that touches a host address ruins the CUDA context for the whole process. The blocks of
 * a batch lie close together, and no large page is part device memory and part something else. */
static bool resides(kt_lane *lane, const void *address, ketla_space space) {
    uintptr_t page = (uintptr_t)address / DEVICE_PAGE_BYTES + 1;
    uintptr_t *known = &cuda_state(lane)->device_pages[page % CUDA_KNOWN_PAGES];
    struct cudaPointerAttributes attributes;
    if (*known == page && space == KETLA_DEVICE) {
        return true;
    }
    if (!cuda_check(lane, "cudaPointerGetAttributes",
                    cudaPointerGetAttributes(&attributes, address))) {
        return false;
    }
    if (attributes.type == cudaMemoryTypeDevice) {
        bool ours = attributes.device == cuda_state(lane)->device;
        *known = ours ? page : *known;
        return space == KETLA_DEVICE && ours;
    }
    return space == KETLA_HOST ||
           (attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == address);
}

const kt_memory_table cuda_memory = {.allocate = allocate,
                                     .release = release,
                                     .transfer = cuda_transfer,
                                     .resides = resides,
                                     .available = available,
                                     .trim = trim};
