/* The CPU backend's own BLAS and LAPACK, called directly. */
#include "backends/cpu/vendor/routines.h"
#include "backends/cpu/vendor/vendor.h"
#include "bench/eigen/fourier.h"
#include "bench/sparse/baseline.h"
#include "bench/vendor.h"

#include <omp.h>
#include <string.h>

void vendor_cpu_set_threads(int threads) {
    cpu_vendor_swap_threads(threads);
    if (cpu_vendor_threading() == CPU_COUNT_FROM_OPENMP) {
        omp_set_num_threads(threads);
    }
}

static void open_cpu(bench_rig *rig) {
    vendor_cpu_set_threads(rig->info.threads);
}

static void wait_cpu(bench_rig *rig) {
    (void)rig;
}

static void copy(bench_rig *rig, ketla_matrix source, ketla_matrix target) {
    (void)rig;
    int64_t size = ketla_dtype_size(source.dtype);
    for (int64_t j = 0; j < source.cols; j++) {
        memcpy((char *)target.data + j * target.col_stride * size,
               (char *)source.data + j * source.col_stride * size, source.rows * size);
    }
}

static void copy_bytes(bench_rig *rig, void *target, const void *source, int64_t bytes) {
    int threads = rig->info.threads;
#pragma omp parallel for num_threads(threads)
    for (int i = 0; i < threads; i++) {
        int64_t first = bytes * i / threads;
        memcpy((char *)target + first, (const char *)source + first,
               bytes * (i + 1) / threads - first);
    }
}

static void scale_columns(bench_rig *rig, const double *factors, ketla_matrix a) {
    (void)rig;
    int64_t parts = ketla_dtype_is_complex(a.dtype) ? 2 : 1;
    for (int64_t j = 0; j < a.cols; j++) {
        cblas_dscal((lapack_int)(a.rows * parts), factors[j],
                    (double *)a.data + j * a.col_stride * parts, 1);
    }
}

static void gemm(bench_rig *rig, double alpha, ketla_matrix a, ketla_matrix b, double beta,
                 ketla_matrix c) {
    (void)rig;
    CBLAS_TRANSPOSE form_a = is_adjoint(a) ? CblasConjTrans : CblasNoTrans;
    CBLAS_TRANSPOSE form_b = is_adjoint(b) ? CblasConjTrans : CblasNoTrans;
    lapack_int m = (lapack_int)c.rows, n = (lapack_int)c.cols, k = (lapack_int)a.cols;
    lapack_int lda = (lapack_int)leading_dimension(a), ldb = (lapack_int)leading_dimension(b);
    lapack_int ldc = (lapack_int)leading_dimension(c);
    float single_alpha[2] = {(float)alpha, 0}, single_beta[2] = {(float)beta, 0};
    double double_alpha[2] = {alpha, 0}, double_beta[2] = {beta, 0};
    switch (c.dtype) {
    case KETLA_F32:
        cblas_sgemm(CblasColMajor, form_a, form_b, m, n, k, single_alpha[0], a.data, lda, b.data,
                    ldb, single_beta[0], c.data, ldc);
        break;
    case KETLA_F64:
        cblas_dgemm(CblasColMajor, form_a, form_b, m, n, k, alpha, a.data, lda, b.data, ldb, beta,
                    c.data, ldc);
        break;
    case KETLA_C64:
        cblas_cgemm(CblasColMajor, form_a, form_b, m, n, k, single_alpha, a.data, lda, b.data, ldb,
                    single_beta, c.data, ldc);
        break;
    default:
        cblas_zgemm(CblasColMajor, form_a, form_b, m, n, k, double_alpha, a.data, lda, b.data, ldb,
                    double_beta, c.data, ldc);
    }
}

/* Each of these is also its own workspace query, with a size of -1. */
typedef lapack_int lapack_call(const vendor_plan *plan, void *work, lapack_int size);

static lapack_int gesdd(const vendor_plan *plan, void *work, lapack_int size) {
    lapack_int m = (lapack_int)plan->a.rows, n = (lapack_int)plan->a.cols;
    char job = plan->vectors ? 'S' : 'N';
    void *a = plan->a.data, *s = plan->values.data, *u = plan->left.data, *vh = plan->right.data;
    void *reals = plan->real_workspace, *integers = plan->integer_workspace;
    switch (plan->a.dtype) {
    case KETLA_F32:
        return LAPACKE_sgesdd_work(LAPACK_COL_MAJOR, job, m, n, a, m, s, u, m, vh, n, work, size,
                                   integers);
    case KETLA_F64:
        return LAPACKE_dgesdd_work(LAPACK_COL_MAJOR, job, m, n, a, m, s, u, m, vh, n, work, size,
                                   integers);
    case KETLA_C64:
        return LAPACKE_cgesdd_work(LAPACK_COL_MAJOR, job, m, n, a, m, s, u, m, vh, n, work, size,
                                   reals, integers);
    default:
        return LAPACKE_zgesdd_work(LAPACK_COL_MAJOR, job, m, n, a, m, s, u, m, vh, n, work, size,
                                   reals, integers);
    }
}

