// The slots that reduce columns. They add in a fixed order, with no atomics, so the bits repeat.
#include "backends/cuda/packs.cuh"

namespace ketla {
namespace {

using Total = Number<double>;

// Columns are cut into pieces until there are this many thread blocks, or too little for each
// thread.
constexpr int64_t wanted_blocks = 2048;
constexpr int64_t least_per_thread = 16;

// From this length, a column is worth the further launches that share it among thread blocks.
constexpr int64_t long_column = 8192;

// So many columns keep the device busy with one thread block each.
constexpr int64_t many_columns = 512;

__device__ double larger_or_nan(double a, double b) {
    return b > a || isnan(b) ? b : a;
}

__device__ Total combine(bool maximum, Total a, Total b) {
    return maximum ? Total{larger_or_nan(a.re, b.re), 0} : a + b;
}

template <typename Operand>
struct SizeTerm {
    Operand a;
    kt_reduction reduction;
    double scale;

    __device__ Total operator()(int64_t row, int64_t col) const {
        auto entry = a.get(row, col);
        Total x = {scale * entry.re, Operand::is_complex ? scale * entry.im : 0.0};
        if (reduction == KT_SUM_SQUARES) {
            return {x.re * x.re + x.im * x.im, 0};
        }
        if (!Operand::is_complex) {
            return {fabs(x.re), 0};
        }
        return {reduction == KT_MAX_PART ? larger_or_nan(fabs(x.re), fabs(x.im)) : modulus(x), 0};
    }
};

// Returns conj(x) y.
template <typename Operand, typename Value>
__device__ Total product_of(Value x, Value y) {
    Total a = convert<double>(x);
    Total b = convert<double>(y);
    if constexpr (Operand::is_complex) {
        return {a.re * b.re + a.im * b.im, a.re * b.im - a.im * b.re};
    } else {
        return {a.re * b.re, 0};
    }
}

template <typename Operand>
struct DotTerm {
    Operand x, y;

    __device__ Total operator()(int64_t row, int64_t col) const {
        return product_of<Operand>(x.get(row, col), y.get(row, col));
    }
};

template <typename Operand>
struct PlainTerm {
    Operand a;

