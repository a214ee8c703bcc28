// Integers and sparse matrices inside kernels.
#ifndef KETLA_BACKENDS_CUDA_SPARSE_VIEW_CUH
#define KETLA_BACKENDS_CUDA_SPARSE_VIEW_CUH

#include "backends/cuda/sparse/slots.h"
#include "backends/cuda/value.cuh"
#include "backends/cuda/work.cuh"

namespace ketla {

// kt_indices, for the device.
struct Indices {
    void *data;
    int64_t base;
    bool wide;

    Indices(kt_indices indices)
        : data(indices.data), base(indices.base), wide(indices.bits == 64) {}

    __device__ int64_t operator[](int64_t i) const {
        int64_t stored =
            wide ? static_cast<const int64_t *>(data)[i] : static_cast<const int32_t *>(data)[i];
        return static_cast<int64_t>(static_cast<uint64_t>(stored) - static_cast<uint64_t>(base));
    }

    __device__ int64_t or_position(int64_t i) const {
        return data != nullptr ? (*this)[i] : i;
    }

    __device__ void set(int64_t i, int64_t value) const {
        if (wide) {
            static_cast<int64_t *>(data)[i] = value + base;
        } else {
            static_cast<int32_t *>(data)[i] = static_cast<int32_t>(value + base);
        }
    }
};

// Each group of `lanes` in a warp has a row, and its first lane gets the sum of term(p) over it. A
// long row is shared by the whole warp.
template <typename T, typename Position, typename Term>
__device__ T sum_row(int lanes, Position first, Position end, Term term) {
    auto add_up = [&](Position p, Position stop, int step) {
        T sum = {};
#pragma unroll 4
        for (; p < stop; p += step) {
            sum = sum + term(p);
        }
        return sum_over_lanes(sum, 1, step);
    };
    int lane = static_cast<int>(threadIdx.x % warp_threads);
    int member = lane & (lanes - 1);
    bool is_long = end - first > warp_threads * lanes;
    T sum = add_up(first + member, is_long ? first : end, lanes);
    for (unsigned rest = __ballot_sync(whole_warp, is_long && member == 0); rest != 0;
         rest &= rest - 1) {
        int leader = __ffs(rest) - 1;
        T shared = add_up(__shfl_sync(whole_warp, first, leader) + lane,
                          __shfl_sync(whole_warp, end, leader), warp_threads);
        sum = lane == leader ? shared : sum;
    }
    return sum;
}

// The sum over the lanes before this one in its group.
template <int Lanes>
__device__ int count_before_lane(int count) {
    int sum = count;
    for (int distance = 1; distance < Lanes; distance *= 2) {
        int other = __shfl_up_sync(whole_warp, sum, distance, Lanes);
        sum += static_cast<int>(threadIdx.x % Lanes) >= distance ? other : 0;
    }
    return sum - count;
}

struct Sparse {
    Indices offsets, row_indices, col_indices;
    void *values;
    int64_t rows, cols, count;
    bool conjugated;

    Sparse(ketla_sparse a)
        : offsets(kt_offsets(a)), row_indices(kt_row_indices(a)), col_indices(kt_col_indices(a)),
          values(a.values), rows(a.rows), cols(a.cols), count(a.count),
          conjugated((a.flags & KETLA_FLAG_CONJUGATE) != 0) {}

    template <typename V>
    __device__ V &at(int64_t entry) const {
        return static_cast<V *>(values)[entry];
    }

    // For CSR.
    __device__ int64_t row_of(int64_t entry) const {
        return search(offsets, int64_t{1}, rows, entry + 1) - 1;
    }
};

// Replaces each of length + 1 words by the sum of those before it. The last need not be set.
void accumulate(kt_lane *lane, int64_t *words, int64_t length);

} // namespace ketla

#endif
