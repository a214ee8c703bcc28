// Householder QR of a sheet. Reflector j is I - v v^H / (length |head|), where v is heads[j] on top
// of what stays under the diagonal, and length = |diagonal[j]| is that of the column.
#ifndef KETLA_BACKENDS_CUDA_RAGGED_HOUSEHOLDER_CUH
#define KETLA_BACKENDS_CUDA_RAGGED_HOUSEHOLDER_CUH

#include "backends/cuda/ragged/sheet.cuh"

namespace ketla {

// Applies reflector j to the columns after it and before `end`. With `measure`, it leaves the
// squares of what they have below row j.
template <typename V>
__device__ void apply_reflector(const Sheet<V> &a, int height, int j, V head,
                                typename V::Real weight, int end, bool measure) {
    for_each_team(j + 1, end, [&](int col, bool active) {
        int stop = active ? height : 0;
        V dot = {};
        for (int i = j + team_lane(); i < stop; i += team_lanes) {
            dot = dot.plus_product((i == j ? head : a.at(i, j)).conjugate(), a.at(i, col));
        }
        dot = sum_over_team(dot) * -weight;
        typename V::Real square = 0;
        for (int i = j + team_lane(); i < stop; i += team_lanes) {
            V x = a.at(i, col) = a.at(i, col).plus_product(i == j ? head : a.at(i, j), dot);
            square += i > j ? x.square() : 0;
        }
        square = measure ? sum_over_team(square) : 0;
        if (measure && active && team_lane() == 0) {
            a.squares[col] = square;
        }
    });
}

// Brings the longest of the remaining columns to place j.
template <typename V>
__device__ void take_pivot(const Sheet<V> &a, int j) {
    int lane = static_cast<int>(threadIdx.x % warp_threads);
    int best = j;
    for (int col = j + lane; col < a.cols; col += warp_threads) {
        best = a.squares[col] > a.squares[best] ? col : best;
    }
    for (int distance = 1; distance < warp_threads; distance *= 2) {
        int other = __shfl_xor_sync(whole_warp, best, distance);
        best = a.squares[other] > a.squares[best] ||
                       (a.squares[other] == a.squares[best] && other < best)
                   ? other
                   : best;
    }
    auto swap = [](auto &x, auto &y) {
        auto kept = x;
        x = y;
        y = kept;
    };
    __syncthreads();
    for_each_entry(best != j ? a.rows : 0, 1, [&](int i, int) {
        swap(a.at(i, j), a.at(i, best));
        if (i == 0) {
            swap(a.squares[j], a.squares[best]);
            swap(a.pivots[j], a.pivots[best]);
        }
    });
}

// Of the first `height` rows. R's diagonal goes to a.diagonal, and each reflector's weight to
// a.numbers.
template <typename V>
__device__ __noinline__ void reflect(const Sheet<V> a, int height, bool pivoting) {
    using Real = typename V::Real;
    a.measure_columns(height);
    for (int j = 0; j < min(height, a.cols); j++) {
        if (pivoting) {
            take_pivot(a, j);
        }
        V alpha = a.at(j, j);
        bool vanishes = a.squares[j] <= a.negligible;
        bool headless = alpha.square() <= a.negligible * 0x1p-50;
        Real length = vanishes ? 0 : sqrt(static_cast<Real>(a.squares[j]));
        Real size = headless ? 0 : V::parts == 1 ? fabs(alpha.part[0]) : sqrt(alpha.square());
        V phase = headless ? V::from({1, 0}) : alpha.map([=](Real part) {
            return V::parts == 1 ? copysign(Real{1}, part) : part / size;
        });
        V head = phase * (length + size);
        Real weight = vanishes ? 0 : 1 / (length * (length + size));
        if (threadIdx.x == 0) {
            a.heads[j] = head;
            a.diagonal[j] = phase * -length;
            a.numbers[j] = weight;
        }
        apply_reflector(a, height, j, head, weight, a.cols, true);
    }
}

// What makes R's diagonal entry j real and positive when its row is divided by it.
template <typename V>
__device__ V phase_of_row(const Sheet<V> &a, int j) {
    V entry = a.diagonal[j];
    auto size = sqrt(entry.square());
    return size == 0 ? V::from({1, 0}) : entry.map([=](auto part) {
        return V::parts == 1 ? copysign(decltype(part){1}, part) : part / size;
    });
}

// Overwrites the reflectors by the Q of that R.
template <typename V>
__device__ __noinline__ void expand_reflectors(const Sheet<V> a, int height) {
    using Real = typename V::Real;
    int count = min(height, a.cols);
    for (int j = count - 1; j >= 0; j--) {
        V head = a.heads[j];
        Real weight = static_cast<Real>(a.numbers[j]);
        apply_reflector(a, height, j, head, weight, count, false);
        for_each_entry(height, 1, [&](int i, int) {
            V unit = i == j ? V::from({1, 0}) : V{};
            a.at(i, j) =
                i < j ? V{}
                      : unit.plus_product(i == j ? head : a.at(i, j), head.conjugate() * -weight) *
                            phase_of_row(a, j);
        });
    }
}

// Keeps each column's direction as far as those before it allow, and completes any that vanish.
template <typename V>
__device__ void orthonormalize(const Sheet<V> &a, int height) {
    reflect(a, height, false);
    expand_reflectors(a, height);
}

} // namespace ketla

#endif
