/* Solving a Hermitian eigenproblem, by whichever algorithm suits it. */
#ifndef KETLA_DENSE_EIGH_EIGENSYSTEM_H
#define KETLA_DENSE_EIGH_EIGENSYSTEM_H

#include "dense/eigh/problem.h"

/* Chooses the algorithm, which goes to the report, and finds the values. It stops short
 * of that if it sets system->unresolved for a problem that is not dominant. */
void kt_solve_eigenproblem(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                           ketla_report *report);

/* Puts some of the standard form's vectors in their own columns of system->work. It can be called
 * only once. */
void kt_find_eigenvectors(kt_lane *lane, const kt_eigensystem *system, kt_selection wanted,
                          ketla_report *report);

#endif
