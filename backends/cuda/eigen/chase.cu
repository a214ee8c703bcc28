// Chasing bulges in a pipeline (Lang, 1993). A thread block takes a sweep, and follows the one
// before it two steps behind. Thread blocks draw their sweeps in order, so the one that they wait
// for is running.
#include <climits>

#include "backends/cuda/eigen/common.cuh"

namespace ketla {
namespace {

constexpr int warps = block_threads / warp_threads;

template <typename V>
struct Chase {
    V *band;
    int64_t order;
    int64_t first, sweeps;
    V *reflectors;
    int *steps_done; // for each sweep, and then how many have been drawn
};

// The two windows of a step. Rows and columns count from the diagonal entry at their top.
template <typename V, int Width>
struct Windows {
    static constexpr int column_step = 2 * Width - 1;
    V *corner;
    int rows;

    __device__ Windows(const Chase<V> &job, int64_t top)
        : corner(job.band + top * 2 * Width),
          rows(static_cast<int>(min(job.order - top, int64_t{Width}))) {}

    __device__ V *at(int row, int col) const {
        return corner + row + col * column_step;
    }

    __device__ V entry_below(int row, int col) const {
        return row < rows ? load_fresh(at(row, col)) : V{};
    }

    __device__ V entry_beside(int row, int col) const {
        V x = row >= col ? entry_below(row, col) : entry_below(col, row);
        return row == col ? V::from({x.part[0], 0}) : x.conjugated_if(row < col);
    }
};

// A vector as long as the band is wide, of which each lane has every 32nd entry.
template <typename V, int Width>
struct Spread {
    static constexpr int depth = Width / warp_threads;
    V entries[depth];

    // Every lane must ask for the same entry.
    __device__ V entry(int index) const {
        V chosen = entries[0];
#pragma unroll
        for (int r = 1; r < depth; r++) {
            for (int i = 0; i < V::parts; i++) {
                auto kept = chosen.part[i], other = entries[r].part[i];
                chosen.part[i] = index / warp_threads == r ? other : kept;
            }
        }
        return chosen.of_lane(index % warp_threads);
    }

    __device__ Spread plus_product(const Spread &x, V factor) const {
        Spread sum;
#pragma unroll
        for (int r = 0; r < depth; r++) {
            sum.entries[r] = entries[r].plus_product(x.entries[r], factor);
        }
        return sum;
    }

