/* Copies between the host and the device. Small ones go through page-locked memory of the lane's
 * own: an upload then need not wait, and a download does not wait inside the driver, where it would
 * hold up the launches of other threads. */
#include <limits.h>
#include <string.h>

#include "backends/cuda/lane.h"

enum { MAIL_ALIGNMENT = 256 };

/* A longer list goes as freight, since it would soon fill the mailbox and make a transfer wait. */
enum { LONGEST_LETTER = CUDA_MAILBOX_BYTES / 4 };

static size_t pitch(ketla_matrix a) {
    return (size_t)kt_bytes(a.dtype, a.cols > 1 ? a.col_stride : a.rows, 1);
}

static cudaError_t queue_transfer(cudaStream_t stream, ketla_matrix source, ketla_matrix target) {
    enum cudaMemcpyKind kind =
        source.space == KETLA_HOST ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    size_t width = (size_t)kt_bytes(source.dtype, source.rows, 1);
    if (pitch(source) == width && pitch(target) == width) {
        return cudaMemcpyAsync(target.data, source.data, width * (size_t)source.cols, kind, stream);
    }
    if (pitch(source) <= INT_MAX && pitch(target) <= INT_MAX) {
        return cudaMemcpy2DAsync(target.data, pitch(target), source.data, pitch(source), width,
                                 (size_t)source.cols, kind, stream);
    }
    cudaError_t result = cudaSuccess;
    for (int64_t j = 0; j < source.cols && result == cudaSuccess; j++) {
        result = cudaMemcpyAsync(kt_columns(target, j, 1).data, kt_columns(source, j, 1).data,
                                 width, kind, stream);
    }
    return result;
}

cudaError_t cuda_open_mailbox(cuda_mailbox *box, int64_t bytes) {
    void *memory = NULL;
    cudaError_t result = cudaEventCreateWithFlags(&box->sent, cudaEventDisableTiming);
    result = result == cudaSuccess ? cudaMallocHost(&memory, (size_t)bytes) : result;
    if (result == cudaSuccess) {
        box->memory = memory;
        box->bytes = bytes;
    }
    return result;
}

void cuda_close_mailbox(cuda_mailbox *box) {
    if (box->memory != NULL) {
        cudaFreeHost(box->memory);
    }
    if (box->sent != NULL) {
        cudaEventDestroy(box->sent);
    }
}

static void empty_mailbox(cuda_mailbox *box) {
    box->used = 0;
    box->is_full = false;
}

static void *take_room(cuda_mailbox *box, int64_t bytes) {
    char *start = box->memory + box->used;
    box->used += (bytes + MAIL_ALIGNMENT - 1) / MAIL_ALIGNMENT * MAIL_ALIGNMENT;
    return start;
}

/* The core refuses such calls earlier. This spares the capture if one should slip through. */
static bool is_outside_capture(kt_lane *lane) {
    if (lane->capturing) {
        lane->fail(lane, KETLA_ERROR_UNAVAILABLE,
                   "the stream is capturing a graph, and the call has to wait for the device");
    }
    return !lane->capturing;
}

void cuda_wait(kt_lane *lane) {
    if (is_outside_capture(lane)) {
        cuda_check(lane, "work on the stream", cudaStreamSynchronize(lane->stream));
        empty_mailbox(&cuda_state(lane)->mailbox);
        empty_mailbox(&cuda_state(lane)->freight);
    }
}

/* Room for a copy of a, which is not used again before the next wait. */
static ketla_matrix take_mail(kt_lane *lane, ketla_matrix a) {
    cuda_mailbox *box = &cuda_state(lane)->mailbox;
    int64_t bytes = kt_bytes(a.dtype, a.rows, a.cols);
    if (box->is_full || box->used + bytes > box->bytes) {
        cuda_wait(lane);
    }
    return ketla_col_major(a.dtype, take_room(box, bytes), a.rows, a.cols);
}

