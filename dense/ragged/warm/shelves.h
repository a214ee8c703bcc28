/* Matrices of different heights side by side, with zeros below the shorter ones. One launch on such
 * a shelf reduces or aligns the columns of all its blocks. */
#ifndef KETLA_DENSE_RAGGED_WARM_SHELVES_H
#define KETLA_DENSE_RAGGED_WARM_SHELVES_H

#include "core/lane.h"
#include "dense/ragged/batch.h"

/* A shelving says which of a batch's blocks share a shelf. Each shelf is less than half as high as
 * the one before, so there are few. With each block lying tall, they hold at most twice the batch's
 * entries. */
typedef struct kt_shelving {
    ketla_dtype dtype;
    int64_t block_count, shelf_count;
    int64_t *shelf_of;
} kt_shelving;

kt_shelving kt_shelve_batch(kt_lane *lane, const kt_batch *batch);

typedef struct kt_shelves {
    int64_t count, columns;
    ketla_matrix *shelves;
    ketla_matrix *blocks; /* each is plain, and a window of its shelf */
    int64_t *firsts;      /* where a block's columns start among those of all shelves */
} kt_shelves;

/* Returns zeros in scratch. No block has more rows than its longer side in the batch. */
kt_shelves kt_new_shelves(kt_lane *lane, const kt_shelving *shelving, const int64_t *rows,
                          const int64_t *cols);

/* Returns a value for each column, in host scratch. It waits once for each shelf. */
double *kt_reduce_shelves(kt_lane *lane, kt_reduction reduction, const kt_shelves *shelves);

#endif
