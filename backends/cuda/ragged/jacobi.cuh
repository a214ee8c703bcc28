// One-sided Jacobi (Hestenes) on the square top of a sheet, with the pairs of a round-robin at
// once.
#ifndef KETLA_BACKENDS_CUDA_RAGGED_JACOBI_CUH
#define KETLA_BACKENDS_CUDA_RAGGED_JACOBI_CUH

#include "backends/cuda/ragged/sheet.cuh"

namespace ketla {

// Gives whether the two columns had to be rotated.
template <typename V>
__device__ bool rotate_pair(const Sheet<V> &a, int p, int q, bool active) {
    using Real = typename V::Real;
    constexpr double tolerance = 4 * (sizeof(Real) == 4 ? FLT_EPSILON : DBL_EPSILON);
    int stop = active ? a.cols : 0;
    V *x = &a.at(0, p), *y = &a.at(0, q);
    Value<Real, 2> squares = {};
    V dot = {};
    auto measure = [&](V left, V right) {
        squares = squares + Value<Real, 2>{{left.square(), right.square()}};
        dot = dot.plus_product(left.conjugate(), right);
    };
    // Shared memory sets the pace, so the top of both columns stays in registers until it is
    // rotated.
    constexpr int held = sizeof(V) == 16 ? 4 : 10;
    V lefts[held], rights[held];
#pragma unroll
    for (int k = 0; k < held; k++) {
        int i = team_lane() + k * team_lanes;
        lefts[k] = i < stop ? x[i] : V{};
        rights[k] = i < stop ? y[i] : V{};
    }
#pragma unroll
    for (int k = 0; k < held && k * team_lanes < a.cols; k++) {
        measure(lefts[k], rights[k]);
    }
#pragma unroll 2
    for (int i = team_lane() + held * team_lanes; i < stop; i += team_lanes) {
        measure(x[i], y[i]);
    }
    squares = sum_over_team(squares);
    Number<double> coupling = convert<double>(sum_over_team(dot).number());
    double first = squares.part[0], second = squares.part[1];
    double strength = coupling.re * coupling.re + coupling.im * coupling.im;
    if (fmin(first, second) <= a.negligible || strength <= tolerance * tolerance * first * second) {
        return false;
    }
    // The tangent is `ratio` times the coupling, which carries the phase.
    double half_gap = (second - first) / 2;
    double ratio = 1 / (half_gap + copysign(sqrt(half_gap * half_gap + strength), half_gap));
    double cosine = rsqrt(1 + ratio * ratio * strength);
    Real c = static_cast<Real>(cosine);
    V s = V::from(
        convert<Real>(Number<double>{cosine * ratio * coupling.re, cosine * ratio * coupling.im}));
    auto rotate = [&](int i, V left, V right) {
        x[i] = (left * c).plus_product(-s.conjugate(), right);
        y[i] = (right * c).plus_product(s, left);
    };
#pragma unroll
    for (int k = 0; k < held; k++) {
        int i = team_lane() + k * team_lanes;
        if (i < stop) {
            rotate(i, lefts[k], rights[k]);
        }
    }
#pragma unroll 2
    for (int i = team_lane() + held * team_lanes; i < stop; i += team_lanes) {
        rotate(i, x[i], y[i]);
    }
    return true;
}

// Makes the columns orthogonal, leaves their squares, and gives whether it converged.
template <typename V>
__device__ __noinline__ bool orthogonalize(const Sheet<V> a) {
    constexpr int most_sweeps = 60;
    int rounds = (a.cols - 1) | 1;
    bool rotated = true;
    for (int sweep = 0; sweep < most_sweeps && rotated; sweep++) {
        rotated = false;
        for (int round = 0; round < rounds; round++) {
            for_each_team(0, (rounds + 1) / 2, [&](int pair, bool active) {
                int p = round + pair - (round + pair >= rounds ? rounds : 0);
                int q = pair == 0 ? rounds : round - pair + (round < pair ? rounds : 0);
                rotated |= rotate_pair(a, p, q, active && q < a.cols);
            });
        }
        rotated = __syncthreads_or(rotated);
    }
    a.measure_columns(a.cols);
    return !rotated;
}

} // namespace ketla

#endif
