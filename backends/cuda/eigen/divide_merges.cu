// Divide and conquer on the way up: all merges of a level at once, from parts of one row.
#include "backends/cuda/eigen/roots.cuh"

namespace ketla {

constexpr int warps_per_block = block_threads / warp_threads;

constexpr int subtree_levels = 5, subtree_warps = 24;
static_assert(subtree_warps >= 1 << (subtree_levels - 1), "each merge has a warp");

// Of a matrix whose largest entry is about 1.
constexpr double deflation_tolerance = DBL_EPSILON;

struct Merge {
    Level level;
    const double *e;
    Pair *pairs;           // by slot
    Candidate *candidates; // ascending
    Pair *kept;            // beside the poles

    __device__ bool has_halves(int64_t node) const {
        return level.start(node + 1) - level.start(node) > 1;
    }

    __device__ double coupling(int64_t node) const {
        return e[level.middle(node) - 1];
    }

    __device__ double rho(int64_t node) const {
        return fabs(coupling(node));
    }
};

__device__ void list_candidate(const Merge &job, int64_t slot) {
    int64_t node = job.level.node_of(slot);
    int64_t start = job.level.start(node);
    if (job.has_halves(node)) {
        Pair pair = job.pairs[slot];
        bool upper = slot < job.level.middle(node);
        job.candidates[start + rank_among(job.pairs, start, job.level.start(node + 1), slot)] = {
            {pair.value, upper ? pair.first : 0, upper ? 0 : pair.last},
            upper ? pair.last : copysign(1.0, job.coupling(node)) * pair.first,
            static_cast<int>(slot)};
    }
}

__device__ Candidate of_lane(const Candidate &own, int lane) {
    auto get = [=](auto x) { return __shfl_sync(whole_warp, x, lane); };
    return {{get(own.pair.value), get(own.pair.first), get(own.pair.last)},
            get(own.weight),
            get(own.slot)};
}

__device__ int highest_lane(unsigned lanes) {
    return warp_threads - 1 - __clz(lanes);
}

// Returns whether a rotation of the two leaves only a negligible coupling.
__device__ bool are_close(const Candidate &p, const Candidate &q) {
    double squares = p.weight * p.weight + q.weight * q.weight;
    return fabs((q.pair.value - p.pair.value) * p.weight * q.weight) <=
           deflation_tolerance * squares;
}

// A warp goes up through a node's candidates. The latest one that has a weight stays open, until
// the next one shows whether it is kept or rotated away.
struct Deflation {
    const Merge &job;
    int64_t start;
    unsigned lane;
    NodeCounts counts = {0, 0};
    Candidate open = {{}, 0, -1};

    // The lanes that `keep` append their candidates to the poles.
    __device__ void append(bool keep, const Candidate &own) {
        unsigned keeping = __ballot_sync(whole_warp, keep);
        if (keep) {
            int64_t place = start + counts.kept + __popc(keeping & ((1U << lane) - 1));
            job.level.slots[place] = own.slot;
            job.level.poles[place] = own.pair.value;
            job.level.weights[place] = own.weight;
            job.kept[place] = own.pair;
        }
        counts.kept += __popc(keeping);
    }

