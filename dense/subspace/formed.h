/* The fallback of a map whose values fall too slowly for the iteration: forming its matrix. */
#ifndef KETLA_DENSE_SUBSPACE_FORMED_H
#define KETLA_DENSE_SUBSPACE_FORMED_H

#include "dense/subspace/problem.h"

/* Returns whether there is scratch for the matrix and its factorisation. */
bool kt_can_form(kt_lane *lane, const kt_map *a);

/* Forms the matrix, factors it and cuts it. The result is in scratch. The report gets the
 * algorithm, and says that the call fell back. */
kt_ritz kt_cut_formed(kt_lane *lane, kt_subspace_problem *problem, ketla_report *report);

#endif
