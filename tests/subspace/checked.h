/* Truncations that keep few values, held to every bound against a known spectrum. */
#ifndef KETLA_TESTS_SUBSPACE_CHECKED_H
#define KETLA_TESTS_SUBSPACE_CHECKED_H

#include "tests/dense/checked.h"

typedef enum few_kind { FEW_SVD, FEW_BY_MODULUS, FEW_BY_VALUE, FEW_KIND_COUNT } few_kind;

/* How the library is given the matrix. The product is of the matrix and an identity. */
typedef enum few_route { FEW_STORED, FEW_PRODUCT, FEW_CALLBACK, FEW_ROUTE_COUNT } few_route;

typedef struct few_request {
    few_kind kind;
    few_route route;
    ketla_truncation rule;     /* its size and `by` are filled in */
    ketla_algorithm algorithm; /* for a stored matrix */
    ketla_triangle triangle;   /* likewise */
    host_matrix start;         /* has no data if there is none */
    ketla_start_side start_side;
    int64_t block;             /* of a callback */
    ketla_map_options options; /* of a map; its size and start are filled in */
} few_request;

/* Returns a matrix with these values, which descend. For a cut by modulus, their signs alternate.
 */
host_matrix few_matrix(ketla_dtype dtype, few_kind kind, shape size, host_matrix values);

/* A call whose operands have been made, and which so allocates nothing but what the library does.
 */
typedef struct few_call {
    few_request how;
    ketla_matrix parts[2]; /* the matrix, and a product's identity */
    const ketla_matrix *start, *left, *values, *right;
    ketla_report report;
} few_call;

few_call prepare_few(setting at, host_matrix a, few_request how);
ketla_status call_few(few_call *call);

/* Does both. The result holds what was kept, if the status is good. */
ketla_status run_few(setting at, host_matrix a, few_request how, factors *result);

/* Checks the result as the best one of the rank that it has: the rank is the caller's to check.
 * `moduli` has all of a's, in the order of the cut. */
factors checked_few(setting at, host_matrix a, host_matrix moduli, few_request how);

/* Returns a column with (1 + i)^-power. */
host_matrix power_values(int64_t count, double power);

/* for (few_loop c = {0}; each_kind_and_type(&c);) runs its body as a case. On CUDA, where each step
 * waits, it takes each kind and each type, but not every pair. */
typedef struct few_loop {
    setting at;
    few_kind kind;
    int step;
} few_loop;

bool each_kind_and_type(few_loop *self);

#endif