    // This lane's term of the product of this vector's adjoint with x.
    __device__ V dot_in_lane(const Spread &x) const {
        V sum = entries[0].conjugate() * x.entries[0];
#pragma unroll
        for (int r = 1; r < depth; r++) {
            sum = sum.plus_product(entries[r].conjugate(), x.entries[r]);
        }
        return sum;
    }
};

// Returns u such that (I - u u^H) x = (head, 0, ...).
template <typename V, int Width>
__device__ Spread<V, Width> make_reflector(Spread<V, Width> x, V &head) {
    using Real = typename V::Real;
    bool first = threadIdx.x % warp_threads == 0;
    head = x.entry(0);
    x.entries[0] = first ? V{} : x.entries[0];
    Real tail = sum_over_lanes(x.dot_in_lane(x).part[0], 1, warp_threads);
    if (is_negligible(tail)) {
        return {};
    }
    bool headless = is_negligible(head.square());
    Real size = headless ? 0 : V::parts == 1 ? fabs(head.part[0]) : sqrt(head.square());
    Real norm = sqrt(size * size + tail);
    V phase = headless ? V::from({1, 0}) : head.map([=](Real part) {
        return V::parts == 1 ? copysign(Real{1}, part) : part / size;
    });
    head = phase * -norm;
    Real length = sqrt(norm * (norm + size));
    x.entries[0] = first ? phase * (norm + size) : x.entries[0];
#pragma unroll
    for (int r = 0; r < x.depth; r++) {
        x.entries[r] = x.entries[r].map([=](Real part) { return part / length; });
    }
    return x;
}

// Returns a window times a vector, of which each warp has its own columns and their entries.
template <typename V, int Width, int Columns>
__device__ Spread<V, Width> multiply_rows(const Spread<V, Width> (&window)[Columns],
                                          const V (&vector)[Columns], V (&partial)[warps][Width]) {
    Spread<V, Width> sum = {};
#pragma unroll
    for (int q = 0; q < Columns; q++) {
        sum = sum.plus_product(window[q], vector[q]);
    }
    unsigned lane = threadIdx.x % warp_threads;
#pragma unroll
    for (int r = 0; r < sum.depth; r++) {
        partial[threadIdx.x / warp_threads][lane + r * warp_threads] = sum.entries[r];
    }
    __syncthreads();
#pragma unroll
    for (int r = 0; r < sum.depth; r++) {
        unsigned row = lane + r * warp_threads;
        V halves[2] = {partial[0][row], partial[1][row]};
        for (int warp = 2; warp < warps; warp++) {
            halves[warp % 2] = halves[warp % 2] + partial[warp][row];
        }
        sum.entries[r] = halves[0] + halves[1];
    }
    return sum;
}

// Applies the last reflector u to the window under it, which makes a bulge; clears the bulge's
// first column with a new one; and applies that to the rest of the window and to the diagonal
// window beside it. Before a sweep's first step, u is zero.
template <typename V, int Width>
__device__ void run_step(const Chase<V> &job, int64_t sweep, int64_t step, Spread<V, Width> &u) {
    using Vector = Spread<V, Width>;
    constexpr int columns = Width / warps; // of a window, for each warp
    __shared__ V partial[2][warps][Width];
    int lane = static_cast<int>(threadIdx.x % warp_threads);
    int own = static_cast<int>(threadIdx.x / warp_threads) * columns;
    Windows<V, Width> windows(job, sweep + 1 + step * Width);
    int left = step == 0 ? -1 : -Width;
    Vector x, below[columns], diagonal[columns];
    V across[columns];
#pragma unroll
    for (int r = 0; r < x.depth; r++) {
        int row = lane + r * warp_threads;
        x.entries[r] = windows.entry_below(row, left);
#pragma unroll
        for (int q = 0; q < columns; q++) {
            below[q].entries[r] = step > 0 ? windows.entry_below(row, left + own + q) : V{};
            diagonal[q].entries[r] = windows.entry_beside(row, own + q);
        }
    }
#pragma unroll
    for (int q = 0; q < columns; q++) {
        across[q] = u.entry(own + q);
    }
    V u_first = u.entry(0);
    Vector y = multiply_rows(below, across, partial[0]);
    V head;
    u = make_reflector(x.plus_product(y, -u_first.conjugate()), head);
#pragma unroll
    for (int q = 0; q < columns; q++) {
        below[q] = below[q].plus_product(y, -across[q].conjugate());
        across[q] = u.entry(own + q);
    }
    Vector p = multiply_rows(diagonal, across, partial[1]);
    auto half = sum_over_lanes(u.dot_in_lane(p).part[0], 1, warp_threads) / 2;
    V terms[columns];
#pragma unroll
    for (int q = 0; q < columns; q++) {
        terms[q] = u.dot_in_lane(below[q]);
    }
    V dots = sum_each_over_lanes(terms);
    Vector w = p.plus_product(u, V::from({-half, 0}));
#pragma unroll
    for (int q = 0; q < columns; q++) {
        Vector beside = diagonal[q]
                            .plus_product(u, -w.entry(own + q).conjugate())
                            .plus_product(w, -across[q].conjugate());
        Vector under = below[q].plus_product(u, -dots.of_lane(q));
#pragma unroll
        for (int r = 0; r < x.depth; r++) {
            int row = lane + r * warp_threads;
            if (row < windows.rows && own + q <= row) {
                *windows.at(row, own + q) = beside.entries[r];
            }
            if (row < windows.rows && (step > 0 || own + q == 0)) {
                *windows.at(row, left + own + q) = own + q > 0 ? under.entries[r]
                                                   : row == 0  ? head
                                                               : V{};
            }
        }
    }
    if (job.reflectors != nullptr && own == 0) {
        V *kept = job.reflectors + start_of_sweep(job.order, Width, sweep) + step * Width;
#pragma unroll
        for (int r = 0; r < x.depth; r++) {
            kept[lane + r * warp_threads] = u.entries[r];
        }
    }
}

template <typename V, int Width>
__global__ void __launch_bounds__(block_threads, sizeof(V) * Width <= 256 ? 3 : 2)
    chase_kernel(Chase<V> job) {
    __shared__ int drawn;
    for (;;) {
        if (threadIdx.x == 0) {
            drawn = atomicAdd(&job.steps_done[job.sweeps], 1);
        }
        __syncthreads();
        int turn = drawn;
        if (turn >= job.sweeps) {
            return;
        }
        int steps = static_cast<int>(steps_of_sweep(job.order, Width, job.first + turn));
        int ahead = turn == 0 ? INT_MAX : 0;
        Spread<V, Width> u = {};
        for (int step = 0; step < steps; step++) {
            // One thread waits while another still announces the last step.
            while (threadIdx.x == warp_threads && ahead < step + 2) {
                ahead = Flag(job.steps_done[turn - 1]).load(cuda::memory_order_acquire);
            }
            __syncthreads();
            run_step(job, job.first + turn, step, u);
            __syncthreads();
            if (threadIdx.x == 0) {
                Flag(job.steps_done[turn])
                    .store(step + 1 < steps ? step + 1 : INT_MAX, cuda::memory_order_release);
            }
        }
    }
}

} // namespace
} // namespace ketla

void cuda_chase(kt_lane *lane, ketla_matrix band, int64_t first, int64_t end,
                ketla_matrix reflectors) {
    using namespace ketla;
    int64_t sweeps = end - first;
    int *steps_done = take_zeros<int>(lane, sweeps + 1);
    with_band(band.dtype, band.rows / 2, [&](auto value, auto width) {
        using V = decltype(value);
        Chase<V> job = {static_cast<V *>(band.data),
                        band.cols,
                        first,
                        sweeps,
                        reflectors.cols > 0 ? static_cast<V *>(reflectors.data) : nullptr,
                        steps_done};
        launch(lane, chase_kernel<V, decltype(width)::value>,
               kt_min(sweeps, steps_of_sweep(band.cols, width, first) / 2 + 2), block_threads, job);
    });
}
