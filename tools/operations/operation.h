/* What the commands need to know of an operation that makes one matrix from one or two others, so
 * that reading, timing, saving and comparing are each written once. */
#ifndef KETLA_TOOLS_OPERATIONS_OPERATION_H
#define KETLA_TOOLS_OPERATIONS_OPERATION_H

#include "tools/operations/operand.h"

enum { MOST_INPUTS = 2 };

/* In place of a format: the input goes to the library as its file has it. */
enum { AS_STORED = -1 };

/* One call of an operation, whichever backend runs it. */
typedef struct task {
    const struct operation *method;
    const options *call;
    const char *output; /* null if no file is named */
    bool thorough;      /* run once before timing, and always measure the residual */
    stored_matrix files[MOST_INPUTS];
    operand inputs[MOST_INPUTS]; /* borrowed, on the host, and of one type */

    /* From the operation's plan. */
    ketla_sparse_format input_formats[MOST_INPUTS], result_format;
    ketla_matrix shape; /* the result's type and extents */
    int dimensions;     /* those of the result in a .npy file */
    bool needs_no_backend;
} task;

/* What a run found. */
typedef struct answer {
    operand result;
    const char *algorithm;
    ketla_report report;
    double seconds;
    bool factored, has_residual;
    double residual, residual_bound; /* relative to the operands' norms */
    double entry_bound;              /* on each entry's error; Inf if nothing is promised */
} answer;

typedef struct operation {
    int input_count;
    bool finite_only;
    /* Refuses inputs and flags that do not suit, and fills in the rest of the task. */
    bool (*plan)(task *job, failure *why);

    /* These get the inputs in the planned formats, and the result as an output. */

    ketla_status (*run)(ketla_context *context, const options *call, const operand *inputs,
                        answer *found);
    /* Optional: finds the residual and the bounds. Without it the result is exact. */
    bool (*measure)(const task *job, const backend *where, const operand *inputs, answer *found,
                    failure *why);
} operation;

extern const operation matmul_operation, solve_operation, convert_operation;

#endif
