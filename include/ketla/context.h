/* Contexts: a backend with its handles, stream and scratch memory. One thread uses a context at a
 * time; separate contexts run at once.
 *
 * While the stream captures a CUDA graph, a call is recorded if a replay can be right: copies,
 * element-wise operations, permutations and products, between existing device operands. Any other
 * gives KETLA_ERROR_UNAVAILABLE before it queues anything, and the capture stays valid. */
#ifndef KETLA_CONTEXT_H
#define KETLA_CONTEXT_H

#include "ketla/types.h"

typedef struct ketla_context ketla_context;

/* These callbacks run on the calling thread, inside a call, and must not use that context. Only an
 * operator's may: see ketla/krylov.h. */
typedef struct ketla_context_options {
    int64_t size;
    int64_t scratch_limit; /* the most scratch bytes a call may use, in the backend's memory */
    int32_t threads; /* CPU threads, capped at the processors or 64; the default is OpenMP's */
    int32_t borrow_stream; /* nonzero: run on `stream`, which may be the null stream */
    void *stream;          /* a cudaStream_t that outlives the context */
    void *user;            /* handed to every callback */
    /* Both or neither: the source of scratch, in the backend's memory and ordered on `stream`.
     * allocate returns null on failure. A captured call uses neither. */
    void *(*allocate)(void *user, int64_t bytes, void *stream);
    void (*release)(void *user, void *memory, int64_t bytes, void *stream);
    /* Is told each change of algorithm and each error, one line at a time. */
    void (*log)(void *user, const char *message);
    /* Is called between the stages of a factorisation or the steps of a solver, with a fraction
     * from 0 to 1. A nonzero result stops the call with KETLA_ERROR_CANCELLED. */
    int (*progress)(void *user, const char *stage, double fraction);
} ketla_context_options;
#define KETLA_CONTEXT_OPTIONS_INIT                                                                 \
    { sizeof(ketla_context_options), 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL }

/* The strings live as long as the context. */
typedef struct ketla_context_info {
    int64_t size;
    const char *backend;     /* "cpu", "cuda", ... */
    const char *device_name; /* the processor or the card */
    const char *libraries;   /* the vendor libraries and their versions */
    void *stream;            /* null on a host backend */
    ketla_space space;       /* where ketla_matrix_alloc() puts a matrix */
    int32_t device;
    int32_t device_count; /* how many devices this backend has */
    int32_t threads;
    int64_t memory_bytes;       /* the size of the backend's memory */
    int64_t scratch_bytes;      /* the scratch that the context holds now */
    int32_t dlpack_device_type; /* the DLDeviceType of `space`: kDLCPU, kDLCUDA, ... */
    int32_t has_stream;  /* nonzero if a call may return while its work is queued on `stream` */
    int32_t can_capture; /* nonzero if that stream may capture a graph */
    int32_t has_sparse;  /* if zero, a call with a sparse operand gives KETLA_ERROR_UNAVAILABLE */
} ketla_context_info;
#define KETLA_CONTEXT_INFO_INIT                                                                    \
    { sizeof(ketla_context_info), NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 }

/* Makes a context from a spec: "cpu", "cuda", "cuda:1", or "auto" (CUDA if a device works, else the
 * CPU). A null or blank spec means $KETLA_BACKEND, and without that "cpu". Case and outer spaces
 * don't matter. On failure *context is null and ketla_error_message(NULL) says why. */
KETLA_API ketla_status ketla_context_create(const char *spec, const ketla_context_options *options,
                                            ketla_context **context);

/* Waits for the stream and frees the context. Takes null. Inside an operator's callback, or while
 * the stream is capturing, it does nothing. */
KETLA_API void ketla_context_destroy(ketla_context *context);

KETLA_API ketla_status ketla_context_describe(ketla_context *context, ketla_context_info *info);

/* Waits until the work queued on the context's stream is done. */
KETLA_API ketla_status ketla_context_wait(ketla_context *context);

/* Gives back the scratch and the cached plans that the context keeps between calls, and waits for
 * the stream. An operator's callback may not. */
KETLA_API ketla_status ketla_context_trim(ketla_context *context);

/* The message of the context's latest failure; "" before the first. For a null context, that of
 * this thread's latest failure without one. Valid until the next failure. */
KETLA_API const char *ketla_error_message(const ketla_context *context);

/* The name of backend number index, or null past the last: "cpu", "cuda", then any other plugin
 * found at the first call. Making a context tells whether it works on this machine. */
KETLA_API const char *ketla_backend_name(int32_t index);

#endif
