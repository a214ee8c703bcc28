/* Bases for the columns of a block. All matrices are plain. */
#ifndef KETLA_DENSE_SUBSPACE_BASIS_H
#define KETLA_DENSE_SUBSPACE_BASIS_H

#include "core/lane.h"

/* Sets y = q R, with a q that is orthonormal enough to iterate on. If `lengths` is not null, it
 * gets R's diagonal. */
void kt_find_basis(kt_lane *lane, ketla_matrix y, ketla_matrix q, double *lengths);

/* Finds that diagonal alone, unless y is too ill-conditioned to do so cheaply. */
bool kt_measure_lengths(kt_lane *lane, ketla_matrix y, double *lengths);

/* Makes such a q orthonormal to rounding. */
void kt_sharpen_basis(kt_lane *lane, ketla_matrix q);

/* Sets h = q^H y and rest = y - q h. */
void kt_remove_span(kt_lane *lane, ketla_matrix q, ketla_matrix y, ketla_matrix h,
                    ketla_matrix rest);

#endif
