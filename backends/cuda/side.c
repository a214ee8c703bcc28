/* A lane's second stream. The last tiles of a large product leave much of the device idle, and a
 * product on another stream fills that gap. */
#include "backends/cuda/lane.h"

void cuda_close_side(cuda_side *side) {
    if (side->blas != NULL) {
        cublasDestroy(side->blas);
    }
    if (side->event != NULL) {
        cudaEventDestroy(side->event);
    }
    if (side->stream != NULL) {
        cudaStreamDestroy(side->stream);
    }
    *side = (cuda_side){0};
}

/* A failure is not the lane's, which can do without. */
static bool open_side(cuda_side *side) {
    bool opened = !cuda_is_exhausted() &&
                  cudaStreamCreateWithFlags(&side->stream, cudaStreamNonBlocking) == cudaSuccess &&
                  cudaEventCreateWithFlags(&side->event, cudaEventDisableTiming) == cudaSuccess &&
                  cublasCreate(&side->blas) == CUBLAS_STATUS_SUCCESS &&
                  cublasSetStream(side->blas, side->stream) == CUBLAS_STATUS_SUCCESS;
    if (!opened) {
        cuda_close_side(side);
        cudaGetLastError();
    }
    return opened;
}

static bool follow(kt_lane *lane, cudaStream_t follower, cudaStream_t leader) {
    cudaEvent_t event = cuda_state(lane)->side.event;
    cuda_check(lane, "cudaEventRecord", cudaEventRecord(event, leader));
    return cuda_check(lane, "cudaStreamWaitEvent", cudaStreamWaitEvent(follower, event, 0));
}

bool cuda_fork_side(kt_lane *lane) {
    cuda_side *side = &cuda_state(lane)->side;
    return !lane->capturing && (side->blas != NULL || open_side(side)) &&
           follow(lane, side->stream, lane->stream);
}

void cuda_swap_sides(kt_lane *lane) {
    cuda_lane *state = cuda_state(lane);
    const cuda_side side = state->side;
    state->side = (cuda_side){lane->stream, state->blas, side.event};
    lane->stream = side.stream;
    state->blas = side.blas;
}

void cuda_join_side(kt_lane *lane) {
    follow(lane, lane->stream, cuda_state(lane)->side.stream);
}
