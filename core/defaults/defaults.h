/* The slots that a backend gets if it leaves them null. Each keeps the contract of its slot in
 * core/backend.h, and reaches the backend's memory only through other slots. */
#ifndef KETLA_CORE_DEFAULTS_DEFAULTS_H
#define KETLA_CORE_DEFAULTS_DEFAULTS_H

#include "core/backend.h"

void kt_default_keep_leading(kt_lane *lane, double share, ketla_matrix a);
void kt_default_divide_by_differences(kt_lane *lane, kt_differences by, ketla_matrix a);

void kt_default_gram(kt_lane *lane, double alpha, ketla_matrix a, double beta, ketla_matrix g);
void kt_default_multiply_triangular(kt_lane *lane, ketla_matrix a, ketla_matrix t, ketla_matrix c);
void kt_default_gemm_batch(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                           ketla_scalar beta, ketla_matrix c, kt_mode batch);

int64_t kt_default_qr_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);
int64_t kt_default_cholesky_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t kt_default_eigh_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t kt_default_svd_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols,
                                 bool full);

void kt_default_count(kt_lane *lane, ketla_matrix t, ketla_matrix shifts, ketla_matrix counts);
void kt_default_bisect(kt_lane *lane, ketla_matrix t, kt_bisection request, ketla_matrix w);
bool kt_default_divide(kt_lane *lane, kt_routine routine, ketla_matrix t, ketla_matrix w,
                       int64_t first, ketla_matrix z);
int64_t kt_default_divide_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order,
                                    int64_t vectors);
void kt_default_solve_shifted(kt_lane *lane, ketla_matrix t, ketla_matrix shifts, ketla_matrix x);
bool kt_default_reflect_hermitian(kt_lane *lane, ketla_matrix a, ketla_matrix tau, ketla_matrix t);

void kt_default_move(kt_lane *lane, const kt_moves *moves);

void *kt_default_prepare(kt_lane *lane, const kt_lists *lists, bool lasting);
void kt_default_run(kt_lane *lane, const void *program, void *const *buffers, ketla_scalar alpha,
                    ketla_scalar beta);
void kt_default_release(kt_lane *lane, void *program);
void kt_default_count_nonzeros(kt_lane *lane, ketla_matrix values, const int64_t *offsets,
                               int64_t count, int64_t *nonzeros);

#endif
