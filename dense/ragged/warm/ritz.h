/* The best values and vectors within the subspaces, and the weight that those leave out. */
#ifndef KETLA_DENSE_RAGGED_WARM_RITZ_H
#define KETLA_DENSE_RAGGED_WARM_RITZ_H

#include "dense/ragged/warm/subspaces.h"

/* These follow kt_make_steps(), and overwrite B, X and Y. They write the batch's values and
 * factors, and each block's `missing` and tail. */
void kt_ritz_triplets(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *b);
void kt_ritz_pairs(kt_lane *lane, const kt_subspaces *job, const ketla_matrix *b);

#endif
