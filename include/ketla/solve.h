/* Cholesky factorisation, linear solves and determinants. To solve x a = b, pass transposed views
 * of all three. */
#ifndef KETLA_SOLVE_H
#define KETLA_SOLVE_H

#include "ketla/matrix.h"
#include "ketla/report.h"

typedef struct ketla_cholesky_options {
    int64_t size;
    ketla_algorithm algorithm; /* auto or vendor */
    ketla_triangle triangle;   /* the one of a that is read, and the one that the factor fills */
} ketla_cholesky_options;
#define KETLA_CHOLESKY_OPTIONS_INIT                                                                \
    { sizeof(ketla_cholesky_options), 0, 0 }

typedef struct ketla_solve_triangular_options {
    int64_t size;
    ketla_triangle triangle; /* the one of a that is read */
    int32_t unit_diagonal;   /* nonzero: take the diagonal as ones, without reading it */
} ketla_solve_triangular_options;
#define KETLA_SOLVE_TRIANGULAR_OPTIONS_INIT                                                        \
    { sizeof(ketla_solve_triangular_options), 0, 0 }

typedef struct ketla_solve_options {
    int64_t size;
    ketla_algorithm algorithm; /* auto or vendor (LU), or householder (QR) */
    int32_t reserved;
    /* Nonzero: return x however large it is, as inverse iteration wants. A zero pivot still fails.
     */
    int64_t allow_nearly_singular;
} ketla_solve_options;
#define KETLA_SOLVE_OPTIONS_INIT                                                                   \
    { sizeof(ketla_solve_options), 0, 0, 0 }

/* a = L Lh (lower) or a = Uh U (upper), for Hermitian positive definite a of order n. The factor
 * has a positive diagonal and exact zeros in its other triangle. The imaginary parts of a's
 * diagonal are ignored. Fails with KETLA_ERROR_NOT_DEFINITE, naming the leading minor. */
KETLA_API ketla_status ketla_cholesky(ketla_context *context, const ketla_matrix *a,
                                      const ketla_matrix *factor,
                                      const ketla_cholesky_options *options, ketla_report *report);

/* Solves a x = b for triangular a of order n; b and x are n x k, and may be the very same view.
 * Fails with KETLA_ERROR_SINGULAR on a zero diagonal entry, KETLA_ERROR_OVERFLOW if x overflows. */
KETLA_API ketla_status ketla_solve_triangular(ketla_context *context, const ketla_matrix *a,
                                              const ketla_matrix *b, const ketla_matrix *x,
                                              const ketla_solve_triangular_options *options);

/* Solves a x = b for square a, by LU with partial pivoting; where the pivots grow enough to spoil
 * the residual, it falls back to QR. Shapes are those of the triangular solve. Fails with
 * KETLA_ERROR_SINGULAR on a zero pivot, and where a is singular to rounding and b is outside its
 * range, so that the rounding of |a| |x| rivals b. Bad scaling of rows or columns is no cause for
 * that. Fails with KETLA_ERROR_OVERFLOW if x overflows. */
KETLA_API ketla_status ketla_solve(ketla_context *context, const ketla_matrix *a,
                                   const ketla_matrix *b, const ketla_matrix *x,
                                   const ketla_solve_options *options, ketla_report *report);

/* The determinant of square a, which is 1 for order 0. It comes from LU in double precision, with
 * rows and columns scaled to one size. A singular matrix gives 0, or a value at the level of
 * rounding. Fails with KETLA_ERROR_OVERFLOW if the result is too large for a double; one that is
 * too small becomes 0. */
KETLA_API ketla_status ketla_det(ketla_context *context, const ketla_matrix *a,
                                 ketla_scalar *result);

/* The same determinant as sign exp(log_modulus), however large or small it is. The sign has modulus
 * 1, except that a determinant of 0 has the sign 0 and the logarithm -Inf. */
KETLA_API ketla_status ketla_slogdet(ketla_context *context, const ketla_matrix *a,
                                     ketla_scalar *sign, double *log_modulus);

#endif
