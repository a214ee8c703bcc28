// Counting the entries that are not zero in each piece of a column. The warps share out the entries
// evenly, however long or short the pieces are.
#include "backends/cuda/program/slots.h"
#include "backends/cuda/ragged/lists.cuh"

namespace ketla {
namespace {

constexpr int64_t warp_entries = 16 * warp_threads;

using Count = unsigned long long; // what atomicAdd() takes

template <typename V>
void count_nonzeros(kt_lane *lane, const V *values, const int64_t *host_offsets, int64_t count,
                    Count *nonzeros) {
    const int64_t *offsets = upload(lane, host_offsets, count + 1);
    int64_t start = host_offsets[0], end = host_offsets[count];
    int64_t threads = divide_up(end - start, warp_entries) * warp_threads;
    for_each(lane, threads, [=] __device__(int64_t thread) {
        int64_t first = start + thread / warp_threads * warp_entries, piece = 0;
        Count found = 0;
        for (int64_t i = first + thread % warp_threads; i < min(first + warp_entries, end);
             i += warp_threads) {
            if (i >= offsets[piece + 1]) {
                if (found > 0) {
                    atomicAdd(nonzeros + piece, found);
                }
                found = 0;
                piece = search(offsets, piece + 1, count, i + 1) - 1;
            }
            auto x = values[i].number();
            found += x.re != 0 || x.im != 0;
        }
        if (__all_sync(whole_warp, piece == __shfl_sync(whole_warp, piece, 0))) {
            found = sum_over_lanes(found, 1, warp_threads);
            found = thread % warp_threads == 0 ? found : 0;
        }
        if (found > 0) {
            atomicAdd(nonzeros + piece, found);
        }
    });
}

} // namespace
} // namespace ketla

using namespace ketla;

void cuda_count_nonzeros(kt_lane *lane, ketla_matrix values, const int64_t *offsets, int64_t count,
                         int64_t *nonzeros) {
    Count *counts = count > 0 ? take_zeros<Count>(lane, count) : nullptr;
    if (counts != nullptr) {
        with_value(values.dtype, [&](auto value) {
            count_nonzeros(lane, static_cast<const decltype(value) *>(values.data), offsets, count,
                           counts);
        });
        cuda_copy_bytes(lane, KETLA_HOST, nonzeros, counts, count * sizeof *counts);
    }
}
