/* Algorithms, and what a call reports. */
#ifndef KETLA_REPORT_H
#define KETLA_REPORT_H

#include "ketla/types.h"

/* A forced algorithm keeps its guards: it falls back sooner than miss an error bound. */
typedef int32_t ketla_algorithm;
enum {
    KETLA_ALGORITHM_AUTO = 0,
    KETLA_ALGORITHM_VENDOR = 1,      /* the plain LAPACK or cuSOLVER routine */
    KETLA_ALGORITHM_HOUSEHOLDER = 2, /* QR, solve: reflectors, applied in large blocks */
    KETLA_ALGORITHM_CHOLESKY = 3,    /* QR: repeated, shifted Cholesky QR; sparse factors */
    KETLA_ALGORITHM_GRAM = 4,        /* SVD: eigenvectors of Gram matrices, level by level */
    KETLA_ALGORITHM_RANDOMIZED = 5,  /* truncation: approximate, never chosen by auto */
    KETLA_ALGORITHM_BIDIAGONAL = 6,  /* thin SVD on the CPU: one pass, kept vectors only */
    KETLA_ALGORITHM_LU = 7,          /* sparse factors: LU with threshold pivoting */
    KETLA_ALGORITHM_GUSTAVSON = 8,   /* SpGEMM: our own kernels, row by row */
    KETLA_ALGORITHM_BISECTION = 9,   /* tridiagonal: Sturm counts, and inverse iteration */
    KETLA_ALGORITHM_DIVIDE = 10,     /* tridiagonal: divide and conquer */
    KETLA_ALGORITHM_TWO_STAGE = 11,  /* eigh: to a band, then to tridiagonal form */
    /* QR, eigh and SVD on a device: one kernel for a small matrix. A batch's others take auto. */
    KETLA_ALGORITHM_RAGGED = 12,
    KETLA_ALGORITHM_ONE_STAGE = 13, /* eigh: to tridiagonal form, on a device in one kernel */
    KETLA_ALGORITHM_LANCZOS = 14,   /* Krylov solvers, for a Hermitian operator */
    KETLA_ALGORITHM_ARNOLDI = 15,   /* and for any other */
    KETLA_ALGORITHM_PADE = 16,      /* the dense exponential: scaling and squaring */
    KETLA_ALGORITHM_TAYLOR = 17,    /* exp(t A) x, where a Krylov space is not accurate */
    KETLA_ALGORITHM_SUBSPACE = 18   /* truncated SVD and eigh: few values, iterated and proved */
};

/* Written on success, on KETLA_ERROR_CAPACITY, and when a Krylov solver does not converge. Fields
 * that do not apply to a call are zero. */
typedef struct ketla_report {
    int64_t size;
    ketla_algorithm algorithm; /* the one that gave the result; never auto */
    int32_t fell_back;         /* nonzero if a routine tried before it failed or declined */
    int64_t rank;              /* the values or vectors returned; not a numerical rank */
    int64_t scratch_bytes;     /* the most scratch that was in use at once */
    /* Of an approximate method. Randomized SVD: |A - U S Vh| / |A| in the Frobenius norm. Krylov
     * solvers: the worst estimate among the results, relative as the tolerance is. */
    double residual;

    /* From the SVD and truncated eigh. For eigh, the truncation's `by` says what sigma is. */
    double discarded_weight; /* the sum of the discarded sigma^2 over the sum of all */
    double kept_norm;        /* the root of the sum of the kept sigma^2, before renormalising */

    /* From the sparse calls and the contractions. */
    int64_t entries;  /* of the result, the factors, or a contraction's largest intermediate */
    int64_t products; /* the multiplications of SpGEMM or of a contraction */
    /* Of sparse factors, scaled to entries of about 1. Near epsilon, a is singular to rounding. */
    double smallest_pivot;
    /* Of a sparse solve: the largest |b - a x| / (|a| |x| + |b|), entry by entry. */
    double backward_error;
    int32_t factored_on_host; /* nonzero if a factorisation ran there whatever the backend */
    int32_t reserved;

    /* From the Krylov solvers. An approximate warm start counts its steps too, and a linear map
     * its products with one vector. */
    int64_t steps;     /* applications of the operator; for the dense exponential, squarings */
    int64_t converged; /* how many of the results meet the tolerance */
} ketla_report;
#define KETLA_REPORT_INIT                                                                          \
    { sizeof(ketla_report), 0, 0, 0, 0, 0.0, 0.0, 0.0, 0, 0, 0.0, 0.0, 0, 0, 0, 0 }

/* The constant's end in lower case, such as "vendor" or "two_stage"; "unknown" for any other
 * number. Algorithms are numbered from 0 without gaps. */
KETLA_API const char *ketla_algorithm_name(ketla_algorithm algorithm);

#endif
