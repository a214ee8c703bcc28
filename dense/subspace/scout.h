/* A glance at a stored matrix, which spares most hopeless iterations their first product. */
#ifndef KETLA_DENSE_SUBSPACE_SCOUT_H
#define KETLA_DENSE_SUBSPACE_SCOUT_H

#include "dense/subspace/problem.h"

/* Returns whether a sample of the caller's matrix shows values that fall too slowly for the effort.
 * Of a Hermitian matrix, it reads only the triangle. */
bool kt_looks_hopeless(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix a,
                       ketla_triangle triangle, bool warm);

#endif
