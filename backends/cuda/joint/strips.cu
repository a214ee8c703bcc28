// The stages that move matrices between types and layouts, a strip of columns at a time. A warp has
// a few rows of the strip, so its accesses are whole sectors whichever way a matrix lies.
#include "backends/cuda/joint/tiles.cuh"

namespace ketla {
namespace {

constexpr int strip_rows = block_threads / CUDA_STRIP;

__device__ int column_in(BlockTile tile) {
    return tile.number * CUDA_STRIP + static_cast<int>(threadIdx.x % CUDA_STRIP);
}

__device__ int first_row() {
    return static_cast<int>(threadIdx.x / CUDA_STRIP);
}

// Copies the input to the working matrix, and finds its largest part.
template <typename V>
struct Load {
    bool hermitian;

    __device__ V entry(const cuda_block &block, int row, int col) const {
        bool mirrored = hermitian && row < col;
        const auto *parts = static_cast<const typename V::Real *>(block.a.data) +
                            V::parts * ((mirrored ? col : row) * block.a.row_stride +
                                        (mirrored ? row : col) * block.a.col_stride);
        bool is_real = V::parts == 1 || (hermitian && row == col);
        return V::from({parts[0], is_real ? 0 : parts[V::parts - 1]})
            .conjugated_if(mirrored != block.conjugated);
    }

    __device__ void operator()(BlockTile tile) const {
        const cuda_block block = tile.block;
        int col = column_in(tile),
            rows = col < block.extents[CUDA_COLS] ? block.extents[CUDA_ROWS] : 0;
        auto *__restrict__ work = static_cast<typename V::Wide *>(block.work);
        // As integers, sizes are ordered as they should be, with NaN above Inf.
        unsigned long long largest = 0;
#pragma unroll 4
        for (int row = first_row(); row < rows; row += strip_rows) {
            auto x = work[row + int64_t{col} * rows] = entry(block, row, col).widened();
            for (double part : x.part) {
                auto bits = static_cast<unsigned long long>(__double_as_longlong(part));
                largest = max(largest, bits & ~(1ULL << 63));
            }
        }
        for (int distance = 1; distance < warp_threads; distance *= 2) {
            largest = max(largest, __shfl_xor_sync(whole_warp, largest, distance));
        }
        if (threadIdx.x % warp_threads == 0) {
            atomicMax(&block.scales->largest, largest);
        }
    }
};

// The bidiagonal matrix's vectors, with zeros below, become those that the reflectors act on.
template <typename Wide>
struct Embed {
    __device__ void operator()(BlockTile tile) const {
        const cuda_block &block = tile.block;
        const double *__restrict__ source = block.coefficients[tile.side][0];
        Wide *__restrict__ target = static_cast<Wide *>(block.vectors[tile.side]);
        int col = column_in(tile), rows = col < block.rank ? block.extents[tile.side] : 0;
        int64_t pitch = block.pitch, order = block.extents[CUDA_COLS];
#pragma unroll 4
        for (int row = first_row(); row < rows; row += strip_rows) {
            target[row * pitch + col] =
                Wide::from({row < order ? source[row * pitch + col] : 0, 0});
        }
    }
};

// Returns to each thread the largest of the numbers in its column of the strip.
__device__ double largest_in_column(double own) {
    __shared__ double numbers[strip_rows][CUDA_STRIP];
    __syncthreads();
    numbers[first_row()][threadIdx.x % CUDA_STRIP] = own;
    __syncthreads();
    for (const auto &row : numbers) {
        own = fmax(own, row[threadIdx.x % CUDA_STRIP]);
    }
    return own;
}

// Writes the vectors of both sides, in the sign convention of the slot align_columns.
template <typename V>
struct Store {
    using Wide = typename V::Wide;

    bool hermitian;
    double share;

    // Returns the row of the first entry that is nearly the largest.
    __device__ int find_leader(const Wide *x, int64_t pitch, int rows) const {
        double largest = 0;
#pragma unroll 4
        for (int row = first_row(); row < rows; row += strip_rows) {
            largest = fmax(largest, x[row * pitch].square());
        }
        double least = share * share * largest_in_column(largest);
        int leader = rows - 1;
#pragma unroll 4
        for (int row = first_row(); row < rows; row += strip_rows) {
            leader = x[row * pitch].square() >= least ? min(leader, row) : leader;
        }
        return -static_cast<int>(largest_in_column(-leader));
    }

    __device__ void operator()(BlockTile tile) const {
        const cuda_block &block = tile.block;
        int col = column_in(tile), leading = hermitian || block.wide ? CUDA_COLS : CUDA_ROWS;
        int64_t pitch = block.pitch;
        const Wide *x = static_cast<const Wide *>(block.vectors[leading]) + col;
        int leader = find_leader(x, pitch, col < block.rank ? block.extents[leading] : 0);
        if (col >= block.rank) {
            return;
        }
        Wide entry = x[leader * pitch];
        double size = V::parts == 1 ? fabs(entry.part[0]) : sqrt(entry.square());
        Wide phase = entry.conjugate().map([=](double part) { return part / size; });
        int64_t place = hermitian ? block.extents[CUDA_COLS] - 1 - values_before(block, col) : col;
        for (int side = hermitian ? CUDA_COLS : CUDA_ROWS; side < CUDA_SIDES; side++) {
            int rows = block.extents[side];
            const Wide *__restrict__ source = static_cast<const Wide *>(block.vectors[side]) + col;
            V *__restrict__ target = static_cast<V *>(block.outputs[side]) + place * rows;
#pragma unroll 4
            for (int row = first_row(); row < rows; row += strip_rows) {
                bool leads = side == leading && row == leader;
                target[row] =
                    V::rounded(leads ? Wide::from({size, 0}) : source[row * pitch] * phase);
            }
        }
    }
};

} // namespace
} // namespace ketla

using namespace ketla;

void cuda_load_blocks(kt_lane *lane, const cuda_batch *batch) {
    with_value(batch->dtype, [&](auto value) {
        for_each_tile(lane, batch, CUDA_INPUT_STRIPS, {}, Load<decltype(value)>{batch->hermitian});
    });
}

void cuda_embed_vectors(kt_lane *lane, const cuda_batch *batch) {
    with_value(batch->dtype, [&](auto value) {
        for_each_tile(lane, batch, CUDA_VECTOR_STRIPS, each_side(batch),
                      Embed<typename decltype(value)::Wide>{});
    });
}

void cuda_store_vectors(kt_lane *lane, const cuda_batch *batch) {
    with_value(batch->dtype, [&](auto value) {
        for_each_tile(lane, batch, CUDA_VECTOR_STRIPS, {},
                      Store<decltype(value)>{batch->hermitian, 1 - sqrt(kt_epsilon(batch->dtype))});
    });
}
