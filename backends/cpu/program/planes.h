/* The inner loops of a gather, which write each entry of its first two modes once. */
#ifndef KETLA_BACKENDS_CPU_PROGRAM_PLANES_H
#define KETLA_BACKENDS_CPU_PROGRAM_PLANES_H

#include "core/backend.h"

/* The addresses and the factors of so many terms fit the registers. */
enum { CPU_MOST_TERMS = 8 };

typedef struct cpu_term {
    char *data;
    int64_t along, down; /* the bytes to the next entry of a row, and to the next row */
    ketla_scalar factor; /* which is not zero */
    bool conjugated;
    const int64_t *strides; /* of all the gather's modes, in elements */
} cpu_term;

/* The target becomes the sum of the terms, and may itself be the first of them. A real factor stays
 * out of the other part, so that it does not turn an Inf into a NaN. */
typedef struct cpu_plane {
    int64_t length, rows;
    int parts; /* of an entry: 2 if it is complex */
    int count;
    bool rotates; /* whether some factor is not real */
    cpu_term target, terms[CPU_MOST_TERMS];
} cpu_plane;

typedef void cpu_plane_adder(const cpu_plane *plane);

/* The first takes any strides. The second needs rows of adjacent entries, and uses this processor's
 * vectors. */
cpu_plane_adder *cpu_strided_adder(ketla_dtype dtype);
cpu_plane_adder *cpu_row_adder(ketla_dtype dtype);

/* Returns whether the plane must keep its one term's bits. */
static inline bool cpu_is_copy(const cpu_plane *plane) {
    return plane->count == 1 && plane->terms->factor.re == 1 && !plane->rotates &&
           !plane->terms->conjugated;
}

#endif
