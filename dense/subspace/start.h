/* The vectors that a caller gives a truncation to start from. */
#ifndef KETLA_DENSE_SUBSPACE_START_H
#define KETLA_DENSE_SUBSPACE_START_H

#include "dense/subspace/problem.h"

/* Gives the problem the start's leading vectors, in scratch and of unit length, up to the first
 * that is zero or not finite. */
void kt_set_start(kt_lane *lane, const ketla_matrix *start, ketla_start_side side,
                  kt_subspace_problem *problem);

#endif
