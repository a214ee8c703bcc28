/* Eigenproblems, by cuSOLVER: Xsyevd, with Jacobi's method as the second routine, and Xgeev. */
#include "backends/cuda/vendor.h"

#define SYEVD(lane, job, a, w)                                                                     \
    HANDLES(lane), job, CUBLAS_FILL_MODE_LOWER, (a).rows, TYPED_STORAGE(a), cuda_type((w).dtype),  \
        (w).data, cuda_type((a).dtype)
#define SYEVJ(lane, job, a, w)                                                                     \
    cuda_state(lane)->solver, job, CUBLAS_FILL_MODE_LOWER, (int)(a).rows, STORAGE_32(a), (w).data

static cusolverEigMode_t job_for(bool vectors) {
    return vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

static cusolverStatus_t query_jacobi(kt_lane *lane, cusolverEigMode_t job, ketla_matrix a,
                                     ketla_matrix w, int *count, cuda_workspace *work) {
    if (!cuda_jacobi_fits_32(a)) {
        return CUSOLVER_STATUS_NOT_SUPPORTED;
    }
    return cuda_count_elements(CUSOLVER_32(a.dtype, syevj_bufferSize, heevj_bufferSize,
                                           SYEVJ(lane, job, a, w), count,
                                           cuda_state(lane)->eigh_jacobi),
                               count, a.dtype, work);
}

int64_t cuda_eigh_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order) {
    ketla_matrix a = ketla_col_major(dtype, NULL, order, order);
    ketla_matrix w = ketla_vector(ketla_dtype_real(dtype), NULL, order);
    cuda_workspace work = {0};
    int count = 0;
    int64_t first = cuda_asked_bytes(
        cusolverDnXsyevd_bufferSize(SYEVD(lane, job_for(true), a, w), SIZES(work)), &work);
    return kt_max(first,
                  cuda_asked_bytes(query_jacobi(lane, job_for(true), a, w, &count, &work), &work));
}

static bool eigh_by_jacobi(kt_lane *lane, cusolverEigMode_t job, ketla_matrix a, ketla_matrix w) {
    cuda_workspace work = {0};
    int count = 0;
    if (!cuda_take_workspace(lane, "syevj", a, query_jacobi(lane, job, a, w, &count, &work),
                             &work)) {
        return false;
    }
    cusolverStatus_t result =
        CUSOLVER_32(a.dtype, syevj, heevj, SYEVJ(lane, job, a, w), work.device, count, work.info,
                    cuda_state(lane)->eigh_jacobi);
    return cuda_finish(lane, "syevj", result, &work) == 0;
}

/* All vectors cost hardly more than a few: nearly all the time goes into the reduction. */
bool cuda_eigh(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w, int64_t first,
               int64_t count) {
    (void)first;
    cusolverEigMode_t job = job_for(count > 0);
    if (routine == KT_SECOND_ROUTINE) {
        return eigh_by_jacobi(lane, job, a, w);
    }
    cuda_workspace work = {0};
    return cuda_take_workspace(lane, "Xsyevd", a,
                               cusolverDnXsyevd_bufferSize(SYEVD(lane, job, a, w), SIZES(work)),
                               &work) &&
           cuda_finish(lane, "Xsyevd", cusolverDnXsyevd(SYEVD(lane, job, a, w), BUFFERS(work)),
                       &work) == 0;
}

bool cuda_eig(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v) {
#if CUSOLVER_VERSION >= 11701
#define GEEV                                                                                       \
    HANDLES(lane), job_for(false), job_for(v.cols > 0), a.rows, TYPED_STORAGE(a),                  \
        cuda_type(w.dtype), w.data, cuda_type(a.dtype), NULL, 1, TYPED_STORAGE(v),                 \
        cuda_type(a.dtype)
    cuda_workspace work = {0};
    return cuda_take_workspace(lane, "Xgeev", a, cusolverDnXgeev_bufferSize(GEEV, SIZES(work)),
                               &work) &&
           cuda_finish(lane, "Xgeev", cusolverDnXgeev(GEEV, BUFFERS(work)), &work) == 0;
#undef GEEV
#else
    (void)a;
    (void)w;
    (void)v;
    lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
               "the general eigenproblem needs a cuda backend built with CUDA 12.6.2 or later");
    return false;
#endif
}
