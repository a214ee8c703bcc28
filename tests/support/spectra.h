/* Reference spectra, by Householder reduction and bisection (Golub and Van Loan, Matrix
 * Computations, 5.4.8, 8.3.1 and 8.4.2). Slow, and independent of the library. */
#ifndef KETLA_TESTS_SPECTRA_H
#define KETLA_TESTS_SPECTRA_H

#include "tests/support/host_matrix.h"

/* A column, descending. */
host_matrix host_singular_values(host_matrix a);

/* A column, ascending, for a Hermitian matrix with both its triangles. */
host_matrix host_eigenvalues(host_matrix a);

/* Multiplies the block of a that starts at that row and column by I - 2 v vh / (vh v),
 * from the left. Only the entries of v from first_row on are read. */
void host_reflect(host_matrix a, const double complex *v, int64_t first_row, int64_t first_col);

#endif
