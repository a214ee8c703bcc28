/* Divide and conquer for the eigenpairs of a tridiagonal matrix and the singular triplets of an
 * upper bidiagonal one. The caller leads a crew. */
#ifndef KETLA_BACKENDS_CPU_CONQUER_CONQUER_H
#define KETLA_BACKENDS_CPU_CONQUER_CONQUER_H

#include "backends/cpu/crew.h"

/* The diagonals are real columns of either precision, with any strides. */
typedef struct cpu_conquest {
    ketla_matrix diagonal, offdiagonal;
    ketla_matrix values; /* gets all of them, ascending; it may be the diagonal */
    int sides;           /* 1 for eigenvectors, and 2 for right and left singular vectors */
    /* The vectors are found in these plain, real, square matrices, and in their precision. */
    ketla_matrix squares[2];
    /* These get the vectors from number `first` on. They are any views of any type. */
    int64_t first;
    ketla_matrix wanted[2];
    void *work; /* elements of the squares' type, in which `wanted` may lie */
} cpu_conquest;

/* These return the room that `work` needs, and the bytes that cpu_conquer() takes for itself. */
int64_t cpu_conquer_elements(int64_t order, int sides);
int64_t cpu_conquer_bytes(int64_t order);

/* Returns whether it converged. */
bool cpu_conquer(kt_lane *lane, cpu_crew *crew, const cpu_conquest *conquest);

#endif
