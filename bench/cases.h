/* Cases: their names, and what measuring one gives. */
#ifndef KETLA_BENCH_CASES_H
#define KETLA_BENCH_CASES_H

#include "bench/accuracy.h"
#include "bench/inputs.h"
#include "bench/ragged/batch.h"
#include "bench/sparse/inputs.h"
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
    char loop_name[48];                 /* holds the name of a baseline that is a loop */
    char no_baseline[RIG_MESSAGE_SIZE]; /* if not empty, why baseline_ms is NaN */
    const char *unfair;             /* if not null, why a user could do better than the baseline */
    int64_t baseline_scratch_bytes; /* 0 if it is not known */
    accuracy_score accuracy;
    ketla_report report; /* its algorithm stays auto where the operation gives no report */
    int64_t input_bytes;
    alternative_result alternative;
    char remark[256]; /* may be empty */
} case_result;

/* What follows the operation in a case's name. */
typedef enum case_form {
    FORM_ORDER,
    FORM_SHAPE,
    FORM_DENSE,
    FORM_SPARSE,
    FORM_CORPUS,
    FORM_BATCH,
    FORM_PERMUTATION,
    FORM_MODEL
} case_form;

typedef enum permutation_kind {
    PERMUTATION_REVERSE4,
    PERMUTATION_MPS,
    PERMUTATION_QUBITS24,
    PERMUTATION_ODD5,
    PERMUTATION_KIND_COUNT
} permutation_kind;

extern const char *const permutation_names[PERMUTATION_KIND_COUNT];

enum { MODEL_COUNT = 3 };

extern const char *const model_names[MODEL_COUNT];

/* What a DMRG case times: a bond's update without its SVD, with it, or all those of a sweep. */
typedef enum dmrg_span { SPAN_UPDATE, SPAN_BOND, SPAN_SWEEP } dmrg_span;

typedef struct bench_operation {
    const char *name;
    void (*measure)(bench_rig *rig, const bench_case *task, case_result *result);
    case_form form;
    bool single;          /* its usual type is f32, not f64 */
    bool values_only;     /* for QR: R alone */
    int64_t rank_divisor; /* nonzero: truncate to min(m, n) over this */
    int64_t kept;         /* nonzero: keep this many values of the input "power" */
    int64_t lowest;       /* eigh: nonzero for only this many pairs */
    double tolerance; /* eigenvalues: nonzero for an absolute one, in place of the usual bound */
    bool repeatable;  /* SpGEMM: with that option */
    bool graphblas;   /* SpGEMM: against GraphBLAS */
    bool row_major;   /* SpMM: the dense operands' layout */
    int64_t columns;  /* SpMM: the dense operands' width */
    dmrg_span span;
    int warm_steps; /* DMRG: nonzero for the approximate truncation */
    int threads;    /* nonzero for a case of the CPU that has just so many */
} bench_operation;

struct bench_case {
    const char *name;
    const bench_operation *operation;
    input_spec input; /* of a sparse or ragged case or a permutation, only the type */
    sparse_spec sparse;
    batch_kind batch;
    permutation_kind permutation;
    int model; /* its number in model_names */
    ketla_algorithm algorithm;
    timing_effort effort;
    bool skip_baseline;
    bool phases;     /* a DMRG waits for the stream after each phase, and reports their times */
    bool one_thread; /* both sides run on one CPU thread */
    int mkl_threads; /* nonzero: both sides run on MKL, with so many threads */
    bool fastest;    /* the baseline is the faster of two that are timed, if that one is right */
};

/* Fills in the name, the operation and the input but for its type. */
bool parse_case(const char *name, bench_case *task);

/* Why the case cannot run here, or null if it can. */
const char *case_unavailable(const bench_rig *rig, const bench_case *task);

/* Returns the CPU threads that the case asks for, or 0 for the rig's own. A product of the corpus
 * has one, as its baselines have no threads. */
int threads_of(const bench_rig *rig, const bench_case *task);

void print_case_grammar(FILE *stream);

/* Records that there is no baseline's time, and why. */
void omit_baseline(case_result *result, const char *reason);

/* Times Ketla's call where there is no baseline, for that reason. */
void time_alone(bench_rig *rig, const bench_case *task, contender ketla, const char *reason,
                case_result *result);

extern const char BASELINE_SKIPPED[]; /* the reason for skip_baseline */

/* Labels the comparison as unfair, for a baseline without threads, if Ketla has several. */
void note_serial_baseline(const bench_rig *rig, case_result *result);

/* Times Ketla's call against a baseline, and records both. */
void compare_times(bench_rig *rig, const bench_case *task, contender ketla, contender baseline,
                   case_result *result);

void measure_svd(bench_rig *rig, const bench_case *task, case_result *result);
void measure_qr(bench_rig *rig, const bench_case *task, case_result *result);
void measure_eigh(bench_rig *rig, const bench_case *task, case_result *result);
void measure_corner(bench_rig *rig, const bench_case *task, case_result *result);
void measure_known(bench_rig *rig, const bench_case *task, case_result *result);
void measure_tridiagonal(bench_rig *rig, const bench_case *task, case_result *result);
void measure_gemm(bench_rig *rig, const bench_case *task, case_result *result);
void measure_spgemm(bench_rig *rig, const bench_case *task, case_result *result);
void measure_spmm(bench_rig *rig, const bench_case *task, case_result *result);
void measure_transpose(bench_rig *rig, const bench_case *task, case_result *result);
void measure_ragged_svd(bench_rig *rig, const bench_case *task, case_result *result);
void measure_ragged_eigh(bench_rig *rig, const bench_case *task, case_result *result);
void measure_ragged_qr(bench_rig *rig, const bench_case *task, case_result *result);
void measure_ragged_gemm(bench_rig *rig, const bench_case *task, case_result *result);
void measure_permute(bench_rig *rig, const bench_case *task, case_result *result);
void measure_contract(bench_rig *rig, const bench_case *task, case_result *result);
void measure_dmrg(bench_rig *rig, const bench_case *task, case_result *result);

#endif
