/* The command line. */
#ifndef KETLA_BENCH_OPTIONS_H
#define KETLA_BENCH_OPTIONS_H

#include "bench/standard.h"

#include <stdbool.h>

enum { MAX_NAMED_CASES = 1024, EXIT_USAGE = 2 };

typedef struct bench_options {
    const char *backend, *filter, *json_path; /* each may be null */
    const standard_area *area;                /* null for all */
    unsigned dtypes;                          /* a mask; 0 for each case's own */
    unsigned algorithms;                      /* a mask, never empty */
    bool quick, skip_baseline, stages;
    int64_t sweep_low, sweep_high; /* orders; 0 for no sweep */
    int case_count;                /* 0 for the standard cases */
    const char *cases[MAX_NAMED_CASES];
} bench_options;

/* Exits after --help, and with EXIT_USAGE after a wrong call. */
void parse_options(int argc, char **argv, bench_options *options);

#endif
