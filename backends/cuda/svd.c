/* The SVD by cuSOLVER: Xgesvd, with Jacobi's method as the second routine. */
#include "backends/cuda/vendor.h"

typedef struct svd_operands {
    ketla_matrix a, u, s, vh;
} svd_operands;

#define GESVD(lane, x)                                                                             \
    HANDLES(lane), left_job(x), (x).vh.cols > 0 ? 'S' : 'N', (x).a.rows, (x).a.cols,               \
        TYPED_STORAGE((x).a), cuda_type((x).s.dtype), (x).s.data, TYPED_STORAGE((x).u),            \
        TYPED_STORAGE((x).vh), cuda_type((x).a.dtype)
#define GESVDJ(lane, x)                                                                            \
    cuda_state(lane)->solver,                                                                      \
        (x).u.cols > 0 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,                    \
        (x).u.cols <= (x).a.cols, (int)(x).a.rows, (int)(x).a.cols, STORAGE_32((x).a), (x).s.data, \
        STORAGE_32((x).u), STORAGE_32((x).vh)

static signed char left_job(svd_operands x) {
    return x.u.cols == 0 ? 'N' : x.u.cols > x.a.cols ? 'A' : 'S';
}

static cusolverStatus_t query_jacobi(kt_lane *lane, svd_operands x, int *count,
                                     cuda_workspace *work) {
    if (!cuda_jacobi_fits_32(x.a) || !cuda_jacobi_fits_32(x.u)) {
        return CUSOLVER_STATUS_NOT_SUPPORTED;
    }
    cusolverStatus_t result =
        cuda_count_elements(CUSOLVER_32(x.a.dtype, gesvdj_bufferSize, gesvdj_bufferSize,
                                        GESVDJ(lane, x), count, cuda_state(lane)->svd_jacobi),
                            count, x.a.dtype, work);
    /* It pads a thin matrix with many columns, past the scratch that an SVD may take. */
    int64_t most =
        6 * kt_bytes(x.a.dtype, x.a.rows, kt_max(x.a.cols, x.u.cols)) + KT_SMALL_WORKSPACE;
    return (int64_t)work->device_bytes > most ? CUSOLVER_STATUS_NOT_SUPPORTED : result;
}

int64_t cuda_svd_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols,
                           bool full) {
    svd_operands x = {.a = ketla_col_major(dtype, NULL, rows, cols),
                      .u = ketla_col_major(dtype, NULL, rows, full ? rows : cols),
                      .s = ketla_vector(ketla_dtype_real(dtype), NULL, cols),
                      .vh = ketla_col_major(dtype, NULL, cols, cols)};
    cuda_workspace work = {0};
    int count = 0;
    int64_t first =
        cuda_asked_bytes(cusolverDnXgesvd_bufferSize(GESVD(lane, x), SIZES(work)), &work);
    return kt_max(first, cuda_asked_bytes(query_jacobi(lane, x, &count, &work), &work));
}

static bool svd_by_jacobi(kt_lane *lane, svd_operands x) {
    cuda_workspace work = {0};
    int count = 0;
    if (!cuda_take_workspace(lane, "gesvdj", x.a, query_jacobi(lane, x, &count, &work), &work)) {
        return false;
    }
    cusolverStatus_t result = CUSOLVER_32(x.a.dtype, gesvdj, gesvdj, GESVDJ(lane, x), work.device,
                                          count, work.info, cuda_state(lane)->svd_jacobi);
    bool converged = cuda_finish(lane, "gesvdj", result, &work) == 0;
    if (x.vh.cols > 0) {
        /* It gives V, not its adjoint. */
        ketla_matrix spare = kt_rows(x.a, 0, x.a.cols);
        cuda_copy(lane, KT_ALL, 1.0, x.vh, spare);
        cuda_copy(lane, KT_ALL, 1.0, ketla_adjoint(spare), x.vh);
    }
    return converged;
}

bool cuda_svd(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u, ketla_matrix s,
              ketla_matrix vh) {
    svd_operands x = {a, u, s, vh};
    if (routine == KT_SECOND_ROUTINE) {
        return svd_by_jacobi(lane, x);
    }
    cuda_workspace work = {0};
    return cuda_take_workspace(lane, "Xgesvd", x.a,
                               cusolverDnXgesvd_bufferSize(GESVD(lane, x), SIZES(work)), &work) &&
           cuda_finish(lane, "Xgesvd", cusolverDnXgesvd(GESVD(lane, x), BUFFERS(work)), &work) == 0;
}
