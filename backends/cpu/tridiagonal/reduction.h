/* Reduction of a Hermitian matrix to tridiagonal form, with the results of LAPACK's hetrd. */
#ifndef KETLA_BACKENDS_CPU_TRIDIAGONAL_REDUCTION_H
#define KETLA_BACKENDS_CPU_TRIDIAGONAL_REDUCTION_H

#include "backends/cpu/crew.h"

/* Reads the lower triangle of plain a, and leaves there the diagonal, the real subdiagonal and
 * under it the reflectors. The rest of a is lost. Takes the workspace of a panel (panel.h). */
void cpu_reduce_hermitian(kt_lane *lane, cpu_crew *crew, ketla_matrix a, ketla_matrix tau);

#endif
