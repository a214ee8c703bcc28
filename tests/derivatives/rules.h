/* Each operation with its two derivatives behind one interface, on host matrices. */
#ifndef KETLA_TESTS_DERIVATIVES_RULES_H
#define KETLA_TESTS_DERIVATIVES_RULES_H

#include "ketla/derivatives.h"
#include "tests/support/support.h"

typedef enum operation {
    SVD,
    EIGH,
    QR,
    LQ,
    POLAR,
    SOLVE,
    TRIANGULAR_SOLVE,
    CHOLESKY,
    EXPM,
    OPERATIONS
} operation;

enum { LEFT, RIGHT, VALUES, PARTS };

/* The outputs of an operation, or their changes. A part without data is absent. Eigenvectors and a
 * sole output are the left part. */
typedef struct parts {
    host_matrix of[PARTS];
} parts;

typedef struct problem {
    operation what;
    host_matrix a;         /* for a solve, the right sides follow the square matrix */
    ketla_truncation rule; /* none if its size is 0; max_rank is the capacity */
    ketla_derivative_options options;
    int64_t first, count; /* of eigh's subset, if the count is not 0 */
    ketla_scalar t;
    void (*before_call)(void *subject); /* null, or runs once the operands are in place */
    void *subject;
    ketla_report report; /* of the last derivative */
} problem;

problem problem_of(operation what, host_matrix a);
problem truncated(operation what, host_matrix a, int64_t rank, ketla_absorb absorb);

parts evaluate(setting at, const problem *p);

/* The pushforward gives the tangents of the parts that `tangents` has. */
ketla_status push_forward(setting at, problem *p, parts outputs, host_matrix da, parts *tangents);
ketla_status pull_back(setting at, problem *p, parts outputs, parts cotangents, host_matrix *a_bar);

parts sample_cotangents(ketla_dtype dtype, parts outputs);
host_matrix sample_direction(ketla_dtype dtype, const problem *p);

/* These return the derivative of the outputs along da, by differences of the fourth order in double
 * precision, and the sum of Re tr(x^H y) over the parts that both have. */
parts differences(ketla_dtype dtype, const problem *p, host_matrix da);
double pairing(parts x, parts y);

/* Returns an error that a well-conditioned derivative stays below. */
double usual_error(ketla_dtype dtype);

void check_near(const char *what, host_matrix actual, host_matrix expected, double tolerance);

/* Checks both derivatives against differences, for a loss that depends on all outputs. */
void check_against_differences(setting at, problem *p);

/* A small, well-conditioned problem. The SVD and eigh are truncated. */
problem sample_problem(ketla_dtype dtype, operation what);

/* A unitary matrix in double precision, real if the type is. */
host_matrix sample_unitary(ketla_dtype dtype, int64_t order);

#endif
