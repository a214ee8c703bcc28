/* Finding the graded blocks of a batch that has been diagonalised. */
#ifndef KETLA_DENSE_RAGGED_GRADED_BLOCKS_H
#define KETLA_DENSE_RAGGED_GRADED_BLOCKS_H

#include "dense/ragged/batch.h"
#include "ketla/truncation.h"

/* Removes the blocks that are not graded from the list, and returns how many remain. None
 * does in a batch that is truncated. */
int64_t kt_keep_graded_blocks(kt_lane *lane, const kt_batch *batch, int64_t *blocks, int64_t count);

/* Returns whether a cut to this total rank has reached the hidden values of a block that is graded,
 * or may be an arrow. */
bool kt_cuts_into_graded_block(kt_lane *lane, const kt_batch *batch, const ketla_truncation *rule,
                               int64_t rank);

#endif
