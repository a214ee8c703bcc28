/* The exact truncation of a batch whose starts say that its large blocks keep few values. */
#ifndef KETLA_DENSE_RAGGED_WARM_LEADING_H
#define KETLA_DENSE_RAGGED_WARM_LEADING_H

#include "dense/ragged/warm/subspaces.h"

/* Takes a job whose blocks have been described. Returns false if no block can gain from its start,
 * or if one may keep more values than its start suggests. */
bool kt_truncate_from_starts(kt_lane *lane, kt_subspaces *job, const ketla_matrix *a,
                             kt_rescaling *rescaling);

#endif
