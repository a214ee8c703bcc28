// The roots of the secular equation 1 / rho + sum z^2 / (d - x) = 0, with a warp for each.
// For singular values, the poles d are the squares of the numbers that are stored.
#ifndef KETLA_BACKENDS_CUDA_EIGEN_SECULAR_CUH
#define KETLA_BACKENDS_CUDA_EIGEN_SECULAR_CUH

#include "backends/cuda/eigen/common.cuh"

namespace ketla {

template <bool Squared>
__device__ double difference_of(double x, double y) {
    return Squared ? (x - y) * (x + y) : x - y;
}

// As seen from one pole, looking up or down: the function rises from -infinity as x leaves 0.
template <bool Squared>
struct Secular {
    const double *poles, *weights;
    int count;
    double rho;
    double origin, direction;

    struct Sums {
        double near, near_slope, far, far_slope; // from the poles behind and those ahead
    };

    __device__ Sums sums_at(double x) const {
        Sums sums = {};
        for (int k = static_cast<int>(threadIdx.x % warp_threads); k < count; k += warp_threads) {
            double distance = direction * difference_of<Squared>(poles[k], origin) - x;
            double ratio = weights[k] / distance;
            double behind = distance < 0 ? ratio : 0;
            double ahead = distance < 0 ? 0 : ratio;
            sums = {fma(behind, weights[k], sums.near), fma(behind, behind, sums.near_slope),
                    fma(ahead, weights[k], sums.far), fma(ahead, ahead, sums.far_slope)};
        }
        auto total = [](double x) { return sum_over_lanes(x, 1, warp_threads); };
        return {total(sums.near), total(sums.near_slope), total(sums.far), total(sums.far_slope)};
    }

    // Li's middle way (LAPACK Working Note 89): the root of c - s / x + t / (gap - x), which agrees
    // with each sum in value and slope. It is found itself, not as a step, which would cancel.
    __device__ static double model_root(double x, double gap, double value, const Sums &sums) {
        double s = sums.near_slope * x * x;
        double t = sums.far_slope * (gap - x) * (gap - x);
        double c = value + sums.near_slope * x - sums.far_slope * (gap - x);
        double b = c * gap + s + t;
        double difference = c * gap - s + t;
        double root = sqrt(difference * difference + 4 * s * t);
        return b > 0 ? 2 * s * gap / (b + root) : (b - root) / (2 * c);
    }

    // Sets the origin, and gives the root's offset from it. The weights' squares add up to at
    // most 2.
    __device__ double solve(int root) {
        constexpr int free_steps = 12, most_steps = 300;
        bool last = root == count - 1;
        double gap = last ? 5 * rho : difference_of<Squared>(poles[root + 1], poles[root]);
        double low = 0, high = gap / 2, x = high;
        origin = poles[root];
        direction = 1;
        Sums sums = sums_at(x);
        if (!last && 1 / rho + sums.near + sums.far < 0) {
            origin = poles[root + 1];
            direction = -1;
            sums = {-sums.far, sums.far_slope, -sums.near, sums.near_slope};
        }
        for (int step = 0; step < most_steps; step++) {
            double value = direction / rho + sums.near + sums.far;
            if (fabs(value) <= DBL_EPSILON * (1 / rho + sums.far - sums.near)) {
                break;
            }
            (value > 0 ? high : low) = x;
            double next = model_root(x, gap, value, sums);
            if (fabs(next - x) <= 2 * DBL_EPSILON * x || high - low <= 2 * DBL_EPSILON * high) {
                break;
            }
            if (!(next > low && next < high) || (step > free_steps && step % 2 == 0)) {
                next = low == 0 ? high / 64 : sqrt(low) * sqrt(high);
            }
            sums = sums_at(x = next);
        }
        return direction * x;
    }
};

} // namespace ketla

#endif
