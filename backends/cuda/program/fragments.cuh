// A warp's share of a tile of a product, in registers. It is made of fragments of 16 x 8 entries,
// laid out as the tensor cores want them: a thread has two neighbouring entries in each of two
// rows. The warps' fragments interleave, so that all warps have less to do in a tile that is not
// whole.
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_FRAGMENTS_CUH
#define KETLA_BACKENDS_CUDA_PROGRAM_FRAGMENTS_CUH

#include "backends/cuda/program/panels.cuh"

namespace ketla {

constexpr int fragment_rows = 16, fragment_cols = 8, fragment_terms = 8;

#if __CUDA_ARCH__ >= 800
constexpr bool has_tensor_cores = true;
#else
constexpr bool has_tensor_cores = false;
#endif

// Adds a b to one part of a fragment. The operands are indexed by half of the rows, and half of the
// terms.
template <typename V>
__device__ void multiply_add(V (&c)[2][2], int part, const double (&a)[2][2],
                             const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(c[0][0].part[part]), "+d"(c[0][1].part[part]), "+d"(c[1][0].part[part]),
          "+d"(c[1][1].part[part])
        : "d"(a[0][0]), "d"(a[1][0]), "d"(a[0][1]), "d"(a[1][1]), "d"(b[0]), "d"(b[1]));
#elif __CUDA_ARCH__ >= 800
    for (int k = 0; k < 2; k++) {
        for (int half = 0; half < 2; half++) {
            asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                : "+d"(c[half][0].part[part]), "+d"(c[half][1].part[part])
                : "d"(a[half][k]), "d"(b[k]));
        }
    }
#endif
}

// Flipping the bit keeps the work off the units that multiply.
__device__ inline double negated_if(bool negated, double x) {
    return __hiloint2double(__double2hiint(x) ^ (negated ? INT32_MIN : 0), __double2loint(x));
}

// How a factor's panels are read.
struct Reading {
    bool along_terms, conjugated;
    int extent; // how many of the tile's rows or columns exist
};

template <typename V, typename Shape>
struct Fragments {
    static constexpr int row_gap = Shape::warps_down * fragment_rows;
    static constexpr int col_gap = Shape::warps_across * fragment_cols;
    static constexpr int down = Shape::rows / row_gap, across = Shape::cols / col_gap;
    static constexpr int half_rows = fragment_rows / 2;

    V sums[down][across][2][2] = {};

    __device__ static int first_row() {
        return static_cast<int>(threadIdx.x / warp_threads % Shape::warps_down * fragment_rows) +
               lane_in_warp() / patch;
    }

    __device__ static int warps_col() {
        return static_cast<int>(threadIdx.x / warp_threads / Shape::warps_down * fragment_cols);
    }

    __device__ static int first_col() {
        return warps_col() + lane_in_warp() % patch * 2;
    }

    // Adds the products of fragment_terms terms, from where the two pointers stand in the panels.
    __device__ void add(const V *a, const V *b, Reading of_a, Reading of_b) {
        if constexpr (!has_tensor_cores || std::is_same_v<typename V::Real, float>) {
            add_by_threads(a, b, of_a, of_b);
        } else if (of_a.extent > Shape::rows - row_gap && of_b.extent > Shape::cols - col_gap) {
            add_on_tensor_cores<true>(a, b, of_a, of_b);
        } else {
            add_on_tensor_cores<false>(a, b, of_a, of_b);
        }
    }

    template <bool Whole>
    __device__ void add_on_tensor_cores(const V *a, const V *b, Reading of_a, Reading of_b) {
        int term = lane_in_warp() % patch;
        a += Panel<V>::place(first_row(), term, of_a.along_terms);
        b += Panel<V>::place(warps_col() + lane_in_warp() / patch, term, of_b.along_terms);
        double b_re[across][2], b_im[across][2];
#pragma unroll
        for (int j = 0; j < across; j++) {
            for (int k = 0; k < 2; k++) {
                Number<double> y = V(b[Panel<V>::offset(j * col_gap, k * patch)]).number();
                b_re[j][k] = y.re;
                b_im[j][k] = negated_if(of_b.conjugated, y.im);
            }
        }
#pragma unroll
        for (int i = 0; i < down; i++) {
            if (!Whole && i * row_gap >= of_a.extent) {
                break;
            }
            double a_re[2][2], a_im[2][2], minus_a_im[2][2];
            for (int half = 0; half < 2; half++) {
                for (int k = 0; k < 2; k++) {
                    int offset = Panel<V>::offset(i * row_gap + half * half_rows, k * patch);
                    Number<double> x = V(a[offset]).number();
                    a_re[half][k] = x.re;
                    a_im[half][k] = negated_if(of_a.conjugated, x.im);
                    minus_a_im[half][k] = negated_if(!of_a.conjugated, x.im);
                }
            }
#pragma unroll
            for (int j = 0; j < across; j++) {
                if (!Whole && j * col_gap >= of_b.extent) {
                    break;
                }
                multiply_add(sums[i][j], 0, a_re, b_re[j]);
                if constexpr (V::parts == 2) {
                    multiply_add(sums[i][j], 1, a_re, b_im[j]);
                    multiply_add(sums[i][j], 0, minus_a_im, b_im[j]);
                    multiply_add(sums[i][j], 1, a_im, b_re[j]);
                }
            }
        }
    }

    __device__ void add_by_threads(const V *a, const V *b, Reading of_a, Reading of_b) {
        // Double precision comes here only on cards where it is slow anyway.
        constexpr int unrolled = std::is_same_v<typename V::Real, float> ? fragment_terms : 1;
#pragma unroll unrolled
        for (int term = 0; term < fragment_terms; term++) {
            const V *column = a + Panel<V>::place(first_row(), term, of_a.along_terms);
            V x[down][2];
#pragma unroll
            for (int i = 0; i < 2 * down; i++) {
                V entry = column[Panel<V>::offset(i / 2 * row_gap + i % 2 * half_rows, 0)];
                x[i / 2][i % 2] = entry.conjugated_if(of_a.conjugated);
            }
#pragma unroll
            for (int j = 0; j < 2 * across; j++) {
                const V *row = b + Panel<V>::place(first_col() + j % 2, term, of_b.along_terms);
                V y = V(row[Panel<V>::offset(j / 2 * col_gap, 0)]).conjugated_if(of_b.conjugated);
#pragma unroll
                for (int i = 0; i < 2 * down; i++) {
                    V &sum = sums[i / 2][j / 2][i % 2][j % 2];
                    sum = sum.plus_product(x[i / 2][i % 2], y);
                }
            }
        }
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
