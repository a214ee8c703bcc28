/* Ragged inputs: lists of plain matrices of different orders, each an allocation of its own. */
#ifndef KETLA_BENCH_RAGGED_BATCH_H
#define KETLA_BENCH_RAGGED_BATCH_H

#include "bench/rig.h"

/* All but theta are graded, with independent factors for each block. */
typedef enum batch_kind {
    BATCH_BELL700, /* orders rise from 1 to 700 and fall again, as a DMRG tensor's do */
    BATCH_MANY96,  /* 300 orders, uniform in 4 to 96 */
    BATCH_FEW24,   /* 12 orders, uniform in 1 to 24: for tests */
    BATCH_THETA,   /* $KETLA_CORPUS/dmrg/block0.npy and on */
    BATCH_KIND_COUNT
} batch_kind;

typedef struct block_batch {
    batch_kind kind;
    int64_t count;
    ketla_matrix *blocks;
} block_batch;

extern const char *const batch_names[BATCH_KIND_COUNT];

/* Hermitian blocks are made as by make_hermitian_input(). */
block_batch make_batch(bench_rig *rig, batch_kind kind, ketla_dtype dtype, bool hermitian);

/* A zeroed descriptor for each block. */
ketla_matrix *batch_descriptors(bench_rig *rig, block_batch batch);

int64_t batch_bytes(block_batch batch);

/* The true singular values of a block, on the host. */
const double *block_spectrum(bench_rig *rig, block_batch batch, int64_t index);

#endif
