/* Counts what a few block tensors and their contractions store and multiply, without listing any
 * blocks. It works from histograms, which say how many indices of some legs have each charge.
 *
 * A set of operands has a bit for each, and so has a set of legs, which are numbered through all
 * the operands. A count is negative if it would take too long. */
#ifndef KETLA_TENSOR_PLAN_CENSUS_H
#define KETLA_TENSOR_PLAN_CENSUS_H

#include "tensor/plan/order.h"

enum { KT_MOST_CENSUS_OPERANDS = 8 };

typedef struct kt_census kt_census;

/* Returns a census in host scratch, or null if the network has too many operands or legs, or its
 * symmetry too large moduli. */
kt_census *kt_start_census(kt_lane *lane, const kt_network *network,
                           const kt_operand_costs *operands);

/* Returns the entries that the contraction of a set stores. */
double kt_count_entries(kt_lane *lane, kt_census *census, uint32_t set);

/* These are the sums over the charges of m k n, m k, k n and m n, for a step that multiplies an
 * m by k matrix with a k by n one for each charge. `reached` is the last of them without the
 * charges whose k is 0, which a plan does not store. */
typedef struct kt_step_counts {
    double products, entries[KT_SIDES], reached;
} kt_step_counts;

kt_step_counts kt_count_step(kt_lane *lane, kt_census *census, uint32_t a, uint32_t b);

/* Returns the spread that kt_bulk describes. */
double kt_leg_spread(kt_lane *lane, const ketla_symmetry *symmetry, const ketla_leg *leg);

#endif
