/* Plain reference arithmetic on lists of triplets. It uses nothing of the library. Every result is
 * a new matrix that lasts until the current case ends. */
#ifndef KETLA_TESTS_SPARSE_HOST_SPARSE_H
#define KETLA_TESTS_SPARSE_HOST_SPARSE_H

#include "tests/support/support.h"

typedef struct host_entry {
    int64_t row, col;
    double complex value;
    double slack; /* a bound on the rounding errors in making the value, over epsilon */
} host_entry;

/* Entries may be unsorted and repeated. */
typedef struct host_sparse {
    int64_t rows, cols, count, capacity;
    host_entry *entries;
} host_sparse;

static inline host_sparse sparse_empty(int64_t rows, int64_t cols) {
    return (host_sparse){.rows = rows, .cols = cols};
}

void sparse_append(host_sparse *a, int64_t row, int64_t col, double complex value);

host_sparse sparse_identity(int64_t order);
host_sparse sparse_of_dense(host_matrix a); /* the nonzeros */
host_matrix dense_of_sparse(host_sparse a);

/* Sorted by row and then by column, with repeats summed. Gives a itself if it is so already. */
host_sparse sparse_canonical(host_sparse a);

/* For small integers, with which every type computes exactly: takes away a's slack. */
host_sparse sparse_exact(host_sparse a);

host_sparse sparse_transposed(host_sparse a);
host_sparse sparse_adjoint(host_sparse a);
host_sparse sparse_scaled(double complex factor, host_sparse a);
host_sparse sparse_stacked(host_sparse a, int64_t copies); /* one under another */

/* These are canonical. */
host_sparse sparse_sum(double complex alpha, host_sparse a, double complex beta, host_sparse b);
host_sparse sparse_kron(host_sparse a, host_sparse b);
host_sparse sparse_product(host_sparse a, host_sparse b);

/* The multiplications in a b, once repeats are summed. */
int64_t sparse_product_terms(host_sparse a, host_sparse b);

host_matrix sparse_times_dense(host_sparse a, host_matrix x);

#endif
