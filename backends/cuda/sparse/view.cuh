// Integers, values and sparse matrices inside kernels.
#ifndef KETLA_BACKENDS_CUDA_SPARSE_VIEW_CUH
#define KETLA_BACKENDS_CUDA_SPARSE_VIEW_CUH

#include <type_traits>

#include "backends/cuda/device_view.cuh"
#include "backends/cuda/sparse/slots.h"

namespace ketla {

constexpr int warp_threads = 32;
constexpr unsigned whole_warp = 0xFFFFFFFF;

// kt_indices, for the device.
struct Indices {
    void *data;
    int64_t base;
    bool wide;

    Indices(kt_indices indices)
        : data(indices.data), base(indices.base), wide(indices.bits == 64) {}

    __device__ int64_t operator[](int64_t i) const {
        int64_t stored =
            wide ? static_cast<const int64_t *>(data)[i] : static_cast<const int32_t *>(data)[i];
        return static_cast<int64_t>(static_cast<uint64_t>(stored) - static_cast<uint64_t>(base));
    }

    __device__ int64_t or_position(int64_t i) const {
        return data != nullptr ? (*this)[i] : i;
    }

    __device__ void set(int64_t i, int64_t value) const {
        if (wide) {
            static_cast<int64_t *>(data)[i] = value + base;
        } else {
            static_cast<int32_t *>(data)[i] = static_cast<int32_t>(value + base);
        }
    }
};

// As kt_search().
template <typename Sorted, typename Position, typename Key>
__device__ Position search(const Sorted &sorted, Position low, Position high, Key key) {
    while (low < high) {
        Position middle = low + (high - low) / 2;
        if (sorted[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

// Unlike a Number, a real value has no imaginary part to store or to compute with.
template <typename Part, int Parts>
struct alignas(Parts * sizeof(Part)) Value {
    using Real = Part;
    using Dense = View<Part, Parts>;
    static constexpr int parts = Parts;

    Real part[Parts];

    __device__ static Value from(Number<Real> x) {
        Value value;
        value.part[Parts - 1] = x.im;
        value.part[0] = x.re;
        return value;
    }

    __device__ Number<Real> number() const {
        return {part[0], Parts == 2 ? part[Parts - 1] : 0};
    }

    __device__ Value operator+(Value other) const {
        return from(number() + other.number());
    }

    __device__ Value operator*(Value other) const {
        Number<Real> x = number();
        Number<Real> y = other.number();
        return from(
            {Parts == 2 ? x.re * y.re - x.im * y.im : x.re * y.re, x.re * y.im + x.im * y.re});
    }

    __device__ Value scaled(ketla_scalar factor) const {
        return from(times(Number<Real>{static_cast<Real>(factor.re),
                                       Parts == 2 ? static_cast<Real>(factor.im) : 0},
                          number()));
    }

    __device__ Value conjugated_if(bool conjugated) const {
        return from({part[0], conjugated ? -number().im : number().im});
    }

    // Part by part, as shuffles and atomics need.
    template <typename Function>
    __device__ Value map(Function function) const {
        Value result;
        for (int i = 0; i < Parts; i++) {
            result.part[i] = function(part[i]);
        }
        return result;
    }

    __device__ void add_atomically_to(Real *target) const {
        for (int i = 0; i < Parts; i++) {
            atomicAdd(target + i, part[i]);
        }
    }
};

// Calls body(Value{}) for the type.
template <typename Body>
void with_value(ketla_dtype dtype, Body body) {
    switch (dtype) {
    case KETLA_F32:
        return body(Value<float, 1>{});
    case KETLA_F64:
        return body(Value<double, 1>{});
    case KETLA_C64:
        return body(Value<float, 2>{});
    default:
        return body(Value<double, 2>{});
    }
}

// Sums values or integers over the lanes that differ only in the bits from `lowest` up to `lanes`.
template <typename T>
__device__ T sum_over_lanes(T value, int lowest, int lanes) {
    for (int distance = lowest; distance < lanes; distance *= 2) {
        auto exchange = [=](auto x) { return __shfl_xor_sync(whole_warp, x, distance); };
        if constexpr (std::is_integral_v<T>) {
            value += exchange(value);
        } else {
            value = value + value.map(exchange);
        }
    }
    return value;
}

// Each group of `lanes` in a warp has a row, and its first lane gets the sum of term(p) over it. A
// long row is shared by the whole warp.
template <typename T, typename Position, typename Term>
__device__ T sum_row(int lanes, Position first, Position end, Term term) {
    auto add_up = [&](Position p, Position stop, int step) {
        T sum = {};
#pragma unroll 4
        for (; p < stop; p += step) {
            sum = sum + term(p);
        }
        return sum_over_lanes(sum, 1, step);
    };
    int lane = static_cast<int>(threadIdx.x % warp_threads);
    int member = lane & (lanes - 1);
    bool is_long = end - first > warp_threads * lanes;
    T sum = add_up(first + member, is_long ? first : end, lanes);
    for (unsigned rest = __ballot_sync(whole_warp, is_long && member == 0); rest != 0;
         rest &= rest - 1) {
        int leader = __ffs(rest) - 1;
        T shared = add_up(__shfl_sync(whole_warp, first, leader) + lane,
                          __shfl_sync(whole_warp, end, leader), warp_threads);
        sum = lane == leader ? shared : sum;
    }
    return sum;
}

// The sum over the lanes before this one in its group.
template <int Lanes>
__device__ int count_before_lane(int count) {
    int sum = count;
    for (int distance = 1; distance < Lanes; distance *= 2) {
        int other = __shfl_up_sync(whole_warp, sum, distance, Lanes);
        sum += static_cast<int>(threadIdx.x % Lanes) >= distance ? other : 0;
    }
    return sum - count;
}

struct Sparse {
    Indices offsets, row_indices, col_indices;
    void *values;
    int64_t rows, cols, count;
    bool conjugated;

    Sparse(ketla_sparse a)
        : offsets(kt_offsets(a)), row_indices(kt_row_indices(a)), col_indices(kt_col_indices(a)),
          values(a.values), rows(a.rows), cols(a.cols), count(a.count),
          conjugated((a.flags & KETLA_FLAG_CONJUGATE) != 0) {}

    template <typename V>
    __device__ V &at(int64_t entry) const {
        return static_cast<V *>(values)[entry];
    }

    // For CSR.
    __device__ int64_t row_of(int64_t entry) const {
        return search(offsets, int64_t{1}, rows, entry + 1) - 1;
    }
};

template <typename Body>
__global__ void each_kernel(int64_t count, Body body) {
    int64_t step = int64_t{gridDim.x} * block_threads;
    for (int64_t i = int64_t{blockIdx.x} * block_threads + threadIdx.x; i < count; i += step) {
        body(i);
    }
}

// Runs body(i) on the device for i from 0 to count - 1.
template <typename Body>
void for_each(kt_lane *lane, int64_t count, Body body) {
    if (count > 0) {
        launch(lane, each_kernel<Body>, divide_up(count, block_threads), block_threads, count,
               body);
    }
}

inline cudaStream_t stream_of(kt_lane *lane) {
    return static_cast<cudaStream_t>(lane->stream);
}

template <typename T>
T *take(kt_lane *lane, int64_t count) {
    return static_cast<T *>(lane->workspace(lane, KETLA_DEVICE, kt_size_product(count, sizeof(T))));
}

template <typename T>
T *take_zeros(kt_lane *lane, int64_t count) {
    T *memory = take<T>(lane, count);
    if (memory != nullptr) {
        cuda_check(lane, "cudaMemsetAsync",
                   cudaMemsetAsync(memory, 0, count * sizeof(T), stream_of(lane)));
    }
    return memory;
}

// Waits for the stream. Gives zeros if the lane fails.
template <typename T>
T fetch(kt_lane *lane, const T *address) {
    T value{};
    bool good = lane->status == KETLA_OK &&
                cuda_check(lane, "a copy to the host",
                           cudaMemcpyAsync(&value, address, sizeof value, cudaMemcpyDeviceToHost,
                                           stream_of(lane))) &&
                cuda_check(lane, "work on the stream", cudaStreamSynchronize(stream_of(lane)));
    return good ? value : T{};
}

// Replaces each of length + 1 words by the sum of those before it. The last need not be set.
void accumulate(kt_lane *lane, int64_t *words, int64_t length);

} // namespace ketla

#endif
