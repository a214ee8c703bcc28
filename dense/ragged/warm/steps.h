/* Subspace iteration on all blocks at once. */
#ifndef KETLA_DENSE_RAGGED_WARM_STEPS_H
#define KETLA_DENSE_RAGGED_WARM_STEPS_H

#include "dense/ragged/warm/subspaces.h"

/* Makes the steps from the starts. For the SVD it leaves an orthonormal Y, and X = B^H Y. For eigh
 * it leaves an orthonormal X, and Y = B X. */
void kt_make_steps(kt_lane *lane, kt_subspaces *job, const ketla_matrix *b);

#endif
