/* The term of the discarded part D (Francuz, Schuch and Vanhecke, 2023). The parts X and Y of the
 * vectors' tangents that leave the kept span solve a Sylvester equation:
 *
 *   eigh:  Y S - D Y = C
 *   SVD:   X S - D Y = B  and  Y S - D^H X = C,  so that  Y S^2 - D^H D Y = C S + D^H B
 *
 * The equations are their own adjoints, so the pullback solves them too. */
#ifndef KETLA_DERIVATIVES_DISCARDED_H
#define KETLA_DERIVATIVES_DISCARDED_H

#include "derivatives/spectra.h"

/* Overwrites C with Y. Eigh does not read B. It fails if the cut parts a multiplet that the loss
 * does not ignore. */
void kt_solve_discarded(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                        ketla_matrix left, ketla_matrix right, ketla_report *report);

/* sylvester.c: overwrites the last equation's right side with Y, by products with D alone. Returns
 * false, and leaves it, unless it converges and finds all of D's values clearly below `bound`. The
 * columns whose values are below that are taken as zero. */
bool kt_iterate_sylvester(kt_lane *lane, const kt_spectra *p, const kt_spectral_block *b,
                          double bound, ketla_matrix right, ketla_report *report);

#endif
