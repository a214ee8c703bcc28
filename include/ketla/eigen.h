/* Eigenproblems. Eigenvectors are columns. In each, the first entry within a factor
 * 1 - sqrt(epsilon) of the largest modulus is real and positive. */
#ifndef KETLA_EIGEN_H
#define KETLA_EIGEN_H

#include "ketla/matrix.h"
#include "ketla/report.h"
#include "ketla/truncation.h"

typedef int32_t ketla_subset;
enum {
    KETLA_SUBSET_ALL = 0,
    KETLA_SUBSET_INDEX = 1, /* numbers index_begin to index_end - 1, from 0 in ascending order */
    KETLA_SUBSET_RANGE = 2  /* those in (range_low, range_high]; either end may be infinite */
};

typedef struct ketla_eigh_options {
    int64_t size;
    /* auto, vendor, one_stage, two_stage, or a device's ragged. The CPU has two_stage for values
     * alone. A truncation also takes subspace. */
    ketla_algorithm algorithm;
    ketla_triangle triangle; /* the one that is read; the diagonal's imaginary parts are not */
    ketla_subset subset;
    /* Nonzero: all of a, the other triangle too, may be overwritten to save scratch, as two_stage
     * does with a matrix that is on a device. A refusal of the arguments, of NaN or Inf, or for
     * want of memory leaves it intact; cancellation and KETLA_ERROR_CAPACITY may not. */
    int32_t overwrite;
    int64_t index_begin, index_end;
    double range_low, range_high;
    /* Null, or gets all n eigenvalues, ascending, whatever the subset. */
    const ketla_matrix *spectrum;
    /* These two are for a truncation, as in ketla_svd_options. The start is shaped like v. */
    const ketla_matrix *start;
    int32_t approximate_steps;
    int32_t reserved; /* zero */
} ketla_eigh_options;
#define KETLA_EIGH_OPTIONS_INIT                                                                    \
    { sizeof(ketla_eigh_options), 0, 0, 0, 0, 0, 0, 0.0, 0.0, NULL, NULL, 0, 0 }

typedef struct ketla_eig_options {
    int64_t size;
    ketla_algorithm algorithm; /* auto or vendor */
    int32_t reserved;
} ketla_eig_options;
#define KETLA_EIG_OPTIONS_INIT                                                                     \
    { sizeof(ketla_eig_options), 0, 0 }

/* a v = v diag(w) for Hermitian a of order n. w ascends and has a's real type; v is orthonormal.
 *
 * w has c entries and v is n x c, where c is n, or the number of indices asked for. For a range, c
 * is any capacity: the first report->rank pairs hold the result and the rest is zeroed, and a
 * capacity that proves too small gives KETLA_ERROR_CAPACITY.
 *
 * A graded matrix, in which some rows are far smaller than others, is solved in double precision
 * and with care for its small values, unless the algorithm is vendor. That takes more scratch than
 * the next paragraph says. If there is too little, the call fails, unless it works in a's memory.
 *
 * On a device, auto takes two_stage where that is faster or the vendor's workspace would not fit.
 * If it may also overwrite a, in the device's memory and with dense rows or columns, then all
 * values and up to n / 50 vectors take at most 0.75 n^2 elements of scratch from order 2000. A
 * problem that cannot fit is refused before any work, with the bytes that it needs and those that
 * are free. */
KETLA_API ketla_status ketla_eigh(ketla_context *context, const ketla_matrix *a,
                                  const ketla_matrix *w, const ketla_matrix *v,
                                  const ketla_eigh_options *options, ketla_report *report);

/* The dominant eigenpairs that the truncation keeps: of a density matrix by value, or of any
 * Hermitian matrix by modulus. w descends in that sense. Capacities are as in
 * ketla_svd_truncated(). The subset must be "all". */
KETLA_API ketla_status ketla_eigh_truncated(ketla_context *context, const ketla_matrix *a,
                                            const ketla_truncation *truncation,
                                            const ketla_matrix *w, const ketla_matrix *v,
                                            const ketla_eigh_options *options,
                                            ketla_report *report);

/* a v = b v diag(w) for Hermitian a and positive definite b, with vh b v = I; otherwise as
 * ketla_eigh(). It goes through b's Cholesky factor, so errors grow with b's condition number. */
KETLA_API ketla_status ketla_eigh_generalized(ketla_context *context, const ketla_matrix *a,
                                              const ketla_matrix *b, const ketla_matrix *w,
                                              const ketla_matrix *v,
                                              const ketla_eigh_options *options,
                                              ketla_report *report);

/* a v = v diag(w) for any square a of order n. w (n entries) and v (n x n) have a's complex type.
 * Moduli descend; among moduli equal to rounding, real parts and then imaginary parts do. The
 * columns of v have unit length. The left eigenvectors are those of the adjoint view of a, whose
 * eigenvalues are the conjugates, and ordered as such. It works in double precision, and balances
 * the matrix on the host. On CUDA it needs version 12.6.2 or later. */
KETLA_API ketla_status ketla_eig(ketla_context *context, const ketla_matrix *a,
                                 const ketla_matrix *w, const ketla_matrix *v,
                                 const ketla_eig_options *options, ketla_report *report);

#endif
