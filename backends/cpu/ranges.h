/* Sharing a loop among threads, range by range. */
#ifndef KETLA_BACKENDS_CPU_RANGES_H
#define KETLA_BACKENDS_CPU_RANGES_H

#include "backends/cpu/threads.h"

typedef struct cpu_range {
    int64_t first, end;
    int thread;
} cpu_range;

typedef void cpu_range_body(void *job, cpu_range range);

/* Covers 0 to count - 1. `before` has the work before each item and then all of it, for ranges of
 * equal work; with kt_counting() they have equal lengths. */
void cpu_for_ranges(int threads, int64_t count, kt_indices before, cpu_range_body *body, void *job);

/* Turns the counts in sums[1] to sums[length] into offsets from sums[0] = 0, and gives the last. */
int64_t cpu_accumulate(int64_t *sums, int64_t length);

#endif
