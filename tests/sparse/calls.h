/* A table of every sparse operation, for the rules that all of them must follow. */
#ifndef KETLA_TESTS_SPARSE_CALLS_H
#define KETLA_TESTS_SPARSE_CALLS_H

#include "tests/sparse/checked.h"

/* Every matrix is square, and of this order unless it is a Kronecker product. */
enum { CALL_ORDER = 12 };

typedef struct sparse_call sparse_call;

typedef struct sparse_operation {
    const char *name;
    ketla_status (*run)(ketla_context *context, sparse_call *self);
    host_sparse (*result)(const sparse_call *self); /* null for a solve */
    int sparse_inputs;
    bool writes_sparse; /* c, and not y */
    bool allocates;     /* a plan or factors, and frees them */
    ketla_algorithm algorithm;
} sparse_operation;

struct sparse_call {
    const sparse_operation *of;
    sparse_form form;
    host_sparse values[2];
    const ketla_sparse *inputs[2];
    const ketla_matrix *x; /* a dense form of the second input */
    const ketla_matrix *y;
    ketla_sparse *c; /* the caller's arrays, with just enough room */
    int step;
};

/* for (sparse_call c = {0}; each_sparse_call(&c, form);) runs its body as a case, for each
 * operation. Sparse operands have that form, and dense ones its type and space. */
bool each_sparse_call(sparse_call *self, sparse_form form);

ketla_status run_sparse_call(sparse_call *self);
void check_sparse_call(const sparse_call *self);

#endif
