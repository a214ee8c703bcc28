// Two ways to add the product of a step's panels to a warp's fragments. Each takes a step in
// several rounds, between which the caller starts the copies for a later step.
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_MULTIPLIERS_CUH
#define KETLA_BACKENDS_CUDA_PROGRAM_MULTIPLIERS_CUH

#include "backends/cuda/program/fragments.cuh"
#include "backends/cuda/program/panels.cuh"

namespace ketla {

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

// A round loads the operands for one row of fragments and half of the step's terms. It multiplies
// those of the round before, so that the tensor cores wait neither for loads nor for barriers.
template <typename V, typename Shape>
struct TensorMultiplier {
    using Sums = Fragments<V, Shape>;
    static constexpr int rounds = step_terms / fragment_terms * Sums::down;
    static_assert(Sums::row_gap % square == 0 && Sums::col_gap % square == 0);

    Sums &own;
    Reading of_a, of_b;
    Place<V> a_places[step_terms / quad][2], b_places[step_terms / quad];
    V a[2][2] = {}, b[Sums::across][2] = {};
    bool is_due = false; // whether those operands add anything

    __device__ TensorMultiplier(Sums &own, Reading of_a, Reading of_b)
        : own(own), of_a(of_a), of_b(of_b) {
#pragma unroll
        for (int k = 0; k < step_terms / quad; k++) {
            int term = k * quad + lane_in_warp() % quad;
            for (int half = 0; half < 2; half++) {
                int row = Sums::first_row() + half * Sums::half_rows;
                a_places[k][half] = Place<V>(place_of<V>(row, term, of_a.along_terms));
            }
            int col = Sums::warps_col() + lane_in_warp() / quad;
            b_places[k] = Place<V>(place_of<V>(col, term, of_b.along_terms));
        }
    }

    // The step has so many terms, which may be none.
    __device__ void take_round(int round, V *a_panel, V *b_panel, int terms) {
        int i = round % Sums::down, first_term = round / Sums::down * fragment_terms;
        V next_a[2][2], next_b[Sums::across][2];
#pragma unroll
        for (int k = 0; k < 2; k++) {
            int group = first_term / quad + k;
            for (int half = 0; half < 2; half++) {
                next_a[half][k] = a_places[group][half].in(a_panel)[square_of(i * Sums::row_gap)];
            }
            for (int j = 0; j < Sums::across; j++) {
                next_b[j][k] =
                    i == 0 ? b_places[group].in(b_panel)[square_of(j * Sums::col_gap)] : b[j][k];
            }
        }
        multiply((i + Sums::down - 1) % Sums::down);
#pragma unroll
        for (int k = 0; k < 2; k++) {
            for (int half = 0; half < 2; half++) {
                a[half][k] = next_a[half][k];
            }
            for (int j = 0; j < Sums::across; j++) {
                b[j][k] = next_b[j][k];
            }
        }
        is_due = first_term < terms && i * Sums::row_gap < of_a.extent;
    }

    __device__ void finish() {
        multiply(Sums::down - 1);
    }

