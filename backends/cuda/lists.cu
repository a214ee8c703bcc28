// Lists of work go from the host to the device without a wait for the stream.
#include <cstring>

#include "backends/cuda/device_view.cuh"

namespace ketla {
namespace {

// Every driver for CUDA 13 allows a kernel 32 KB of arguments. Older ones may allow only 4 KB.
constexpr int parcel_words = CUDART_VERSION >= 13000 ? 8000 : 1000;

struct Parcel {
    uint32_t words[parcel_words];
};

__global__ void unpack_kernel(const __grid_constant__ Parcel parcel, int count, uint32_t *target) {
    int i = static_cast<int>(blockIdx.x * block_threads + threadIdx.x);
    if (i < count) {
        target[i] = parcel.words[i];
    }
}

} // namespace
} // namespace ketla

using namespace ketla;

// Loading a kernel waits for the device. This one is first needed when the stream has fallen far
// behind, so the probe loads it in advance.
cudaError_t cuda_probe_kernels(void) {
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, unpack_kernel);
}

// CUDA copies a kernel's arguments at the launch, and a graph keeps its own copy of them. So they
// carry whatever the mailbox cannot take.
void cuda_upload_list(kt_lane *lane, void *target, const void *list, int64_t bytes) {
    if (lane->status != KETLA_OK || bytes == 0 || cuda_post(lane, target, list, bytes)) {
        return;
    }
    Parcel parcel = {};
    int64_t words = bytes / sizeof(uint32_t);
    for (int64_t first = 0; first < words && lane->status == KETLA_OK; first += parcel_words) {
        int count = static_cast<int>(kt_min(parcel_words, words - first));
        memcpy(parcel.words, static_cast<const uint32_t *>(list) + first, count * sizeof(uint32_t));
        launch(lane, unpack_kernel, divide_up(count, block_threads), block_threads, parcel, count,
               static_cast<uint32_t *>(target) + first);
    }
}
