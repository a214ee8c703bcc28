/* The blocks of an eigh that is cut by modulus. Their values are rearranged before the cut and
 * their vectors after it, so the vectors that it discards need never be formed. */
#ifndef KETLA_DENSE_RAGGED_MODULUS_BLOCKS_H
#define KETLA_DENSE_RAGGED_MODULUS_BLOCKS_H

#include "dense/ragged/batch.h"

/* Rearranges each block's ascending values so that their moduli ascend. */
void kt_sort_values_by_modulus(kt_lane *lane, const kt_batch *batch);

/* Returns how many of the values within block i's rank were its lowest ones before that. */
int64_t kt_count_kept_negatives(const kt_batch *batch, int64_t i);

/* Moves the vectors to their values' new places: all, or those within each block's rank. */
void kt_sort_vectors_by_modulus(kt_lane *lane, const kt_batch *batch, bool all);

#endif