    __device__ void multiply(int i) {
        if (!is_due) {
            return;
        }
        double a_re[2][2], a_im[2][2], minus_a_im[2][2];
#pragma unroll
        for (int n = 0; n < 4; n++) {
            Number<double> x = a[n / 2][n % 2].number();
            a_re[n / 2][n % 2] = x.re;
            a_im[n / 2][n % 2] = negated_if(of_a.conjugated, x.im);
            minus_a_im[n / 2][n % 2] = negated_if(!of_a.conjugated, x.im);
        }
#pragma unroll
        for (int j = 0; j < Sums::across; j++) {
            if (j > 0 && j * Sums::col_gap >= of_b.extent) {
                break;
            }
            const double b_re[2] = {b[j][0].number().re, b[j][1].number().re};
            multiply_add(own.sums[i][j], 0, a_re, b_re);
            if constexpr (V::parts == 2) {
                const double b_im[2] = {negated_if(of_b.conjugated, b[j][0].number().im),
                                        negated_if(of_b.conjugated, b[j][1].number().im)};
                multiply_add(own.sums[i][j], 1, a_re, b_im);
                multiply_add(own.sums[i][j], 0, minus_a_im, b_im);
                multiply_add(own.sums[i][j], 1, a_im, b_re);
            }
        }
    }
};

// Each thread multiplies for its own entries. In single precision, it moves its sums to totals in
// double precision after each stretch of steps.
template <typename V, typename Shape>
struct ThreadMultiplier {
    using Sums = Fragments<V, Shape>;
    static constexpr int rounds = 2, round_terms = step_terms / rounds;
    static constexpr int rows = 2 * Sums::down, cols = 2 * Sums::across;
    static constexpr bool is_single = std::is_same_v<typename V::Real, float>;
    static constexpr unsigned stretch_steps = 64;

    Sums &own;
    Reading of_a, of_b;
    typename V::Wide totals[rows][cols] = {};
    uint64_t steps = 0;
    Place<V> a_places[2], b_places[2];

    __device__ ThreadMultiplier(Sums &own, Reading of_a, Reading of_b)
        : own(own), of_a(of_a), of_b(of_b) {
        for (int i = 0; i < 2; i++) {
            a_places[i] =
                Place<V>(place_of<V>(Sums::first_row() + i * Sums::half_rows, 0, of_a.along_terms));
            b_places[i] = Place<V>(place_of<V>(Sums::first_col() + i, 0, of_b.along_terms));
        }
    }

    __device__ V &sum(int i, int j) {
        return own.sums[i / 2][j / 2][i % 2][j % 2];
    }

    __device__ void take_round(int round, V *a_panel, V *b_panel, int terms) {
        if (round * round_terms >= terms) {
            return;
        }
        // Double precision comes here only on cards where it is slow anyway.
        constexpr int unrolled = is_single ? round_terms : 1;
#pragma unroll unrolled
        for (int k = 0; k < round_terms; k++) {
            add_term(round * round_terms + k, a_panel, b_panel);
        }
        if (is_single && round == rounds - 1 && ++steps % stretch_steps == 0) {
#pragma unroll
            for (int n = 0; n < rows * cols; n++) {
                totals[n / cols][n % cols] = total(n / cols, n % cols);
                sum(n / cols, n % cols) = {};
            }
        }
    }

    __device__ void add_term(int term, V *a_panel, V *b_panel) {
        V x[rows];
#pragma unroll
        for (int i = 0; i < rows; i++) {
            const V *column = a_places[i % 2].in(a_panel, place_of<V>(0, term, of_a.along_terms));
            x[i] = V(column[square_of(i / 2 * Sums::row_gap)]).conjugated_if(of_a.conjugated);
        }
#pragma unroll
        for (int j = 0; j < cols; j++) {
            const V *row = b_places[j % 2].in(b_panel, place_of<V>(0, term, of_b.along_terms));
            V y = V(row[square_of(j / 2 * Sums::col_gap)]).conjugated_if(of_b.conjugated);
#pragma unroll
            for (int i = 0; i < rows; i++) {
                sum(i, j) = sum(i, j).plus_product(x[i], y);
            }
        }
    }

    __device__ typename V::Wide total(int i, int j) {
        return totals[i][j] + sum(i, j).widened();
    }

    __device__ void finish() {
        if (is_single && steps >= stretch_steps) {
#pragma unroll
            for (int n = 0; n < rows * cols; n++) {
                sum(n / cols, n % cols) = V::rounded(total(n / cols, n % cols));
            }
        }
    }
};

template <typename V, typename Shape>
using Multiplier = std::conditional_t<has_tensor_cores && std::is_same_v<typename V::Real, double>,
                                      TensorMultiplier<V, Shape>, ThreadMultiplier<V, Shape>>;

} // namespace ketla

#endif
