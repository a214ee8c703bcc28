/* Keeping CUDA from loading a kernel on a full device.
 *
 * It loads each at its first launch, and remembers a failure: that kernel then never runs in this
 * process, however much memory is freed. Asking for the free memory takes too long for every
 * launch, so a lane asks only before what it has not done yet. */
#include "backends/cuda/lane.h"

static uint64_t mix(uint64_t key, uint64_t part) {
    key = (key ^ part) * UINT64_C(0x9e3779b97f4a7c15);
    return key ^ key >> 32;
}

/* Whether so many bytes are free, and such a share of all. */
static bool has_room(size_t bytes, double share) {
    size_t free_bytes = 0, total_bytes = 0;
    return cudaMemGetInfo(&free_bytes, &total_bytes) != cudaSuccess ||
           (free_bytes >= bytes && (double)free_bytes >= share * (double)total_bytes);
}

/* A vendor's routine that finds no room for what it or the driver allocates may give any status,
 * and leave hundreds of MiB free. */
bool cuda_is_exhausted(void) {
    return cudaGetLastError() == cudaErrorMemoryAllocation ||
           !has_room(CUDA_LOADING_BYTES, 1.0 / 32);
}

bool cuda_can_load(kt_lane *lane, uintptr_t kernel) {
    uint64_t key = mix(kernel, 0);
    uint64_t *known = &cuda_state(lane)->loaded[key % CUDA_KNOWN_KERNELS];
    if (*known == key || lane->status != KETLA_OK) {
        return lane->status == KETLA_OK;
    }
    if (!has_room(CUDA_LOADING_BYTES, 0)) {
        cuda_wait(lane);
        cuda_memory.trim(lane);
        if (!has_room(CUDA_LOADING_BYTES, 0)) {
            lane->fail(lane, KETLA_ERROR_MEMORY,
                       "out of device memory: loading a kernel needs %d MiB to be free",
                       CUDA_LOADING_BYTES >> 20);
        }
    }
    *known = lane->status == KETLA_OK ? key : *known;
    return lane->status == KETLA_OK;
}

static uint64_t magnitude(int64_t extent) {
    return (uint64_t)__builtin_clzll((uint64_t)extent | 1);
}

static uint64_t mix_form(uint64_t key, ketla_matrix a) {
    return mix(key, magnitude(a.rows) << 24 | magnitude(a.cols) << 16 | (uint64_t)a.dtype << 8 |
                        (uint64_t)kt_is_plain(a) << 1 | (uint64_t)kt_is_conjugated(a));
}

bool cuda_can_call(kt_lane *lane, const char *routine, ketla_matrix a, ketla_matrix b) {
    return cuda_can_load(lane, mix_form(mix_form((uintptr_t)routine, a), b));
}
