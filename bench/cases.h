/* Cases: their names, the standard set, and what measuring one gives. */
#ifndef KETLA_BENCH_CASES_H
#define KETLA_BENCH_CASES_H

#include "bench/accuracy.h"
#include "bench/inputs.h"
#include "bench/timing.h"

#include <stdio.h>

typedef struct bench_case bench_case;

/* A further vendor routine that is worth knowing about. */
typedef struct alternative_result {
    const char *name; /* null if there is none */
    bool failed;
    double ms;
    accuracy_score accuracy;
} alternative_result;

typedef struct case_result {
    double ms, baseline_ms;
    const char *baseline;
    accuracy_score accuracy;
    ketla_report report; /* its algorithm stays auto where the operation gives no report */
    int64_t input_bytes;
    alternative_result alternative;
} case_result;

typedef struct bench_operation {
    const char *name;
    void (*measure)(bench_rig *rig, const bench_case *task, case_result *result);
    bool names_input;     /* OPERATION/INPUT/SHAPE, rather than OPERATION/SHAPE */
    bool values_only;     /* for QR: R alone */
    int64_t rank_divisor; /* nonzero: truncate to min(m, n) over this */
} bench_operation;

struct bench_case {
    const char *name;
    const bench_operation *operation;
    input_spec input;
    ketla_algorithm algorithm;
    bool quick;
};

/* Sets of types are masks. */
#define DTYPE_BIT(dtype) (1U << (dtype))

typedef struct standard_case {
    const char *backend, *name;
    unsigned dtypes;
} standard_case;

/* The cases that have a target. The list ends with a null backend. */
extern const standard_case standard_cases[];

/* Fills in the name, the operation and the input but for its type. */
bool parse_case(const char *name, bench_case *task);

void print_case_grammar(FILE *stream);

/* Times Ketla's call against a baseline, and records both. */
void compare_times(bench_rig *rig, const bench_case *task, contender ketla, contender baseline,
                   case_result *result);

void measure_svd(bench_rig *rig, const bench_case *task, case_result *result);
void measure_qr(bench_rig *rig, const bench_case *task, case_result *result);
void measure_eigh(bench_rig *rig, const bench_case *task, case_result *result);
void measure_gemm(bench_rig *rig, const bench_case *task, case_result *result);

#endif
