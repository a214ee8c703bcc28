/* An arrow matrix is small but for a few huge rows and columns, its hubs. Every row has a huge
 * entry, so it need not be graded, and yet rounding hides its small eigenvalues in the same way. */
#ifndef KETLA_DENSE_EIGH_ARROW_H
#define KETLA_DENSE_EIGH_ARROW_H

#include "core/lane.h"

/* This is the unitary matrix Q = I - v u. A v without columns makes it the identity. */
typedef struct kt_fold {
    ketla_matrix v, u;
} kt_fold;

/* Returns whether these values, in any order, could be those of an arrow that is not graded. */
bool kt_suggests_arrow(ketla_dtype dtype, const double *values, int64_t count);

/* These two take a whole Hermitian matrix that is safely scaled. The first leaves it as it was. */
bool kt_is_arrow(kt_lane *lane, ketla_matrix a);

/* Turns an arrow into the graded matrix Q^H a Q, with Q in scratch, and leaves any other alone. */
kt_fold kt_fold_arrow(kt_lane *lane, ketla_matrix a);

/* This sets z = Q z, for plain z. */
void kt_unfold_vectors(kt_lane *lane, kt_fold fold, ketla_matrix z);

#endif
