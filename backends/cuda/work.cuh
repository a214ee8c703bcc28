// Loops and searches on the device, and workspace for them.
#ifndef KETLA_BACKENDS_CUDA_WORK_CUH
#define KETLA_BACKENDS_CUDA_WORK_CUH

#include "backends/cuda/device_view.cuh"

namespace ketla {

// Among ascending entries, the first position from `low` whose entry is not below the key.
template <typename Sorted, typename Position, typename Key>
__device__ Position search(const Sorted &sorted, Position low, Position high, Key key) {
    while (low < high) {
        Position middle = low + (high - low) / 2;
        if (sorted[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

template <typename Body>
__global__ void each_kernel(int64_t count, Body body) {
    int64_t step = int64_t{gridDim.x} * block_threads;
    for (int64_t i = int64_t{blockIdx.x} * block_threads + threadIdx.x; i < count; i += step) {
        body(i);
    }
}

// Runs body(i) on the device for i from 0 to count - 1.
template <typename Body>
void for_each(kt_lane *lane, int64_t count, Body body) {
    if (count > 0) {
        launch(lane, each_kernel<Body>, divide_up(count, block_threads), block_threads, count,
               body);
    }
}

inline cudaStream_t stream_of(kt_lane *lane) {
    return static_cast<cudaStream_t>(lane->stream);
}

template <typename T>
T *take(kt_lane *lane, int64_t count) {
    return static_cast<T *>(lane->workspace(lane, KETLA_DEVICE, kt_size_product(count, sizeof(T))));
}

template <typename T>
T *take_zeros(kt_lane *lane, int64_t count) {
    T *memory = take<T>(lane, count);
    if (memory != nullptr) {
        cuda_check(lane, "cudaMemsetAsync",
                   cudaMemsetAsync(memory, 0, count * sizeof(T), stream_of(lane)));
    }
    return memory;
}

// Waits for the stream. Gives zeros if the lane fails.
template <typename T>
T fetch(kt_lane *lane, const T *address) {
    T value{};
    static_assert(sizeof value % 4 == 0);
    return cuda_copy_bytes(lane, KETLA_HOST, &value, address, sizeof value) ? value : T{};
}

} // namespace ketla

#endif
