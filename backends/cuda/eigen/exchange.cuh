// Messages between the thread blocks of one launch, which all run at once. A reader waits for the
// values themselves, which takes half as long as a barrier and a read.
//
// Messages belong to numbered steps. The kernel gives even and odd steps their own places, and the
// last bit of each double tells a step from the one that had the place before it. That costs a
// double one rounding error, and a float nothing. No thread block may send in step s + 2 while
// another still reads step s, and a place must be written in each of its steps until its last one.
#ifndef KETLA_BACKENDS_CUDA_EIGEN_EXCHANGE_CUH
#define KETLA_BACKENDS_CUDA_EIGEN_EXCHANGE_CUH

#include "backends/cuda/value.cuh"
#include "backends/cuda/work.cuh"

namespace ketla {

template <int Parts>
struct alignas(8 * Parts) Packet {
    double words[Parts];

    // Only its last bit counts.
    __device__ static int tag(int step) {
        return step >> 1;
    }

    __device__ static double with_last_bit(double word, int bit) {
        return __hiloint2double(__double2hiint(word), (__double2loint(word) & ~1) | (bit & 1));
    }

    __device__ void send(int step, Value<double, Parts> value) {
        value = value.map([=](double part) { return with_last_bit(part, tag(step)); });
        if constexpr (Parts == 1) {
            asm volatile("st.volatile.global.f64 [%0], %1;" ::"l"(this), "d"(value.part[0]));
        } else {
            asm volatile("st.volatile.global.v2.f64 [%0], {%1, %2};" ::"l"(this),
                         "d"(value.part[0]), "d"(value.part[1]));
        }
    }

    // Returns what is in this place now.
    __device__ Packet peek() const {
        Packet message;
        if constexpr (Parts == 1) {
            asm volatile("ld.volatile.global.f64 %0, [%1];" : "=d"(message.words[0]) : "l"(this));
        } else {
            asm volatile("ld.volatile.global.v2.f64 {%0, %1}, [%2];"
                         : "=d"(message.words[0]), "=d"(message.words[1])
                         : "l"(this));
        }
        return message;
    }

    // Returns a number that is odd if some part is from another step.
    __device__ int staleness(int step) const {
        return (__double2loint(words[0]) ^ tag(step)) |
               (__double2loint(words[Parts - 1]) ^ tag(step));
    }

    __device__ Value<double, Parts> value() const {
        Value<double, Parts> value;
        for (int i = 0; i < Parts; i++) {
            value.part[i] = with_last_bit(words[i], 0);
        }
        return value;
    }
};

// Waits for the message at place(k), for each bit k of `expected`. The other messages are zero.
// The whole warp must call it. Its lanes leave together, since shuffles are slow once they part.
template <int Count, int Parts, typename Place>
__device__ void receive(int step, unsigned expected, Packet<Parts> (&got)[Count], Place place) {
    unsigned tags = (Packet<Parts>::tag(step) & 1) != 0 ? ~expected : expected;
#pragma unroll
    for (int k = 0; k < Count; k++) {
        for (int i = 0; i < Parts; i++) {
            got[k].words[i] = __hiloint2double(0, static_cast<int>(tags >> k & 1));
        }
    }
    int staleness;
    do {
#pragma unroll
        for (int k = 0; k < Count; k++) {
            if ((got[k].staleness(step) & 1) != 0) {
                got[k] = place(k)->peek();
            }
        }
        staleness = 0;
#pragma unroll
        for (int k = 0; k < Count; k++) {
            staleness |= got[k].staleness(step);
        }
    } while (__any_sync(whole_warp, (staleness & 1) != 0));
}

// Returns places that have no message of step 0 or 1 yet.
template <int Parts>
Packet<Parts> *take_places(kt_lane *lane, int64_t count) {
    Packet<Parts> *places = take<Packet<Parts>>(lane, count);
    bool cleared =
        places != nullptr &&
        cuda_check(lane, "cudaMemsetAsync",
                   cudaMemsetAsync(places, 0xFF, count * sizeof *places, stream_of(lane)));
    return cleared ? places : nullptr;
}

} // namespace ketla

#endif
