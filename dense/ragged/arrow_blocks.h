/* Finding the arrow matrices among the small blocks that a kernel has diagonalised. */
#ifndef KETLA_DENSE_RAGGED_ARROW_BLOCKS_H
#define KETLA_DENSE_RAGGED_ARROW_BLOCKS_H

#include "dense/ragged/batch.h"

/* Moves the arrows to the end of the list of blocks, and returns how many others there are. The
 * inputs are in the backend's memory. A batch that is truncated has no arrows. */
int64_t kt_put_arrows_last(kt_lane *lane, const kt_batch *batch, const ketla_matrix *inputs,
                           ketla_triangle triangle, int64_t *blocks, int64_t count);

#endif
