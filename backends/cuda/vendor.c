/* Turning the vendor's results into a lane's failures. */
#include "backends/cuda/vendor.h"

bool cuda_check(kt_lane *lane, const char *call, cudaError_t result) {
    if (result != cudaSuccess) {
        cudaGetLastError(); /* or the host program would take it for its own */
        lane->fail(lane,
                   result == cudaErrorMemoryAllocation ? KETLA_ERROR_MEMORY : KETLA_ERROR_BACKEND,
                   "%s failed: %s", call, cudaGetErrorString(result));
    }
    return lane->status == KETLA_OK;
}

bool cuda_check_blas(kt_lane *lane, const char *call, cublasStatus_t result) {
    if (result != CUBLAS_STATUS_SUCCESS &&
        (cuda_is_exhausted() || result == CUBLAS_STATUS_ALLOC_FAILED)) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of device memory in cuBLAS's %s", call);
    } else if (result != CUBLAS_STATUS_SUCCESS) {
        lane->fail(lane, KETLA_ERROR_BACKEND, "cuBLAS's %s failed: %s", call,
                   cublasGetStatusString(result));
    }
    return lane->status == KETLA_OK;
}

bool cuda_check_solver(kt_lane *lane, const char *call, cusolverStatus_t result) {
    if (result == CUSOLVER_STATUS_INVALID_VALUE || result == CUSOLVER_STATUS_NOT_SUPPORTED) {
        /* The arguments have been checked, so it is the size that it objects to. */
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE, "cuSOLVER's %s refuses a problem of this size",
                   call);
    } else if (result != CUSOLVER_STATUS_SUCCESS &&
               (cuda_is_exhausted() || result == CUSOLVER_STATUS_ALLOC_FAILED)) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of device memory in cuSOLVER's %s", call);
    } else if (result != CUSOLVER_STATUS_SUCCESS) {
        lane->fail(lane, KETLA_ERROR_BACKEND, "cuSOLVER's %s failed with status %d", call, result);
    }
    return lane->status == KETLA_OK;
}

bool cuda_take_workspace(kt_lane *lane, const char *call, ketla_matrix a, cusolverStatus_t query,
                         cuda_workspace *work) {
    if (cuda_check_solver(lane, call, query)) {
        work->device = lane->workspace(lane, KETLA_DEVICE, (int64_t)work->device_bytes);
        work->host = lane->workspace(lane, KETLA_HOST, (int64_t)work->host_bytes);
        work->info = lane->workspace(lane, KETLA_DEVICE, sizeof *work->info);
    }
    /* Not every routine writes its info when all is well. */
    return cuda_can_call(lane, call, a, a) &&
           cuda_check(lane, "cudaMemsetAsync",
                      cudaMemsetAsync(work->info, 0, sizeof *work->info, lane->stream));
}

int cuda_finish(kt_lane *lane, const char *call, cusolverStatus_t result,
                const cuda_workspace *work) {
    int info = 0;
    if (cuda_check_solver(lane, call, result) &&
        cuda_copy_bytes(lane, KETLA_HOST, &info, work->info, sizeof info) && info < 0) {
        lane->fail(lane, KETLA_ERROR_BACKEND, "cuSOLVER's %s refused its argument %d", call, -info);
    }
    return info > 0 ? info : 0;
}