static lapack_int geqrf(const vendor_plan *plan, void *work, lapack_int size) {
    lapack_int m = (lapack_int)plan->a.rows, n = (lapack_int)plan->a.cols;
    void *a = plan->a.data, *tau = plan->values.data;
    switch (plan->a.dtype) {
    case KETLA_F32:
        return LAPACKE_sgeqrf_work(LAPACK_COL_MAJOR, m, n, a, m, tau, work, size);
    case KETLA_F64:
        return LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, m, n, a, m, tau, work, size);
    case KETLA_C64:
        return LAPACKE_cgeqrf_work(LAPACK_COL_MAJOR, m, n, a, m, tau, work, size);
    default:
        return LAPACKE_zgeqrf_work(LAPACK_COL_MAJOR, m, n, a, m, tau, work, size);
    }
}

static lapack_int orgqr(const vendor_plan *plan, void *work, lapack_int size) {
    lapack_int m = (lapack_int)plan->a.rows, k = (lapack_int)plan->values.rows;
    void *a = plan->a.data, *tau = plan->values.data;
    switch (plan->a.dtype) {
    case KETLA_F32:
        return LAPACKE_sorgqr_work(LAPACK_COL_MAJOR, m, k, k, a, m, tau, work, size);
    case KETLA_F64:
        return LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, m, k, k, a, m, tau, work, size);
    case KETLA_C64:
        return LAPACKE_cungqr_work(LAPACK_COL_MAJOR, m, k, k, a, m, tau, work, size);
    default:
        return LAPACKE_zungqr_work(LAPACK_COL_MAJOR, m, k, k, a, m, tau, work, size);
    }
}

static lapack_int syevd(const vendor_plan *plan, void *work, lapack_int size) {
    lapack_int n = (lapack_int)plan->a.rows;
    lapack_int real_size = (lapack_int)plan->real_workspace_size;
    lapack_int integer_size = (lapack_int)plan->integer_workspace_size;
    char job = plan->vectors ? 'V' : 'N';
    void *a = plan->a.data, *w = plan->values.data;
    void *reals = plan->real_workspace, *integers = plan->integer_workspace;
    switch (plan->a.dtype) {
    case KETLA_F32:
        return LAPACKE_ssyevd_work(LAPACK_COL_MAJOR, job, 'L', n, a, n, w, work, size, integers,
                                   integer_size);
    case KETLA_F64:
        return LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, job, 'L', n, a, n, w, work, size, integers,
                                   integer_size);
    case KETLA_C64:
        return LAPACKE_cheevd_work(LAPACK_COL_MAJOR, job, 'L', n, a, n, w, work, size, reals,
                                   real_size, integers, integer_size);
    default:
        return LAPACKE_zheevd_work(LAPACK_COL_MAJOR, job, 'L', n, a, n, w, work, size, reals,
                                   real_size, integers, integer_size);
    }
}

static lapack_int syevx(const vendor_plan *plan, void *work, lapack_int size) {
    lapack_int n = (lapack_int)plan->a.rows, last = (lapack_int)plan->lowest, found = 0;
    void *a = plan->a.data, *w = plan->values.data, *v = plan->left.data;
    void *reals = plan->real_workspace;
    lapack_int *failed = plan->integer_workspace, *integers = failed + n;
    switch (plan->a.dtype) {
    case KETLA_F32:
        return LAPACKE_ssyevx_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, a, n, 0, 0, 1, last, 0,
                                   &found, w, v, n, work, size, integers, failed);
    case KETLA_F64:
        return LAPACKE_dsyevx_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, a, n, 0, 0, 1, last, 0,
                                   &found, w, v, n, work, size, integers, failed);
    case KETLA_C64:
        return LAPACKE_cheevx_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, a, n, 0, 0, 1, last, 0,
                                   &found, w, v, n, work, size, reals, integers, failed);
    default:
        return LAPACKE_zheevx_work(LAPACK_COL_MAJOR, 'V', 'I', 'L', n, a, n, 0, 0, 1, last, 0,
                                   &found, w, v, n, work, size, reals, integers, failed);
    }
}

static lapack_int sterf(const vendor_plan *plan, void *work, lapack_int size) {
    (void)work;
    lapack_int n = (lapack_int)plan->a.rows;
    void *d = plan->a.data, *e = ketla_block(plan->a, 0, 1, n, 1).data;
    if (size == -1) {
        return 0;
    }
    return is_single(plan->a.dtype) ? LAPACKE_ssterf_work(n, d, e) : LAPACKE_dsterf_work(n, d, e);
}

