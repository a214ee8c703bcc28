/* The public calls that the dense and the sparse tables lack, on operands that they all share. */
#ifndef KETLA_TESTS_STRESS_MIXED_H
#define KETLA_TESTS_STRESS_MIXED_H

#include "tests/support/support.h"

typedef struct mixed_operands mixed_operands;

/* Each frees whatever it makes, and gives the first status that is not KETLA_OK. */
typedef struct mixed_call {
    const char *name;
    ketla_status (*run)(ketla_context *context, const mixed_operands *on);
    /* Failing each allocation takes time as the square of their number. So the four types may take
     * turns, with a step of 4. The step is 0 if the suite of the call's topic fails them. */
    int fault_step;
} mixed_call;

extern const mixed_call mixed_calls[];
extern const int mixed_call_count;

/* On the host, until the current case ends. */
const mixed_operands *make_mixed_operands(ketla_dtype dtype);

/* Returns the same inputs, for another thread. */
const mixed_operands *with_other_outputs(const mixed_operands *original);

#endif
