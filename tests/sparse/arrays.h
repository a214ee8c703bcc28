/* Between triplets and the arrays of a ketla_sparse on the host. */
#ifndef KETLA_TESTS_SPARSE_ARRAYS_H
#define KETLA_TESTS_SPARSE_ARRAYS_H

#include "tests/sparse/forms.h"
#include "tests/sparse/host_sparse.h"

static inline int64_t stored_integer(const void *array, int32_t bits, int64_t i) {
    return bits == 32 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

void store_integer(void *array, int32_t bits, int64_t i, int64_t value);

/* One of a matrix's four arrays. Its bytes are 0 if the format lacks it. */
typedef struct sparse_array {
    void **address;
    int64_t bytes;
    int64_t alignment; /* the least that it may have */
} sparse_array;

enum { SPARSE_ARRAY_COUNT = 4 };
sparse_array array_of(ketla_sparse *a, int number);

/* A descriptor of that form, on the host and without arrays. */
ketla_sparse described(sparse_form form, int64_t rows, int64_t cols, int64_t count);

/* Entries keep their order within each row (CSR), each column (CSC) or the whole (COO). */
ketla_sparse encoded(sparse_form form, host_sparse a);

/* Checks that a is canonical and holds copies of `expected`, one under another, each entry within
 * its slack. More than one copy needs CSR or COO. */
void check_arrays(ketla_sparse a, host_sparse expected, int64_t copies);

#endif
