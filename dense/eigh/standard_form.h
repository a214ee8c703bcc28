/* Loading a Hermitian eigenproblem as one safely scaled matrix. */
#ifndef KETLA_DENSE_EIGH_STANDARD_FORM_H
#define KETLA_DENSE_EIGH_STANDARD_FORM_H

#include "dense/eigh/problem.h"

/* Writes a, or L^-1 a L^-H for b = L L^H, to system->work, which may be a's own memory. It refuses
 * NaN and Inf, sets system->scale, and returns whether the result is graded. */
bool kt_load_standard_form(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system);

/* Does the same for the first time, and so first factors b. */
bool kt_load_problem(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system);

/* Turns vectors of the standard form into the problem's. */
void kt_leave_standard_form(kt_lane *lane, const kt_eigensystem *system, ketla_matrix vectors);

#endif