static lapack_int stedc(const vendor_plan *plan, void *work, lapack_int size) {
    lapack_int n = (lapack_int)plan->a.rows,
               integer_size = (lapack_int)plan->integer_workspace_size;
    void *d = plan->a.data, *e = ketla_block(plan->a, 0, 1, n, 1).data, *v = plan->left.data;
    void *integers = plan->integer_workspace;
    return is_single(plan->a.dtype) ? LAPACKE_sstedc_work(LAPACK_COL_MAJOR, 'I', n, d, e, v, n,
                                                          work, size, integers, integer_size)
                                    : LAPACKE_dstedc_work(LAPACK_COL_MAJOR, 'I', n, d, e, v, n,
                                                          work, size, integers, integer_size);
}

static lapack_call *first_call(const vendor_plan *plan) {
    static lapack_call *const calls[VENDOR_ROUTINE_COUNT] = {[VENDOR_SVD] = gesdd,
                                                             [VENDOR_QR] = geqrf,
                                                             [VENDOR_QR_R] = geqrf,
                                                             [VENDOR_EIGH] = syevd,
                                                             [VENDOR_EIGH_LOWEST] = syevx,
                                                             [VENDOR_TRIDIAGONAL_VALUES] = sterf,
                                                             [VENDOR_TRIDIAGONAL_VECTORS] = stedc};
    return calls[plan->routine];
}

static int64_t query(bench_rig *rig, lapack_call *call, const vendor_plan *plan) {
    union {
        float as_single[2];
        double as_double[2];
    } answer = {.as_double = {0, 0}};
    lapack_int info = call(plan, &answer, -1);
    if (info != 0) {
        rig_fail(rig, "LAPACK's workspace query gave info %lld", (long long)info);
    }
    return (int64_t)(is_single(plan->a.dtype) ? answer.as_single[0] : answer.as_double[0]);
}

static void reserve(bench_rig *rig, vendor_plan *plan) {
    ketla_dtype dtype = plan->a.dtype;
    int64_t m = plan->a.rows, n = plan->a.cols;
    if (first_call(plan) == syevx || first_call(plan) == stedc) {
        plan->left = rig_matrix(rig, dtype, m, plan->lowest > 0 ? plan->lowest : m);
    }
    if (first_call(plan) != geqrf) {
        /* Enough for each of the others, by their documented formulas. */
        plan->real_workspace_size =
            ketla_dtype_is_complex(dtype) ? n * larger(5 * n + 7, 2 * m + 2 * n + 1) + 1 : 1;
        plan->integer_workspace_size = 8 * larger(m, n) + 3;
        plan->real_workspace =
            rig_matrix(rig, ketla_dtype_real(dtype), plan->real_workspace_size, 1).data;
        plan->integer_workspace =
            rig_host(rig, plan->integer_workspace_size * (int64_t)sizeof(lapack_int));
    }
    int64_t size = query(rig, first_call(plan), plan);
    if (plan->routine == VENDOR_QR) {
        size = larger(size, query(rig, orgqr, plan));
    }
    /* The answer may have been rounded down through a float, and heevd's leaves no room to apply
     * its reflectors in blocks, which would slow the baseline. */
    plan->workspace_size = size + 64 * larger(m, n) + 8192;
    if ((lapack_int)plan->workspace_size != plan->workspace_size) {
        rig_fail(rig, "the workspace is too large for a 32-bit LAPACK");
    }
    plan->workspace = rig_matrix(rig, dtype, plan->workspace_size, 1).data;
}

static void run(bench_rig *rig, vendor_plan *plan) {
    lapack_int size = (lapack_int)plan->workspace_size;
    plan->info = first_call(plan)(plan, plan->workspace, size);
    if (plan->routine == VENDOR_QR && plan->info == 0) {
        copy(rig, plan_top_rows(plan), plan->right);
        plan->info = orgqr(plan, plan->workspace, size);
    }
}

static int64_t latest_info(bench_rig *rig, vendor_plan *plan) {
    (void)rig;
    return plan->info;
}

const vendor_table vendor_cpu = {
    .backend = "cpu",
    .names = {[VENDOR_SVD] = "gesdd",
              [VENDOR_QR] = "geqrf+orgqr",
              [VENDOR_QR_R] = "geqrf",
              [VENDOR_EIGH] = "syevd",
              [VENDOR_EIGH_LOWEST] = "syevx",
              [VENDOR_TRIDIAGONAL_VALUES] = "sterf",
              [VENDOR_TRIDIAGONAL_VECTORS] = "stedc",
              [VENDOR_GEMM] = "gemm"},
    .open = open_cpu,
    .wait = wait_cpu,
    .copy = copy,
    .copy_bytes = copy_bytes,
    .scale_columns = scale_columns,
    .gemm = gemm,
    .reserve = reserve,
    .run = run,
    .info = latest_info,
    .plan_fourier = plan_host_fourier,
    .fourier = host_fourier,
    .sparse = &sparse_vendor_cpu,
};
