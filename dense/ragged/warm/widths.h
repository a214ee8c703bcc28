/* How many columns each block's subspace gets. All of this is host arithmetic. */
#ifndef KETLA_DENSE_RAGGED_WARM_WIDTHS_H
#define KETLA_DENSE_RAGGED_WARM_WIDTHS_H

#include "dense/ragged/warm/subspaces.h"

/* Gives each block its start's vectors, a share of what they all lack of the rank that the rule
 * asks for, and some to spare. */
void kt_choose_widths(kt_subspaces *job);

/* Widens each subspace that the cut has kept in full, unless it left nothing out. Returns whether
 * there was one. */
bool kt_widen_full_subspaces(kt_subspaces *job);

/* Returns whether the subspaces are so much narrower than the blocks that they can save time. */
bool kt_widths_save_time(const kt_subspaces *job);

#endif
