// Divide and conquer on the way down: from the kept columns of each block's last merge to the
// singular vectors of its bidiagonal matrix. Each height multiplies the vectors' coefficients by
// the vectors of its merges, which are worked out as they are needed, and then undoes its
// rotations.
#include "backends/cuda/joint/tree.cuh"
#include "backends/cuda/program/multipliers.cuh"

namespace ketla {
namespace {

constexpr int patch = CUDA_PATCH, patch_lanes = block_threads / patch;
constexpr int step_roots = 16, per_thread = step_roots / patch_lanes;

// A patch has some places of the tree, and some vectors.
struct Patch {
    int top, bottom, left;

    __device__ explicit Patch(BlockTile tile) {
        int order = tile.block.extents[CUDA_COLS] + 1, down = (order + patch - 1) / patch;
        top = tile.number % down * patch;
        bottom = min(top + patch, order);
        left = tile.number / down * patch;
    }
};

// One row of the matrix that has the merges' vectors on its diagonal. It is zero but in the columns
// from first to end. A place that deflates has a 1 on the diagonal.
struct MergeRow {
    int first, end;
    bool deflates, is_top; // the latter in a left vector, whose top entry is -1
    double pole, numerator;

    __device__ MergeRow(const Level &level, int side, int place) {
        Node node(level, place);
        end = node.start + level.counts[node.number].kept;
        deflates = place >= end;
        first = deflates ? place : node.start;
        end = deflates ? place + 1 : end;
        is_top = side == CUDA_ROWS && place == node.start;
        pole = deflates ? 0 : level.poles[place];
        numerator = deflates ? 0 : level.weights[place] * (side == CUDA_ROWS ? pole : 1);
    }

    __device__ double entry(const Tree &tree, int side, int root) const {
        if (root < first || root >= end || deflates) {
            return deflates && root == first;
        }
        const double *scales =
            side == CUDA_ROWS ? tree.left_inverse_norms : tree.level.inverse_norms;
        return (is_top ? -1 : numerator / tree.level.pole_less_root<true>(pole, root)) *
               scales[root];
    }
};

// A step's entries for the places or the vectors of a patch. The padding spreads the operands of a
// fragment over all banks.
using StepPanel = double[step_roots][patch + quad];

// A warp's share of a patch is a row of fragments, as in program/fragments.cuh.
struct PatchSums {
    static constexpr int warps_down = patch / fragment_rows, half_rows = fragment_rows / 2;
    static constexpr int across = patch / fragment_cols * warps_down * warp_threads / block_threads;

    Value<double, 1> sums[across][2][2] = {};

    __device__ static int row(int half) {
        int warp = static_cast<int>(threadIdx.x / warp_threads);
        return warp % warps_down * fragment_rows + half * half_rows + lane_in_warp() / quad;
    }

    __device__ static int first_col(int fragment) {
        int warp = static_cast<int>(threadIdx.x / warp_threads);
        return (warp / warps_down * across + fragment) * fragment_cols;
    }

    // Calls body(row, column, sum) for this thread's sums.
    template <typename Body>
    __device__ void for_each_sum(Body body) {
#pragma unroll
        for (int n = 0; n < 4 * across; n++) {
            body(row(n / 2 % 2), first_col(n / 4) + lane_in_warp() % quad * 2 + n % 2,
                 sums[n / 4][n / 2 % 2][n % 2].part[0]);
        }
    }

    __device__ void add_product(const StepPanel &entries, const StepPanel &inputs) {
        if constexpr (has_tensor_cores) {
#pragma unroll
            for (int first = 0; first < step_roots; first += fragment_terms) {
                int k = first + lane_in_warp() % quad;
                const double a[2][2] = {{entries[k][row(0)], entries[k + quad][row(0)]},
                                        {entries[k][row(1)], entries[k + quad][row(1)]}};
#pragma unroll
                for (int j = 0; j < across; j++) {
                    int col = first_col(j) + lane_in_warp() / quad;
                    const double b[] = {inputs[k][col], inputs[k + quad][col]};
                    multiply_add(sums[j], 0, a, b);
                }
            }
        } else {
            for (int k = 0; k < step_roots; k++) {
                for_each_sum([&](int row, int col, double &sum) {
                    sum = fma(entries[k][row], inputs[k][col], sum);
                });
            }
        }
    }
};

struct Multiply {
    int height;

