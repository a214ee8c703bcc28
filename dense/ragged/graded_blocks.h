/* Finding the graded blocks of a batch that has been diagonalised. */
#ifndef KETLA_DENSE_RAGGED_GRADED_BLOCKS_H
#define KETLA_DENSE_RAGGED_GRADED_BLOCKS_H

#include "dense/ragged/batch.h"
#include "ketla/truncation.h"

/* Removes the blocks that are not graded from the list, and returns how many remain. None
 * does in a batch that is truncated. */
int64_t kt_keep_graded_blocks(kt_lane *lane, const kt_batch *batch, int64_t *blocks, int64_t count);

/* Lists the blocks in which a cut to this total rank has reached values that rounding may have
 * hidden, and returns how many they are. It reads no vectors. */
int64_t kt_list_blocks_cut_among_hidden(kt_lane *lane, const kt_batch *batch,
                                        const ketla_truncation *rule, int64_t rank,
                                        int64_t *blocks);

/* Returns whether one of those blocks is graded, or may be an arrow. It overwrites the list. */
bool kt_has_graded_block(kt_lane *lane, const kt_batch *batch, int64_t *blocks, int64_t count);

#endif
