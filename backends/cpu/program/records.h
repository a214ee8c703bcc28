/* Running the records of a program, which stages.c shares among the threads. */
#ifndef KETLA_BACKENDS_CPU_PROGRAM_RECORDS_H
#define KETLA_BACKENDS_CPU_PROGRAM_RECORDS_H

#include "backends/cpu/program/planes.h"
#include "backends/cpu/tensor/move.h"

extern const kt_program_table cpu_programs;

/* Each thread has a room of this size, if some record needs one. */
enum { CPU_ROOM_BYTES = CPU_MOVE_BYTES };

typedef struct cpu_feed cpu_feed;

/* A job is one run of a program, as one thread sees it. */
typedef struct cpu_job {
    kt_lane *lane;
    const kt_lists *lists;
    void *const *buffers;
    ketla_scalar alpha, beta;
    int64_t element_size;
    cpu_plane_adder *add_rows;
    int threads; /* that a record may use, each with a room after the first one's */
    char *room;
    const cpu_feed *feeds; /* by product, or null */
} cpu_job;

typedef struct cpu_demand {
    double cost; /* in units of the time that moving one entry takes */
    bool needs_room;
    bool wants_team; /* whether all threads together run it better than each runs a share */
} cpu_demand;

/* A share is the part of a record between two fractions. */
typedef struct cpu_share {
    double first, end;
} cpu_share;

/* Returns where a fraction cuts an extent, which is at a multiple of the grain or at its end. */
static inline int64_t cpu_cut(int64_t extent, double fraction, int64_t grain) {
    return fraction >= 1 ? extent : (int64_t)((double)extent * fraction) / grain * grain;
}

cpu_demand cpu_demand_of_gather(const kt_lists *lists, const kt_gather *gather);
void cpu_run_gather(const cpu_job *job, const kt_gather *gather, cpu_share share);

/* Writes the part of a gather's value from these indices on to a matrix whose rows are its first
 * mode. The gather has one or two modes and no update, and its sources are at most a longest run.
 */
void cpu_gather_rectangle(const cpu_job *job, const kt_gather *gather, int64_t row, int64_t col,
                          ketla_matrix target);

/* c = alpha a b + beta c. A product's target lies by rows, so these are the transposes of its
 * matrices, with the factors exchanged. */
typedef struct cpu_product_operands {
    ketla_scalar alpha, beta;
    ketla_matrix a, b, c;
} cpu_product_operands;

/* Fails the lane if the product is too large for BLAS. */
cpu_demand cpu_demand_of_product(kt_lane *lane, ketla_dtype dtype, const kt_product *product);
void cpu_run_product(const cpu_job *job, const kt_product *product, cpu_share share);

void cpu_count_nonzeros(kt_lane *lane, ketla_matrix values, const int64_t *offsets, int64_t count,
                        int64_t *nonzeros);

#endif
