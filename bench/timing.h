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

/* Warms each contender up, then repeats rounds for about a second; briefly, if `quick`. */
void time_in_turn(bench_rig *rig, contender *contenders, int count, bool quick);

#endif
