/* The table on standard output, and the JSON lines. Each line is flushed as it is finished, so that
 * a run that is cut short keeps what it measured. `json` may be null. */
#ifndef KETLA_BENCH_RESULTS_H
#define KETLA_BENCH_RESULTS_H

#include "bench/cases.h"

void print_heading(const bench_rig *rig);
void print_result(FILE *json, const bench_rig *rig, const bench_case *task,
                  const case_result *result);
void print_failure(FILE *json, const bench_rig *rig, const bench_case *task);
void print_skipped(const bench_case *task, const char *reason);

#endif
