/* One call down each path of the eigensolvers, for the rules that all of them must follow. */
#ifndef KETLA_TESTS_EIGEN_CALLS_H
#define KETLA_TESTS_EIGEN_CALLS_H

#include "tests/eigen/checked.h"

typedef struct eigen_call {
    setting at;
    question asked;
    host_matrix entries[2]; /* d and e, or a and nothing */
    const ketla_matrix *inputs[2], *w, *v;
    ketla_report report;
    int step;
} eigen_call;

/* for (eigen_call c = {0}; each_eigen_call(&c, at, order);) runs its body as a case for each path.
 * The tridiagonal ones take the real type. */
bool each_eigen_call(eigen_call *self, setting at, int64_t order);

/* The same call on new operands. */
eigen_call repeat_of_eigen_call(const eigen_call *original);

ketla_status run_eigen_call(eigen_call *self);

void check_same_bits(const eigen_call *actual, const eigen_call *expected);
void check_input_intact(const eigen_call *self);

#endif
