// What the kernels for CSR times a dense matrix share.
#ifndef KETLA_BACKENDS_CUDA_SPARSE_SPMM_CUH
#define KETLA_BACKENDS_CUDA_SPARSE_SPMM_CUH

#include "backends/cuda/sparse/view.cuh"

namespace ketla {

constexpr int loads_in_flight = 4;

template <typename V>
struct DenseProduct {
    Sparse a;
    typename V::Dense x, y;
    int64_t columns;
    ketla_scalar alpha, beta;

    DenseProduct(ketla_scalar alpha, ketla_sparse a, ketla_matrix x, ketla_scalar beta,
                 ketla_matrix y)
        : a(a), x(x), y(y), columns(y.cols), alpha(alpha), beta(beta) {}

    __device__ void store(int64_t row, int64_t col, V sum) const {
        sum = sum.scaled(alpha);
        if (beta.re != 0 || beta.im != 0) {
            sum = sum + V::from(y.get(row, col)).scaled(beta);
        }
        y.put(row, col, sum.number());
    }
};

// The multiply_rows slot, for a large matrix .
void multiply_by_tiles(kt_lane *lane, ketla_scalar alpha, ketla_sparse a, ketla_matrix x,
                       ketla_scalar beta, ketla_matrix y);

} // namespace ketla

#endif