    __device__ Total operator()(int64_t row, int64_t col) const {
        return a.get(row, col);
    }
};

// A thread block is `down` threads in each of `across` columns, and takes one piece of those
// columns.
struct Tiling {
    int64_t rows, cols, pieces, piece_rows;
    int down, across;
    bool along_rows; // whether neighbouring threads take neighbouring columns
};

Tiling tile_columns(ketla_matrix a) {
    Tiling tiling = {a.rows, a.cols, 1, a.rows, 1, 1, kt_prefers_rows(a)};
    int most_down = block_threads / (tiling.along_rows ? threads_for(a.cols, 32) : 1);
    tiling.down = threads_for(a.rows, most_down);
    tiling.across = block_threads / tiling.down;
    int64_t groups = divide_up(a.cols, tiling.across);
    int64_t pieces = kt_min(wanted_blocks / groups, a.rows / (tiling.down * least_per_thread));
    tiling.piece_rows = divide_up(divide_up(a.rows, kt_max(pieces, 1)), tiling.down) * tiling.down;
    tiling.pieces = divide_up(a.rows, tiling.piece_rows);
    return tiling;
}

// totals[piece, col] = the terms of that piece of that column, combined.
template <typename Term, typename Totals>
__global__ void reduce_pieces(Tiling tiling, bool maximum, Term term, Totals totals) {
    __shared__ Total shared[block_threads];
    int rank = tiling.along_rows ? threadIdx.x / tiling.across : threadIdx.x % tiling.down;
    int lane = tiling.along_rows ? threadIdx.x % tiling.across : threadIdx.x / tiling.down;
    int step = tiling.along_rows ? tiling.across : 1;
    int64_t tiles = tiling.pieces * divide_up(tiling.cols, tiling.across);
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        int64_t piece = tile % tiling.pieces;
        int64_t col = tile / tiling.pieces * tiling.across + lane;
        int64_t end = col < tiling.cols ? min(tiling.rows, (piece + 1) * tiling.piece_rows) : 0;
        Total total = {0, 0};
#pragma unroll 4
        for (int64_t row = piece * tiling.piece_rows + rank; row < end; row += tiling.down) {
            total = combine(maximum, total, term(row, col));
        }
        for (int half = tiling.down / 2; half > 0; half /= 2) {
            shared[threadIdx.x] = total;
            __syncthreads();
            if (rank < half) {
                total = combine(maximum, total, shared[threadIdx.x + half * step]);
            }
            __syncthreads();
        }
        if (rank == 0 && col < tiling.cols) {
            totals.put(piece, col, total);
        }
    }
}

template <typename Totals, typename Term>
void launch_pieces(kt_lane *lane, Tiling tiling, bool maximum, Term term, ketla_matrix totals) {
    launch(lane, reduce_pieces<Term, Totals>, tiling.pieces * divide_up(tiling.cols, tiling.across),
           dim3(block_threads), tiling, maximum, term, Totals(totals));
}

// The second stage of a reduction combines each column of pieces in one thread block.
template <typename Totals>
void join_pieces(kt_lane *lane, bool maximum, ketla_matrix partial, ketla_matrix results) {
    Tiling tiling = tile_columns(partial);
    tiling.pieces = 1;
    tiling.piece_rows = partial.rows;
    launch_pieces<Totals>(lane, tiling, maximum, PlainTerm<Totals>{Totals(partial)},
                          ketla_transpose(results));
}

ketla_matrix take_matrix(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    void *memory = lane->workspace(lane, KETLA_DEVICE, kt_bytes(dtype, rows, cols));
    return ketla_col_major(dtype, memory, rows, cols);
}

template <typename Totals, typename Term>
void reduce(kt_lane *lane, ketla_matrix a, bool maximum, Term term, ketla_matrix results) {
    Tiling tiling = tile_columns(a);
    if (tiling.pieces == 1) {
        return launch_pieces<Totals>(lane, tiling, maximum, term, ketla_transpose(results));
    }
    ketla_matrix partial = take_matrix(lane, results.dtype, tiling.pieces, a.cols);
    launch_pieces<Totals>(lane, tiling, maximum, term, partial);
    join_pieces<Totals>(lane, maximum, partial, results);
}

// A thread block multiplies so many columns by each pack of the vector that it has read.
constexpr int projected_group = 4;
constexpr int projected_per_thread = 4;
constexpr int warp_threads = 32;

// Returns the sum of the warp's values to its first thread.
__device__ double warp_sum(double value) {
    for (int half = warp_threads / 2; half > 0; half /= 2) {
        value += __shfl_down_sync(~0U, value, half);
    }
    return value;
}

// partial[thread block, col] = that block's share of (column col of x)^H y. The grid's layers are
// the groups of columns.
template <typename Operand>
__global__ void project_packs(Packs<Operand> x, int64_t cols, Packs<Operand> y,
                              View<double, 2> partial) {
    constexpr int warps = block_threads / warp_threads;
    __shared__ Total shared[projected_group][warps];
    int64_t first = int64_t{blockIdx.y} * projected_group;
    Total totals[projected_group] = {};
    y.share([&](int64_t index, int entries) {
        typename Packs<Operand>::Pack vector = y.load(index, 0, entries), packs[projected_group];
        // Reading the last column again costs less than a test that would hold up the next load.
#pragma unroll
        for (int j = 0; j < projected_group; j++) {
            packs[j] = x.load(index, min(first + j, cols - 1), entries);
        }
#pragma unroll
        for (int j = 0; j < projected_group; j++) {
#pragma unroll
            for (int k = 0; k < Packs<Operand>::width; k++) {
                totals[j] = totals[j] + product_of<Operand>(packs[j].get(k), vector.get(k));
            }
        }
    });
#pragma unroll
    for (int j = 0; j < projected_group; j++) {
        Total total = {warp_sum(totals[j].re), Operand::is_complex ? warp_sum(totals[j].im) : 0};
        if (threadIdx.x % warp_threads == 0) {
            shared[j][threadIdx.x / warp_threads] = total;
        }
    }
    __syncthreads();
    if (threadIdx.x < projected_group && first + threadIdx.x < cols) {
        Total total = {0, 0};
        for (int warp = 0; warp < warps; warp++) {
            total = total + shared[threadIdx.x][warp];
        }
        partial.put(blockIdx.x, first + threadIdx.x, total);
    }
}

// Whether a few long columns all meet the same vector, as those of a Krylov basis do.
bool is_projection(ketla_matrix x, ketla_matrix y) {
    return x.rows >= long_column && x.cols <= many_columns && (y.cols == 1 || y.col_stride == 0) &&
           !kt_is_conjugated(x) && !kt_is_conjugated(y) && is_packed(x) && is_packed(y);
}

template <typename Operand>
void project(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results) {
    Packs<Operand> vector(y);
    int64_t groups = divide_up(x.cols, projected_group);
    int64_t pieces = kt_min(wanted_blocks / groups, vector.blocks(projected_per_thread));
    ketla_matrix partial = take_matrix(lane, KETLA_C128, pieces, x.cols);
    launch(lane, project_packs<Operand>, Grid(pieces, groups), block_threads, Packs<Operand>(x),
           x.cols, vector, View<double, 2>(partial));
    join_pieces<View<double, 2>>(lane, false, partial, results);
}

// Gives every thread of the thread block the largest of their values.
template <typename Value>
__device__ Value block_maximum(Value value, Value *shared) {
    shared[threadIdx.x] = value;
    __syncthreads();
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            shared[threadIdx.x] = max(shared[threadIdx.x], shared[threadIdx.x + half]);
        }
        __syncthreads();
    }
    value = shared[0];
    __syncthreads();
    return value;
}

