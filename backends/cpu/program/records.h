/* Running the records of a program, which stages.c shares among the threads. */
#ifndef KETLA_BACKENDS_CPU_PROGRAM_RECORDS_H
#define KETLA_BACKENDS_CPU_PROGRAM_RECORDS_H

#include "core/backend.h"

extern const kt_program_table cpu_programs;

/* The bytes of a thread's own room, which only some records need. */
enum { CPU_ROOM_BYTES = 256 << 10 };

/* One run of a program, as one thread sees it. */
typedef struct cpu_job {
    kt_lane *lane;
    const kt_lists *lists;
    void *const *buffers;
    ketla_scalar alpha, beta;
    char *room;
} cpu_job;

/* The part of a record from first / whole to end / whole. */
typedef struct cpu_share {
    double first, end;
} cpu_share;

/* Returns where a fraction cuts an extent. Cuts inside it fall between whole vectors. */
static inline int64_t cpu_cut(int64_t extent, double fraction) {
    enum { GRAIN = 8 };
    return fraction >= 1 ? extent : (int64_t)((double)extent * fraction) / GRAIN * GRAIN;
}

/* Runs the gathers from `first` up to `end` on the calling thread. */
void cpu_run_gathers(const cpu_job *job, int64_t first, int64_t end);

bool cpu_product_needs_room(ketla_dtype dtype, const kt_product *product);
/* Outside a parallel region, OpenBLAS may take the lane's threads for it. */
void cpu_run_product(const cpu_job *job, const kt_product *product, cpu_share share);

#endif
