/* Calling cuBLAS and cuSOLVER: dispatch by type, workspace, and the info word. */
#ifndef KETLA_BACKENDS_CUDA_VENDOR_H
#define KETLA_BACKENDS_CUDA_VENDOR_H

#include <limits.h>

#include "backends/cuda/lane.h"

#define BY_TYPE(dtype, f32, f64, c64, c128, ...)                                                   \
    ((dtype) == KETLA_F32   ? f32(__VA_ARGS__)                                                     \
     : (dtype) == KETLA_F64 ? f64(__VA_ARGS__)                                                     \
     : (dtype) == KETLA_C64 ? c64(__VA_ARGS__)                                                     \
                            : c128(__VA_ARGS__))
#define CUBLAS_EITHER(dtype, real, complex, ...)                                                   \
    BY_TYPE(dtype, cublasS##real##_64, cublasD##real##_64, cublasC##complex##_64,                  \
            cublasZ##complex##_64, __VA_ARGS__)
#define CUBLAS_ANY(dtype, name, ...) CUBLAS_EITHER(dtype, name, name, __VA_ARGS__)
#define CUSOLVER_32(dtype, real, complex, ...)                                                     \
    BY_TYPE(dtype, cusolverDnS##real, cusolverDnD##real, cusolverDnC##complex,                     \
            cusolverDnZ##complex, __VA_ARGS__)

/* Arguments: a matrix for cuBLAS, for a 64-bit call of cuSOLVER, and for a 32-bit one; the two
 * handles of a 64-bit call; and the workspace that it asks for and then takes. */
#define STORAGE(a) (a).data, kt_leading(a)
#define TYPED_STORAGE(a) cuda_type((a).dtype), STORAGE(a)
#define STORAGE_32(a) (a).data, (int)kt_leading(a)
#define HANDLES(lane) cuda_state(lane)->solver, cuda_state(lane)->parameters
#define SIZES(work) &(work).device_bytes, &(work).host_bytes
#define BUFFERS(work)                                                                              \
    (work).device, (work).device_bytes, (work).host, (work).host_bytes, (work).info

typedef struct cuda_workspace {
    size_t device_bytes, host_bytes;
    void *device, *host;
    int *info; /* on the device */
} cuda_workspace;

static inline cudaDataType cuda_type(ketla_dtype dtype) {
    if (ketla_dtype_is_complex(dtype)) {
        return kt_is_single(dtype) ? CUDA_C_32F : CUDA_C_64F;
    }
    return kt_is_single(dtype) ? CUDA_R_32F : CUDA_R_64F;
}

/* Whether a routine that has only 32-bit indices can address all of a. */
static inline bool cuda_fits_32(ketla_matrix a) {
    return kt_size_product(kt_leading(a), kt_max(a.cols, 1)) <= INT_MAX;
}

/* The same for the workspace of a Jacobi routine, whose size could wrap to a positive number. It is
 * a few times the matrix, padded to whole tiles. */
static inline bool cuda_jacobi_fits_32(ketla_matrix a) {
    return kt_size_product(kt_leading(a), 6 * (a.cols + 64)) <= INT_MAX;
}

/* Takes the workspace that a size query, with this result, has asked for. Gives whether the call
 * may go ahead on a. */
bool cuda_take_workspace(kt_lane *lane, const char *call, ketla_matrix a, cusolverStatus_t query,
                         cuda_workspace *work);

/* Waits for a call with this result, and gives its info if that is positive, else 0. */
int cuda_finish(kt_lane *lane, const char *call, cusolverStatus_t result,
                const cuda_workspace *work);

/* The bytes that a query asked for; none for a size that the routine refuses. */
static inline int64_t cuda_asked_bytes(cusolverStatus_t query, const cuda_workspace *work) {
    return query == CUSOLVER_STATUS_SUCCESS ? (int64_t)work->device_bytes : 0;
}

/* Turns the answer to a 32-bit size query, which may have wrapped, into bytes. */
static inline cusolverStatus_t cuda_count_elements(cusolverStatus_t query, const int *count,
                                                   ketla_dtype dtype, cuda_workspace *work) {
    work->device_bytes = (size_t)kt_bytes(dtype, kt_max(*count, 0), 1);
    return *count < 0 ? CUSOLVER_STATUS_INVALID_VALUE : query;
}

#endif
