/* The caller's choices for the bond of a split. */
#ifndef KETLA_TENSOR_BLOCKS_BOND_H
#define KETLA_TENSOR_BLOCKS_BOND_H

#include "tensor/blocks/unfolding.h"

/* Copies and checks the options, which may be null, and settles their direction. */
bool kt_read_bond_options(kt_lane *lane, const ketla_symmetry *symmetry,
                          const ketla_bond_options *given, ketla_bond_options *options);

static inline bool kt_has_minima(const ketla_bond_options *options) {
    return options->min_sector_rank > 0 || options->min_ranks != NULL;
}

/* Returns the least rank of each matrix in host scratch, or null if the options ask for none. */
const int64_t *kt_least_ranks(kt_lane *lane, const ketla_symmetry *symmetry,
                              const ketla_bond_options *options, const kt_unfolding *unfolding);

#endif
