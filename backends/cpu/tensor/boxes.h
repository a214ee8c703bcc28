/* Copying a box of elements as they are, which depends only on their size. */
#ifndef KETLA_BACKENDS_CPU_TENSOR_BOXES_H
#define KETLA_BACKENDS_CPU_TENSOR_BOXES_H

#include "core/backend.h"

/* Runs of memory that will be read soon. One is fetched beside each run that is copied. */
typedef struct cpu_preview {
    uintptr_t next;
    int64_t bytes, stride, runs;
} cpu_preview;

typedef struct cpu_traffic {
    cpu_preview preview;
    bool streamed; /* whether to write past the cache */
} cpu_traffic;

/* From a to c, along at least one mode. */
void cpu_copy_box(int64_t size, const kt_mode *modes, int32_t count, const char *source,
                  char *target, cpu_traffic traffic);

#endif
