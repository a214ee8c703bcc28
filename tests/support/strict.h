/* A test's way to the strict backend's controls. */
#ifndef KETLA_TESTS_SUPPORT_STRICT_H
#define KETLA_TESTS_SUPPORT_STRICT_H

#include "tests/strict/controls.h"
#include "tests/support/operands.h"

/* The settings go back to what they are now when the current case ends. */
strict_controls *control_strict(void);

/* The same, but skips the test on other backends. */
strict_controls *require_strict(void);

/* Like each_type(). On the strict backend it goes on to the single types again, on a context
 * that finds double precision too slow to widen them. */
bool each_type_and_tuning(setting *at);

#endif
