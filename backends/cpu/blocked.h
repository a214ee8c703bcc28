/* Cholesky, LU and Householder QR on a crew, in place of the threads of a BLAS that cannot share
 * its cores. Each function has the contract of its slot, and takes sizes that cpu_takes() has
 * passed. */
#ifndef KETLA_BACKENDS_CPU_BLOCKED_H
#define KETLA_BACKENDS_CPU_BLOCKED_H

#include "backends/cpu/lapack.h"

/* Returns whether these functions should take a factorisation with so many multiplications. */
bool cpu_prefers_blocked(const kt_lane *lane, double work);

/* These return LAPACK's info. */
lapack_int cpu_blocked_cholesky(kt_lane *lane, double work, ketla_matrix a);
lapack_int cpu_blocked_solve(kt_lane *lane, double work, ketla_matrix a, ketla_matrix b,
                             lapack_int *pivots);

/* Returns the most elements of workspace that the two functions below take on this BLAS. */
int64_t cpu_blocked_qr_elements(int64_t rows, int64_t cols);
void cpu_blocked_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
void cpu_blocked_expand(kt_lane *lane, ketla_matrix a, ketla_matrix tau);

#endif
