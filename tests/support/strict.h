/* A test's way to the strict backend's controls. */
#ifndef KETLA_TESTS_SUPPORT_STRICT_H
#define KETLA_TESTS_SUPPORT_STRICT_H

#include "tests/strict/controls.h"
#include "tests/support/operands.h"

/* The settings go back to what they are now when the current case ends. */
strict_controls *control_strict(void);

/* The same, but skips the test on other backends. */
strict_controls *require_strict(void);

/* On the strict backend, the rest of the case runs on a context whose `auto` takes the ragged
 * kernel for any matrix that it accepts, much as CUDA's does at the tests' sizes. */
void prefer_ragged_kernels(void);

/* Likewise, it reduces the blocks of a batch together if one has an order of 3 or more. */
void prefer_joint_reduction(void);

/* These are the counts that say what calls would cost on CUDA, and which route their blocks took.
 */
typedef struct device_costs {
    int64_t launches, waits, uploaded_bytes, transfers;
    int64_t factored_blocks, copied_blocks, multiplied_blocks, reduced_blocks, expanded_vectors;
} device_costs;

device_costs costs_so_far(void);
device_costs costs_since(device_costs before);

/* Like each_type(). On the strict backend it goes on to the single types again, on a context
 * that finds double precision too slow to widen them. */
bool each_type_and_tuning(setting *at);

#endif
