/* The last test of a suite that makes its own contexts. It needs the strict backend's counts. */
#ifndef KETLA_TESTS_BINDINGS_LEAKS_H
#define KETLA_TESTS_BINDINGS_LEAKS_H

void all_contexts_tensors_and_plans_were_freed(void **state);

#endif
