/* The blocks of an SVD whose single calls would take the bidiagonal SVD. In a batch that is to be
 * cut, each stops once it has its values, and transforms back only the vectors that the cut keeps.
 */
#ifndef KETLA_DENSE_RAGGED_BIDIAGONAL_BLOCKS_H
#define KETLA_DENSE_RAGGED_BIDIAGONAL_BLOCKS_H

#include "core/lane.h"
#include "dense/ragged/batch.h"

/* Returns a form in scratch for each block, which is empty unless it is such a block. Returns null
 * if there is none, or if scratch is short. */
kt_bidiagonal_form *kt_make_bidiagonal_forms(kt_lane *lane, const kt_batch *batch,
                                             const ketla_matrix *inputs);

/* Finds the values of block i, and leaves its bidiagonal matrix's vectors in the store. If those do
 * not converge, it empties the form and returns false. */
bool kt_begin_bidiagonal_block(kt_lane *lane, const kt_batch *batch, int64_t i, ketla_matrix a,
                               kt_bidiagonal_form *form);

/* Turns those vectors into the blocks' own, within each block's rank. */
void kt_finish_bidiagonal_blocks(kt_lane *lane, const kt_batch *batch,
                                 const kt_bidiagonal_form *forms);

#endif
