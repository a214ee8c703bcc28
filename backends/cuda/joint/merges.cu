// Divide and conquer on the way up: the merges of one height in all blocks at once.
#include "backends/cuda/eigen/roots.cuh"
#include "backends/cuda/joint/tree.cuh"

namespace ketla {
namespace {

static_assert(CUDA_TILE_POSITIONS == block_threads &&
              CUDA_TILE_ROOTS * warp_threads == block_threads);

// z0 is raised to the least weight, so that it always has a root. Values near that count as zero.
constexpr double least_weight = 0x1p-120, least_value = 0x1p-110;

template <typename Term>
__device__ double largest_over_warp(int count, Term term) {
    double largest = 0;
    for (int i = static_cast<int>(threadIdx.x); i < count; i += warp_threads) {
        largest = fmax(largest, term(i));
    }
    for (int distance = 1; distance < warp_threads; distance *= 2) {
        largest = fmax(largest, __shfl_xor_sync(whole_warp, largest, distance));
    }
    return largest;
}

// Replaces a tridiagonal T, with entries below 1/4, by the B of T + shift I = B^T B. The shift
// makes the diagonal dominant, and is returned.
__device__ double factor_shifted(double *d, double *e, int n) {
    auto deficit = [=](int i) { return fabs(e[i]) + (i > 0 ? fabs(e[i - 1]) : 0) - d[i]; };
    double shift = largest_over_warp(n, deficit) + 0x1p-8;
    __syncwarp();
    double carried = 0;
    for (int i = 0; i < n && threadIdx.x == 0; i++) {
        double pivot = d[i] = (d[i] - carried) + shift;
        carried = e[i] * e[i] / pivot;
    }
    __syncwarp();
    for (int i = static_cast<int>(threadIdx.x); i < n; i += warp_threads) {
        d[i] = sqrt(d[i]);
        e[i] /= d[i];
    }
    __syncwarp();
    return shift;
}

// One warp brings the matrix to entries of at most 1, and makes each column a leaf.
struct Plant {
    bool hermitian;

