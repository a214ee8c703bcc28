/* The CPU backend's slots; core/backend.h says what each does. */
#ifndef KETLA_BACKENDS_CPU_SLOTS_H
#define KETLA_BACKENDS_CPU_SLOTS_H

#include "core/backend.h"

extern const kt_lane_table cpu_lanes;
extern const kt_memory_table cpu_memory;
extern const kt_blas_table cpu_blas;

void cpu_copy(kt_lane *lane, kt_part part, double scale, ketla_matrix source, ketla_matrix target);
void cpu_axpby(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
               ketla_matrix y);
void cpu_fill(kt_lane *lane, ketla_scalar value, ketla_matrix a);
void cpu_random(kt_lane *lane, ketla_distribution distribution, uint64_t seed, ketla_matrix a);
void cpu_scale_columns(kt_lane *lane, ketla_matrix factors, ketla_matrix a);
void cpu_reduce_columns(kt_lane *lane, kt_reduction reduction, double scale, ketla_matrix a,
                        ketla_matrix results);
void cpu_dot_columns(kt_lane *lane, ketla_matrix x, ketla_matrix y, ketla_matrix results);
void cpu_align_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases);

/* The gemm slot, for a caller that holds a team and has checked the sizes. It may read one
 * entry past a complex b. */
void cpu_product(ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
                 ketla_matrix c);

/* The same for a caller whose team is one thread, by the fastest kernel. It reads nothing past b.
 */
void cpu_multiply(ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
                  ketla_matrix c);

/* The solve_triangular slot, for such a caller. */
void cpu_substitute_alone(kt_side side, ketla_triangle triangle, bool unit_diagonal, ketla_matrix t,
                          ketla_matrix b);

void cpu_gemm(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
              ketla_matrix c);
void cpu_move(kt_lane *lane, const kt_moves *how);
void cpu_gemm_batch(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                    ketla_scalar beta, ketla_matrix c, kt_mode batch);

int64_t cpu_cholesky(kt_lane *lane, ketla_matrix a);
int64_t cpu_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b);
void cpu_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
bool cpu_expand_reflectors(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
bool cpu_eigh(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w, int64_t first,
              int64_t count);
bool cpu_svd(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u, ketla_matrix s,
             ketla_matrix vh);
bool cpu_bidiagonal_svd(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                        ketla_matrix s, ketla_matrix v);
void cpu_apply_bidiagonal(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                          ketla_matrix v);
int64_t cpu_bidiagonal_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);
bool cpu_eig(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v);
int64_t cpu_qr_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);
int64_t cpu_cholesky_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t cpu_eigh_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t cpu_svd_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols, bool full);

#endif
