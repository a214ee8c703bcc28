/* cuSOLVER and cuBLAS, called directly, with handles of their own on the context's stream. */
#include "bench/vendor_cuda.h"

#include "bench/eigen/fourier.h"
#include "bench/sparse/baseline.h"
#include "bench/vendor.h"

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <limits.h>
#include <stdlib.h>

enum { INFO_COUNT = 2 }; /* geqrf and orgqr have one each */

typedef struct cuda_handles {
    cublasHandle_t blas;
    cusolverDnHandle_t solver;
    cusolverDnParams_t params;
    int *info; /* on the device */
} cuda_handles;

static void check_runtime(bench_rig *rig, cudaError_t error, const char *call) {
    if (error != cudaSuccess) {
        (void)cudaGetLastError(); /* or Ketla's next launch would take the blame */
        rig_fail(rig, "%s: %s", call, cudaGetErrorString(error));
    }
}

static void check_blas(bench_rig *rig, cublasStatus_t status, const char *call) {
    if (status != CUBLAS_STATUS_SUCCESS) {
        (void)cudaGetLastError();
        rig_fail(rig, "%s: %s", call, cublasGetStatusString(status));
    }
}

static void check_solver(bench_rig *rig, cusolverStatus_t status, const char *call) {
    if (status != CUSOLVER_STATUS_SUCCESS) {
        (void)cudaGetLastError();
        rig_fail(rig, "%s: cuSOLVER status %d", call, (int)status);
    }
}

static int narrow(bench_rig *rig, int64_t value) {
    if (value > INT_MAX) {
        rig_fail(rig, "%lld is too large for a 32-bit vendor routine", (long long)value);
    }
    return (int)value;
}

static void open_cuda(bench_rig *rig) {
    cuda_handles *handles = calloc(1, sizeof *handles);
    if (handles == NULL) {
        rig_fail(rig, "no host memory for the CUDA handles");
    }
    rig->handles = handles;
    cudaStream_t stream = rig->info.stream;
    check_runtime(rig, cudaSetDevice(rig->info.device), "cudaSetDevice");
    check_blas(rig, cublasCreate(&handles->blas), "cublasCreate");
    check_blas(rig, cublasSetStream(handles->blas, stream), "cublasSetStream");
    check_solver(rig, cusolverDnCreate(&handles->solver), "cusolverDnCreate");
    check_solver(rig, cusolverDnSetStream(handles->solver, stream), "cusolverDnSetStream");
    check_solver(rig, cusolverDnCreateParams(&handles->params), "cusolverDnCreateParams");
    size_t bytes = INFO_COUNT * sizeof(int);
    check_runtime(rig, cudaMalloc((void **)&handles->info, bytes), "cudaMalloc");
    check_runtime(rig, cudaMemsetAsync(handles->info, 0, bytes, stream), "cudaMemsetAsync");
}

static void close_cuda(bench_rig *rig) {
    cuda_handles *handles = rig->handles;
    (void)cudaFree(handles->info);
    if (handles->params != NULL) {
        (void)cusolverDnDestroyParams(handles->params);
    }
    if (handles->solver != NULL) {
        (void)cusolverDnDestroy(handles->solver);
    }
    if (handles->blas != NULL) {
        (void)cublasDestroy(handles->blas);
    }
    free(handles);
}

static void wait_cuda(bench_rig *rig) {
    check_runtime(rig, cudaStreamSynchronize(rig->info.stream), "cudaStreamSynchronize");
}

static void copy_bytes(bench_rig *rig, void *target, const void *source, int64_t bytes) {
    check_runtime(rig, cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, rig->info.stream),
                  "cudaMemcpyAsync");
}

