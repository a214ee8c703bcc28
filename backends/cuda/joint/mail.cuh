// Real numbers on their way between thread blocks that run at once. Each half of a number shares a
// word with a stamp, so a reader waits for the number itself, with no barrier or fence. A place can
// be used again under a new stamp.
#ifndef KETLA_BACKENDS_CUDA_JOINT_MAIL_CUH
#define KETLA_BACKENDS_CUDA_JOINT_MAIL_CUH

#include "backends/cuda/joint/rounds.h"

namespace ketla {

struct alignas(CUDA_MESSAGE_BYTES) Message {
    uint64_t low, high;

    __device__ static Message of(double x, uint32_t stamp) {
        auto bits = static_cast<uint64_t>(__double_as_longlong(x));
        return {uint64_t{stamp} << 32 | (bits & UINT32_MAX), uint64_t{stamp} << 32 | bits >> 32};
    }

    __device__ bool has(uint32_t stamp) const {
        return low >> 32 == stamp && high >> 32 == stamp;
    }

    __device__ double number() const {
        return __longlong_as_double(static_cast<long long>(high << 32 | (low & UINT32_MAX)));
    }

    __device__ void write(Message *place) const {
        asm volatile("st.volatile.global.v2.u64 [%0], {%1, %2};"
                     :
                     : "l"(__cvta_generic_to_global(place)), "l"(low), "l"(high)
                     : "memory");
    }

    __device__ void read(const Message *place) {
        asm volatile("ld.volatile.global.v2.u64 {%0, %1}, [%2];"
                     : "=l"(low), "=l"(high)
                     : "l"(__cvta_generic_to_global(place))
                     : "memory");
    }
};

} // namespace ketla

#endif