static void copy_on_host(ketla_matrix source, ketla_matrix target) {
    for (size_t j = 0; j < (size_t)source.cols && source.data != NULL && target.data != NULL; j++) {
        memcpy((char *)target.data + j * pitch(target),
               (const char *)source.data + j * pitch(source),
               (size_t)(source.rows * ketla_dtype_size(source.dtype)));
    }
}

static bool queue(kt_lane *lane, ketla_matrix source, ketla_matrix target) {
    return cuda_check(lane, "a copy between host and device",
                      queue_transfer(lane->stream, source, target));
}

/* The caller's own page-locked memory may still be written by work on the stream. */
static bool is_pageable(kt_lane *lane, const void *address) {
    struct cudaPointerAttributes attributes;
    return cuda_check(lane, "cudaPointerGetAttributes",
                      cudaPointerGetAttributes(&attributes, address)) &&
           attributes.type == cudaMemoryTypeUnregistered;
}

void cuda_transfer(kt_lane *lane, ketla_matrix source, ketla_matrix target) {
    if (!is_outside_capture(lane)) {
        return;
    }
    bool small = kt_bytes(source.dtype, source.rows, source.cols) <= CUDA_MAILBOX_BYTES / 2;
    if (small && source.space != KETLA_HOST) {
        ketla_matrix mail = take_mail(lane, target);
        queue(lane, source, mail);
        cuda_wait(lane);
        if (lane->status == KETLA_OK) {
            copy_on_host(mail, target);
        }
    } else if (small && is_pageable(lane, source.data)) {
        ketla_matrix mail = take_mail(lane, source);
        copy_on_host(source, mail);
        queue(lane, mail, target);
    } else {
        cuda_wait(lane);
        queue(lane, source, target);
        cuda_wait(lane);
    }
}

/* A full mailbox is used again once the stream has passed the copies out of it. */
static bool has_room_at_once(kt_lane *lane, cuda_mailbox *box, int64_t bytes) {
    if (!box->is_full && box->used + bytes > box->bytes) {
        box->is_full = true;
        cuda_check(lane, "cudaEventRecord", cudaEventRecord(box->sent, lane->stream));
    }
    if (box->is_full && lane->status == KETLA_OK && cudaEventQuery(box->sent) == cudaSuccess) {
        empty_mailbox(box);
    }
    return !box->is_full;
}

void *cuda_take_mail(kt_lane *lane, int64_t bytes) {
    cuda_lane *state = cuda_state(lane);
    cuda_mailbox *box = bytes > LONGEST_LETTER ? &state->freight : &state->mailbox;
    if (lane->capturing || bytes > CUDA_FREIGHT_BYTES) {
        return NULL;
    }
    /* Lists have a slower way to go, so it is no failure if the memory cannot be had. */
    if (box->sent == NULL && cuda_open_mailbox(box, CUDA_FREIGHT_BYTES) != cudaSuccess) {
        cudaGetLastError();
    }
    return bytes <= box->bytes && has_room_at_once(lane, box, bytes) ? take_room(box, bytes) : NULL;
}

void cuda_send_mail(kt_lane *lane, void *target, const void *mail, int64_t bytes) {
    cuda_check(lane, "a copy between host and device",
               cudaMemcpyAsync(target, mail, (size_t)bytes, cudaMemcpyHostToDevice, lane->stream));
}

bool cuda_post(kt_lane *lane, void *target, const void *list, int64_t bytes) {
    void *mail = cuda_take_mail(lane, bytes);
    if (mail != NULL) {
        cuda_send_mail(lane, target, memcpy(mail, list, (size_t)bytes), bytes);
    }
    return mail != NULL;
}

bool cuda_copy_bytes(kt_lane *lane, ketla_space to, void *target, const void *source,
                     int64_t bytes) {
    ketla_matrix from = ketla_vector(KETLA_F32, source, bytes / ketla_dtype_size(KETLA_F32));
    ketla_matrix into = ketla_vector(KETLA_F32, target, from.rows);
    (to == KETLA_DEVICE ? &into : &from)->space = KETLA_DEVICE;
    if (lane->status == KETLA_OK && bytes > 0) {
        cuda_transfer(lane, from, into);
    }
    return lane->status == KETLA_OK;
}
