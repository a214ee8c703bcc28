/* How many threads a slot runs on. */
#ifndef KETLA_BACKENDS_CPU_THREADS_H
#define KETLA_BACKENDS_CPU_THREADS_H

#include "backends/cpu/vendor/turns.h"
#include "core/backend.h"

typedef struct cpu_lane {
    int threads;
} cpu_lane;

/* Once for each lane, before any of the rest. Returns null, or what each of so many threads
 * needs if there is no memory for them. */
const char *cpu_threads_init(int threads);

/* Returns how many threads should share one of our own loops over so many entries. */
int cpu_loop_threads(const kt_lane *lane, int64_t entries);

typedef cpu_turn cpu_team;

/* These bracket every call of the BLAS. `work` is about its number of multiplications. */
cpu_team cpu_team_begin(const kt_lane *lane, double work);
void cpu_team_end(cpu_team team);

#endif
