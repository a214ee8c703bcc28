// Copies and linear combinations of long, dense vectors, which run at the speed of the memory.
#include "backends/cuda/packs.cuh"

namespace ketla {
namespace {

// A thread adds up its own rows, so a product needs many of those for each column.
constexpr int64_t most_combined_columns = 128;
constexpr int64_t least_rows_per_column = 256;

template <typename Operand>
__global__ void copy_packs(double scale, Packs<Operand> source, Packs<Operand> target) {
    using Real = typename Operand::Real;
    target.share([&](int64_t index, int entries) {
        auto pack = source.load(index, 0, entries);
        if (scale != 1) {
#pragma unroll
            for (Real &value : pack.values) {
                value = static_cast<Real>(scale * value);
            }
        }
        target.store(index, entries, pack);
    });
}

// The coefficient of a single column, which axpby needs no memory for.
template <typename Real>
struct One {
    __device__ Number<Real> get(int64_t, int64_t) const {
        return {1, 0};
    }
};

// y = alpha a coefficients + beta y.
template <typename Operand, typename Coefficients>
__global__ void combine_packs(Number<typename Operand::Real> alpha, Packs<Operand> a, int cols,
                              Coefficients coefficients, bool read_y,
                              Number<typename Operand::Real> beta, Packs<Operand> y) {
    using Value = Number<typename Operand::Real>;
    using Pack = typename Packs<Operand>::Pack;
    constexpr int width = Packs<Operand>::width;
    y.share([&](int64_t index, int entries) {
        Pack result = read_y ? y.load(index, 0, entries) : Pack{};
        Value sums[width] = {};
#pragma unroll 4
        for (int col = 0; col < cols; col++) {
            Pack pack = a.load(index, col, entries);
            Value factor = coefficients.get(col, 0);
#pragma unroll
            for (int k = 0; k < width; k++) {
                sums[k] = sums[k] + times(factor, pack.get(k));
            }
        }
#pragma unroll
        for (int k = 0; k < width; k++) {
            result.put(k, times(alpha, sums[k]) + times(beta, result.get(k)));
        }
        y.store(index, entries, result);
    });
}

template <typename Operand, typename Coefficients>
void combine(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, Coefficients coefficients,
             ketla_scalar beta, ketla_matrix y) {
    using Real = typename Operand::Real;
    Packs<Operand> target(y);
    launch(lane, combine_packs<Operand, Coefficients>, target.blocks(1), block_threads,
           convert<Real>(alpha), Packs<Operand>(a), static_cast<int>(a.cols), coefficients,
           !kt_is_zero(beta), convert<Real>(beta), target);
}

// Makes one column of a matrix without gaps. Returns whether a is then a packed vector.
bool flatten(ketla_matrix &a) {
    if (a.col_stride == a.rows) {
        a.rows *= a.cols;
        a.cols = 1;
    }
    return a.cols == 1 && is_packed(a);
}

} // namespace
} // namespace ketla

using namespace ketla;

bool cuda_copy_vector(kt_lane *lane, double scale, ketla_matrix source, ketla_matrix target) {
    if (source.dtype != target.dtype || kt_is_conjugated(source) != kt_is_conjugated(target) ||
        !flatten(source) || !flatten(target)) {
        return false;
    }
    with_view(target, [&](auto view) {
        using Operand = decltype(view);
        Packs<Operand> packs(target);
        launch(lane, copy_packs<Operand>, packs.blocks(1), block_threads, scale,
               Packs<Operand>(source), packs);
    });
    return true;
}

bool cuda_add_vector(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
                     ketla_matrix y) {
    if (kt_is_zero(alpha) || kt_is_conjugated(x) || kt_is_conjugated(y) || !flatten(x) ||
        !flatten(y)) {
        return false;
    }
    with_view(y, [&](auto view) {
        using Operand = decltype(view);
        combine<Operand>(lane, alpha, x, One<typename Operand::Real>{}, beta, y);
    });
    return true;
}

bool cuda_combine_columns(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                          ketla_scalar beta, ketla_matrix c) {
    if (c.cols > 1 || a.cols > kt_min(most_combined_columns, a.rows / least_rows_per_column) ||
        kt_is_zero(alpha) || kt_is_conjugated(a) || !is_packed(a) || !is_packed(c)) {
        return false;
    }
    with_view(b, [&](auto view) { combine<decltype(view)>(lane, alpha, a, view, beta, c); });
    return true;
}
