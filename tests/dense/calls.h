/* A table of every operation and algorithm, for the rules that all of them must follow. */
#ifndef KETLA_TESTS_DENSE_CALLS_H
#define KETLA_TESTS_DENSE_CALLS_H

#include "tests/support/support.h"

enum { MAX_OPERANDS = 4, CALL_ROWS = 20, CALL_COLS = 12 };

typedef enum parameter_role { GENERAL_INPUT = 1, DEFINITE_INPUT, UPDATED, RESULT } parameter_role;

typedef struct parameter {
    const char *name;
    parameter_role role;
    int64_t rows, cols;
    ketla_dtype (*type)(ketla_dtype dtype); /* null for the call's own */
} parameter;

typedef struct call call;

typedef struct operation {
    const char *name;
    ketla_status (*run)(ketla_context *context, call *self);
    parameter parameters[MAX_OPERANDS];
    int64_t options_size; /* 0 unless it is a factorisation or a solve */
    unsigned algorithms;  /* a bit for each; 0 if it has neither that option nor a report */
} operation;

struct call {
    const operation *of;
    int operand_count;
    const ketla_matrix *operands[MAX_OPERANDS];
    /* Each with spare zeros, so that it can pose as a later version. */
    union {
        struct {
            int64_t size;
            ketla_algorithm algorithm;
        } head;
        int64_t words[16];
    } options;
    union {
        ketla_report fields;
        int64_t words[16];
    } report;
    ketla_scalar scalar; /* the result of a reduction */
    int step;
};

/* for (call c = {0}; each_call(&c, at, last);) runs its body as a case, for each operation and
 * algorithm. General inputs have singular values from 1 down to `last`. */
bool each_call(call *self, setting at, double last);

/* The same, but for factorisations and solves only. */
bool each_factorisation(call *self, setting at, double last);

/* The same call on new operands, whose inputs have the same values. */
call repeat_of(const call *original, setting at);

ketla_status run_call(call *self);

/* The results differ by at most the tolerance times their largest entry. */
void check_same_results(const call *actual, const call *expected, double tolerance);

#endif
