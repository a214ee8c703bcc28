// The residual of a sparse system, with its size against that of its terms.
#include "backends/cuda/sparse/view.cuh"

namespace ketla {
namespace {

// A sum of terms, and the sum of their sizes.
template <typename V>
struct Terms {
    V sum;
    double sizes;

    __device__ Terms operator+(Terms other) const {
        return {sum + other.sum, sizes + other.sizes};
    }

    template <typename Function>
    __device__ Terms map(Function function) const {
        return {sum.map(function), function(sizes)};
    }
};

template <typename V>
__device__ double size_of(V x) {
    return fabs(x.number().re) + fabs(x.number().im);
}

template <typename V, typename Dense = typename V::Dense>
__global__ void residual_kernel(Sparse a, Dense x, Dense b, Dense r, View<double, 1> errors,
                                int64_t columns, int lanes) {
    int height = block_threads / lanes;
    for (int64_t col = blockIdx.y; col < columns; col += gridDim.y) {
        for (int64_t top = int64_t{blockIdx.x} * height; top < a.rows;
             top += int64_t{gridDim.x} * height) {
            int64_t row = top + threadIdx.x / lanes;
            auto terms = sum_row<Terms<V>>(
                lanes, a.offsets[min(row, a.rows)], a.offsets[min(row + 1, a.rows)],
                [&](int64_t p) {
                    V known = V::from(x.get(a.col_indices[p], col));
                    return Terms<V>{a.at<V>(p) * known, size_of(a.at<V>(p)) * size_of(known)};
                });
            if (row < a.rows && threadIdx.x % lanes == 0) {
                V given = V::from(b.get(row, col));
                V rest = given - terms.sum;
                double sizes = terms.sizes + size_of(given);
                r.put(row, col, rest.number());
                errors.put(row, col, {sizes > 0 ? size_of(rest) / sizes : 0, 0});
            }
        }
    }
}

template <typename V>
void residual(kt_lane *lane, ketla_sparse a, ketla_matrix x, ketla_matrix b, ketla_matrix r,
              ketla_matrix errors) {
    using Dense = typename V::Dense;
    int lanes = threads_for(divide_up(a.count, 4 * a.rows), warp_threads);
    launch(lane, residual_kernel<V>, Grid{divide_up(a.rows, block_threads / lanes), x.cols},
           block_threads, Sparse(a), Dense(x), Dense(b), Dense(r), View<double, 1>(errors), x.cols,
           lanes);
}

} // namespace
} // namespace ketla

void cuda_residual(kt_lane *lane, ketla_sparse a, ketla_matrix x, ketla_matrix b, ketla_matrix r,
                   ketla_matrix errors) {
    using namespace ketla;
    (a.dtype == KETLA_F64 ? residual<Value<double, 1>> : residual<Value<double, 2>>)(lane, a, x, b,
                                                                                     r, errors);
}
