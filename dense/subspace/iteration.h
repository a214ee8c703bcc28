/* Subspace iteration for the few values that a truncation keeps. */
#ifndef KETLA_DENSE_SUBSPACE_ITERATION_H
#define KETLA_DENSE_SUBSPACE_ITERATION_H

#include "dense/subspace/problem.h"

/* Returns whether it has proved a result, which it then leaves in scratch. A is not empty. */
bool kt_iterate_subspace(kt_lane *lane, kt_subspace_problem *problem, kt_ritz *ritz);

#endif
