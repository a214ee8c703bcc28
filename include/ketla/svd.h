/* Singular value and polar decompositions.
 *
 * Singular values descend, and have the matrix's real type. In each left singular vector, the
 * first entry within a factor 1 - sqrt(epsilon) of the largest modulus is real and positive; the
 * right vectors follow from that, whether or not u is wanted. */
#ifndef KETLA_SVD_H
#define KETLA_SVD_H

#include "ketla/matrix.h"
#include "ketla/report.h"
#include "ketla/truncation.h"

typedef struct ketla_svd_options {
    int64_t size;
    /* auto, vendor, gram, bidiagonal or ragged; with a truncation also subspace or randomized */
    ketla_algorithm algorithm;
    /* These two are for the randomized SVD, which needs max_rank. */
    int32_t power_iterations; /* 0 means 2, and -1 none */
    int64_t oversampling;     /* columns sampled beyond max_rank; 0 means 10, and -1 none */
    uint64_t seed;            /* of the random vectors of randomized and subspace */
    /* The rest is for a truncation, and other calls ignore it. A start is null, or any number of
     * vectors of a's type that are near the wanted ones, such as the last step's. It is shaped like
     * vh or like u, as start_side says, and may be that very output. Zero vectors at its end are
     * ignored. */
    const ketla_matrix *start;
    ketla_start_side start_side;
    /* With 0, a start only saves time, and the result meets the same bounds whatever it holds.
     * Otherwise the call makes just so many steps from the start, and is approximate. */
    int32_t approximate_steps;
} ketla_svd_options;
#define KETLA_SVD_OPTIONS_INIT                                                                     \
    { sizeof(ketla_svd_options), 0, 0, 0, 0, NULL, 0, 0 }

/* a = u diag(s) vh for m x n a, with k = min(m, n). s has k entries. u is m x k (thin) or m x m
 * (full), and vh is k x n or n x n. */
KETLA_API ketla_status ketla_svd(ketla_context *context, const ketla_matrix *a,
                                 const ketla_matrix *u, const ketla_matrix *s,
                                 const ketla_matrix *vh, const ketla_svd_options *options,
                                 ketla_report *report);

/* The best approximation of a at the rank that the truncation keeps (all, if it is null).
 *
 * u is m x c, s has c entries and vh is c x n, for any capacity c. The first report->rank columns,
 * entries and rows hold the result and the rest is zeroed. A capacity of min(m, n, max_rank) is
 * always enough; one that proves too small gives KETLA_ERROR_CAPACITY. */
KETLA_API ketla_status ketla_svd_truncated(ketla_context *context, const ketla_matrix *a,
                                           const ketla_truncation *truncation,
                                           const ketla_matrix *u, const ketla_matrix *s,
                                           const ketla_matrix *vh, const ketla_svd_options *options,
                                           ketla_report *report);

/* Scratch bytes that are enough for any thin or truncated SVD of a rows x cols matrix, whatever its
 * entries, layout and algorithm, without approximate_steps; if `full` is nonzero, for its full SVD
 * too. The first is at most 16 times the matrix plus 64 MiB. */
KETLA_API ketla_status ketla_svd_scratch(ketla_context *context, ketla_dtype dtype, int64_t rows,
                                         int64_t cols, int32_t full, int64_t *bytes);

/* a = u p for m x n a, through its SVD. u is m x n with orthonormal columns (rows, if m < n); p is
 * n x n, exactly Hermitian and positive semidefinite. For a = p u, pass adjoint views of a and u.
 */
KETLA_API ketla_status ketla_polar(ketla_context *context, const ketla_matrix *a,
                                   const ketla_matrix *u, const ketla_matrix *p,
                                   const ketla_svd_options *options, ketla_report *report);

#endif
