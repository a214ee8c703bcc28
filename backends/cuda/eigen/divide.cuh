// Divide and conquer (Cuppen; Gu and Eisenstat, 1995), without the eigenvector matrices of the
// parts. Going up, a merge needs only their first and last rows, and leaves a few numbers from
// which its own eigenvectors follow. Going down, those are applied to the wanted columns alone. So
// all values take O(n log n) memory, and k vectors O(n k) more.
//
// An eigenpair keeps its slot from level to level, and a root takes over that of its pole.
#ifndef KETLA_BACKENDS_CUDA_EIGEN_DIVIDE_CUH
#define KETLA_BACKENDS_CUDA_EIGEN_DIVIDE_CUH

#include "backends/cuda/eigen/secular.cuh"

namespace ketla {

constexpr int most_levels = 31;

// Takes the basis vectors in two slots to c p + s q, which deflates, and c q - s p.
struct Rotation {
    int p, q;
    double c, s;
};

struct NodeCounts {
    int kept, rotations;
};

// The 2^depth merges at one depth. Each has the part of every array from its start.
struct Level {
    int64_t order;
    int depth;
    NodeCounts *counts; // after those of the level above
    Rotation *rotations;
    // For the poles that do not deflate, ascending, and for the root above each.
    int *slots;
    double *poles, *weights;
    double *origins, *offsets, *inverse_norms; // a root is its nearest pole plus an offset

    static constexpr int64_t bytes_per_row = sizeof(Rotation) + sizeof(int) + 5 * sizeof(double);

    __host__ __device__ int64_t nodes() const {
        return int64_t{1} << depth;
    }

    __host__ __device__ int64_t start(int64_t node) const {
        return node * order >> depth;
    }

    __device__ int64_t middle(int64_t node) const {
        return (2 * node + 1) * order >> (depth + 1);
    }

    __device__ int64_t node_of(int64_t position) const {
        return (((position + 1) << depth) - 1) / order;
    }

    // Free of cancellation, which is what makes the vectors orthogonal.
    template <bool Squared>
    __device__ double pole_less_root(double pole, int64_t root) const {
        return difference_of<Squared>(pole, origins[root]) - offsets[root];
    }

    __device__ double vector_entry(int64_t pole, int64_t root) const {
        return weights[pole] / pole_less_root<false>(poles[pole], root) * inverse_norms[root];
    }
};

struct Merges {
    int depths;
    Level levels[most_levels];
    int *sorted_slots; // by eigenvalue
    int *top_roots;    // for each slot, its root in the last merge plus one, or 0
};

// An eigenvalue of a part, with the first and the last entry of its vector.
struct Pair {
    double value, first, last;
};

struct Candidate {
    Pair pair; // with zeros for the other half
    double weight;
    int slot;
};

// The number of pairs that come before one in ascending order.
__device__ inline int64_t rank_among(const Pair *pairs, int64_t first, int64_t end, int64_t slot) {
    double own = pairs[slot].value;
    int rank = 0;
#pragma unroll 8
    for (int64_t k = first; k < end; k++) {
        rank += pairs[k].value < own || (pairs[k].value == own && k < slot);
    }
    return rank;
}

// Moves all the weight of p to q.
__device__ inline Rotation rotate(Candidate &p, Candidate &q) {
    double length = sqrt(p.weight * p.weight + q.weight * q.weight);
    double c = q.weight / length, s = -p.weight / length;
    Pair a = p.pair, b = q.pair;
    double shift = s * s * (b.value - a.value);
    p.pair = {a.value + shift, c * a.first + s * b.first, c * a.last + s * b.last};
    q.pair = {fmax(b.value - shift, a.value), c * b.first - s * a.first, c * b.last - s * a.last};
    q.weight = length;
    return {p.slot, q.slot, c, s};
}

inline int depths_for(int64_t order) {
    return order <= 2 ? 1 : 64 - __builtin_clzll(static_cast<uint64_t>(order - 1));
}

// Writes all eigenvalues.
Merges merge_all(kt_lane *lane, Tridiagonal t, double *w);
int64_t merge_bytes(int64_t order);

} // namespace ketla

#endif
