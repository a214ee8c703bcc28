// Short rows of the sparse product. A group of lanes takes the rows of b one after another, so no
// two lanes meet in a column: values need no atomics, and each sum has a fixed order.
#include "backends/cuda/sparse/spgemm.cuh"

namespace ketla {
namespace {

constexpr int rows_in_flight = 4; // of b

// Calls visit(col, term) for each product of a row; counting has no term. The groups of a warp keep
// in step, with those that are done idling.
template <typename V, int Lanes, typename Visit>
__device__ void walk_row(const Product &job, int64_t first, int64_t end, Visit visit) {
    int lane = static_cast<int>(threadIdx.x % Lanes);
    for (int64_t p = first + lane; __any_sync(whole_warp, p < end); p += Lanes) {
        int64_t own_start = 0;
        int own_length = 0;
        V own_factor = {};
        if (p < end) {
            int64_t k = job.a.col_indices[p];
            own_start = job.b.offsets[k];
            own_length = static_cast<int>(job.b.offsets[k + 1] - own_start);
            if constexpr (!is_counting<V>) {
                own_factor = job.a.at<V>(p);
            }
        }
        for (int entry = 0; __any_sync(whole_warp, lane >= entry && own_length > 0);
             entry += rows_in_flight) {
            int64_t start[rows_in_flight] = {};
            int length[rows_in_flight];
            uint32_t col[rows_in_flight];
            V value[rows_in_flight];
            auto load = [&](int u, int i) {
                col[u] = job.b_columns()[start[u] + i];
                if constexpr (!is_counting<V>) {
                    value[u] = job.b.at<V>(start[u] + i);
                }
            };
#pragma unroll
            for (int u = 0; u < rows_in_flight; u++) {
                start[u] = __shfl_sync(whole_warp, own_start, entry + u, Lanes);
                length[u] = __shfl_sync(whole_warp, own_length, entry + u, Lanes);
                if (lane < length[u]) {
                    load(u, lane);
                }
            }
#pragma unroll
            for (int u = 0; u < rows_in_flight; u++) {
                V factor = {};
                if constexpr (!is_counting<V>) {
                    factor = own_factor.map(
                        [=](auto x) { return __shfl_sync(whole_warp, x, entry + u, Lanes); });
                }
                for (int i = lane; i < length[u];) {
                    visit(col[u], factor, value[u]);
                    i += Lanes;
                    if (i < length[u]) {
                        load(u, i);
                    }
                }
                __syncwarp();
            }
        }
    }
}

__device__ void order(uint32_t &low, uint32_t &high) {
    uint32_t smaller = min(low, high);
    high = max(low, high);
    low = smaller;
}

// A bitonic sort in registers, of Keys keys from each lane of a group.
template <int Lanes, int Keys>
__device__ void sort_keys(uint32_t (&keys)[Keys]) {
#pragma unroll
    for (int size = 2; size <= Lanes * Keys; size *= 2) {
#pragma unroll
        for (int stride = size / 2; stride > 0; stride /= 2) {
            // The first step of a merge meets the other half in reverse.
            int partner = stride == size / 2 ? size - 1 : stride;
            bool upper = (threadIdx.x & (stride / Keys)) != 0;
            uint32_t theirs[Keys];
#pragma unroll
            for (int k = 0; k < Keys && stride >= Keys; k++) {
                theirs[k] = __shfl_xor_sync(whole_warp, keys[k ^ (partner % Keys)], partner / Keys);
            }
#pragma unroll
            for (int k = 0; k < Keys; k++) {
                if (stride >= Keys) {
                    keys[k] = upper ? max(keys[k], theirs[k]) : min(keys[k], theirs[k]);
                } else if ((k & stride) == 0) {
                    order(keys[k], keys[(k ^ partner) % Keys]);
                }
            }
        }
    }
}

template <typename V, int Size>
struct RowTable {
    ColumnTable<table_bits(Size)> columns;
    V sums[ColumnTable<table_bits(Size)>::slots];
    alignas(16) uint32_t sorted[Size];
};

template <int Size>
struct RowTable<NoValue, Size> {
    ColumnTable<table_bits(Size)> columns;
};

template <typename V, int Lanes, int Size>
__device__ void sort_columns(RowTable<V, Size> &table, int count) {
    constexpr int per_lane = Size / Lanes;
    constexpr int slots_per_lane = decltype(table.columns)::slots / Lanes;
    int lane = static_cast<int>(threadIdx.x % Lanes);
    uint32_t found[slots_per_lane];
    int own = 0;
#pragma unroll
    for (int k = 0; k < slots_per_lane; k++) {
        found[k] = table.columns.keys[k * Lanes + lane];
        own += found[k] != no_column;
    }
    int place = count_before_lane<Lanes>(own);
#pragma unroll
    for (int k = 0; k < slots_per_lane; k++) {
        if (found[k] != no_column) {
            table.sorted[place++] = found[k];
        }
    }
    __syncwarp();
    uint32_t keys[per_lane];
#pragma unroll
    for (int k = 0; k < per_lane; k++) {
        keys[k] = k * Lanes + lane < count ? table.sorted[k * Lanes + lane] : no_column;
    }
    sort_keys<Lanes>(keys);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < per_lane; k++) {
        table.sorted[lane * per_lane + k] = keys[k];
    }
    __syncwarp();
}

// `row` is negative for a group that only keeps its warp company.
template <typename V, int Lanes, int Size>
__device__ void run_row(const Product &job, int64_t row, RowTable<V, Size> &table) {
    int lane = static_cast<int>(threadIdx.x % Lanes);
    int64_t first = row >= 0 ? job.a.offsets[row] : 0;
    int64_t end = row >= 0 ? job.a.offsets[row + 1] : 0;
    table.columns.clear(lane, Lanes);
    __syncwarp();
    int slot = 0;
    if constexpr (is_counting<V>) {
        int count = 0;
        walk_row<V, Lanes>(job, first, end,
                           [&](uint32_t col, V, V) { count += table.columns.insert(col, slot); });
        count = sum_over_lanes(count, 1, Lanes);
        if (row >= 0 && lane == 0) {
            job.offsets[row] = count;
        }
    } else {
        int64_t start = row >= 0 ? job.offsets[row] : 0;
        int count = row >= 0 ? static_cast<int>(job.offsets[row + 1] - start) : 0;
        walk_row<V, Lanes>(job, first, end, [&](uint32_t col, V factor, V value) {
            V sum = table.columns.insert(col, slot) ? V{} : table.sums[slot];
            table.sums[slot] = sum + factor * value;
        });
        sort_columns<V, Lanes>(table, count);
        for (int i = lane; i < count; i += Lanes) {
            uint32_t col = table.sorted[i];
            job.c.col_indices.set(start + i, col);
            job.c.at<V>(start + i) = table.sums[table.columns.find(col)];
        }
    }
    __syncwarp();
}

template <typename V, int Lanes, int Size, int Threads>
__global__ void __launch_bounds__(Threads) groups_kernel(Product job) {
    constexpr int groups = Threads / Lanes;
    __shared__ RowTable<V, Size> tables[groups];
    int group = static_cast<int>(threadIdx.x / Lanes);
    for (int64_t top = int64_t{blockIdx.x} * groups; top < job.count;
         top += int64_t{gridDim.x} * groups) {
        run_row<V, Lanes>(job, top + group < job.count ? job.row(top + group) : -1, tables[group]);
    }
}

template <typename V, int Number, int Lanes>
void run_bin(kt_lane *lane, const Product &job) {
    constexpr int size = largest_row(is_counting<V>, first_group_bin + Number);
    constexpr int threads = sizeof(RowTable<V, size>) * (128 / Lanes) <= 48 << 10 ? 128 : 64;
    launch(lane, groups_kernel<V, Lanes, size, threads>, divide_up(job.count, threads / Lanes),
           threads, job);
}

template <typename V>
void run_bins(kt_lane *lane, int bin, const Product &job) {
    constexpr void (*runs[])(kt_lane *, const Product &) = {
        run_bin<V, 0, 8>,           run_bin<V, 1, 16>, run_bin < V,      2,
        is_counting<V> ? 16 : 32 >, run_bin<V, 3, 32>, run_bin<V, 4, 32>};
    runs[bin - first_group_bin](lane, job);
}

} // namespace

void run_groups(kt_lane *lane, ketla_dtype dtype, int bin, const Product &job) {
    with_phase(dtype, [&](auto value) { run_bins<decltype(value)>(lane, bin, job); });
}

} // namespace ketla
