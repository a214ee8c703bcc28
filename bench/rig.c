#include "bench/rig.h"

#include "bench/vendor.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const vendor_table *const vendors[] = {
#ifdef BENCH_HAVE_CUDA
    &vendor_cuda,
#endif
    &vendor_cpu, NULL};

static void open_vendor(bench_rig *rig, void *unused) {
    (void)unused;
    rig_check(rig, ketla_context_describe(rig->context, &rig->info));
    for (int i = 0; vendors[i] != NULL; i++) {
        if (strcmp(vendors[i]->backend, rig->info.backend) == 0) {
            rig->vendor = vendors[i];
            rig->vendor->open(rig);
            return;
        }
    }
    rig_fail(rig, "this benchmark has no baselines for the %s backend", rig->info.backend);
}

bool rig_open(bench_rig *rig, const char *spec, int threads, bool log_stages) {
    *rig = (bench_rig){.info = KETLA_CONTEXT_INFO_INIT};
    ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
    options.threads = threads;
    options.progress = log_stages ? note_stage : NULL;
    options.user = &rig->running_stages;
    if (ketla_context_create(spec, &options, &rig->context) != KETLA_OK) {
        snprintf(rig->message, sizeof rig->message, "%s", ketla_error_message(NULL));
        return false;
    }
    return rig_try(rig, open_vendor, NULL);
}

void rig_close(bench_rig *rig) {
    rig_drop_kept(rig);
    if (rig->handles != NULL) {
        rig->vendor->close(rig);
    }
    ketla_context_destroy(rig->context);
    free(rig->allocations);
}

static bool run_job(bench_rig *rig, void (*job)(bench_rig *rig, void *argument), void *argument,
                    jmp_buf *escape) {
    rig->escape = escape;
    if (setjmp(*escape) != 0) {
        return false;
    }
    job(rig, argument);
    return true;
}

bool rig_attempt(bench_rig *rig, void (*job)(bench_rig *rig, void *argument), void *argument) {
    jmp_buf escape;
    jmp_buf *outer = rig->escape;
    int mark = rig->allocation_count;
    bool finished = run_job(rig, job, argument, &escape);
    rig->escape = outer;
    if (!finished) {
        rig_release(rig, mark);
    }
    return finished;
}

bool rig_try(bench_rig *rig, void (*job)(bench_rig *rig, void *argument), void *argument) {
    int mark = rig->allocation_count;
    bool finished = rig_attempt(rig, job, argument);
    rig_release(rig, mark);
    return finished;
}

void rig_fail(bench_rig *rig, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rig->message, sizeof rig->message, format, arguments);
    va_end(arguments);
    longjmp(*rig->escape, 1);
}

void rig_check(bench_rig *rig, ketla_status status) {
    if (status != KETLA_OK) {
        rig_fail(rig, "%s", ketla_error_message(rig->context));
    }
}

static rig_allocation *new_allocation(bench_rig *rig) {
    if (rig->allocation_count == rig->allocation_capacity) {
        int capacity = 2 * rig->allocation_capacity + 64;
        rig_allocation *grown = realloc(rig->allocations, capacity * sizeof *grown);
        if (grown == NULL) {
            rig_fail(rig, "no host memory to list %d allocations", capacity);
        }
        rig->allocations = grown;
        rig->allocation_capacity = capacity;
    }
    rig_allocation *allocation = &rig->allocations[rig->allocation_count++];
    memset(allocation, 0, sizeof *allocation);
    return allocation;
}

ketla_matrix rig_matrix(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols) {
    ketla_matrix *matrix = &new_allocation(rig)->matrix;
    rig_check(rig, ketla_matrix_alloc(rig->context, dtype, rows, cols, matrix));
    return ketla_block(*matrix, 0, 0, rows, cols);
}

static ketla_matrix filled(bench_rig *rig, ketla_matrix matrix, double value) {
    rig_check(rig, ketla_fill(rig->context, ketla_real(value), &matrix));
    return matrix;
}

ketla_matrix rig_zeros(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols) {
    return filled(rig, rig_matrix(rig, dtype, rows, cols), 0);
}

ketla_matrix rig_output(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols) {
    return filled(rig, rig_matrix(rig, dtype, rows, cols), NAN);
}

void *rig_object(bench_rig *rig, int64_t bytes, void (*release)(bench_rig *rig, void *object)) {
    rig_allocation *allocation = new_allocation(rig);
    allocation->host = calloc((size_t)larger(bytes, 1), 1);
    if (allocation->host == NULL) {
        rig_fail(rig, "no host memory for %lld bytes", (long long)bytes);
    }
    allocation->release = release;
    return allocation->host;
}

void *rig_host(bench_rig *rig, int64_t bytes) {
    return rig_object(rig, bytes, NULL);
}

void *rig_keep(bench_rig *rig, int64_t bytes, void (*release)(bench_rig *rig, void *object)) {
    rig_drop_kept(rig);
    rig_object(rig, bytes, release);
    rig->kept = rig->allocations[--rig->allocation_count];
    return rig->kept.host;
}

void rig_drop_kept(bench_rig *rig) {
    if (rig->kept.host != NULL) {
        rig->kept.release(rig, rig->kept.host);
        free(rig->kept.host);
        memset(&rig->kept, 0, sizeof rig->kept);
    }
}

void rig_release(bench_rig *rig, int mark) {
    /* Queued work may still use the memory. A broken stream is reported by the next call. */
    (void)ketla_context_wait(rig->context);
    while (rig->allocation_count > mark) {
        rig_allocation *allocation = &rig->allocations[--rig->allocation_count];
        if (allocation->release != NULL) {
            allocation->release(rig, allocation->host);
        }
        (void)ketla_matrix_free(rig->context, &allocation->matrix);
        free(allocation->host);
    }
}
