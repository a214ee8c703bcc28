/* Generated sparse inputs: seeded, canonical and on the host. The name gives the pattern. Values
 * are uniform in (-1, 1) whatever it is, so that a transposed or misplaced entry shows. */
#ifndef KETLA_BENCH_SPARSE_INPUTS_H
#define KETLA_BENCH_SPARSE_INPUTS_H

#include "bench/sparse/csr.h"

typedef enum sparse_kind {
    SPARSE_STENCIL5,   /* on a grid of size^2 */
    SPARSE_STENCIL27,  /* on a grid of size^3 */
    SPARSE_RANDOM16,   /* of order size, with 16 uniform draws a row */
    SPARSE_RMAT16,     /* R-MAT of order 2^size, with 16 draws a row on average */
    SPARSE_HEISENBERG, /* the Hamiltonian of an open chain of `size` spins */
    SPARSE_KIND_COUNT
} sparse_kind;

typedef struct sparse_spec {
    sparse_kind kind;
    int64_t size;
    const char *file; /* if not null, $KETLA_CORPUS/sparse/FILE.mtx instead */
} sparse_spec;

extern const char *const sparse_names[SPARSE_KIND_COUNT];

ketla_sparse generate_sparse(bench_rig *rig, sparse_spec spec, ketla_dtype dtype);

#endif
