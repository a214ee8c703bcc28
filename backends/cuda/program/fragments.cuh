// A warp's share of a tile of a product, in registers. It is made of fragments of 16 x 8 entries,
// laid out as the tensor cores want them: a thread has two neighbouring entries in each of two
// rows. The warps' fragments interleave, so that all warps have less to do in a tile that is not
// whole.
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_FRAGMENTS_CUH
#define KETLA_BACKENDS_CUDA_PROGRAM_FRAGMENTS_CUH

#include "backends/cuda/program/records.cuh"

namespace ketla {

constexpr int fragment_rows = 16, fragment_cols = 8, fragment_terms = 8;
constexpr int quad = 4; // the threads that share a row of a fragment

template <typename V, typename Shape>
struct Fragments {
    static constexpr int row_gap = Shape::warps_down * fragment_rows;
    static constexpr int col_gap = Shape::warps_across * fragment_cols;
    static constexpr int down = Shape::rows / row_gap, across = Shape::cols / col_gap;
    static constexpr int half_rows = fragment_rows / 2;

    V sums[down][across][2][2] = {};

    __device__ static int first_row() {
        return static_cast<int>(threadIdx.x / warp_threads % Shape::warps_down * fragment_rows) +
               lane_in_warp() / quad;
    }

    __device__ static int warps_col() {
        return static_cast<int>(threadIdx.x / warp_threads / Shape::warps_down * fragment_cols);
    }

    __device__ static int first_col() {
        return warps_col() + lane_in_warp() % quad * 2;
    }

    // Sets c = factor (the sums) + kept c, for a tile of so many rows and columns.
    __device__ void write(Factor<V> factor, Factor<V> kept, V *c, int64_t row_stride, int rows,
                          int cols) const {
        struct alignas(sizeof(V) < 16 ? 2 * sizeof(V) : 16) Pair {
            V entries[2];
        };
        bool paired = sizeof(V) < 16 && reinterpret_cast<uintptr_t>(c) % sizeof(Pair) == 0 &&
                      row_stride % 2 == 0;
        cols -= first_col();
#pragma unroll
        for (int i = 0; i < 2 * down; i++) {
            int row = first_row() + i / 2 * row_gap + i % 2 * half_rows;
            if (row >= rows) {
                break;
            }
            V *line = c + row * row_stride + first_col();
            Pair values[across];
#pragma unroll
            for (int j = 0; j < 2 * across; j++) {
                values[j / 2].entries[j % 2] = factor * sums[i / 2][j / 2][i % 2][j % 2];
            }
            if (!kept.is_zero()) {
#pragma unroll
                for (int j = 0; j < 2 * across; j++) {
                    int col = j / 2 * col_gap + j % 2;
                    V &value = values[j / 2].entries[j % 2];
                    value = value + kept * (col < cols ? line[col] : V{});
                }
            }
#pragma unroll
            for (int j = 0; j < across; j++) {
                int col = j * col_gap;
                bool together = paired && col + 1 < cols;
                if (together) {
                    *reinterpret_cast<Pair *>(line + col) = values[j];
                }
                for (int k = 0; k < 2; k++) {
                    if (!together && col + k < cols) {
                        line[col + k] = values[j].entries[k];
                    }
                }
            }
        }
    }
};

} // namespace ketla

#endif