template <typename Operand>
__device__ int64_t find_leading_row(Operand a, int64_t rows, int64_t col, double share) {
    __shared__ double sizes[block_threads];
    __shared__ int64_t places[block_threads];
    SizeTerm<Operand> size = {a, KT_MAX_MODULUS, 1.0};
    double largest = 0;
    for (int64_t row = threadIdx.x; row < rows; row += blockDim.x) {
        largest = fmax(largest, size(row, col).re);
    }
    double threshold = share * block_maximum(largest, sizes);
    int64_t row = threadIdx.x;
    while (row < rows && size(row, col).re < threshold) {
        row += blockDim.x;
    }
    return -block_maximum<int64_t>(-min(row, rows - 1), places);
}

// The phase that makes an entry real and positive, and what the entry then is.
template <typename Real>
struct Turn {
    Number<Real> phase, leading;
};

template <typename Real>
__device__ Turn<Real> turn_of(Number<Real> leading) {
    Total entry = convert<double>(leading);
    // The modulus of a subnormal entry has too few digits to give a phase of size 1.
    double boost = fmax(fabs(entry.re), fabs(entry.im)) < 0x1p-900 ? 0x1p200 : 1.0;
    double size =
        entry.im == 0 ? fabs(boost * entry.re) : hypot(boost * entry.re, boost * entry.im);
    Total phase = size > 0 ? Total{boost * entry.re / size, -boost * entry.im / size} : Total{1, 0};
    return {convert<Real>(phase), convert<Real>(Total{size / boost, 0})};
}

template <typename Operand>
__global__ void align_columns(Operand a, int64_t rows, int64_t cols, double share, Operand phases) {
    for (int64_t col = blockIdx.x; col < cols; col += gridDim.x) {
        int64_t leading = find_leading_row(a, rows, col, share);
        auto turn = turn_of(a.get(leading, col));
        __syncthreads();
        for (int64_t row = threadIdx.x; row < rows; row += blockDim.x) {
            a.put(row, col, row == leading ? turn.leading : times(turn.phase, a.get(row, col)));
        }
        if (threadIdx.x == 0) {
            phases.put(col, 0, turn.phase);
        }
    }
}

template <typename Operand>
__global__ void keep_leading(Operand a, int64_t rows, int64_t cols, double share) {
    for (int64_t col = blockIdx.x; col < cols; col += gridDim.x) {
        int64_t leading = find_leading_row(a, rows, col, share);
        for (int64_t row = threadIdx.x; row < rows; row += blockDim.x) {
            if (row != leading) {
                a.put(row, col, {0, 0});
            }
        }
    }
}

