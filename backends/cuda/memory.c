/* Device memory, and copies to and from it. */
#include <limits.h>

#include "backends/cuda/lane.h"

/* In stream order where the device allows, since cudaFree() waits for the whole device. */
static void *allocate(kt_lane *lane, int64_t bytes) {
    void *memory = NULL;
    cudaError_t result = cuda_state(lane)->has_pools
                             ? cudaMallocAsync(&memory, (size_t)bytes, lane->stream)
                             : cudaMalloc(&memory, (size_t)bytes);
    if (result == cudaErrorMemoryAllocation) {
        cudaGetLastError();
    } else {
        cuda_check(lane, "allocating device memory", result);
    }
    return result == cudaSuccess ? memory : NULL;
}

static void release(kt_lane *lane, void *memory) {
    if (!cuda_is_forked()) {
        cuda_check(lane, "freeing device memory",
                   cuda_state(lane)->has_pools ? cudaFreeAsync(memory, lane->stream)
                                               : cudaFree(memory));
    }
}

/* What the pool has in reserve is free to us too. */
static int64_t available(kt_lane *lane) {
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    uint64_t reserved = 0;
    uint64_t used = 0;
    cudaMemPool_t pool = NULL;
    if (cuda_check(lane, "cudaMemGetInfo", cudaMemGetInfo(&free_bytes, &total_bytes)) &&
        cuda_state(lane)->has_pools &&
        cuda_check(lane, "cudaDeviceGetMemPool",
                   cudaDeviceGetMemPool(&pool, cuda_state(lane)->device))) {
        cuda_check(lane, "a question to the pool",
                   cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved));
        cuda_check(lane, "a question to the pool",
                   cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    }
    return (int64_t)free_bytes + kt_max((int64_t)reserved - (int64_t)used, 0);
}

static size_t pitch(ketla_matrix a) {
    return (size_t)kt_bytes(a.dtype, a.cols > 1 ? a.col_stride : a.rows, 1);
}

static cudaError_t queue_transfer(cudaStream_t stream, ketla_matrix source, ketla_matrix target) {
    enum cudaMemcpyKind kind =
        source.space == KETLA_HOST ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    size_t width = (size_t)kt_bytes(source.dtype, source.rows, 1);
    if (pitch(source) == width && pitch(target) == width) {
        return cudaMemcpyAsync(target.data, source.data, width * (size_t)source.cols, kind, stream);
    }
    if (pitch(source) <= INT_MAX && pitch(target) <= INT_MAX) {
        return cudaMemcpy2DAsync(target.data, pitch(target), source.data, pitch(source), width,
                                 (size_t)source.cols, kind, stream);
    }
    cudaError_t result = cudaSuccess;
    for (int64_t j = 0; j < source.cols && result == cudaSuccess; j++) {
        result = cudaMemcpyAsync(kt_columns(target, j, 1).data, kt_columns(source, j, 1).data,
                                 width, kind, stream);
    }
    return result;
}

static void transfer(kt_lane *lane, ketla_matrix source, ketla_matrix target) {
    cuda_check(lane, "a copy between host and device",
               queue_transfer(lane->stream, source, target));
    cuda_check(lane, "work on the stream", cudaStreamSynchronize(lane->stream));
}

/* A kernel that touches a host address ruins the CUDA context for the whole process. */
static bool resides(kt_lane *lane, const void *address, ketla_space space) {
    struct cudaPointerAttributes attributes;
    if (!cuda_check(lane, "cudaPointerGetAttributes",
                    cudaPointerGetAttributes(&attributes, address))) {
        return false;
    }
    if (attributes.type == cudaMemoryTypeDevice) {
        return space == KETLA_DEVICE && attributes.device == cuda_state(lane)->device;
    }
    return space == KETLA_HOST ||
           (attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == address);
}

const kt_memory_table cuda_memory = {.allocate = allocate,
                                     .release = release,
                                     .transfer = transfer,
                                     .resides = resides,
                                     .available = available};
