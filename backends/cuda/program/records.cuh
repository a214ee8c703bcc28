// What the kernels of a program share: finding a record, its buffers and its factors.
#ifndef KETLA_BACKENDS_CUDA_PROGRAM_RECORDS_CUH
#define KETLA_BACKENDS_CUDA_PROGRAM_RECORDS_CUH

#include "backends/cuda/program/stages.h"
#include "backends/cuda/value.cuh"

namespace ketla {

__device__ inline int lane_in_warp() {
    return static_cast<int>(threadIdx.x % warp_threads);
}

// Returns the last record that starts at or before the tile. A whole warp searches together, since
// each round waits for memory.
__device__ inline int record_of(int64_t tile, const int64_t *first_tiles, int64_t count) {
    int record = 0;
    for (auto left = static_cast<unsigned>(count); left > 1;) {
        unsigned gap = (left + warp_threads - 1) / warp_threads, ahead = lane_in_warp() * gap;
        bool started = ahead < left && __ldg(first_tiles + record + ahead) <= tile;
        unsigned passed = (__popc(__ballot_sync(whole_warp, started)) - 1) * gap;
        record += static_cast<int>(passed);
        left = min(gap, left - passed);
    }
    return record;
}

template <typename V>
__device__ V *address_of(const cuda_arguments &run, int buffer, int64_t offset) {
    void *base = run.far_buffers != nullptr ? run.far_buffers[buffer] : run.near_buffers[buffer];
    __builtin_assume(__isGlobal(base));
    return static_cast<V *>(base) + offset;
}

template <typename V>
struct Factor {
    Number<typename V::Real> number;

    __device__ explicit Factor(Number<double> x)
        : number(convert<typename V::Real>(Number<double>{x.re, V::parts == 2 ? x.im : 0})) {}

    // These two are kt_scaled_coefficient() and kt_kept_share().
    __device__ static Factor of_value(const cuda_arguments &run, int update, ketla_scalar own) {
        Number<double> x = convert<double>(own);
        return Factor((update & KT_TAKES_FACTORS) != 0 ? times(convert<double>(run.alpha), x) : x);
    }

    __device__ static Factor of_target(const cuda_arguments &run, int update) {
        return Factor(update == KT_TAKES_FACTORS
                          ? convert<double>(run.beta)
                          : Number<double>{(update & KT_ACCUMULATES) != 0 ? 1.0 : 0.0, 0});
    }

    // What has a zero factor is not read.
    __device__ bool is_zero() const {
        return number.re == 0 && number.im == 0;
    }

    __device__ V operator*(V x) const {
        return V::from(times(number, x.number()));
    }
};

} // namespace ketla

#endif
