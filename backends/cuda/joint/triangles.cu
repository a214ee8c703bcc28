// The triangle T of each group of reflectors, from their Gram matrix S (Schreiber and Van Loan,
// 1989): T[j, j] = tau[j], and T[:j, j] = -tau[j] T[:j, :j] S[:j, j].
#include "backends/cuda/joint/tiles.cuh"

namespace ketla {
namespace {

// A few neighbouring lanes work out each row of T, which depends on no other row.
template <typename V>
struct FormTriangle {
    static constexpr int width = CUDA_REAL_GROUP / V::parts, lanes = block_threads / width;

    __device__ void operator()(BlockTile tile) const {
        // S is above the diagonal, and the transpose of T is on and below it.
        __shared__ V sheet[width][width + 1];
        int first = tile.number * width, count = min(tile.block.extents[CUDA_COLS] - first, width);
        V *triangle = static_cast<V *>(tile.block.triangles[tile.side]) + first * width;
        const V *taus = static_cast<const V *>(tile.block.taus[tile.side]) + first;
        int thread = static_cast<int>(threadIdx.x), row = thread / lanes;
        for (int i = thread; i < count * width; i += block_threads) {
            int r = i / width, c = i % width;
            sheet[r][c] = r == c ? taus[r] : r < c && c < count ? triangle[i] : V{};
        }
        __syncthreads();
        for (int j = 1; j < count; j++) {
            V sum = {};
            for (int i = row + thread % lanes; i < j; i += lanes) {
                sum = sum.plus_product(sheet[i][row], sheet[i][j]);
            }
            sum = sum_over_lanes(sum, 1, lanes);
            if (row < j && thread % lanes == 0) {
                sheet[j][row] = -(sheet[j][j] * sum);
            }
            __syncwarp();
        }
        __syncthreads();
        for (int i = thread; i < count * width; i += block_threads) {
            int r = i / width, c = i % width;
            triangle[i] = r <= c && c < count ? sheet[c][r] : V{};
        }
    }
};

} // namespace
} // namespace ketla

void cuda_form_triangles(kt_lane *lane, const cuda_batch *batch) {
    using namespace ketla;
    with_value(batch->dtype, [&](auto value) {
        for_each_tile(lane, batch, CUDA_GROUPS, each_side(batch),
                      FormTriangle<typename decltype(value)::Wide>{});
    });
}
