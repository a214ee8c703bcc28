/* The direct factorisations, by cuSOLVER: Cholesky, LU and Householder QR. */
#include "backends/cuda/vendor.h"

#define POTRF(lane, a)                                                                             \
    HANDLES(lane), CUBLAS_FILL_MODE_LOWER, (a).rows, TYPED_STORAGE(a), cuda_type((a).dtype)
#define GEQRF(lane, a, tau)                                                                        \
    HANDLES(lane), (a).rows, (a).cols, TYPED_STORAGE(a), cuda_type((a).dtype), (tau).data,         \
        cuda_type((a).dtype)
#define ORGQR(lane, a, tau)                                                                        \
    cuda_state(lane)->solver, (int)(a).rows, (int)(a).cols, (int)(tau).rows, STORAGE_32(a),        \
        (tau).data

int64_t cuda_cholesky_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order) {
    ketla_matrix a = ketla_col_major(dtype, NULL, order, order);
    cuda_workspace work = {0};
    return cuda_asked_bytes(cusolverDnXpotrf_bufferSize(POTRF(lane, a), SIZES(work)), &work);
}

int64_t cuda_cholesky(kt_lane *lane, ketla_matrix a) {
    cuda_workspace work = {0};
    if (!cuda_take_workspace(lane, "Xpotrf", a,
                             cusolverDnXpotrf_bufferSize(POTRF(lane, a), SIZES(work)), &work)) {
        return 0;
    }
    return cuda_finish(lane, "Xpotrf", cusolverDnXpotrf(POTRF(lane, a), BUFFERS(work)), &work);
}

static int64_t count_swaps(kt_lane *lane, const int64_t *pivots, int64_t n) {
    int64_t bytes = n * (int64_t)sizeof *pivots;
    int64_t *rows = lane->workspace(lane, KETLA_HOST, bytes);
    int64_t swaps = 0;
    if (rows != NULL && cuda_copy_bytes(lane, KETLA_HOST, rows, pivots, bytes)) {
        for (int64_t i = 0; i < n; i++) {
            swaps += rows[i] != i + 1;
        }
    }
    return swaps;
}

int64_t cuda_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b) {
    int64_t n = a.rows;
    cudaDataType type = cuda_type(a.dtype);
    int64_t *pivots = lane->workspace(lane, KETLA_DEVICE, n * (int64_t)sizeof *pivots);
    cuda_workspace work = {0};
    cusolverStatus_t result =
        cusolverDnXgetrf_bufferSize(HANDLES(lane), n, n, TYPED_STORAGE(a), type, SIZES(work));
    if (!cuda_take_workspace(lane, "Xgetrf", a, result, &work)) {
        return 0;
    }
    result = cusolverDnXgetrf(HANDLES(lane), n, n, TYPED_STORAGE(a), pivots, type, BUFFERS(work));
    int zero_pivot = cuda_finish(lane, "Xgetrf", result, &work);
    if (zero_pivot == 0 && lane->status == KETLA_OK) {
        if (b.cols == 0) {
            return -count_swaps(lane, pivots, n);
        }
        result = cusolverDnXgetrs(HANDLES(lane), CUBLAS_OP_N, n, b.cols, TYPED_STORAGE(a), pivots,
                                  TYPED_STORAGE(b), work.info);
        cuda_finish(lane, "Xgetrs", result, &work);
    }
    return zero_pivot;
}

void cuda_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    cuda_workspace work = {0};
    if (cuda_take_workspace(lane, "Xgeqrf", a,
                            cusolverDnXgeqrf_bufferSize(GEQRF(lane, a, tau), SIZES(work)), &work)) {
        cusolverStatus_t result = cusolverDnXgeqrf(GEQRF(lane, a, tau), BUFFERS(work));
        /* Its info only repeats the status. Host workspace, though, must outlast the work. */
        if (work.host_bytes > 0) {
            cuda_finish(lane, "Xgeqrf", result, &work);
        }
        cuda_check_solver(lane, "Xgeqrf", result);
    }
}

/* orgqr has no 64-bit form. Its workspace is a few panels as tall as a, and 32-bit too. */
static cusolverStatus_t query_orgqr(kt_lane *lane, ketla_matrix a, ketla_matrix tau, int *count,
                                    cuda_workspace *work) {
    enum { PANELS_WIDTH = 512 };
    ketla_matrix padded = a;
    padded.cols += PANELS_WIDTH;
    padded.col_stride = kt_leading(a);
    if (!cuda_fits_32(padded)) {
        return CUSOLVER_STATUS_NOT_SUPPORTED;
    }
    return cuda_count_elements(
        CUSOLVER_32(a.dtype, orgqr_bufferSize, ungqr_bufferSize, ORGQR(lane, a, tau), count), count,
        a.dtype, work);
}

bool cuda_expand_reflectors(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    cuda_workspace work = {0};
    int count = 0;
    cusolverStatus_t result = query_orgqr(lane, a, tau, &count, &work);
    if (result != CUSOLVER_STATUS_SUCCESS) {
        return false;
    }
    if (cuda_take_workspace(lane, "orgqr", a, result, &work)) {
        result =
            CUSOLVER_32(a.dtype, orgqr, ungqr, ORGQR(lane, a, tau), work.device, count, work.info);
        cuda_check_solver(lane, "orgqr", result);
    }
    return true;
}

int64_t cuda_qr_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    ketla_matrix a = ketla_col_major(dtype, NULL, rows, cols);
    ketla_matrix tau = ketla_vector(dtype, NULL, cols);
    cuda_workspace work = {0};
    int count = 0;
    int64_t reflecting =
        cuda_asked_bytes(cusolverDnXgeqrf_bufferSize(GEQRF(lane, a, tau), SIZES(work)), &work);
    return kt_max(reflecting, cuda_asked_bytes(query_orgqr(lane, a, tau, &count, &work), &work));
}
