/* Factoring the blocks of a batch together, by the ragged table's slots reduce and expand. All
 * values are found first, so the vectors can wait for a cut. */
#ifndef KETLA_DENSE_RAGGED_JOINT_H
#define KETLA_DENSE_RAGGED_JOINT_H

#include "dense/ragged/batch.h"

typedef struct kt_joint_reduction kt_joint_reduction;

/* Returns, in host scratch, whether each block is best factored that way. Returns null if none is,
 * or if there is too little scratch. */
const bool *kt_choose_joint_blocks(kt_lane *lane, const kt_batch *batch, ketla_algorithm algorithm);

/* Reduces the tasks, which are for the listed blocks, and leaves the result in scratch. Returns
 * null if the backend declines. */
kt_joint_reduction *kt_reduce_jointly(kt_lane *lane, const kt_batch *batch,
                                      const kt_block_task *tasks, const int64_t *blocks,
                                      int64_t count);

/* The next two do nothing for null. This one leaves out a task that has failed. */
void kt_abandon_task(kt_joint_reduction *joint, int64_t task);

/* Writes the vectors to the batch's store: all, or those within each block's rank. */
void kt_expand_jointly(kt_lane *lane, kt_joint_reduction *joint, bool all);

#endif