static void copy(bench_rig *rig, ketla_matrix source, ketla_matrix target) {
    int64_t size = ketla_dtype_size(source.dtype);
    int64_t source_step = leading_dimension(source), target_step = leading_dimension(target);
    cudaStream_t stream = rig->info.stream;
    if (source_step == source.rows && target_step == source.rows) {
        copy_bytes(rig, target.data, source.data, matrix_bytes(source));
    } else {
        check_runtime(rig,
                      cudaMemcpy2DAsync(target.data, target_step * size, source.data,
                                        source_step * size, source.rows * size, source.cols,
                                        cudaMemcpyDefault, stream),
                      "cudaMemcpy2DAsync");
    }
    if (source.space == KETLA_HOST || target.space == KETLA_HOST) {
        wait_cuda(rig);
    }
}

static void scale_columns(bench_rig *rig, const double *factors, ketla_matrix a) {
    cuda_handles *handles = rig->handles;
    int64_t parts = ketla_dtype_is_complex(a.dtype) ? 2 : 1;
    int length = narrow(rig, a.rows * parts);
    for (int64_t j = 0; j < a.cols; j++) {
        double *column = (double *)a.data + j * a.col_stride * parts;
        check_blas(rig, cublasDscal(handles->blas, length, &factors[j], column, 1), "cublasDscal");
    }
}

static void gemm(bench_rig *rig, double alpha, ketla_matrix a, ketla_matrix b, double beta,
                 ketla_matrix c) {
    cublasHandle_t blas = ((cuda_handles *)rig->handles)->blas;
    cublasOperation_t adjoint = ketla_dtype_is_complex(c.dtype) ? CUBLAS_OP_C : CUBLAS_OP_T;
    cublasOperation_t form_a = is_adjoint(a) ? adjoint : CUBLAS_OP_N;
    cublasOperation_t form_b = is_adjoint(b) ? adjoint : CUBLAS_OP_N;
    int m = narrow(rig, c.rows), n = narrow(rig, c.cols), k = narrow(rig, a.cols);
    int lda = narrow(rig, leading_dimension(a)), ldb = narrow(rig, leading_dimension(b));
    int ldc = narrow(rig, leading_dimension(c));
    cuComplex single_alpha = {(float)alpha, 0}, single_beta = {(float)beta, 0};
    cuDoubleComplex double_alpha = {alpha, 0}, double_beta = {beta, 0};
    cublasStatus_t status;
    switch (c.dtype) {
    case KETLA_F32:
        status = cublasSgemm(blas, form_a, form_b, m, n, k, &single_alpha.x, a.data, lda, b.data,
                             ldb, &single_beta.x, c.data, ldc);
        break;
    case KETLA_F64:
        status = cublasDgemm(blas, form_a, form_b, m, n, k, &alpha, a.data, lda, b.data, ldb, &beta,
                             c.data, ldc);
        break;
    case KETLA_C64:
        status = cublasCgemm(blas, form_a, form_b, m, n, k, &single_alpha, a.data, lda, b.data, ldb,
                             &single_beta, c.data, ldc);
        break;
    default:
        status = cublasZgemm(blas, form_a, form_b, m, n, k, &double_alpha, a.data, lda, b.data, ldb,
                             &double_beta, c.data, ldc);
    }
    check_blas(rig, status, "cublasGemm");
}

