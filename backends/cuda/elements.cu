// The element-wise slots: one kernel, which writes what a functor gives for each entry.
#include "backends/cuda/device_view.cuh"
#include "core/random.h"

namespace ketla {
namespace {

// Entries for each thread; their loads are in flight together.
constexpr int depth = 4;

template <typename Target, typename Entry>
__global__ void write_entries(Target target, int64_t rows, int64_t cols, Entry entry) {
    int64_t height = static_cast<int64_t>(blockDim.x) * depth;
    int64_t down = divide_up(rows, height);
    int64_t tiles = down * divide_up(cols, blockDim.y);
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        int64_t across = tile / down;
        int64_t first = (tile - across * down) * height + threadIdx.x;
        int64_t col = across * blockDim.y + threadIdx.y;
        Number<typename Target::Real> values[depth];
#pragma unroll
        for (int k = 0; k < depth; k++) {
            if (col < cols && first + k * blockDim.x < rows) {
                values[k] = entry(first + k * blockDim.x, col);
            }
        }
#pragma unroll
        for (int k = 0; k < depth; k++) {
            if (col < cols && first + k * blockDim.x < rows) {
                target.put(first + k * blockDim.x, col, values[k]);
            }
        }
    }
}

// Crosswise, a warp takes 8 x 4 entries, and so whole memory sectors in either direction.
template <typename Target, typename Entry>
void write_all(kt_lane *lane, ketla_matrix shape, bool crosswise, Target target, Entry entry) {
    bool wide_enough = crosswise && shape.cols >= 16;
    int down = threads_for(divide_up(shape.rows, depth), wide_enough ? 8 : block_threads);
    int across = block_threads / down;
    int64_t tiles = divide_up(shape.rows, down * depth) * divide_up(shape.cols, across);
    launch(lane, write_entries<Target, Entry>, tiles, dim3(down, across), target, shape.rows,
           shape.cols, entry);
}

template <typename Source, typename Real>
struct CopyEntry {
    Source source;
    double scale;
    kt_part part;

    __device__ Number<Real> scaled(int64_t row, int64_t col) const {
        auto value = source.get(row, col);
        if (scale == 1) {
            return convert<Real>(value);
        }
        return {static_cast<Real>(scale * value.re), static_cast<Real>(scale * value.im)};
    }

    __device__ Number<Real> operator()(int64_t row, int64_t col) const {
        bool hermitian = part == KT_HERMITIAN_UPPER || part == KT_HERMITIAN_LOWER;
        bool upper = part == KT_UPPER || part == KT_STRICT_UPPER || part == KT_HERMITIAN_UPPER;
        bool strict = part == KT_STRICT_UPPER || part == KT_STRICT_LOWER;
        bool inside = part == KT_ALL || (row == col ? !strict : upper == (row < col));
        if (!inside && !hermitian) {
            return {0, 0};
        }
        Number<Real> value = inside ? scaled(row, col) : scaled(col, row);
        if (hermitian) {
            value.im = row == col ? 0 : inside ? value.im : -value.im;
        }
        return value;
    }
};

template <typename Operand>
struct AxpbyEntry {
    using Value = Number<typename Operand::Real>;
    Value alpha, beta;
    Operand x, y;
    bool read_x, read_y;

    __device__ Value operator()(int64_t row, int64_t col) const {
        return (read_x ? times(alpha, x.get(row, col)) : Value{0, 0}) +
               (read_y ? times(beta, y.get(row, col)) : Value{0, 0});
    }
};

template <typename Real>
struct ConstantEntry {
    Number<Real> value;

    __device__ Number<Real> operator()(int64_t, int64_t) const {
        return value;
    }
};

template <typename Real>
struct RandomEntry {
    ketla_distribution distribution;
    ketla_dtype dtype;
    uint64_t seed;

