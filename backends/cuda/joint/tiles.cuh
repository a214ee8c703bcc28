// Running a kernel's body on the tiles of all blocks.
#ifndef KETLA_BACKENDS_CUDA_JOINT_TILES_CUH
#define KETLA_BACKENDS_CUDA_JOINT_TILES_CUH

#include "backends/cuda/joint/blocks.h"
#include "backends/cuda/value.cuh"
#include "backends/cuda/work.cuh"

namespace ketla {

struct BlockTile {
    const cuda_block &block;
    int number; // among the block's tiles
    int side;
};

// All threads of a thread block call body(tile), which may leave shared memory in use.
template <typename Body>
__global__ void __launch_bounds__(block_threads)
    tiles_kernel(const cuda_block *blocks, const int64_t *first_tiles, int64_t count, Body body) {
    for (int64_t tile = blockIdx.x; tile < first_tiles[count]; tile += gridDim.x) {
        int64_t i = search(first_tiles, int64_t{1}, count, tile + 1) - 1;
        body(BlockTile{blocks[i], static_cast<int>(tile - first_tiles[i]),
                       CUDA_COLS - static_cast<int>(blockIdx.y)});
        __syncthreads();
    }
}

// The blocks whose trees reach a height, and the sides, that a launch covers.
struct Coverage {
    int height = 0;
    int sides = 1;
};

inline Coverage each_side(const cuda_batch *batch, int height = 0) {
    return {height, CUDA_SIDES - cuda_first_side(batch)};
}

template <typename Body>
void for_each_tile(kt_lane *lane, const cuda_batch *batch, cuda_tile_kind kind, Coverage covered,
                   Body body) {
    int64_t count = 0, list = kind * (batch->count + 1);
    while (count < batch->count && batch->on_host.blocks[count].heights > covered.height) {
        count++;
    }
    int64_t tiles = batch->on_host.first_tiles[list + count];
    if (tiles > 0 && lane->status == KETLA_OK) {
        launch(lane, tiles_kernel<Body>, Grid{tiles, covered.sides}, block_threads,
               batch->on_device.blocks, batch->on_device.first_tiles + list, count, body);
    }
}

// Returns how many values come before that of a wanted vector, in descending order.
__device__ inline int values_before(const cuda_block &block, int vector) {
    return vector < block.highest ? vector : vector + block.extents[CUDA_COLS] - block.rank;
}

// The input's largest part, which is NaN if any is.
__device__ inline double largest_part(const cuda_block &block) {
    return __longlong_as_double(static_cast<long long>(block.scales->largest));
}

// The reduction works on the input times 2 to the minus this.
__device__ inline int input_exponent(const cuda_block &block) {
    double size = largest_part(block);
    return size > 0 && isfinite(size) ? ilogb(size) : 0;
}

} // namespace ketla

#endif
