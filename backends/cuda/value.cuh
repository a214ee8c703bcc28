// Values of the four types inside kernels, and their sums over a warp.
#ifndef KETLA_BACKENDS_CUDA_VALUE_CUH
#define KETLA_BACKENDS_CUDA_VALUE_CUH

#include <type_traits>

#include "backends/cuda/device_view.cuh"

namespace ketla {

constexpr int warp_threads = 32;
constexpr unsigned whole_warp = 0xFFFFFFFF;

__device__ inline void add_atomically(double *target, double term) {
    atomicAdd(target, term);
}

// The hardware's atomic addition flushes subnormal floats to zero. Beside a term of ordinary size,
// that loss is below its rounding.
__device__ inline void add_atomically(float *target, float term) {
    if (!(fabsf(term) < 0x1p-100F)) {
        atomicAdd(target, term);
    } else if (term != 0) {
        auto *word = reinterpret_cast<unsigned *>(target);
        unsigned seen = 0, expected = 0;
        do {
            expected = seen;
            seen = atomicCAS(word, expected, __float_as_uint(__uint_as_float(expected) + term));
        } while (seen != expected);
    }
}

// Unlike a Number, a real value has no imaginary part to store or to compute with.
template <typename Part, int Parts>
struct alignas(Parts * sizeof(Part)) Value {
    using Real = Part;
    using Dense = View<Part, Parts>;
    using Wide = Value<double, Parts>; // the type in which long sums are kept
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

    __device__ Wide widened() const {
        return Wide::from(convert<double>(number()));
    }

    __device__ static Value rounded(Wide x) {
        return from(convert<Real>(x.number()));
    }

    __device__ Value operator+(Value other) const {
        return from(number() + other.number());
    }

    __device__ Value operator-(Value other) const {
        return from({part[0] - other.part[0], number().im - other.number().im});
    }

    __device__ Value operator*(Real factor) const {
        return from({part[0] * factor, number().im * factor});
    }

    __device__ Value conjugate() const {
        return conjugated_if(true);
    }

    __device__ Real square() const {
        return Parts == 2 ? part[0] * part[0] + number().im * number().im : part[0] * part[0];
    }

    // This plus x y, in nothing but fused operations.
    __device__ Value plus_product(Value x, Value y) const {
        Number<Real> a = x.number(), b = y.number();
        Real re = fma(a.re, b.re, part[0]);
        return from({Parts == 2 ? fma(-a.im, b.im, re) : re,
                     fma(a.re, b.im, fma(a.im, b.re, number().im))});
    }

    __device__ Value operator-() const {
        return from({-part[0], -number().im});
    }

    __device__ Value of_lane(int lane) const {
        return map([=](Real x) { return __shfl_sync(whole_warp, x, lane); });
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
            add_atomically(target + i, part[i]);
        }
    }
};

// For the loads with cache hints, which know only the built-in types.
template <typename V, typename Load>
__device__ V load_as_word(const V *address, Load load) {
    using Word = std::conditional_t<sizeof(V) == 4, float,
                                    std::conditional_t<sizeof(V) == 8, double, double2>>;
    Word word = load(reinterpret_cast<const Word *>(address));
    V value;
    memcpy(&value, &word, sizeof value);
    return value;
}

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

// Sums values or plain numbers over the lanes that differ only in the bits from `lowest` up to
// `lanes`.
template <typename T>
__device__ T sum_over_lanes(T value, int lowest, int lanes) {
    for (int distance = lowest; distance < lanes; distance *= 2) {
        auto exchange = [=](auto x) { return __shfl_xor_sync(whole_warp, x, distance); };
        if constexpr (std::is_arithmetic_v<T>) {
            value += exchange(value);
        } else {
            value = value + value.map(exchange);
        }
    }
    return value;
}

// Each exchange between lanes halves the sums that a lane has left. Lane k ends with the sum of
// values[k % Count] over the warp, where Count is a power of two.
template <int Lowest = 1, typename V, int Count>
__device__ V sum_each_over_lanes(const V (&values)[Count]) {
    if constexpr (Count == 1) {
        return sum_over_lanes(values[0], Lowest, warp_threads);
    } else {
        bool odd = (threadIdx.x & Lowest) != 0;
        V halved[Count / 2];
#pragma unroll
        for (int k = 0; k < Count / 2; k++) {
            for (int i = 0; i < V::parts; i++) {
                auto first = values[2 * k].part[i], second = values[2 * k + 1].part[i];
                halved[k].part[i] = (odd ? second : first) +
                                    __shfl_xor_sync(whole_warp, odd ? first : second, Lowest);
            }
        }
        return sum_each_over_lanes<2 * Lowest>(halved);
    }
}

} // namespace ketla

#endif
