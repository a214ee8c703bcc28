/* Running independent pieces of work side by side, on forks of the call's lane. */
#ifndef KETLA_DENSE_RAGGED_SCHEDULE_H
#define KETLA_DENSE_RAGGED_SCHEDULE_H

#include "core/lane.h"

typedef struct kt_piece {
    int64_t block;
    double work; /* about its multiplications */
    int32_t lane;
} kt_piece;

typedef struct kt_schedule {
    void (*run)(kt_lane *lane, void *job, int64_t block);
    /* Optional: queues work on the call's own lane, which the pieces need not wait for. */
    void (*start)(kt_lane *lane, void *job);
    void *job;
    kt_piece *pieces; /* are reordered */
    int64_t count;
    const char *stage; /* null, or what progress is reported as; the caller reports its end */
    bool only_queues;  /* on a device a piece never waits, so one lane keeps it as busy as many */
} kt_schedule;

/* Each piece's scratch is released after it, and a failure names its block. The same pieces always
 * go to the same lanes. */
void kt_run_schedule(kt_lane *lane, const kt_schedule *schedule);

#endif
