// Applying the chase's reflectors. A thread slides a window of one vector through its registers,
// and at each stop applies the reflectors of that step from a group of sweeps. The warps of a
// thread block take the same vectors and successive groups, each one step behind the last. The
// next groups go to another thread block, which follows in the same way, so that a few vectors fill
// the device too. Thread blocks draw their work in order, so the one that they wait for is running.
#include <climits>
#include <cuda_pipeline.h>

#include "backends/cuda/eigen/common.cuh"

namespace ketla {
namespace {

constexpr int warps = 4;
constexpr int announced_steps = 4; // at a time, since each announcement takes a fence

template <typename V>
struct Application {
    const V *reflectors;
    int64_t first, end;
    V *z;
    int64_t order, vectors, row_step;
    int *steps_done; // by the last warp of each turn, and then how many turns have been drawn
};

template <typename V, int Width>
struct Window {
    static constexpr int sweeps = 1024 / (Width * V::parts);
    static constexpr int carried = sweeps - 1;
    V rows[Width + carried];

    // `entries` is at the window's top, from which there are so many rows.
    template <int First, int End>
    __device__ void load(const V *entries, int64_t step, int height) {
#pragma unroll
        for (int i = First; i < End; i++) {
            rows[i] = i < height ? load_fresh(entries + i * step) : V{};
        }
    }

    __device__ void apply(const V (&u)[sweeps][Width]) {
        constexpr int chains = 4 / V::parts;
#pragma unroll
        for (int s = sweeps - 1; s >= 0; s--) {
            V sums[chains] = {};
#pragma unroll
            for (int i = 0; i < Width; i++) {
                sums[i % chains] = sums[i % chains].plus_product(u[s][i].conjugate(), rows[s + i]);
            }
            V dot = -(chains == 2 ? sums[0] + sums[1]
                                  : (sums[0] + sums[1]) + (sums[2 % chains] + sums[3 % chains]));
            if (sizeof(V) * Width > 256) {
                // There are too few registers to keep u, and this makes the compiler read it again.
                __syncwarp();
            }
#pragma unroll
            for (int i = 0; i < Width; i++) {
                rows[s + i] = rows[s + i].plus_product(u[s][i], dot);
            }
        }
    }

    __device__ void store_and_slide(V *entries, int64_t step, int height) {
#pragma unroll
        for (int i = 0; i < Width; i++) {
            if (i < height) {
                entries[i * step] = rows[i];
            }
        }
#pragma unroll
        for (int i = 0; i < carried; i++) {
            rows[i] = rows[Width + i];
        }
    }
};

// Starts to copy one step's reflectors. A sweep that has none there gets zeros.
template <typename V, int Sweeps, int Width>
__device__ void fetch_reflectors(const Application<V> &job, int64_t first, int step,
                                 V (&u)[Sweeps][Width]) {
    unsigned lane = threadIdx.x % warp_threads;
    const V *source =
        job.reflectors + start_of_sweep(job.order, Width, first) + step * Width + lane;
    int rows = static_cast<int>(job.order - 1 - first);
    int present = min(static_cast<int>(job.end - first), rows - step * Width);
#pragma unroll 8
    for (int s = 0; s < Sweeps; s++) {
#pragma unroll
        for (int i = 0; i < Width; i += warp_threads) {
            if (s < present) {
                __pipeline_memcpy_async(&u[s][lane + i], source + i, sizeof(V));
            } else {
                u[s][lane + i] = V{};
            }
        }
        source -= (rows - s - 1 + Width - 1) & -Width;
    }
    __pipeline_commit();
}

template <typename V, int Width>
__global__ void __launch_bounds__(warps *warp_threads) apply_kernel(Application<V> job) {
    constexpr int sweeps = Window<V, Width>::sweeps;
    __shared__ alignas(16) V reflectors[warps][sweeps][Width];
    __shared__ int drawn;
    if (threadIdx.x == 0) {
        drawn = atomicAdd(&job.steps_done[gridDim.x], 1);
    }
    __syncthreads();
    int turn = drawn, sets = static_cast<int>(divide_up(job.vectors, warp_threads));
    int warp = static_cast<int>(threadIdx.x / warp_threads);
    int64_t vector = int64_t{turn % sets} * warp_threads + threadIdx.x % warp_threads;
    int64_t leading = (job.end - 1 - job.first) / sweeps - turn / sets * warps;
    int64_t first = job.first + (leading - warp) * sweeps;
    int steps = warp <= leading ? static_cast<int>(steps_of_sweep(job.order, Width, first)) : 0;
    int64_t lowest = job.first + max(leading - (warps - 1), int64_t{0}) * sweeps;
    int ticks = static_cast<int>(steps_of_sweep(job.order, Width, lowest)) + warps - 1;
    if (steps > 0) {
        fetch_reflectors(job, first, 0, reflectors[warp]);
    }
    Window<V, Width> window;
    int ahead = turn < sets ? INT_MAX : 0;
    for (int tick = 0; tick < ticks; tick++) {
        while (threadIdx.x == 0 && ahead <= tick) {
            ahead = Flag(job.steps_done[turn - sets]).load(cuda::memory_order_acquire);
        }
        __syncthreads();
        int finished = tick - (warps - 1);
        if (threadIdx.x == blockDim.x - 1 && finished > 0 && finished % announced_steps == 0) {
            Flag(job.steps_done[turn]).store(finished, cuda::memory_order_release);
        }
        int step = tick - warp;
        if (step >= 0 && step < steps) {
            int64_t top = first + 1 + int64_t{step} * Width;
            int height = vector < job.vectors ? static_cast<int>(job.order - top) : 0;
            V *entries = job.z + top * job.row_step + vector;
            if (step == 0) {
                window.template load<0, sweeps - 1>(entries, job.row_step, height);
            }
            window.template load<sweeps - 1, sweeps - 1 + Width>(entries, job.row_step, height);
            __pipeline_wait_prior(0);
            __syncwarp();
            window.apply(reflectors[warp]);
            __syncwarp();
            if (step + 1 < steps) {
                fetch_reflectors(job, first, step + 1, reflectors[warp]);
            }
            window.store_and_slide(entries, job.row_step, height);
        }
    }
    __syncthreads();
    if (threadIdx.x == blockDim.x - 1) {
        Flag(job.steps_done[turn]).store(INT_MAX, cuda::memory_order_release);
    }
}

} // namespace
} // namespace ketla

void cuda_apply_chase(kt_lane *lane, int64_t band_width, ketla_matrix reflectors, int64_t first,
                      int64_t end, ketla_matrix z) {
    using namespace ketla;
    with_band(z.dtype, band_width, [&](auto value, auto width) {
        using V = decltype(value);
        constexpr int Width = decltype(width)::value;
        int64_t blocks = divide_up(z.cols, warp_threads) *
                         divide_up(end - first, warps * Window<V, Width>::sweeps);
        Application<V> job = {static_cast<const V *>(reflectors.data),
                              first,
                              end,
                              static_cast<V *>(z.data),
                              z.rows,
                              z.cols,
                              z.row_stride,
                              take_zeros<int>(lane, blocks + 1)};
        launch(lane, apply_kernel<V, Width>, blocks, warps * warp_threads, job);
    });
}
