// The shortest rows of the sparse product: one thread merges the few rows of b that each takes.
#include "backends/cuda/sparse/spgemm.cuh"

namespace ketla {
namespace {

constexpr int threads = 128;
constexpr int most_entries = largest_row(false, merge_bin);

// Calls emit(i, col, sum) for the row's entries in order, and gives their count.
template <typename V, typename Emit>
__device__ int merge_row(const Product &job, int64_t row, Emit emit) {
    int64_t first = job.a.offsets[row];
    int length = static_cast<int>(job.a.offsets[row + 1] - first);
    int64_t positions[most_merged];
    int left[most_merged];
    uint32_t heads[most_merged];
    V factors[most_merged];
#pragma unroll
    for (int k = 0; k < most_merged; k++) {
        int64_t p = first + min(k, length - 1);
        int64_t other = job.a.col_indices[p];
        positions[k] = job.b.offsets[other];
        left[k] = k < length ? static_cast<int>(job.b.offsets[other + 1] - positions[k]) : 0;
        if constexpr (!is_counting<V>) {
            factors[k] = job.a.at<V>(p);
        }
    }
#pragma unroll
    for (int k = 0; k < most_merged; k++) {
        heads[k] = left[k] > 0 ? job.b_columns()[positions[k]] : no_column;
    }
    for (int count = 0;; count++) {
        uint32_t col = no_column;
        for (uint32_t head : heads) {
            col = min(col, head);
        }
        if (col == no_column) {
            return count;
        }
        V sum = {};
#pragma unroll
        for (int k = 0; k < most_merged; k++) {
            if (heads[k] == col) {
                heads[k] = --left[k] > 0 ? job.b_columns()[positions[k] + 1] : no_column;
                if constexpr (!is_counting<V>) {
                    sum = sum + factors[k] * job.b.at<V>(positions[k]);
                }
                positions[k]++;
            }
        }
        emit(count, col, sum);
    }
}

__global__ void __launch_bounds__(threads) count_kernel(Product job) {
    for (int64_t i = int64_t{blockIdx.x} * threads + threadIdx.x; i < job.count;
         i += int64_t{gridDim.x} * threads) {
        int64_t row = job.row(i);
        job.offsets[row] = merge_row<NoValue>(job, row, [](int, uint32_t, NoValue) {});
    }
}

// Rows pass through shared memory, so that neighbouring lanes write neighbouring entries.
template <typename V>
__global__ void __launch_bounds__(threads) merge_kernel(Product job) {
    __shared__ uint32_t columns[threads][most_entries + 1];
    __shared__ V sums[threads][most_entries + 1];
    int thread = static_cast<int>(threadIdx.x);
    int lane = thread % most_entries;
    for (int64_t top = int64_t{blockIdx.x} * threads; top < job.count;
         top += int64_t{gridDim.x} * threads) {
        int64_t start = 0;
        int count = 0;
        if (top + thread < job.count) {
            int64_t row = job.row(top + thread);
            start = job.offsets[row];
            count = merge_row<V>(job, row, [&](int i, uint32_t col, V sum) {
                columns[thread][i] = col;
                sums[thread][i] = sum;
            });
        }
        __syncwarp();
#pragma unroll 4
        for (int owner = 0; owner < most_entries; owner++) {
            int64_t place = __shfl_sync(whole_warp, start, owner, most_entries) + lane;
            if (lane < __shfl_sync(whole_warp, count, owner, most_entries)) {
                job.c.col_indices.set(place, columns[thread - lane + owner][lane]);
                job.c.at<V>(place) = sums[thread - lane + owner][lane];
            }
        }
        __syncwarp();
    }
}

} // namespace

void run_merges(kt_lane *lane, ketla_dtype dtype, const Product &job) {
    void (*kernel)(Product) = count_kernel;
    if (dtype != 0) {
        with_value(dtype, [&](auto value) { kernel = merge_kernel<decltype(value)>; });
    }
    launch(lane, kernel, divide_up(job.count, threads), threads, job);
}

} // namespace ketla
