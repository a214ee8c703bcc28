/* Copying a box of elements as they are, which depends only on their size. */
#ifndef KETLA_BACKENDS_CPU_TENSOR_BOXES_H
#define KETLA_BACKENDS_CPU_TENSOR_BOXES_H

#include "core/backend.h"

/* Which side is far away: its runs are then fetched early, or written past the cache. */
typedef enum cpu_traffic { CPU_IN_CACHE, CPU_FROM_MEMORY, CPU_TO_MEMORY } cpu_traffic;

/* From a to c, along at least one mode. */
void cpu_copy_box(int64_t size, const kt_mode *modes, int32_t count, const char *source,
                  char *target, cpu_traffic traffic);

#endif
