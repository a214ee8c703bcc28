// The slots that read and write integers alone.
#include "backends/cuda/sparse/view.cuh"

namespace ketla {
namespace {

using Word = unsigned long long;

// Few enough that their atomics do not queue, and enough to fill any device.
constexpr int64_t reducing_blocks = 4096;

// All start as zeros, so a position is kept as its complement, of which the largest is the first.
struct Inspection {
    Word bad_offset, bad_entry;
    Word descents; // less those at the start of a row, where canonical CSR has all its own
};

__device__ void add_over_grid(Word *total, Word own) {
    own = sum_over_lanes(own, 1, warp_threads);
    if (threadIdx.x % warp_threads == 0 && own != 0) {
        atomicAdd(total, own);
    }
}

__device__ bool is_outside(int64_t index, int64_t extent) {
    return static_cast<uint64_t>(index) >= static_cast<uint64_t>(extent);
}

// Whether an entry, not the first, fails to follow the one before it.
template <bool Compressed>
__device__ bool descends(const Sparse &a, int64_t entry) {
    if (!Compressed && a.row_indices[entry] != a.row_indices[entry - 1]) {
        return a.row_indices[entry] < a.row_indices[entry - 1];
    }
    return a.col_indices[entry] <= a.col_indices[entry - 1];
}

template <bool Compressed>
__global__ void inspect_kernel(Sparse a, Inspection *found) {
    int64_t first = int64_t{blockIdx.x} * block_threads + threadIdx.x;
    int64_t step = int64_t{gridDim.x} * block_threads;
    bool counted = !Compressed || a.offsets[a.rows] == a.count;
    Word descents = 0;
    Word bad_offset = 0;
    Word bad_entry = 0;
    for (int64_t i = first; Compressed && i <= a.rows; i += step) {
        int64_t offset = a.offsets[i];
        if ((i == 0 ? offset != 0 : offset < a.offsets[i - 1]) || (i == a.rows && !counted)) {
            bad_offset = max(bad_offset, ~static_cast<Word>(i));
        } else if (counted && i < a.rows && offset > 0 && offset < min(a.offsets[i + 1], a.count)) {
            descents -= descends<Compressed>(a, offset);
        }
    }
#pragma unroll 4
    for (int64_t p = first; p < (counted ? a.count : 0); p += step) {
        bool bad = is_outside(a.col_indices[p], a.cols) ||
                   (!Compressed && is_outside(a.row_indices[p], a.rows));
        bad_entry = bad ? max(bad_entry, ~static_cast<Word>(p)) : bad_entry;
        descents += p > 0 && descends<Compressed>(a, p);
    }
    if ((bad_offset | bad_entry) != 0) {
        atomicMax(&found->bad_offset, bad_offset);
        atomicMax(&found->bad_entry, bad_entry);
    }
    add_over_grid(&found->descents, descents);
}

__global__ void checksum_kernel(Indices indices, int64_t count, Word *total) {
    Word sum = 0;
    int64_t step = int64_t{gridDim.x} * block_threads;
    for (int64_t i = int64_t{blockIdx.x} * block_threads + threadIdx.x; i < count; i += step) {
        sum += kt_checksum_term(i, indices[i]);
    }
    add_over_grid(total, sum);
}

int64_t blocks_to_reduce(int64_t count) {
    return kt_min(divide_up(count, block_threads), reducing_blocks);
}

int64_t position_of(Word complement) {
    return complement == 0 ? INT64_MAX : static_cast<int64_t>(~complement);
}

} // namespace
} // namespace ketla

using namespace ketla;

kt_findings cuda_inspect(kt_lane *lane, ketla_sparse a) {
    bool compressed = a.format == KETLA_CSR;
    Inspection *on_device = take_zeros<Inspection>(lane, 1);
    launch(lane, compressed ? inspect_kernel<true> : inspect_kernel<false>,
           blocks_to_reduce(kt_max(a.count, compressed ? a.rows + 1 : 1)), block_threads, Sparse(a),
           on_device);
    Inspection found = fetch(lane, on_device);
    return {position_of(found.bad_offset), position_of(found.bad_entry), found.descents == 0};
}

uint64_t cuda_checksum(kt_lane *lane, kt_indices indices, int64_t count) {
    Word *total = take_zeros<Word>(lane, 1);
    launch(lane, checksum_kernel, blocks_to_reduce(count), block_threads, Indices(indices), count,
           total);
    return fetch(lane, total);
}

void cuda_gather_indices(kt_lane *lane, kt_indices table, kt_indices positions, int64_t count,
                         kt_indices target) {
    Indices from = table, at = positions, to = target;
    for_each(lane, count, [=] __device__(int64_t i) { to.set(i, from[at.or_position(i)]); });
}

void cuda_rank_indices(kt_lane *lane, kt_indices sorted, int64_t length, kt_indices keys,
                       int64_t count, kt_indices target) {
    Indices among = sorted, wanted = keys, to = target;
    for_each(lane, count, [=] __device__(int64_t i) {
        to.set(i, search(among, int64_t{0}, length, wanted.or_position(i)));
    });
}