    __device__ Number<Real> operator()(int64_t row, int64_t col) const {
        return convert<Real>(kt_random_entry(distribution, dtype, seed, row, col));
    }
};

template <typename Operand>
struct ProductEntry {
    Operand x, y;

    __device__ Number<typename Operand::Real> operator()(int64_t row, int64_t col) const {
        return times(x.get(row, col), y.get(row, col));
    }
};

template <typename Operand>
struct QuotientEntry {
    using Real = typename Operand::Real;
    Operand a;
    View<double, 1> x, y;
    double width, tie;

    __device__ Number<Real> operator()(int64_t row, int64_t col) const {
        double d = y.get(col, 0).re - x.get(row, 0).re;
        double inverse = fabs(d) <= tie ? 0 : 1 / (d + width * (width / d));
        return times(Number<Real>{static_cast<Real>(inverse), 0}, a.get(row, col));
    }
};

// Not a second lambda around the first: GCC and nvcc disagree on the type of a captured variable,
// and the kernel that the host then asks for does not exist.
template <typename From>
void copy_from(kt_lane *lane, kt_part part, double scale, From from, bool along_rows,
               ketla_matrix target) {
    bool crosswise = along_rows || part == KT_HERMITIAN_UPPER || part == KT_HERMITIAN_LOWER;
    with_view(target, [&](auto to) {
        using To = decltype(to);
        if constexpr (To::is_complex || !From::is_complex) {
            write_all(lane, target, crosswise, to,
                      CopyEntry<From, typename To::Real>{from, scale, part});
        }
    });
}

} // namespace
} // namespace ketla

using namespace ketla;

void cuda_copy(kt_lane *lane, kt_part part, double scale, ketla_matrix source,
               ketla_matrix target) {
    if (part == KT_ALL && cuda_copy_vector(lane, scale, source, target)) {
        return;
    }
    with_view(source, [&](auto from) {
        copy_from(lane, part, scale, from, kt_prefers_rows(source), target);
    });
}

void cuda_axpby(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
                ketla_matrix y) {
    if (cuda_add_vector(lane, alpha, x, beta, y)) {
        return;
    }
    with_view(y, [&](auto target) {
        using Operand = decltype(target);
        using Real = typename Operand::Real;
        write_all(lane, y, kt_prefers_rows(x), target,
                  AxpbyEntry<Operand>{convert<Real>(alpha), convert<Real>(beta), Operand(x), target,
                                      !kt_is_zero(alpha), !kt_is_zero(beta)});
    });
}

void cuda_fill(kt_lane *lane, ketla_scalar value, ketla_matrix a) {
    with_view(a, [&](auto target) {
        using Real = typename decltype(target)::Real;
        write_all(lane, a, false, target, ConstantEntry<Real>{convert<Real>(value)});
    });
}

void cuda_random(kt_lane *lane, ketla_distribution distribution, uint64_t seed, ketla_matrix a) {
    with_view(a, [&](auto target) {
        using Real = typename decltype(target)::Real;
        write_all(lane, a, kt_prefers_rows(a), target,
                  RandomEntry<Real>{distribution, a.dtype, seed});
    });
}

void cuda_divide_by_differences(kt_lane *lane, kt_differences by, ketla_matrix a) {
    with_view(a, [&](auto target) {
        using Reals = View<double, 1>;
        write_all(
            lane, a, false, target,
            QuotientEntry<decltype(target)>{target, Reals(by.x), Reals(by.y), by.width, by.tie});
    });
}

void cuda_scale_columns(kt_lane *lane, ketla_matrix factors, ketla_matrix a) {
    ketla_matrix repeated = ketla_transpose(factors);
    repeated.row_stride = 0;
    if (kt_prefers_rows(a)) {
        repeated = ketla_transpose(repeated);
        a = ketla_transpose(a);
    }
    with_view(a, [&](auto target) {
        using Operand = decltype(target);
        write_all(lane, a, false, target, ProductEntry<Operand>{Operand(repeated), target});
    });
}
