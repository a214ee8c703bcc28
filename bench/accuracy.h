/* Errors, measured in double precision by the vendor's GEMM and plain loops, never by Ketla, but
 * for the norms of a matrix too large to download. Matrices are plain, or adjoint views of plain
 * ones, and but for widened() in double precision. */
#ifndef KETLA_BENCH_ACCURACY_H
#define KETLA_BENCH_ACCURACY_H

#include "bench/rig.h"

/* Every promised bound has this factor, so a score up to it is within the bounds. */
enum { BOUND_FACTOR = 30 };

/* The worst of the errors seen so far, each over its bound without the factor. */
typedef struct accuracy_score {
    double ratio; /* infinite for NaN */
    const char *quantity;
} accuracy_score;

/* The bounds for one input, without the factor. */
typedef struct error_units {
    double matrix; /* N epsilon, capped in single precision */
    double value;  /* sqrt(N) epsilon */
} error_units;

typedef struct matrix_norms {
    double one, frobenius;
} matrix_norms;

error_units units_for(ketla_matrix input);

void score_error(accuracy_score *score, const char *quantity, double error, double unit);

/* a itself if it is in double precision, else an exact copy that is. */
ketla_matrix widened(bench_rig *rig, ketla_matrix a);

/* An exact copy of plain a, in double precision and without gaps. */
ketla_matrix widened_on_host(bench_rig *rig, ketla_matrix a);

/* A real column of either precision, on the host. */
const double *host_values(bench_rig *rig, ketla_matrix values);

/* The norms of plain a - diag(diagonal). The diagonal is on the host, and may be null. */
matrix_norms norms_of(bench_rig *rig, ketla_matrix a, const double *diagonal);

ketla_matrix product_of(bench_rig *rig, ketla_matrix a, ketla_matrix b);

/* a diag(factors), for plain a. */
ketla_matrix scaled_columns(bench_rig *rig, ketla_matrix a, const double *factors);

/* The norms of c - a b, for plain c. */
matrix_norms residual_of(bench_rig *rig, ketla_matrix c, ketla_matrix a, ketla_matrix b);

/* |I - qh q| in the 1-norm. */
double orthogonality_of(bench_rig *rig, ketla_matrix q);

/* NaN if any entry is. */
double largest_difference(const double *a, const double *b, int64_t count);

#endif
