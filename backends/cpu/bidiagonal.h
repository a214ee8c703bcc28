/* Reduction to upper bidiagonal form. */
#ifndef KETLA_BACKENDS_CPU_BIDIAGONAL_H
#define KETLA_BACKENDS_CPU_BIDIAGONAL_H

#include "core/backend.h"

/* a = Q B P^H for plain m x n a, m >= n. B is real. All members are plain. */
typedef struct cpu_bidiagonal {
    ketla_matrix left;                /* a, and then Q's reflectors under B's diagonal */
    ketla_matrix right;               /* order n - 1: those of P under B's superdiagonal */
    ketla_matrix left_tau, right_tau; /* n and n - 1 entries */
} cpu_bidiagonal;

/* The elements of workspace that the reduction takes. */
int64_t cpu_bidiagonal_elements(int64_t rows, int64_t cols);

/* The caller holds a team of so many threads. */
void cpu_bidiagonalize(kt_lane *lane, int threads, const cpu_bidiagonal *form);

#endif
