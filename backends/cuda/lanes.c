/* CUDA lanes: the device, the stream and the vendor's handles. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/cuda/lane.h"
#include "backends/cuda/tuning.h"

static bool forked;

static void note_fork(void) {
    forked = true;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

bool cuda_is_forked(void) {
    return forked;
}

int64_t cuda_shared_bytes(const kt_lane *lane) {
    return cuda_state(lane)->shared_bytes;
}

int64_t cuda_processors(const kt_lane *lane) {
    return cuda_state(lane)->processors;
}

/* While any stream captures, CUDA by default answers allocations and waits on every other stream
 * with an error that ruins the capture. Ours are safe, so the thread's mode is relaxed for a call.
 */
static void push_context(kt_lane *lane) {
    cuda_lane *state = cuda_state(lane);
    memset(state->device_pages, 0, sizeof state->device_pages);
    state->entered = !forked && cuda_push_context(state->context);
    if (forked) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the cuda backend cannot run in a child forked after its first use");
    } else if (!state->entered) {
        lane->fail(lane, KETLA_ERROR_BACKEND, "the CUDA context of device %d is gone",
                   state->device);
    } else {
        state->callers_mode = cudaStreamCaptureModeRelaxed;
        cudaThreadExchangeStreamCaptureMode(&state->callers_mode);
    }
}

static void notice_capture(kt_lane *lane, cudaStream_t stream) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t result = cudaStreamIsCapturing(stream, &capture);
    lane->capturing = result == cudaErrorStreamCaptureImplicit ||
                      (result == cudaSuccess && capture != cudaStreamCaptureStatusNone);
    if (result == cudaErrorStreamCaptureImplicit) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the null stream cannot be used while a blocking stream is capturing a graph");
    } else if (lane->capturing && capture == cudaStreamCaptureStatusInvalidated) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the stream is capturing a graph that an earlier error has ruined");
    }
    cuda_check(lane, "cudaStreamIsCapturing", result);
}

static void enter(kt_lane *lane) {
    push_context(lane);
    lane->capturing = false;
    if (cuda_state(lane)->entered) {
        notice_capture(lane, lane->stream);
    }
    if (lane->capturing && cuda_state(lane)->pool == NULL) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the stream is capturing a graph, which needs a device with memory pools");
    }
}

static void leave(kt_lane *lane) {
    if (cuda_state(lane)->entered) {
        cudaThreadExchangeStreamCaptureMode(&cuda_state(lane)->callers_mode);
        cuda_pop_context();
    }
}

/* This runs for failed lanes too, whose queued work must end before their scratch is reused. */
static void order_after(kt_lane *lane, kt_lane *leader) {
    cudaEvent_t event = cuda_state(leader)->event;
    cuda_check(lane, "cudaEventRecord", cudaEventRecord(event, leader->stream));
    cuda_check(lane, "cudaStreamWaitEvent", cudaStreamWaitEvent(lane->stream, event, 0));
}

static void close_lane(kt_lane *lane) {
    cuda_lane *state = cuda_state(lane);
    if (!forked && cuda_push_context(state->context)) {
        if (state->sparse != NULL) {
            cusparseDestroy(state->sparse);
        }
        if (state->svd_jacobi != NULL) {
            cusolverDnDestroyGesvdjInfo(state->svd_jacobi);
        }
        if (state->eigh_jacobi != NULL) {
            cusolverDnDestroySyevjInfo(state->eigh_jacobi);
        }
        if (state->parameters != NULL) {
            cusolverDnDestroyParams(state->parameters);
        }
        if (state->solver != NULL) {
            cusolverDnDestroy(state->solver);
        }
        if (state->blas != NULL) {
            cublasDestroy(state->blas);
        }
        cuda_close_mailbox(&state->mailbox);
        cuda_close_mailbox(&state->freight);
        if (state->event != NULL) {
            cudaEventDestroy(state->event);
        }
        if (state->owns_stream) {
            cudaStreamDestroy(lane->stream);
        }
        cuda_leave_pool(state->pool);
        cuda_pop_context();
    }
    free(state);
}

static int attribute(kt_lane *lane, enum cudaDeviceAttr name) {
    int value = 0;
    cuda_check(lane, "cudaDeviceGetAttribute",
               cudaDeviceGetAttribute(&value, name, cuda_state(lane)->device));
    return value;
}

/* So that a large card can test what a small one does. Every card has 48 KB. */
static int capped_shared_bytes(int bytes) {
    const char *cap = getenv("KETLA_CUDA_SHARED_BYTES");
    return cap != NULL ? (int)kt_min(bytes, kt_max(strtol(cap, NULL, 10), 48 << 10)) : bytes;
}

