// The steps of a merge that the tridiagonal and the bidiagonal divide and conquer share. A job has
// its `level`, and gives each node's rho. `Squared` is as in secular.cuh.
#ifndef KETLA_BACKENDS_CUDA_EIGEN_ROOTS_CUH
#define KETLA_BACKENDS_CUDA_EIGEN_ROOTS_CUH

#include "backends/cuda/eigen/divide.cuh"

namespace ketla {

// A pole or root among the `count` that a node keeps, and a lane of the warp that has it.
struct Root {
    int64_t node, start, own;
    int count, lane;

    __device__ Root(const Level &level, int64_t position)
        : node(level.node_of(position)), start(level.start(node)), own(position),
          count(level.counts[node].kept), lane(static_cast<int>(threadIdx.x % warp_threads)) {}

    __device__ int64_t end() const {
        return start + count;
    }
};

template <bool Squared, typename Job>
__device__ void find_root(const Job &job, Root at) {
    const Level &level = job.level;
    Secular<Squared> equation = {
        level.poles + at.start, level.weights + at.start, at.count, job.rho(at.node), 0, 1};
    double offset = equation.solve(static_cast<int>(at.own - at.start));
    if (at.lane == 0) {
        level.origins[at.own] = equation.origin;
        level.offsets[at.own] = offset;
    }
}

// Sets the weight for which the computed roots are exact, up to the factor rho (Loewner).
template <bool Squared, typename Job>
__device__ void correct_weight(const Job &job, Root at) {
    const Level &level = job.level;
    double product = 1, pole = level.poles[at.own];
    for (int64_t k = at.start + at.lane; k < at.end(); k += warp_threads) {
        product *= level.pole_less_root<Squared>(pole, k) /
                   (k == at.own ? 1 : difference_of<Squared>(pole, level.poles[k]));
    }
    for (int distance = 1; distance < warp_threads; distance *= 2) {
        product *= __shfl_xor_sync(whole_warp, product, distance);
    }
    if (at.lane == 0) {
        level.weights[at.own] = copysign(sqrt(fabs(product)), level.weights[at.own]);
    }
}

} // namespace ketla

#endif
