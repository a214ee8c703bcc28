/* One merge of divide and conquer (Gu and Eisenstat, 1995). In the bases that the two halves have
 * found, a tridiagonal matrix is D + z z^T. A bidiagonal one is D with the row z^T in place of its
 * zero row, so its Gram matrix is D^2 + z z^T. The entries of D are the poles. */
#ifndef KETLA_BACKENDS_CPU_CONQUER_MERGE_H
#define KETLA_BACKENDS_CPU_CONQUER_MERGE_H

#include <stdatomic.h>

#include "backends/cpu/conquer/conquer.h"

/* A vector has nonzeros in the upper half's rows, in the lower half's, or in both. */
typedef enum cpu_support { CPU_UPPER_ROWS, CPU_ALL_ROWS, CPU_LOWER_ROWS } cpu_support;

/* Each list has an entry for each column of the whole problem, and a merge uses those of its own
 * columns. The indices in them count from its first. */
typedef struct cpu_lists {
    /* By column: */
    double *values, *couplings, *z;
    int64_t *supports;
    /* The columns by ascending value; those that deflation keeps, and those that it has solved: */
    int64_t *order, *kept, *solved;
    /* By kept pole. A root is its origin, which is the nearest pole, and an offset from that. */
    double *poles, *weights, *origins, *offsets;
    int64_t *places; /* in the order of supports, which these two have: */
    double *placed_poles, *placed_weights;
} cpu_lists;

enum { CPU_LIST_COUNT = sizeof(cpu_lists) / sizeof(void *) };

typedef struct cpu_merge {
    kt_lane *lane;
    atomic_bool *failed;
    int sides;
    int64_t size, upper; /* the columns of both halves, and of the upper one */
    /* Their vectors. A bidiagonal part that is not the last has one more right vector, which it
     * maps to zero. */
    ketla_matrix vectors[2];
    cpu_lists lists;
    char *work;
    cpu_span wanted; /* of the ascending values, those whose vectors are needed */

    /* Deflation sets these. The poles and weights are scaled. */
    double scale;
    int64_t count; /* of kept poles */
} cpu_merge;

/* Forms z, and solves the columns whose weight is negligible or can be rotated away. */
void cpu_deflate(cpu_merge *merge);

/* Sets the origin and offset of one root of the secular equation, and returns whether it converged.
 */
bool cpu_find_root(const cpu_merge *merge, int64_t root);

/* Sets a pole's placed weight to that for which the roots are exact, which makes the vectors
 * orthogonal. */
void cpu_correct_weight(const cpu_merge *merge, int64_t pole);

/* Writes a root's unit vector for one side, in the order of supports and the vectors' precision. */
void cpu_write_coefficients(const cpu_merge *merge, int side, int64_t root, void *column);

/* Returns the elements of `work` for each column of a merge of at most this size. */
int64_t cpu_merge_elements(int64_t size, int sides);

/* Leaves the values, their order and the wanted vectors of the whole in place of the halves'. */
void cpu_merge_halves(cpu_crew *crew, cpu_merge *merge);

#endif