    // Takes the pending lanes' candidates up to the first rotation, and returns the lanes after it.
    __device__ unsigned take_run(unsigned pending, const Candidate &own) {
        unsigned lower = pending & ((1U << lane) - 1);
        Candidate before = of_lane(own, highest_lane(lower | 1));
        if (lower == 0) {
            before = open;
        }
        bool follows = (pending >> lane & 1) != 0 && before.slot >= 0;
        unsigned close = __ballot_sync(whole_warp, follows && are_close(before, own));
        unsigned run = pending & ~close & (close - 1);
        append(follows && (run >> lane & 1) != 0, before);
        if (close == 0) {
            open = of_lane(own, highest_lane(run));
            return 0;
        }
        int rotated = __ffs(close) - 1;
        Candidate next = own;
        if (lane == rotated) {
            job.level.rotations[start + counts.rotations] = rotate(before, next);
            job.pairs[before.slot] = before.pair;
        }
        counts.rotations++;
        open = of_lane(next, rotated);
        return pending & ~run & ~(1U << rotated);
    }
};

__device__ void deflate(const Merge &job, int64_t node) {
    const Level &level = job.level;
    int64_t start = level.start(node);
    int64_t end = job.has_halves(node) ? level.start(node + 1) : start;
    double rho = start < end ? job.rho(node) : 0;
    unsigned lane = threadIdx.x % warp_threads;
    Deflation deflation = {job, start, lane};
    for (int64_t i = start + lane; i - lane < end; i += warp_threads) {
        Candidate own = job.candidates[min(i, end - 1)];
        bool weightless = rho * fabs(own.weight) <= deflation_tolerance;
        if (i < end && weightless) {
            job.pairs[own.slot] = own.pair;
        }
        unsigned pending = __ballot_sync(whole_warp, i < end && !weightless);
        while (pending != 0) {
            pending = deflation.take_run(pending, own);
        }
    }
    deflation.append(lane == 0 && deflation.open.slot >= 0, deflation.open);
    if (lane == 0) {
        level.counts[node] = deflation.counts;
    }
}

__device__ void finish_root(const Merge &job, Root at) {
    const Level &level = job.level;
    double squares = 0, first = 0, last = 0;
    for (int64_t k = at.start + at.lane; k < at.end(); k += warp_threads) {
        double entry = level.weights[k] / level.pole_less_root<false>(level.poles[k], at.own);
        squares = fma(entry, entry, squares);
        first = fma(entry, job.kept[k].first, first);
        last = fma(entry, job.kept[k].last, last);
    }
    double scale = 1 / sqrt(sum_over_lanes(squares, 1, warp_threads));
    Pair pair = {level.origins[at.own] + level.offsets[at.own],
                 scale * sum_over_lanes(first, 1, warp_threads),
                 scale * sum_over_lanes(last, 1, warp_threads)};
    if (at.lane == 0) {
        level.inverse_norms[at.own] = scale;
        job.pairs[level.slots[at.own]] = pair;
    }
}

// A warp for every `step`th root from `own`, where there is one.
template <void (*Step)(const Merge &, Root)>
__device__ void for_roots(const Merge &job, int64_t own, int64_t end, int64_t step) {
    for (own += threadIdx.x / warp_threads; own < end; own += step) {
        if (Root at(job.level, own); own < at.end()) {
            Step(job, at);
        }
    }
}

template <void (*Step)(const Merge &, Root)>
__global__ void __launch_bounds__(block_threads) warps_kernel(Merge job) {
    for_roots<Step>(job, int64_t{blockIdx.x} * warps_per_block, job.level.order,
                    int64_t{gridDim.x} * warps_per_block);
}

// All the merges within each node at depth `top`, which spares five launches for each level.
__global__ void __launch_bounds__(subtree_warps *warp_threads)
    subtrees_kernel(Merge job, const __grid_constant__ Merges merges, int top) {
    for (int64_t tree = blockIdx.x; tree < merges.levels[top].nodes(); tree += gridDim.x) {
        int64_t start = merges.levels[top].start(tree), end = merges.levels[top].start(tree + 1);
        for (int depth = merges.depths - 1; depth >= top; depth--) {
            job.level = merges.levels[depth];
            if (start + threadIdx.x < end) {
                list_candidate(job, start + threadIdx.x);
            }
            __syncthreads();
            if (unsigned warp = threadIdx.x / warp_threads; warp < 1U << (depth - top)) {
                deflate(job, (tree << (depth - top)) + warp);
            }
            __syncthreads();
            for_roots<find_root<false, Merge>>(job, start, end, subtree_warps);
            __syncthreads();
            for_roots<correct_weight<false, Merge>>(job, start, end, subtree_warps);
            __syncthreads();
            for_roots<finish_root>(job, start, end, subtree_warps);
            __syncthreads();
        }
    }
}

static Level make_level(kt_lane *lane, int64_t order, int depth, NodeCounts *counts) {
    double *numbers = take<double>(lane, 5 * order);
    return {order,
            depth,
            counts + (int64_t{1} << depth) - 1,
            take<Rotation>(lane, order),
            take<int>(lane, order),
            numbers,
            numbers + order,
            numbers + 2 * order,
            numbers + 3 * order,
            numbers + 4 * order};
}

void merge_level(kt_lane *lane, Merge job) {
    int64_t order = job.level.order;
    int64_t blocks = divide_up(order, warps_per_block);
    for_each(lane, order, [=] __device__(int64_t slot) { list_candidate(job, slot); });
    for_each(lane, job.level.nodes() * warp_threads,
             [=] __device__(int64_t i) { deflate(job, i / warp_threads); });
    launch(lane, warps_kernel<find_root<false, Merge>>, blocks, block_threads, job);
    launch(lane, warps_kernel<correct_weight<false, Merge>>, blocks, block_threads, job);
    launch(lane, warps_kernel<finish_root>, blocks, block_threads, job);
}

int64_t merge_bytes(int64_t order) {
    constexpr int64_t alignment = 256;
    constexpr int64_t once =
        2 * (sizeof(Pair) + sizeof(int) + sizeof(NodeCounts)) + sizeof(Candidate);
    return order * (once + depths_for(order) * Level::bytes_per_row) +
           alignment * (5 + 4 * depths_for(order));
}

Merges merge_all(kt_lane *lane, Tridiagonal t, double *w) {
    int64_t order = t.order;
    Merges merges = {depths_for(order), {}, take<int>(lane, order), take_zeros<int>(lane, order)};
    Merge job = {{},
                 t.e,
                 take<Pair>(lane, order),
                 take_zeros<Candidate>(lane, order),
                 take<Pair>(lane, order)};
    NodeCounts *counts = take<NodeCounts>(lane, int64_t{1} << merges.depths);
    Pair *pairs = job.pairs;
    // Each coupling e is torn out as |e| (1, sign e) (1, sign e)^T.
    for_each(lane, order, [=] __device__(int64_t i) {
        pairs[i] = {t.d[i] - (fabs(t.e[i]) + (i > 0 ? fabs(t.e[i - 1]) : 0)), 1, 1};
    });
    for (int depth = 0; depth < merges.depths; depth++) {
        merges.levels[depth] = make_level(lane, order, depth, counts);
    }
    int lowest = static_cast<int>(kt_max(merges.depths - subtree_levels, 0));
    launch(lane, subtrees_kernel, merges.levels[lowest].nodes(), subtree_warps * warp_threads, job,
           merges, lowest);
    for (int depth = lowest - 1; depth >= 0; depth--) {
        job.level = merges.levels[depth];
        merge_level(lane, job);
    }
    int *sorted_slots = merges.sorted_slots, *top_roots = merges.top_roots;
    Level top = merges.levels[0];
    for_each(lane, order, [=] __device__(int64_t i) {
        int64_t rank = rank_among(pairs, 0, order, i);
        w[rank] = pairs[i].value;
        sorted_slots[rank] = static_cast<int>(i);
        if (i < top.counts[0].kept) {
            top_roots[top.slots[i]] = static_cast<int>(i + 1);
        }
    });
    return merges;
}

} // namespace ketla
