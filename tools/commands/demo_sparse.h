/* The demonstration's sparse part: a Heisenberg chain's Hamiltonian, built and then squared. */
#ifndef KETLA_TOOLS_COMMANDS_DEMO_SPARSE_H
#define KETLA_TOOLS_COMMANDS_DEMO_SPARSE_H

#include "tools/json.h"
#include "tools/operations/operation.h"

/* Each demonstration runs the vendor's routine, then the one that is chosen. */
enum { VENDOR, CHOSEN, CONTENDERS };

typedef struct squaring {
    int first;                       /* CHOSEN where there is no vendor's routine */
    int64_t entries;                 /* the Hamiltonian's */
    answer answers[CONTENDERS];      /* without their results */
    double mean_squares[CONTENDERS]; /* the trace of each square, over the order */
} squaring;

bool squaring_run(const backend *where, ketla_dtype dtype, squaring *result, failure *why);

void squaring_introduce(void);
void squaring_print(const backend *where, const squaring *result);
void squaring_json(json *writer, const squaring *result);

#endif
