/* Makes each allocation of a call fail in turn, and checks that nothing leaks:
 *
 *     for (fault f = {0}; each_fault(&f);) {
 *         ... operands ...
 *         arm_fault(&f);
 *         if (survives(&f, call)) ...
 *     }
 */
#ifndef KETLA_TESTS_TENSOR_FAULTS_H
#define KETLA_TESTS_TENSOR_FAULTS_H

#include "tests/support/support.h"

typedef struct fault {
    int number, failures;
    bool reached;
    int64_t live, injected;
} fault;

/* Skips the test on other backends. */
strict_controls *require_strict(void);

bool each_fault(fault *self);
void arm_fault(fault *self);
bool survives(fault *self, ketla_status status);

#endif
