/* Makes each allocation of a call fail in turn, on the strict backend's device and on the host:
 *
 *     for (fault f = {0}; each_fault(&f);) {
 *         ... operands ...
 *         arm_fault(&f);
 *         if (survives(&f, call)) ...
 *     }
 *
 * Each turn is a case, whose end checks the inputs, and that the device's memory has come back.
 * LeakSanitizer checks the host's. The last turn has no fault, and shows the context usable. */
#ifndef KETLA_TESTS_SUPPORT_FAULTS_H
#define KETLA_TESTS_SUPPORT_FAULTS_H

#include "tests/support/support.h"

typedef struct fault {
    bool may_allocate_nothing; /* else a call that never fails is an error */
    int number, failures;
    bool reached;
    int64_t live, injected;
} fault;

bool each_fault(fault *self);
void arm_fault(fault *self);
bool survives(fault *self, ketla_status status);

#endif
