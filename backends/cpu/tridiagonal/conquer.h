/* LAPACK's divide and conquer, for the dense and the tridiagonal eigensolver. */
#ifndef KETLA_BACKENDS_CPU_TRIDIAGONAL_CONQUER_H
#define KETLA_BACKENDS_CPU_TRIDIAGONAL_CONQUER_H

#include "backends/cpu/lapack.h"

/* The room that `work` needs, and the bytes that cpu_conquer() takes for itself. */
int64_t cpu_conquer_elements(int64_t order);
int64_t cpu_conquer_bytes(int64_t order);

/* stedc, for a caller that holds a team. The diagonal becomes the eigenvalues, and the plain, real,
 * square z their vectors; the off-diagonal is overwritten. Gives LAPACK's info, or 0 if the lane
 * fails or had failed. */
lapack_int cpu_conquer(kt_lane *lane, void *diagonal, void *offdiagonal, ketla_matrix z,
                       void *work);

#endif
