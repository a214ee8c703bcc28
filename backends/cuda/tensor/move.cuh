// What the two kernels for permutations share.
#ifndef KETLA_BACKENDS_CUDA_TENSOR_MOVE_CUH
#define KETLA_BACKENDS_CUDA_TENSOR_MOVE_CUH

#include "backends/cuda/tensor/slots.h"
#include "backends/cuda/value.cuh"

namespace ketla {

// The arithmetic of kt_moves.
template <typename V>
struct Update {
    Number<typename V::Real> alpha, beta;
    bool reads_source, reads_target, conjugates;

    explicit Update(const kt_moves &how)
        : alpha(convert<typename V::Real>(how.alpha)), beta(convert<typename V::Real>(how.beta)),
          reads_source(!kt_is_zero(how.alpha)), reads_target(!kt_is_zero(how.beta)),
          conjugates(how.conjugated[KT_A]) {}

    // Stored is V, or its parts where the data is aligned to those only.
    template <typename Stored>
    __device__ void apply(V x, Stored *target) const {
        x = V::from(times(alpha, x.number()));
        if (reads_target) {
            x = x + V::from(times(beta, as<V>(*target).number()));
        }
        *target = as<Stored>(x);
    }

    template <typename To, typename From>
    __device__ static To as(From x) {
        To y;
        memcpy(&y, &x, sizeof y);
        return y;
    }
};

// For a large move that does not multiply, and whose data is aligned to its type.
void move_by_tiles(kt_lane *lane, const kt_moves &how, const kt_move &move);

} // namespace ketla

#endif