static cusolverEigMode_t vector_mode(const vendor_plan *plan) {
    return plan->vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

/* The workspace of the plan's 64-bit routine, in bytes. */
static cusolverStatus_t query(const cuda_handles *handles, const vendor_plan *plan, size_t *device,
                              size_t *host) {
    int64_t m = plan->a.rows, n = plan->a.cols;
    cudaDataType type = cuda_type(plan->a.dtype), value_type = cuda_type(plan->values.dtype);
    void *a = plan->a.data, *values = plan->values.data;
    signed char job = plan->vectors ? 'S' : 'N';
    double unused_ends[2] = {0, 0};
    int64_t found = 0;
    switch (plan->routine) {
    case VENDOR_SVD:
        return cusolverDnXgesvd_bufferSize(handles->solver, handles->params, job, job, m, n, type,
                                           a, m, value_type, values, type, plan->left.data, m, type,
                                           plan->right.data, n, type, device, host);
    case VENDOR_POLAR_SVD:
        return cusolverDnXgesvdp_bufferSize(
            handles->solver, handles->params, vector_mode(plan), 1, m, n, type, a, m, value_type,
            values, type, plan->left.data, m, type, plan->right.data, n, type, device, host);
    case VENDOR_EIGH:
        return cusolverDnXsyevd_bufferSize(handles->solver, handles->params, vector_mode(plan),
                                           CUBLAS_FILL_MODE_LOWER, n, type, a, n, value_type,
                                           values, type, device, host);
    case VENDOR_EIGH_LOWEST:
        return cusolverDnXsyevdx_bufferSize(handles->solver, handles->params, vector_mode(plan),
                                            CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER, n, type,
                                            a, n, &unused_ends[0], &unused_ends[1], 1, plan->lowest,
                                            &found, value_type, values, type, device, host);
    default:
        return cusolverDnXgeqrf_bufferSize(handles->solver, handles->params, m, n, type, a, m,
                                           value_type, values, type, device, host);
    }
}

static cusolverStatus_t factorise(const cuda_handles *handles, const vendor_plan *plan) {
    int64_t m = plan->a.rows, n = plan->a.cols;
    cudaDataType type = cuda_type(plan->a.dtype), value_type = cuda_type(plan->values.dtype);
    void *a = plan->a.data, *values = plan->values.data;
    void *device = plan->workspace, *host = plan->host_workspace;
    size_t device_bytes = plan->workspace_size, host_bytes = plan->host_workspace_size;
    signed char job = plan->vectors ? 'S' : 'N';
    double perturbation = 0, unused_ends[2] = {0, 0};
    int64_t found = 0;
    switch (plan->routine) {
    case VENDOR_SVD:
        return cusolverDnXgesvd(handles->solver, handles->params, job, job, m, n, type, a, m,
                                value_type, values, type, plan->left.data, m, type,
                                plan->right.data, n, type, device, device_bytes, host, host_bytes,
                                handles->info);
    case VENDOR_POLAR_SVD:
        return cusolverDnXgesvdp(handles->solver, handles->params, vector_mode(plan), 1, m, n, type,
                                 a, m, value_type, values, type, plan->left.data, m, type,
                                 plan->right.data, n, type, device, device_bytes, host, host_bytes,
                                 handles->info, &perturbation);
    case VENDOR_EIGH:
        return cusolverDnXsyevd(handles->solver, handles->params, vector_mode(plan),
                                CUBLAS_FILL_MODE_LOWER, n, type, a, n, value_type, values, type,
                                device, device_bytes, host, host_bytes, handles->info);
    case VENDOR_EIGH_LOWEST:
        return cusolverDnXsyevdx(handles->solver, handles->params, vector_mode(plan),
                                 CUSOLVER_EIG_RANGE_I, CUBLAS_FILL_MODE_LOWER, n, type, a, n,
                                 &unused_ends[0], &unused_ends[1], 1, plan->lowest, &found,
                                 value_type, values, type, device, device_bytes, host, host_bytes,
                                 handles->info);
    default:
        return cusolverDnXgeqrf(handles->solver, handles->params, m, n, type, a, m, value_type,
                                values, type, device, device_bytes, host, host_bytes,
                                handles->info);
    }
}

/* The workspace of orgqr, in elements. */
static cusolverStatus_t query_orgqr(bench_rig *rig, const vendor_plan *plan, int *size) {
    cusolverDnHandle_t solver = ((cuda_handles *)rig->handles)->solver;
    int m = narrow(rig, plan->a.rows), k = narrow(rig, plan->values.rows);
    void *a = plan->a.data, *tau = plan->values.data;
    switch (plan->a.dtype) {
    case KETLA_F32:
        return cusolverDnSorgqr_bufferSize(solver, m, k, k, a, m, tau, size);
    case KETLA_F64:
        return cusolverDnDorgqr_bufferSize(solver, m, k, k, a, m, tau, size);
    case KETLA_C64:
        return cusolverDnCungqr_bufferSize(solver, m, k, k, a, m, tau, size);
    default:
        return cusolverDnZungqr_bufferSize(solver, m, k, k, a, m, tau, size);
    }
}

static cusolverStatus_t orgqr(const cuda_handles *handles, const vendor_plan *plan) {
    int m = (int)plan->a.rows, k = (int)plan->values.rows;
    int size = (int)plan->orgqr_size;
    void *a = plan->a.data, *tau = plan->values.data, *work = plan->workspace;
    int *info = handles->info + 1;
    switch (plan->a.dtype) {
    case KETLA_F32:
        return cusolverDnSorgqr(handles->solver, m, k, k, a, m, tau, work, size, info);
    case KETLA_F64:
        return cusolverDnDorgqr(handles->solver, m, k, k, a, m, tau, work, size, info);
    case KETLA_C64:
        return cusolverDnCungqr(handles->solver, m, k, k, a, m, tau, work, size, info);
    default:
        return cusolverDnZungqr(handles->solver, m, k, k, a, m, tau, work, size, info);
    }
}

static void reserve(bench_rig *rig, vendor_plan *plan) {
    size_t device_bytes = 0, host_bytes = 0;
    check_solver(rig, query(rig->handles, plan, &device_bytes, &host_bytes),
                 rig->vendor->names[plan->routine]);
    plan->workspace_size = (int64_t)device_bytes;
    if (plan->routine == VENDOR_QR) {
        int size = 0;
        check_solver(rig, query_orgqr(rig, plan, &size), "orgqr");
        plan->orgqr_size = size;
        plan->workspace_size = larger(plan->workspace_size, size * ketla_dtype_size(plan->a.dtype));
    }
    int64_t words = plan->workspace_size / ketla_dtype_size(KETLA_F64) + 1;
    plan->workspace = rig_matrix(rig, KETLA_F64, words, 1).data;
    plan->host_workspace_size = (int64_t)host_bytes;
    plan->host_workspace = rig_host(rig, plan->host_workspace_size);
}

static void run(bench_rig *rig, vendor_plan *plan) {
    check_solver(rig, factorise(rig->handles, plan), rig->vendor->names[plan->routine]);
    if (plan->routine == VENDOR_QR) {
        copy(rig, plan_top_rows(plan), plan->right);
        check_solver(rig, orgqr(rig->handles, plan), "orgqr");
    }
}

static int64_t latest_info(bench_rig *rig, vendor_plan *plan) {
    cuda_handles *handles = rig->handles;
    cudaStream_t stream = rig->info.stream;
    int info[INFO_COUNT] = {0, 0};
    check_runtime(rig,
                  cudaMemcpyAsync(info, handles->info, sizeof info, cudaMemcpyDeviceToHost, stream),
                  "cudaMemcpyAsync");
    check_runtime(rig, cudaMemsetAsync(handles->info, 0, sizeof info, stream), "cudaMemsetAsync");
    wait_cuda(rig);
    return info[0] == 0 && plan->routine == VENDOR_QR ? info[1] : info[0];
}

const vendor_table vendor_cuda = {
    .backend = "cuda",
    .names = {[VENDOR_SVD] = "Xgesvd",
              [VENDOR_POLAR_SVD] = "Xgesvdp",
              [VENDOR_QR] = "Xgeqrf+orgqr",
              [VENDOR_QR_R] = "Xgeqrf",
              [VENDOR_EIGH] = "Xsyevd",
              [VENDOR_EIGH_LOWEST] = "Xsyevdx",
              [VENDOR_GEMM] = "cublasGemm"},
    .open = open_cuda,
    .close = close_cuda,
    .wait = wait_cuda,
    .copy = copy,
    .copy_bytes = copy_bytes,
    .scale_columns = scale_columns,
    .gemm = gemm,
    .reserve = reserve,
    .run = run,
    .info = latest_info,
    .plan_fourier = plan_cuda_fourier,
    .fourier = cuda_fourier,
    .sparse = &sparse_vendor_cuda,
};
