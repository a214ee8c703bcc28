/* Factorisations that check their own results against every bound and convention of Ketla.
 * Each runs as a case of its own. The results last until the enclosing case ends. */
#ifndef KETLA_TESTS_DENSE_CHECKED_H
#define KETLA_TESTS_DENSE_CHECKED_H

#include "tests/support/support.h"

typedef struct shape {
    int64_t rows, cols;
} shape;

typedef struct request {
    ketla_algorithm algorithm;
    bool direct;        /* a forced algorithm must run, and nothing may fall back */
    bool full;          /* full factors in place of thin ones */
    bool mirrored;      /* QR: through the LQ of the adjoint. eigh: from the upper triangle. */
    bool values_alone;  /* no vectors */
    host_matrix values; /* the true spectrum, where it is known; else it is computed */
} request;

/* a = left diag(values) right, with the parts that the factorisation has. */
typedef struct factors {
    host_matrix left, values, right;
    ketla_report report;
} factors;

factors checked_qr(setting at, host_matrix a, request how);
factors checked_svd(setting at, host_matrix a, request how);

/* Checks the result as the best one of the rank that it has: the rank is the caller's to check.
 * The truncation neither renormalises nor absorbs. */
factors checked_truncated_svd(setting at, host_matrix a, ketla_truncation truncation, request how);

/* All pairs. */
factors checked_eigh(setting at, host_matrix a, request how);

/* Gives the eigenvalues. */
host_matrix checked_eig(setting at, const char *name, host_matrix a);
void checked_polar(setting at, host_matrix a, request how);
void checked_cholesky(setting at, host_matrix a, ketla_triangle triangle);

/* The residual of a x = b. */
void check_solution(ketla_dtype dtype, host_matrix a, host_matrix b, host_matrix x);

/* Those checks alone. `sigma` has all of a's singular values. */
void check_qr_factors(ketla_dtype dtype, host_matrix a, factors result);
void check_truncated_factors(ketla_dtype dtype, host_matrix a, host_matrix sigma, factors result);

/* Pairs of a Hermitian matrix: the residual, and the vectors' orthogonality and phases. */
void check_eigenpairs(ketla_dtype dtype, host_matrix a, host_matrix w, host_matrix v);

/* A Hermitian matrix with NaN in all that must not be read. */
host_matrix readable_part(host_matrix a, ketla_triangle triangle);

/* The first `count` columns of an output with spare capacity, whose others must be zero. */
host_matrix kept_columns(const char *what, host_matrix padded, int64_t count);
host_matrix kept_rows(const char *what, host_matrix padded, int64_t count);

void begin_factorisation(const char *name, host_matrix a, request how);
void check_report(const ketla_report *report, request how, int64_t rank);

#endif
