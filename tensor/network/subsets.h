/* The best order of a few terms, outer products included, by dynamic programming over the sets S of
 * them:
 *
 *   cost(S) = the least, over the parts P of S, of cost(P) + cost(S - P) + step(P, S - P).
 *
 * A set has a bit for each of its terms. */
#ifndef KETLA_TENSOR_NETWORK_SUBSETS_H
#define KETLA_TENSOR_NETWORK_SUBSETS_H

#include "tensor/network/cost.h"

enum { KT_MOST_EXACT_TERMS = 12 };

typedef struct kt_subset {
    kt_bulk bulk;  /* of its terms' contraction */
    double closed; /* the volume of the labels that are summed within it */
    double cost;
    uint32_t part; /* the one of its best split that has its first term */
} kt_subset;

/* Returns the volume of the labels that the step c = a b sums. */
static inline double kt_summed_volume(const kt_subset *a, const kt_subset *b, const kt_subset *c) {
    double summed = c->closed / (a->closed * b->closed);
    return summed > 1 ? summed : 1;
}

/* A bundle is all the labels that the same terms have. The output's bit follows those of the terms.
 */
typedef struct kt_bundle {
    kt_bulk bulk;
    uint32_t holders;
} kt_bundle;

typedef struct kt_subsets {
    const kt_cost_model *model;
    uint32_t all;
    kt_subset *sets;
    kt_bundle *bundles;
    uint32_t *holders; /* by label; zero between searches */
    /* This is null, or has the multiplications of each split at kt_split_number(). Where it has a
     * negative number, the step's estimated cost is multiplied by `discount`. */
    const double *products;
    double discount;
} kt_subsets;

/* Takes host scratch for searches over up to so many terms. */
kt_subsets kt_new_subsets(kt_lane *lane, const kt_network *network, const kt_cost_model *model,
                          int32_t count);

/* Finds every set's bulk. terms[count] is the output's. */
void kt_measure_subsets(kt_subsets *self, int32_t count, const kt_term *terms,
                        const kt_bulk *bulks);

/* Does both for all the network's operands. */
kt_subsets kt_measure_operands(kt_lane *lane, const kt_network *network,
                               const kt_cost_model *model);

/* Finds each set's cheapest split, and returns the cost of the whole. Only orders that cost less
 * than `enough` are found. */
double kt_split_subsets(const kt_subsets *self, double enough);

/* Returns the cost of the last step of a set's best split. */
double kt_last_step_cost(const kt_subsets *self, uint32_t set);

/* Writes the best order, if the terms are the network's operands. */
void kt_write_splits(const kt_subsets *self, const kt_network *network);

/* Returns a number under 3 to the count of the terms. Its digits say which side each term is on. */
int32_t kt_split_number(uint32_t set, uint32_t part);

#endif
