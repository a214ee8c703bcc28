/* Each backend's plan_fourier and fourier, as bench/vendor.h describes them. */
#ifndef KETLA_BENCH_EIGEN_FOURIER_H
#define KETLA_BENCH_EIGEN_FOURIER_H

#include "bench/rig.h"

/* For host memory, on any rig. A length with a large prime factor is slow. */
void *plan_host_fourier(bench_rig *rig, ketla_matrix a);
void host_fourier(bench_rig *rig, void *plan, ketla_matrix a);

void *plan_cuda_fourier(bench_rig *rig, ketla_matrix a);
void cuda_fourier(bench_rig *rig, void *plan, ketla_matrix a);

#endif
