/* Direct calls of a backend's vendor libraries, which share no code with Ketla. They are the
 * baselines, and they make inputs and measure errors. Every failure goes to rig_fail().
 *
 * A "plain" matrix is column-major, in the backend's memory. */
#ifndef KETLA_BENCH_VENDOR_H
#define KETLA_BENCH_VENDOR_H

#include "bench/rig.h"

typedef enum vendor_routine {
    VENDOR_SVD,
    VENDOR_POLAR_SVD, /* faster, but wrong on ill-conditioned input */
    VENDOR_QR,
    VENDOR_QR_R,
    VENDOR_EIGH,
    VENDOR_EIGH_LOWEST,
    VENDOR_TRIDIAGONAL_VALUES,  /* its input is n x 2: the diagonal, and the off-diagonal */
    VENDOR_TRIDIAGONAL_VECTORS, /* the same */
    VENDOR_GEMM,                /* a name only: it needs no plan */
    VENDOR_ROUTINE_COUNT
} vendor_routine;

/* One factorisation, with all that it needs made beforehand. Matrices are plain. */
typedef struct vendor_plan {
    vendor_routine routine;
    bool vectors;
    int64_t lowest;      /* how many pairs VENDOR_EIGH_LOWEST finds */
    ketla_matrix input;  /* left intact */
    ketla_matrix a;      /* a copy that the routine overwrites, with Q or the eigenvectors */
    ketla_matrix values; /* singular values, eigenvalues or the reflectors' factors */
    ketla_matrix left;   /* U, or eigenvectors where they do not replace a */
    ketla_matrix right;  /* Vh, but V from the polar SVD; R, with reflectors under its diagonal */
    void *workspace, *real_workspace, *integer_workspace, *host_workspace;
    int64_t workspace_size, real_workspace_size, integer_workspace_size, host_workspace_size;
    int64_t orgqr_size; /* in elements, where workspace_size is in bytes */
    int64_t info;       /* where it comes back on the host */
} vendor_plan;

typedef struct vendor_table {
    const char *backend;
    const char *names[VENDOR_ROUTINE_COUNT]; /* null for a routine that the vendor lacks */
    void (*open)(bench_rig *rig);
    void (*close)(bench_rig *rig); /* called if open() set rig->handles */
    void (*wait)(bench_rig *rig);
    /* Between column-major matrices of one type in any memory. Waits if either is on the host. */
    void (*copy)(bench_rig *rig, ketla_matrix source, ketla_matrix target);
    /* Within the backend's memory, on all its threads. */
    void (*copy_bytes)(bench_rig *rig, void *target, const void *source, int64_t bytes);
    /* a = a diag(factors), for plain a in double precision and factors on the host. */
    void (*scale_columns)(bench_rig *rig, const double *factors, ketla_matrix a);
    /* c = alpha a b + beta c. a and b are plain, or adjoint views of plain matrices. */
    void (*gemm)(bench_rig *rig, double alpha, ketla_matrix a, ketla_matrix b, double beta,
                 ketla_matrix c);
    void (*reserve)(bench_rig *rig, vendor_plan *plan); /* makes the workspace */
    void (*run)(bench_rig *rig, vendor_plan *plan);
    int64_t (*info)(bench_rig *rig, vendor_plan *plan); /* LAPACK's, of the latest run */
    /* The discrete Fourier transform of each column of a plain c128 matrix without gaps, in place.
     * A plan serves one shape, and belongs to the rig. */
    void *(*plan_fourier)(bench_rig *rig, ketla_matrix a);
    void (*fourier)(bench_rig *rig, void *plan, ketla_matrix a);
    const struct sparse_vendor *sparse;
} vendor_table;

extern const vendor_table vendor_cpu, vendor_cuda;

static inline bool is_adjoint(ketla_matrix a) {
    return (a.flags & KETLA_FLAG_CONJUGATE) != 0;
}

static inline int64_t leading_dimension(ketla_matrix a) {
    return is_adjoint(a) ? larger(a.row_stride, a.cols) : larger(a.col_stride, a.rows);
}

/* The part of a QR plan's matrix that holds R after geqrf. */
static inline ketla_matrix plan_top_rows(const vendor_plan *plan) {
    return ketla_block(plan->a, 0, 0, plan->values.rows, plan->a.cols);
}

/* Has the calls that this thread makes of vendor_cpu run on so many threads. */
void vendor_cpu_set_threads(int threads);

#endif
