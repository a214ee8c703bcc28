// Conversion to and from dense matrices.
#include "backends/cuda/sparse/view.cuh"

namespace ketla {

constexpr int rows_per_block = block_threads / warp_threads;

template <typename Real>
__device__ bool is_kept(Number<Real> x, double threshold) {
    double re = x.re, im = x.im;
    return !(fabs(re) <= threshold && fabs(im) <= threshold) ||
           (im != 0 && hypot(re, im) > threshold);
}

// A warp walks each row. It counts if there are `counts`, and else gathers into c.
template <typename V>
__global__ void keep_kernel(typename V::Dense a, int64_t rows, int64_t cols, double threshold,
                            int64_t *counts, Sparse c) {
    unsigned lane = threadIdx.x % warp_threads;
    for (int64_t row = int64_t{blockIdx.x} * rows_per_block + threadIdx.x / warp_threads;
         row < rows; row += int64_t{gridDim.x} * rows_per_block) {
        int64_t next = counts != nullptr ? 0 : c.offsets[row];
        for (int64_t col = lane; col - lane < cols; col += warp_threads) {
            auto x = a.get(row, min(col, cols - 1));
            bool kept = col < cols && is_kept(x, threshold);
            unsigned keepers = __ballot_sync(whole_warp, kept);
            if (kept && counts == nullptr) {
                int64_t place = next + __popc(keepers & ((1U << lane) - 1));
                c.col_indices.set(place, col);
                c.at<V>(place) = V::from(x);
            }
            next += __popc(keepers);
        }
        if (counts != nullptr && lane == 0) {
            counts[row] = next;
        }
    }
}

static void keep(kt_lane *lane, ketla_matrix a, double threshold, int64_t *counts, ketla_sparse c) {
    with_value(a.dtype, [&](auto value) {
        using V = decltype(value);
        launch(lane, keep_kernel<V>, divide_up(a.rows, rows_per_block), block_threads,
               typename V::Dense(a), a.rows, a.cols, threshold, counts, Sparse(c));
    });
}

template <typename V>
void scatter(kt_lane *lane, Sparse a, typename V::Dense target) {
    for_each(lane, a.count, [=] __device__(int64_t p) {
        target.put(a.row_indices[p], a.col_indices[p], a.at<V>(p).number());
    });
}

} // namespace ketla

using namespace ketla;

int64_t cuda_count_kept(kt_lane *lane, ketla_matrix a, double threshold, int64_t *offsets) {
    keep(lane, a, threshold, offsets, ketla_sparse{});
    accumulate(lane, offsets, a.rows);
    return fetch(lane, offsets + a.rows);
}

void cuda_gather_kept(kt_lane *lane, ketla_matrix a, double threshold, ketla_sparse c) {
    keep(lane, a, threshold, nullptr, c);
}

void cuda_scatter(kt_lane *lane, ketla_sparse a, ketla_matrix target) {
    with_value(a.dtype, [&](auto value) {
        using V = decltype(value);
        scatter<V>(lane, a, typename V::Dense(target));
    });
}