    __device__ static void start(BlockTile tile, const Tree &tree, Patch own, double *target) {
        int col = own.left + static_cast<int>(threadIdx.x % patch);
        for (int place = own.top + static_cast<int>(threadIdx.x / patch);
             place < own.bottom && col < tile.block.rank; place += patch_lanes) {
            target[int64_t{tree.level.slots[place]} * tile.block.pitch + col] =
                MergeRow(tree.level, tile.side, place)
                    .entry(tree, tile.side, tree.sorted_places[values_before(tile.block, col)]);
        }
    }

    __device__ void operator()(BlockTile tile) const {
        __shared__ StepPanel entries, inputs;
        const Tree tree(tile.block, height);
        const Patch own(tile);
        const double *source = tile.block.coefficients[tile.side][!(height % 2)];
        double *target = tile.block.coefficients[tile.side][height % 2];
        if (tree.level.depth == 0) {
            return start(tile, tree, own, target);
        }
        int64_t pitch = tile.block.pitch;
        int rank = tile.block.rank, thread = static_cast<int>(threadIdx.x), fast = thread % patch;
        const MergeRow row(tree.level, tile.side, min(own.top + fast, own.bottom - 1));
        int end = MergeRow(tree.level, tile.side, own.bottom - 1).end;
        int first = MergeRow(tree.level, tile.side, own.top).first;
        // A step's inputs are on their way while the step before is multiplied.
        double loaded[per_thread];
        auto load = [&](int first_root) {
#pragma unroll
            for (int i = 0; i < per_thread; i++) {
                int root = first_root + thread / patch + i * patch_lanes;
                loaded[i] = root < end && own.left + fast < rank
                                ? source[tree.level.slots[root] * pitch + own.left + fast]
                                : 0;
            }
        };
        PatchSums product;
        for (load(first); first < end; first += step_roots) {
            __syncthreads();
#pragma unroll
            for (int i = 0; i < per_thread; i++) {
                int k = thread / patch + i * patch_lanes;
                entries[k][fast] = row.entry(tree, tile.side, first + k);
                inputs[k][fast] = loaded[i];
            }
            load(first + step_roots);
            __syncthreads();
            product.add_product(entries, inputs);
        }
        product.for_each_sum([&](int place, int col, double sum) {
            if (own.top + place < own.bottom && own.left + col < rank) {
                target[tree.level.slots[own.top + place] * pitch + own.left + col] = sum;
            }
        });
    }
};

// A patch takes the nodes that start in it. The rotations into z0 have turned no left vectors.
struct UndoRotations {
    int height;

    __device__ void operator()(BlockTile tile) const {
        const Level level = Tree(tile.block, height).level;
        const Patch own(tile);
        int64_t pitch = tile.block.pitch;
        int col = own.left + static_cast<int>(threadIdx.x % patch);
        double *y = tile.block.coefficients[tile.side][height % 2] + col;
        int64_t first = own.top > 0 ? level.node_of(own.top - 1) + 1 : 0;
        for (int64_t node = first + threadIdx.x / patch;
             level.start(node) < own.bottom && col < tile.block.rank; node += patch_lanes) {
            for (int k = level.counts[node].rotations - 1; k >= 0; k--) {
                Rotation r = level.rotations[level.start(node) + k];
                if (tile.side == CUDA_COLS || r.q != level.middle(node) - 1) {
                    double p = y[r.p * pitch], q = y[r.q * pitch];
                    y[r.p * pitch] = r.c * p - r.s * q;
                    y[r.q * pitch] = r.s * p + r.c * q;
                }
            }
        }
    }
};

} // namespace
} // namespace ketla

void cuda_descend_trees(kt_lane *lane, const cuda_batch *batch) {
    using namespace ketla;
    for (int height = batch->on_host.blocks[0].heights - 1; height >= 0; height--) {
        for_each_tile(lane, batch, CUDA_PATCHES, each_side(batch, height), Multiply{height});
        for_each_tile(lane, batch, CUDA_PATCHES, each_side(batch, height), UndoRotations{height});
    }
}
