// Prefix sums: the sum of each tile, those sums' own prefix sums, and then the tiles.
#include <cub/block/block_load.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

#include "backends/cuda/sparse/view.cuh"

namespace ketla {
namespace {

constexpr int scan_threads = 512;
constexpr int words_per_thread = 8;
constexpr int tile_words = scan_threads * words_per_thread;

// With `totals_only` it writes each tile's sum to `starts`; else it reads the tile's start there.
__global__ void scan_kernel(int64_t *words, int64_t length, int64_t *starts, bool totals_only) {
    using Load =
        cub::BlockLoad<int64_t, scan_threads, words_per_thread, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store =
        cub::BlockStore<int64_t, scan_threads, words_per_thread, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    using Scan = cub::BlockScan<int64_t, scan_threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ union {
        Load::TempStorage load;
        Store::TempStorage store;
        Scan::TempStorage scan;
    } shared;
    for (int64_t tile = blockIdx.x; tile * tile_words <= length; tile += gridDim.x) {
        int64_t first = tile * tile_words;
        int valid = static_cast<int>(min(length - first, int64_t{tile_words}));
        int64_t own[words_per_thread];
        int64_t total = 0;
        Load(shared.load).Load(words + first, own, valid, int64_t{0});
        __syncthreads();
        Scan(shared.scan).ExclusiveSum(own, own, total);
        __syncthreads();
        if (!totals_only) {
            for (int64_t &word : own) {
                word += starts != nullptr ? starts[tile] : 0;
            }
            Store(shared.store).Store(words + first, own, min(valid + 1, tile_words));
        } else if (threadIdx.x == 0) {
            starts[tile] = total;
        }
        __syncthreads();
    }
}

} // namespace

void accumulate(kt_lane *lane, int64_t *words, int64_t length) {
    int64_t tiles = length / tile_words + 1;
    int64_t *starts = tiles > 1 ? take<int64_t>(lane, tiles) : nullptr;
    if (starts != nullptr) {
        launch(lane, scan_kernel, tiles, scan_threads, words, length, starts, true);
        accumulate(lane, starts, tiles - 1);
    }
    launch(lane, scan_kernel, tiles, scan_threads, words, length, starts, false);
}

} // namespace ketla
