/* The CUDA backend's slots for tridiagonal and band matrices; core/eigen_table.h says what each
 * does.
 */
#ifndef KETLA_BACKENDS_CUDA_EIGEN_SLOTS_H
#define KETLA_BACKENDS_CUDA_EIGEN_SLOTS_H

#include "backends/cuda/kernels.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each lane of a warp has one row of a window, or two. */
enum { CUDA_BAND_WIDTH = 32, CUDA_WIDE_BAND_WIDTH = 64 };

void cuda_sturm_count(kt_lane *lane, ketla_matrix t, ketla_matrix shifts, ketla_matrix counts);
void cuda_bisect(kt_lane *lane, ketla_matrix t, kt_bisection request, ketla_matrix w);
bool cuda_divide(kt_lane *lane, kt_routine routine, ketla_matrix t, ketla_matrix w, int64_t first,
                 ketla_matrix z);
int64_t cuda_divide_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order, int64_t vectors);
void cuda_solve_shifted(kt_lane *lane, ketla_matrix t, ketla_matrix shifts, ketla_matrix x);
bool cuda_reflect_hermitian(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix t);
void cuda_chase(kt_lane *lane, ketla_matrix band, int64_t first, int64_t end,
                ketla_matrix reflectors);
void cuda_apply_chase(kt_lane *lane, int64_t width, ketla_matrix reflectors, int64_t first,
                      int64_t end, ketla_matrix z);
bool cuda_reflect_panel(kt_lane *lane, ketla_matrix panel, ketla_matrix tau, ketla_matrix v,
                        ketla_matrix t);

#ifdef __cplusplus
}
#endif

#endif
