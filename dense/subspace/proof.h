/* The proof that no value above the ceiling hides beside the kept ones. */
#ifndef KETLA_DENSE_SUBSPACE_PROOF_H
#define KETLA_DENSE_SUBSPACE_PROOF_H

#include "dense/subspace/problem.h"

/* Returns the factor by which the residuals past the cut must still fall before a proof can hold.
 * It is at most 1 if they are small enough. */
double kt_excess_coupling(const kt_subspace_problem *problem, const kt_ritz *ritz);

/* Sets the tail from E = A - Q Z^H. Returns E's squared Frobenius norm, or infinity if the tail is
 * only an estimate. */
double kt_measure_tail(kt_lane *lane, kt_subspace_problem *problem, kt_block block, kt_ritz *ritz);

/* Returns whether the proof holds, given that squared norm. For a cut by value of a stored matrix,
 * it also proves that the negative values are too small to matter. */
bool kt_prove_ceiling(kt_lane *lane, kt_subspace_problem *problem, kt_block block,
                      const kt_ritz *ritz, double remainder);

#endif
