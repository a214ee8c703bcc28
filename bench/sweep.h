/* The sweep that the thresholds are set by: `auto` against Ketla's own `vendor`, for each dense
 * factorisation, type and aspect ratio, at orders that rise by factors of root 2. */
#ifndef KETLA_BENCH_SWEEP_H
#define KETLA_BENCH_SWEEP_H

#include "bench/options.h"
#include "bench/rig.h"

#include <stdio.h>

/* Gives the number of cases that failed. `json` may be null. */
int run_sweep(bench_rig *rig, const bench_options *options, FILE *json, int *selected);

#endif
