/* A host's allocator. It draws on the shared context, and gives badly aligned addresses. */
#ifndef KETLA_TESTS_POOL_H
#define KETLA_TESTS_POOL_H

#include <stdbool.h>

#include "ketla/matrix.h"

enum { POOL_BLOCKS = 256 };

typedef struct pool {
    ketla_matrix blocks[POOL_BLOCKS];
    int64_t allocations, live, mismatches;
    bool exhausted;
    void *stream;
} pool;

/* Until the current case ends, suite_context() takes its scratch from this pool. */
pool *use_pool(void);

/* Checks that every block of a pool has come back, and frees them. */
void empty_pool(void *user);

#endif
