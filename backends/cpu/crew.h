/* Sharing one computation among threads, each of which calls a BLAS of one thread.
 *
 * The leader runs the algorithm, and posts its loops in parts. Helpers take what parts they can,
 * and the leader takes the rest, so it never waits for a helper to arrive. In a batch, the helpers
 * are the threads that have finished their own blocks. The parts depend only on the problem and the
 * context's threads, and so do the bits of the result. */
#ifndef KETLA_BACKENDS_CPU_CREW_H
#define KETLA_BACKENDS_CPU_CREW_H

#include "core/backend.h"

enum { CPU_MOST_PARTS = 64 };

/* A null crew is the calling thread alone. */
typedef struct cpu_crew cpu_crew;

/* Returns how many threads the crew of a computation with so many multiplications would have. */
int cpu_crew_threads(const kt_lane *lane, double work);

/* Runs lead(crew, job) on the calling thread. Neither it nor its parts may begin a team of BLAS. */
void cpu_lead(kt_lane *lane, double work, void (*lead)(cpu_crew *crew, void *job), void *job);

/* Returns into how many parts to cut an amount: one for each thread, if each has at least `least`.
 */
int cpu_parts(const cpu_crew *crew, int64_t amount, int64_t least);

/* Runs all parts, of which there are at most CPU_MOST_PARTS. In loops with equally many, a part
 * tends to stay on its thread, and so its data in that thread's cache. A part must not take
 * workspace or fail the lane. */
typedef void cpu_part(void *job, int part, int parts);
void cpu_share(cpu_crew *crew, int parts, cpu_part *run, void *job);

typedef struct cpu_span {
    int64_t first, count;
} cpu_span;

/* Returns a part of an extent, which begins at a multiple of the grain. It may be empty. */
static inline cpu_span cpu_span_of(int64_t extent, int64_t grain, int part, int parts) {
    int64_t grains = (extent + grain - 1) / grain;
    int64_t first = kt_min(extent, grains * part / parts * grain);
    return (cpu_span){first, kt_min(extent, grains * (part + 1) / parts * grain) - first};
}

/* The slot run_on_team. */
void cpu_run_on_team(kt_lane *lane, int32_t count, void (*work)(void *job, int32_t i), void *job);

#endif