    __device__ void operator()(BlockTile tile) const {
        if (threadIdx.x >= warp_threads) {
            return;
        }
        int n = tile.block.extents[CUDA_COLS];
        double *d = tile.block.bidiagonal, *e = d + n;
        auto size = [=](int i) { return fmax(fabs(d[i]), fabs(e[i])); };
        double largest = largest_over_warp(n, size);
        int exponent = largest > 0 ? ilogb(largest) + (hermitian ? 3 : 1) : 0;
        Pair *pairs = Tree(tile.block, 0).pairs;
        for (int i = static_cast<int>(threadIdx.x); i <= n; i += warp_threads) {
            pairs[i] = {-1, 1, 1};
            if (i < n) {
                d[i] = scalbn(d[i], -exponent);
                e[i] = scalbn(e[i], -exponent);
            }
        }
        __syncwarp();
        double shift = hermitian && largest > 0 ? factor_shifted(d, e, n) : 0;
        largest = largest_over_warp(n, size);
        if (threadIdx.x == 0) {
            cuda_scales &scales = *tile.block.scales;
            scales.exponent = exponent + input_exponent(tile.block);
            scales.shift = shift;
            scales.tolerance = DBL_EPSILON * (largest > 0 ? largest : 1);
            *tile.block.failed = !isfinite(largest_part(tile.block));
        }
    }
};

// The two null vectors come first, and the other pairs ascend.
__device__ void list_candidate(const cuda_block &block, const Tree &tree, Node node, int slot) {
    if (node.has_halves()) {
        Pair pair = tree.pairs[slot];
        bool upper = slot < node.middle;
        double entry = block.bidiagonal[(upper ? 0 : block.extents[CUDA_COLS]) + node.middle - 1];
        tree.candidates[node.start + rank_among(tree.pairs, node.start, node.end, slot)] = {
            {pair.value, upper ? pair.first : 0, upper ? 0 : pair.last},
            entry * (upper ? pair.last : pair.first),
            slot};
    }
}

// Moves all the weight of p to z0 by turning the right vectors alone. That leaves p the share c of
// its value, and drops the share s.
__device__ Rotation absorb(Candidate &p, Candidate &zero) {
    double length = copysign(sqrt(p.weight * p.weight + zero.weight * zero.weight), zero.weight);
    double c = zero.weight / length, s = -p.weight / length;
    Pair a = p.pair, b = zero.pair;
    p.pair = {c * a.value, c * a.first + s * b.first, c * a.last + s * b.last};
    zero.pair = {0, c * b.first - s * a.first, c * b.last - s * a.last};
    zero.weight = length;
    return {p.slot, zero.slot, c, s};
}

// One thread goes through a node's candidates, and would otherwise wait for memory at each.
constexpr int prefetch_distance = 12;

__device__ void prefetch(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

__device__ void deflate(const cuda_block &block, const Tree &tree, Node node, int position) {
    const Level &level = tree.level;
    if (position != node.start) {
        return;
    }
    if (!node.has_halves()) {
        level.slots[position] = position;
        level.counts[node.number] = {0, 0};
        return;
    }
    NodeCounts counts = {1, 0};
    int last_free = node.end - 1;
    auto keep = [&](const Candidate &own, int place) {
        level.slots[place] = own.slot;
        level.poles[place] = own.pair.value;
        level.weights[place] = own.weight;
        tree.kept[place] = own.pair;
    };
    auto drop = [&](const Candidate &own) {
        level.slots[last_free--] = own.slot;
        tree.pairs[own.slot] = own.pair;
    };
    Rotation *rotations = level.rotations + node.start;
    Candidate zero = tree.candidates[node.start], null = tree.candidates[node.start + 1];
    if (fabs(null.weight) > least_weight) {
        rotations[counts.rotations++] = absorb(null, zero);
    }
    null.pair.value = -1;
    drop(null);
    double tolerance = block.scales->tolerance;
    Candidate open = {{}, 0, -1}, ahead = tree.candidates[min(node.start + 2, node.end - 1)];
    for (int i = node.start + 2; i < node.end; i++) {
        Candidate next = ahead;
        ahead = tree.candidates[min(i + 1, node.end - 1)];
        prefetch(tree.candidates + min(i + prefetch_distance, node.end - 1));
        double square = next.weight * next.weight, lost = next.weight * next.pair.value;
        if (fabs(next.weight) <= tolerance) {
            drop(next);
        } else if (lost * lost <= tolerance * tolerance * fma(zero.weight, zero.weight, square)) {
            rotations[counts.rotations++] = absorb(next, zero);
            drop(next);
        } else {
            double gap = next.pair.value - open.pair.value;
            if (open.slot >= 0 && fabs(gap * open.weight * next.weight) <=
                                      tolerance * fma(open.weight, open.weight, square)) {
                rotations[counts.rotations++] = rotate(open, next);
                drop(open);
            } else if (open.slot >= 0) {
                keep(open, node.start + counts.kept++);
            }
            open = next;
        }
    }
    if (open.slot >= 0) {
        keep(open, node.start + counts.kept++);
    }
    zero.pair.value = 0;
    zero.weight = copysign(fmax(fabs(zero.weight), least_weight), zero.weight);
    keep(zero, node.start);
    level.counts[node.number] = counts;
}

template <void (*Step)(const cuda_block &, const Tree &, Node, int)>
struct ForPositions {
    int height;

    __device__ void operator()(BlockTile tile) const {
        Tree tree(tile.block, height);
        int position = tile.number * CUDA_TILE_POSITIONS + static_cast<int>(threadIdx.x);
        if (position < tree.level.order) {
            Step(tile.block, tree, Node(tree.level, position), position);
        }
    }
};

__device__ void finish_root(const Tree &tree, Root at) {
    const Level &level = tree.level;
    double left = 0, right = 0, first = 0, last = 0;
    for (int64_t k = at.start + at.lane; k < at.end(); k += warp_threads) {
        double pole = level.poles[k],
               entry = level.weights[k] / level.pole_less_root<true>(pole, at.own);
        left = fma(pole * entry, pole * entry, left);
        right = fma(entry, entry, right);
        first = fma(entry, tree.kept[k].first, first);
        last = fma(entry, tree.kept[k].last, last);
    }
    auto total = [](double x) { return sum_over_lanes(x, 1, warp_threads); };
    double left_scale = 1 / sqrt(1 + total(left)), scale = 1 / sqrt(total(right));
    double origin = level.origins[at.own];
    Pair pair = {sqrt(fma(origin, origin, level.offsets[at.own])), scale * total(first),
                 scale * total(last)};
    if (at.lane == 0) {
        tree.left_inverse_norms[at.own] = left_scale;
        level.inverse_norms[at.own] = scale;
        tree.pairs[level.slots[at.own]] = pair;
    }
}

template <void (*Step)(const Tree &, Root)>
struct ForRoots {
    int height;

    __device__ void operator()(BlockTile tile) const {
        Tree tree(tile.block, height);
        int own = tile.number * CUDA_TILE_ROOTS + static_cast<int>(threadIdx.x / warp_threads);
        if (own < tree.level.order) {
            if (Root at(tree.level, own); own < at.end()) {
                Step(tree, at);
            }
        }
    }
};

// Sorts the pairs of the last merge, whose last place is the null vector's, and writes the values.
struct Harvest {
    bool hermitian, single;

    __device__ void operator()(BlockTile tile) const {
        const cuda_block &block = tile.block;
        Tree tree(block, block.heights - 1);
        int n = block.extents[CUDA_COLS];
        int place = tile.number * CUDA_TILE_POSITIONS + static_cast<int>(threadIdx.x);
        if (place >= n) {
            return;
        }
        int slot = tree.level.slots[place];
        auto below = static_cast<int>(rank_among(tree.pairs, 0, n, slot));
        double sigma = tree.pairs[slot].value;
        sigma = sigma < least_value ? 0 : sigma;
        double value = scalbn(hermitian ? fma(sigma, sigma, -block.scales->shift) + 0 : sigma,
                              block.scales->exponent);
        tree.sorted_places[n - 1 - below] = place;
        block.values[hermitian ? below : n - 1 - below] = value;
        if (single ? !isfinite(static_cast<float>(value)) : !isfinite(value)) {
            *block.failed = 1;
        }
    }
};

} // namespace
} // namespace ketla

void cuda_merge_trees(kt_lane *lane, const cuda_batch *batch) {
    using namespace ketla;
    for_each_tile(lane, batch, CUDA_WHOLE_BLOCKS, {}, Plant{batch->hermitian});
    for (int height = 0; height < batch->on_host.blocks[0].heights; height++) {
        for_each_tile(lane, batch, CUDA_POSITIONS, {height}, ForPositions<list_candidate>{height});
        for_each_tile(lane, batch, CUDA_POSITIONS, {height}, ForPositions<deflate>{height});
        for_each_tile(lane, batch, CUDA_ROOTS, {height}, ForRoots<find_root<true, Tree>>{height});
        for_each_tile(lane, batch, CUDA_ROOTS, {height},
                      ForRoots<correct_weight<true, Tree>>{height});
        for_each_tile(lane, batch, CUDA_ROOTS, {height}, ForRoots<finish_root>{height});
    }
    for_each_tile(lane, batch, CUDA_POSITIONS, {},
                  Harvest{batch->hermitian, kt_is_single(batch->dtype)});
}