static bool describe_device(kt_lane *lane, kt_device *device) {
    cuda_lane *state = cuda_state(lane);
    struct cudaDeviceProp properties;
    if (!cuda_check(lane, "cudaGetDeviceProperties",
                    cudaGetDeviceProperties(&properties, state->device))) {
        return false;
    }
    if (attribute(lane, cudaDevAttrMemoryPoolsSupported) != 0) {
        state->pool = cuda_join_pool(lane, state->device, (int64_t)properties.totalGlobalMem);
    }
    if (!cuda_can_load(lane, (uintptr_t)cuda_probe_kernels)) {
        return false;
    }
    cudaError_t probe = cuda_probe_kernels();
    if (probe != cudaSuccess && probe != cudaErrorMemoryAllocation) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the cuda backend has no code for %s (compute capability %d.%d): %s",
                   properties.name, properties.major, properties.minor, cudaGetErrorString(probe));
    }
    state->processors = properties.multiProcessorCount;
    state->shared_bytes =
        capped_shared_bytes(attribute(lane, cudaDevAttrMaxSharedMemoryPerBlockOptin));
    device->memory_bytes = (int64_t)properties.totalGlobalMem;
    device->tuning = cuda_tuning((cuda_card){
        .memory_bytes = device->memory_bytes,
        .shared_bytes = (int64_t)state->processors * state->shared_bytes,
        .single_to_double_rate = attribute(lane, cudaDevAttrSingleToDoublePrecisionPerfRatio)});
    snprintf(device->name, KT_TEXT_SIZE, "%s", properties.name);
    return cuda_check(lane, "loading the kernels", probe);
}

static void describe_libraries(kt_lane *lane, kt_device *device) {
    int runtime = 0;
    int driver = 0;
    int blas = 0;
    int solver = 0;
    cudaRuntimeGetVersion(&runtime);
    cudaDriverGetVersion(&driver);
    cublasGetVersion(cuda_state(lane)->blas, &blas);
    cusolverGetVersion(&solver);
    snprintf(device->libraries, KT_TEXT_SIZE,
             "CUDA %d.%d (driver %d.%d), cuBLAS %d.%d.%d, cuSOLVER %d.%d.%d", runtime / 1000,
             runtime % 1000 / 10, driver / 1000, driver % 1000 / 10, blas / 10000,
             blas % 10000 / 100, blas % 100, solver / 1000, solver % 1000 / 100, solver % 100);
}

static bool make_handles(kt_lane *lane, const kt_lane_request *request) {
    cuda_lane *state = cuda_state(lane);
    cudaStream_t stream = request->stream;
    if (!request->borrow_stream) {
        /* A blocking stream, so that work on the default stream is ordered with ours unasked. */
        state->owns_stream = cuda_check(lane, "cudaStreamCreate", cudaStreamCreate(&stream));
    }
    lane->stream = stream;
    const char *emulation = getenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
    state->may_emulate_double = emulation != NULL && strcmp(emulation, "0") != 0;
    return cuda_check(lane, "cudaEventCreate",
                      cudaEventCreateWithFlags(&state->event, cudaEventDisableTiming)) &&
           cuda_check(lane, "allocating page-locked memory",
                      cuda_open_mailbox(&state->mailbox, CUDA_MAILBOX_BYTES)) &&
           cuda_check_blas(lane, "cublasCreate", cublasCreate(&state->blas)) &&
           cuda_check_blas(lane, "cublasSetStream", cublasSetStream(state->blas, stream)) &&
           cuda_check_solver(lane, "cusolverDnCreate", cusolverDnCreate(&state->solver)) &&
           cuda_check_solver(lane, "SetStream", cusolverDnSetStream(state->solver, stream)) &&
           cuda_check_solver(lane, "CreateParams", cusolverDnCreateParams(&state->parameters)) &&
           cuda_check_solver(lane, "CreateSyevjInfo",
                             cusolverDnCreateSyevjInfo(&state->eigh_jacobi)) &&
           cuda_check_solver(lane, "CreateGesvdjInfo",
                             cusolverDnCreateGesvdjInfo(&state->svd_jacobi));
}

static bool find_device(kt_lane *lane, int32_t ordinal, int *count) {
    cudaError_t result = forked ? cudaErrorInitializationError : cudaGetDeviceCount(count);
    int driver = 0;
    if (result != cudaSuccess) {
        bool no_driver = !forked && cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0;
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE, "the cuda backend has no usable device: %s",
                   forked      ? "this is a child forked after its first use"
                   : no_driver ? "no NVIDIA driver is installed"
                               : cudaGetErrorString(result));
    } else if (ordinal >= *count) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the cuda backend has no device %d: there are %d, counted from 0", ordinal,
                   *count);
    }
    return lane->status == KETLA_OK;
}

static void open_lane(kt_lane *lane, const kt_lane_request *request, kt_device *device) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    int count = 0;
    CUcontext context = find_device(lane, request->ordinal, &count)
                            ? cuda_primary_context(lane, request->ordinal)
                            : NULL;
    if (context == NULL) {
        return;
    }
    cuda_lane *state = calloc(1, sizeof *state);
    if (state == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of host memory");
        return;
    }
    lane->state = state;
    state->device = request->ordinal;
    state->context = context;
    *device = (kt_device){
        .space = KETLA_DEVICE, .ordinal = request->ordinal, .count = count, .threads = 1};
    push_context(lane);
    if (state->entered && request->borrow_stream) {
        notice_capture(lane, request->stream);
    }
    if (lane->capturing) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the stream is capturing a graph, so make its context before or afterwards");
    }
    if (lane->status == KETLA_OK && describe_device(lane, device) && make_handles(lane, request)) {
        describe_libraries(lane, device);
    }
    leave(lane);
    if (lane->status != KETLA_OK) {
        close_lane(lane);
    }
}

const kt_lane_table cuda_lanes = {.open = open_lane,
                                  .close = close_lane,
                                  .enter = enter,
                                  .leave = leave,
                                  .wait = cuda_wait,
                                  .order_after = order_after};