// The largest of these terms is the number of rows after the leading one.
template <typename Operand>
struct FollowersTerm {
    SizeTerm<Operand> size;
    View<double, 1> largest;
    double share;
    int64_t rows;

    __device__ Total operator()(int64_t row, int64_t col) const {
        bool small = size(row, col).re < share * largest.get(col, 0).re;
        return {small ? 0.0 : static_cast<double>(rows - 1 - row), 0};
    }
};

__device__ int64_t leading_row(View<double, 1> followers, int64_t rows, int64_t col) {
    return rows - 1 - static_cast<int64_t>(followers.get(col, 0).re);
}

// A thread block of one thread takes each column.
template <typename Operand>
__global__ void turn_leading_entries(Operand a, int64_t rows, View<double, 1> followers,
                                     Operand phases) {
    int64_t leading = leading_row(followers, rows, blockIdx.x);
    auto turn = turn_of(a.get(leading, blockIdx.x));
    a.put(leading, blockIdx.x, turn.leading);
    phases.put(blockIdx.x, 0, turn.phase);
}

// The grid's layers are the columns.
template <typename Operand>
__global__ void turn_other_entries(Operand a, int64_t rows, View<double, 1> followers,
                                   Operand phases) {
    int64_t leading = leading_row(followers, rows, blockIdx.y);
    auto phase = phases.get(blockIdx.y, 0);
    if (phase.re == 1 && phase.im == 0) {
        return;
    }
    for (int64_t row = int64_t{blockIdx.x} * block_threads + threadIdx.x; row < rows;
         row += int64_t{gridDim.x} * block_threads) {
        if (row != leading) {
            a.put(row, blockIdx.y, times(phase, a.get(row, blockIdx.y)));
        }
    }
}

// One thread block would read a long column at a thousandth of the memory's speed, so here each
// stage of the alignment is a launch of its own.
template <typename Operand>
void align_long_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases) {
    using Reals = View<double, 1>;
    ketla_matrix largest = take_matrix(lane, KETLA_F64, a.cols, 1);
    ketla_matrix followers = take_matrix(lane, KETLA_F64, a.cols, 1);
    SizeTerm<Operand> size = {Operand(a), KT_MAX_MODULUS, 1.0};
    reduce<Reals>(lane, a, true, size, largest);
    reduce<Reals>(lane, a, true, FollowersTerm<Operand>{size, Reals(largest), share, a.rows},
                  followers);
    launch(lane, turn_leading_entries<Operand>, a.cols, 1, Operand(a), a.rows, Reals(followers),
           Operand(phases));
    int64_t blocks = kt_min(wanted_blocks, divide_up(a.rows, block_threads));
    launch(lane, turn_other_entries<Operand>, Grid(blocks, a.cols), block_threads, Operand(a),
           a.rows, Reals(followers), Operand(phases));
}

} // namespace
} // namespace ketla

using namespace ketla;

void cuda_reduce_columns(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a,
                         ketla_matrix results) {
    bool maximum = reduction == KT_MAX_PART || reduction == KT_MAX_MODULUS;
    with_view(a, [&](auto view) {
        reduce<View<double, 1>>(lane, a, maximum, SizeTerm<decltype(view)>{view, reduction, scale},
                                results);
    });
}

void cuda_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results) {
    with_view(x, [&](auto view) {
        using Operand = decltype(view);
        if (is_projection(x, y)) {
            return project<Operand>(lane, x, y, results);
        }
        reduce<View<double, 2>>(lane, x, false, DotTerm<Operand>{view, Operand(y)}, results);
    });
}

void cuda_keep_leading(kt_lane *lane, double share, ketla_matrix a) {
    with_view(a, [&](auto view) {
        launch(lane, keep_leading<decltype(view)>, a.cols, dim3(threads_for(a.rows, block_threads)),
               view, a.rows, a.cols, share);
    });
}

void cuda_align_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases) {
    with_view(a, [&](auto view) {
        using Operand = decltype(view);
        if (a.rows >= long_column && a.cols < many_columns) {
            return align_long_columns<Operand>(lane, share, a, phases);
        }
        launch(lane, align_columns<Operand>, a.cols, dim3(threads_for(a.rows, block_threads)), view,
               a.rows, a.cols, share, Operand(phases));
    });
}
