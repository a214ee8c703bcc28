/* A CUDA lane's handles, and the slots that call the vendor's libraries. */
#ifndef KETLA_BACKENDS_CUDA_LANE_H
#define KETLA_BACKENDS_CUDA_LANE_H

#include <cublas_v2.h>
#include <cusolverDn.h>
#include <cusparse.h>

#include "backends/cuda/driver.h"
#include "backends/cuda/kernels.h"
#include "backends/cuda/pool.h"

enum { CUDA_MAILBOX_BYTES = 1 << 20, CUDA_FREIGHT_BYTES = 16 << 20 };
enum { CUDA_KNOWN_PAGES = 16, CUDA_KNOWN_KERNELS = 4096 };

/* With less than this free, CUDA may not be able to load a kernel or make a library's handle. */
enum { CUDA_LOADING_BYTES = 64 << 20 };

/* Page-locked memory that copies go through. */
typedef struct cuda_mailbox {
    char *memory;
    int64_t bytes, used; /* queued copies may be using that much of it */
    bool is_full;
    cudaEvent_t sent; /* follows the last of those copies, once the mailbox is full */
} cuda_mailbox;

typedef struct cuda_lane {
    int device;
    CUcontext context;
    bool entered;                            /* whether it is on the calling thread's stack */
    enum cudaStreamCaptureMode callers_mode; /* which leave() gives back to that thread */
    bool owns_stream;
    cuda_mailbox mailbox;
    cuda_mailbox freight; /* for long lists, and opened by the first of them */
    cuda_pool *pool;      /* null if memory cannot be allocated in stream order */
    uintptr_t device_pages[CUDA_KNOWN_PAGES]; /* that this call has checked, each plus 1 */
    uint64_t loaded[CUDA_KNOWN_KERNELS];      /* hashes of what has found room to load */
    int shared_bytes, processors;
    cudaEvent_t event;
    cublasHandle_t blas;
    bool may_emulate_double; /* whether the environment lets cuBLAS do so */
    cusolverDnHandle_t solver;
    cusolverDnParams_t parameters;
    syevjInfo_t eigh_jacobi;
    gesvdjInfo_t svd_jacobi;
    cusparseHandle_t sparse; /* null until it is needed */
} cuda_lane;

static inline cuda_lane *cuda_state(const kt_lane *lane) {
    return lane->state;
}

/* CUDA cannot be used in a forked child, not even to free. */
bool cuda_is_forked(void);

bool cuda_check_blas(kt_lane *lane, const char *call, cublasStatus_t result);
bool cuda_check_solver(kt_lane *lane, const char *call, cusolverStatus_t result);

extern const kt_lane_table cuda_lanes;
extern const kt_memory_table cuda_memory;
extern const kt_blas_table cuda_blas;

/* A mailbox that could not be opened has no room, and may be closed like any other. */
cudaError_t cuda_open_mailbox(cuda_mailbox *box, int64_t bytes);
void cuda_close_mailbox(cuda_mailbox *box);

/* Returns page-locked memory for a list, or null if the lane has none free or is capturing. The
 * caller fills and sends it before anything else that it does on the lane. Neither call waits. */
void *cuda_take_mail(kt_lane *lane, int64_t bytes);
void cuda_send_mail(kt_lane *lane, void *target, const void *mail, int64_t bytes);

void cuda_wait(kt_lane *lane);
void cuda_transfer(kt_lane *lane, ketla_matrix source, ketla_matrix target);
void cuda_gemm_batch(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                     ketla_scalar beta, ketla_matrix c, kt_mode batch);
int64_t cuda_cholesky(kt_lane *lane, ketla_matrix a);
int64_t cuda_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b);
void cuda_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
bool cuda_expand_reflectors(kt_lane *lane, ketla_matrix a, ketla_matrix tau);
bool cuda_eigh(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w, int64_t first,
               int64_t count);
bool cuda_svd(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u, ketla_matrix s,
              ketla_matrix vh);
bool cuda_eig(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v);
int64_t cuda_qr_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols);
int64_t cuda_cholesky_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t cuda_eigh_workspace(kt_lane *lane, ketla_dtype dtype, int64_t order);
int64_t cuda_svd_workspace(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols, bool full);

#endif
