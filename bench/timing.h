/* Times several ways of doing one job, in turn, so that a drifting machine treats them alike. */
#ifndef KETLA_BENCH_TIMING_H
#define KETLA_BENCH_TIMING_H

#include "bench/rig.h"

typedef struct contender {
    void (*before)(bench_rig *rig, void *state); /* optional, and not timed */
    void (*run)(bench_rig *rig, void *state);    /* timed, with the wait for the stream after it */
    void (*after)(bench_rig *rig, void *state);  /* optional, and not timed */
    void *state;
    double ms; /* the result: the median */
} contender;

/* How long rounds are repeated: for 8 ms, 40 ms, a fifth of a second, or most of one. */
typedef enum timing_effort { EFFORT_GLANCE, EFFORT_QUICK, EFFORT_BRIEF, EFFORT_FULL } timing_effort;

/* Sorts the samples. */
double median(double *samples, int count);

/* In milliseconds. */
double time_once(bench_rig *rig, const contender *side);

/* Warms each contender up, then repeats rounds. */
void time_in_turn(bench_rig *rig, contender *contenders, int count, timing_effort effort);

/* For a job that takes seconds: no warm-up, and the median of one to three runs. */
double time_long_job(bench_rig *rig, const contender *side, timing_effort effort);

#endif
