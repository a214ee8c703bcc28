// All gathers of a stage in one launch. A warp sums a tile's sources in registers, and writes it
// once. It loads single elements, so that windows may start anywhere.
#include "backends/cuda/program/windows.cuh"

namespace ketla {
namespace {

constexpr int warps = 4;
constexpr int64_t most_blocks = 1 << 20; // that launch() gives a grid

// A warp takes several tiles for one search, as long as each multiprocessor gets so many warps.
constexpr int64_t warps_per_processor = 256, most_tiles_per_warp = 4;

// Single precision keeps a sum of more sources in double precision.
constexpr int most_single_sources = 1024;

template <typename V>
__device__ void transpose(V (&entries)[depth]) {
    __shared__ V squares[warps][side][side + 1];
    auto &square = squares[threadIdx.x / warp_threads];
#pragma unroll
    for (int k = 0; k < depth; k++) {
        square[Square::slow(k)][Square::fast()] = entries[k];
    }
    __syncwarp();
#pragma unroll
    for (int k = 0; k < depth; k++) {
        entries[k] = square[Square::fast()][Square::slow(k)];
    }
    __syncwarp();
}

template <typename V, typename Sum, typename Tile>
__device__ void add_source(const Tile &tile, const V *window, const int64_t *strides,
                           Factor<V> factor, bool conjugated, Sum (&sums)[depth]) {
    V entries[depth] = {};
    if (!factor.is_zero()) {
        tile.visit(window, strides, [&](int k, const V *entry) {
            entries[k] = load_as_word(entry, [](auto *word) { return __ldg(word); });
        });
    }
    if (tile.turns(strides)) {
        transpose(entries);
    }
#pragma unroll
    for (int k = 0; k < depth; k++) {
        V term = factor * entries[k].conjugated_if(conjugated);
        sums[k] = sums[k] + Sum::from(convert<typename Sum::Real>(term.number()));
    }
}

template <typename V, typename Sum, typename Tile>
__device__ void gather_tile(const cuda_gathers &stage, const cuda_arguments &run,
                            const kt_gather &gather, const Tile &tile) {
    // Only a negative zero leaves every first term as it is.
    Sum sums[depth];
#pragma unroll
    for (int k = 0; k < depth; k++) {
        sums[k] = gather.sources > 0 ? -Sum{} : Sum{};
    }
    // What is kept of the target is one more source.
    auto kept = Factor<V>::of_target(run, gather.update);
    V *target = address_of<V>(run, gather.buffer, gather.offset);
    const int64_t *target_strides = tile.extents + gather.modes;
#pragma unroll 1
    for (int i = 0; i < gather.sources + !kept.is_zero(); i++) {
        const V *window = target;
        const int64_t *strides = target_strides;
        Factor<V> factor = kept;
        bool conjugated = false;
        if (i < gather.sources) {
            kt_source source = stage.sources[gather.first_source + i];
            window = address_of<V>(run, source.buffer, source.offset);
            strides = stage.numbers + source.strides;
            factor = Factor<V>::of_value(run, gather.update, source.coefficient);
            conjugated = source.conjugated != 0;
        }
        add_source(tile, window, strides, factor, conjugated, sums);
    }
    tile.visit(target, target_strides, [&](int k, V *entry) {
        *entry = V::from(convert<typename V::Real>(sums[k].number()));
    });
}

template <typename V, typename Sum>
__global__ void __launch_bounds__(warps *warp_threads, sizeof(Sum) > 8   ? 4
                                                       : sizeof(Sum) > 4 ? 5
                                                                         : 6)
    gathers_kernel(const __grid_constant__ cuda_gathers stage,
                   const __grid_constant__ cuda_arguments run, int tiles_per_warp) {
    int64_t warp = int64_t{blockIdx.x} * warps + threadIdx.x / warp_threads;
    int64_t tile = warp * tiles_per_warp, end = min(tile + tiles_per_warp, stage.tiles);
    int record = record_of(tile, stage.first_tiles, stage.count);
    for (; tile < end; tile++) {
        while (stage.first_tiles[record + 1] <= tile) {
            record++;
        }
        kt_gather gather = stage.gathers[record];
        const int64_t *extents = stage.numbers + gather.shape;
        int64_t own = tile - stage.first_tiles[record];
        if (int turn = stage.turns[record]; turn > 0) {
            gather_tile<V, Sum>(stage, run, gather, Square(extents, gather.modes, turn, own));
        } else if (Lines::suit(extents, gather.modes, own)) {
            gather_tile<V, Sum>(stage, run, gather, Lines(extents, gather.modes, own));
        } else {
            gather_tile<V, Sum>(stage, run, gather, Run(extents, gather.modes, own));
        }
    }
}

template <typename V>
void launch_gathers(kt_lane *lane, const cuda_gathers &stage, const cuda_arguments &run) {
    int64_t tiles_per_warp = kt_min(
        divide_up(stage.tiles, warps_per_processor * cuda_processors(lane)), most_tiles_per_warp);
    tiles_per_warp = kt_max(tiles_per_warp, divide_up(stage.tiles, warps * most_blocks));
    auto kernel = stage.most_sources > most_single_sources ? gathers_kernel<V, typename V::Wide>
                                                           : gathers_kernel<V, V>;
    launch(lane, kernel, divide_up(stage.tiles, warps * tiles_per_warp), warps * warp_threads,
           stage, run, static_cast<int>(tiles_per_warp));
}

} // namespace
} // namespace ketla

void cuda_launch_gathers(kt_lane *lane, ketla_dtype dtype, const cuda_gathers *stage,
                         const cuda_arguments *arguments) {
    ketla::with_value(dtype, [&](auto value) {
        ketla::launch_gathers<decltype(value)>(lane, *stage, *arguments);
    });
}
