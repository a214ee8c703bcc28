// What the kernels for tridiagonal and band matrices share.
#ifndef KETLA_BACKENDS_CUDA_EIGEN_COMMON_CUH
#define KETLA_BACKENDS_CUDA_EIGEN_COMMON_CUH

#include <cuda/atomic>

#include "backends/cuda/eigen/slots.h"
#include "backends/cuda/value.cuh"
#include "backends/cuda/work.cuh"

namespace ketla {

constexpr int band_width = CUDA_BAND_WIDTH;
static_assert(band_width == warp_threads, "a warp spans the narrow band");

struct Tridiagonal {
    const double *d, *e;
    int64_t order;

    Tridiagonal(ketla_matrix t)
        : d(static_cast<const double *>(t.data)), e(d + kt_leading(t)), order(t.rows) {}
};

// In a safely scaled matrix a square below this is nothing, and one above it has all its digits.
__device__ inline bool is_negligible(float square) {
    return square <= 0x1p-100F;
}

__device__ inline bool is_negligible(double square) {
    return square <= 0x1p-900;
}

// LAPACK's larfg: v is `scale` times the tail, and the head is real but for a negligible part.
template <typename V>
struct Reflector {
    V head, tau, scale;

    __device__ Reflector(V alpha, typename V::Real tail) : head(alpha), tau(), scale() {
        if (!is_negligible(tail + alpha.number().im * alpha.number().im)) {
            auto beta = -copysign(sqrt(alpha.square() + tail), alpha.part[0]);
            head = V::from({beta, 0});
            V difference = alpha - head;
            auto square = difference.square();
            tau = difference.map([=](auto part) { return -part / beta; });
            scale = V::parts == 1
                        ? V::from({1 / difference.part[0], 0})
                        : difference.conjugate().map([=](auto part) { return part / square; });
        }
    }
};

// The steps of a sweep of the chase, each with a reflector I - u u^H.
__host__ __device__ inline int64_t steps_of_sweep(int64_t order, int width, int64_t sweep) {
    return divide_up(order - 1 - sweep, width);
}

// Where its first u is kept. The later sweeps come before it.
__device__ inline int64_t start_of_sweep(int64_t order, int width, int64_t sweep) {
    return width * kt_chase_reflectors(order - 2 - sweep, width);
}

// Calls body(Value{}, width) with the band's width as a constant. Only real types have a wide band.
template <typename Body>
void with_band(ketla_dtype dtype, int64_t width, Body body) {
    with_value(dtype, [&](auto value) {
        if constexpr (decltype(value)::parts == 1) {
            if (width == CUDA_WIDE_BAND_WIDTH) {
                return body(value, std::integral_constant<int, CUDA_WIDE_BAND_WIDTH>{});
            }
        }
        body(value, std::integral_constant<int, band_width>{});
    });
}

// How far a thread block has come, for the one that follows it.
using Flag = cuda::atomic_ref<int, cuda::thread_scope_device>;

// Past the first level of cache, which other thread blocks' writes do not reach.
template <typename V>
__device__ V load_fresh(const V *address) {
    return load_as_word(address, [](const auto *word) { return __ldcg(word); });
}

} // namespace ketla

#endif
