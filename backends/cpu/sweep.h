/* Products of a matrix and of its adjoint with vectors, in one pass over the matrix. The reductions
 * spend half of their operations here, and nearly all of their reads. */
#ifndef KETLA_BACKENDS_CPU_SWEEP_H
#define KETLA_BACKENDS_CPU_SWEEP_H

#include "core/backend.h"

/* dots += alpha a^H x, and then y += beta (a without its first `skipped` rows) factors. The matrix
 * is plain, and the vectors have its type and no gaps. `factors` may be `dots`. */
typedef struct cpu_sweep {
    ketla_matrix a;
    ketla_scalar alpha;
    const void *x; /* null leaves out the first product */
    void *dots;
    ketla_scalar beta;
    const void *factors; /* null leaves out the second */
    void *y;
    int64_t skipped;
} cpu_sweep;

/* The caller holds a team of one thread. */
void cpu_run_sweep(const cpu_sweep *sweep);

#endif
