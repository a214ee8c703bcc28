/* A dense symmetric matrix with a known spectrum: Q diag(lambda) Qt, where the eigenvalues are
 * evenly spaced in [-1, 1], and Q is three rounds of random signs, a random permutation and the
 * orthogonal cosine transform (DCT-II). */
#ifndef KETLA_BENCH_EIGEN_KNOWN_MATRIX_H
#define KETLA_BENCH_EIGEN_KNOWN_MATRIX_H

#include "bench/rig.h"

enum { KNOWN_ROUNDS = 3, KNOWN_FACTORS = 2 * KNOWN_ROUNDS + 1 };

/* The matrix is these sparse factors, applied from the first on, with a Fourier transform between
 * each two. They are c128, on the host. */
typedef struct known_matrix {
    int64_t order;
    ketla_sparse factors[KNOWN_FACTORS];
} known_matrix;

static inline double known_eigenvalue(int64_t order, int64_t index) {
    return 2 * (double)index / (double)larger(order - 1, 1) - 1;
}

known_matrix define_known(bench_rig *rig, int64_t order);

/* Computes the entries in the backend's memory, in double precision, and rounds them into a. */
void write_known(bench_rig *rig, const known_matrix *known, ketla_matrix a);

/* x = A x by plain loops, for column-major c128 x on the host, without gaps. */
void apply_known(bench_rig *rig, const known_matrix *known, ketla_matrix x);

#endif
