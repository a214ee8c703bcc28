/* All eigenvalues of a tridiagonal matrix, for the dense slot and the tridiagonal one. */
#ifndef KETLA_BACKENDS_CPU_TRIDIAGONAL_SPECTRUM_H
#define KETLA_BACKENDS_CPU_TRIDIAGONAL_SPECTRUM_H

#include "backends/cpu/lapack.h"

/* sterf: the plain, real column w turns from the diagonal into the eigenvalues. Takes four columns
 * of f64 as workspace, and gives LAPACK's info, or 0 if the lane fails or had failed. */
lapack_int cpu_find_values(kt_lane *lane, ketla_matrix w, void *offdiagonal);

#endif
