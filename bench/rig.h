/* The rig that a case runs on: a Ketla context, the vendor's libraries on the same stream, memory
 * that is released to a mark, and a way to abandon a case without ending the run. */
#ifndef KETLA_BENCH_RIG_H
#define KETLA_BENCH_RIG_H

#include "bench/stages.h"
#include "ketla/ketla.h"

#include <setjmp.h>
#include <stdbool.h>

enum { RIG_MESSAGE_SIZE = 512 };

struct bench_rig;

typedef struct rig_allocation {
    ketla_matrix matrix;
    void *host;
    void (*release)(struct bench_rig *rig, void *host); /* may be null */
} rig_allocation;

typedef struct bench_rig {
    ketla_context *context;
    ketla_context_info info;
    const struct vendor_table *vendor;
    void *handles;    /* the vendor's own */
    stage_log stages; /* of the latest timed call that reported any */
    stage_log running_stages;
    jmp_buf *escape;
    char message[RIG_MESSAGE_SIZE];
    int allocation_count, allocation_capacity;
    rig_allocation *allocations;
    rig_allocation kept; /* see rig_keep() */
} bench_rig;

/* Zero threads are the default count. On failure, rig->message says why. Close the rig either way.
 */
bool rig_open(bench_rig *rig, const char *spec, int threads, bool log_stages);
void rig_close(bench_rig *rig);

/* Runs a job, then releases what it allocated. Gives false if the job called rig_fail(). */
bool rig_try(bench_rig *rig, void (*job)(bench_rig *rig, void *argument), void *argument);

/* The same, but a job that succeeds keeps what it allocated. */
bool rig_attempt(bench_rig *rig, void (*job)(bench_rig *rig, void *argument), void *argument);

/* Leaves the innermost rig_try() or rig_attempt(). */
_Noreturn void rig_fail(bench_rig *rig, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Fails with the context's message unless the status is KETLA_OK. */
void rig_check(bench_rig *rig, ketla_status status);

/* Column-major, in the backend's memory. */
ketla_matrix rig_matrix(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols);
ketla_matrix rig_zeros(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols);

/* The same, full of NaN, so that an entry that is never written shows. */
ketla_matrix rig_output(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols);

/* Zeroed host memory. */
void *rig_host(bench_rig *rig, int64_t bytes);

/* The same, for a struct that comes to own things. `release` frees those, and must not fail. */
void *rig_object(bench_rig *rig, int64_t bytes, void (*release)(bench_rig *rig, void *object));

/* The same, but the object outlasts its job, for the next one to find in rig->kept. It replaces the
 * one before, and lasts until it is dropped or the rig is closed. */
void *rig_keep(bench_rig *rig, int64_t bytes, void (*release)(bench_rig *rig, void *object));
void rig_drop_kept(bench_rig *rig);

/* Frees all that was allocated since rig->allocation_count was `mark`. */
void rig_release(bench_rig *rig, int mark);

static inline int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t matrix_bytes(ketla_matrix a) {
    return a.rows * a.cols * ketla_dtype_size(a.dtype);
}

static inline bool is_single(ketla_dtype dtype) {
    return ketla_dtype_real(dtype) == KETLA_F32;
}

static inline ketla_dtype double_dtype(ketla_dtype dtype) {
    return ketla_dtype_is_complex(dtype) ? KETLA_C128 : KETLA_F64;
}

#endif
