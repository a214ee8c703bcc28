/* The eigenpairs of a graded matrix, each as accurate as the rows that it lives on allow. */
#ifndef KETLA_DENSE_EIGH_LEVELS_H
#define KETLA_DENSE_EIGH_LEVELS_H

#include "dense/eigh/problem.h"

/* These do what kt_solve_eigenproblem() and kt_find_eigenvectors() do. The report gets the last
 * level's algorithm. */
void kt_solve_by_levels(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                        ketla_report *report);
void kt_find_vectors_by_levels(kt_lane *lane, const kt_eigensystem *system, kt_selection wanted);

#endif
