// A small matrix in a thread block's shared memory, with a team of lanes for each column. Every
// function here is called by the whole thread block, and ends with a barrier.
#ifndef KETLA_BACKENDS_CUDA_RAGGED_SHEET_CUH
#define KETLA_BACKENDS_CUDA_RAGGED_SHEET_CUH

#include "backends/cuda/value.cuh"

namespace ketla {

constexpr int team_lanes = 8;

__device__ inline int team_lane() {
    return static_cast<int>(threadIdx.x % team_lanes);
}

template <typename T>
__device__ T sum_over_team(T value) {
#pragma unroll
    for (int distance = 1; distance < team_lanes; distance *= 2) {
        value = sum_over_lanes(value, distance, 2 * distance);
    }
    return value;
}

// body(item, active), a team each. The teams of a warp keep in step, and one may only keep the
// others company: it must then touch no memory.
template <typename Body>
__device__ void for_each_team(int first, int end, Body body) {
    int team = static_cast<int>(threadIdx.x / team_lanes);
    for (int item = first + team; item - team % (warp_threads / team_lanes) < end;
         item += static_cast<int>(blockDim.x / team_lanes)) {
        body(item, item < end);
    }
    __syncthreads();
}

// body(row, col)
template <typename Body>
__device__ void for_each_entry(int rows, int cols, Body body) {
    for (int i = static_cast<int>(threadIdx.x); i < rows * cols;
         i += static_cast<int>(blockDim.x)) {
        body(i % rows, i / rows);
    }
    __syncthreads();
}

template <typename V>
struct Sheet {
    using Real = typename V::Real;

    // The matrix is scaled to entries of about 1. A squared length below this counts as zero.
    static constexpr double negligible = sizeof(Real) == 4 ? 0x1p-70 : 0x1p-240;

    int rows, cols;
    V *entries;
    // For each column.
    V *heads, *diagonal;
    double *squares, *numbers;
    int *order, *pivots;

    __host__ __device__ static int64_t bytes(int64_t rows, int64_t cols) {
        return (rows + 2) * cols * sizeof(V) + cols * 2 * (sizeof(double) + sizeof(int)) +
               sizeof(double);
    }

    __device__ Sheet(void *memory, int rows, int cols)
        : rows(rows), cols(cols), entries(static_cast<V *>(memory)) {
        heads = entries + rows * cols;
        diagonal = heads + cols;
        squares = static_cast<double *>(memory) +
                  ((rows + 2) * cols * sizeof(V) + sizeof(double) - 1) / sizeof(double);
        numbers = squares + cols;
        order = reinterpret_cast<int *>(numbers + cols);
        pivots = order + cols;
    }

    __device__ V &at(int row, int col) const {
        // A function that is not inlined would otherwise use the slower generic addresses.
        __builtin_assume(__isShared(entries));
        return entries[row + col * rows];
    }

    // Of the first `height` rows.
    __device__ void measure_columns(int height) const {
        for_each_team(0, cols, [&](int col, bool active) {
            Real sum = 0;
            for (int i = team_lane(); active && i < height; i += team_lanes) {
                sum += at(i, col).square();
            }
            sum = sum_over_team(sum);
            if (active && team_lane() == 0) {
                squares[col] = sum;
            }
        });
    }

    // order[j] = the place of column j, by descending keys.
    __device__ void rank_columns(const double *keys) const {
        for_each_entry(1, cols, [&](int, int col) {
            int place = 0;
            for (int k = 0; k < cols; k++) {
                place += keys[k] > keys[col] || (keys[k] == keys[col] && k < col);
            }
            order[col] = place;
        });
    }
};

} // namespace ketla

#endif
