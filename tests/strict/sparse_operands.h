/* The checks on the sparse slots' operands. Each gives host arrays that alias the device's. */
#ifndef KETLA_TESTS_STRICT_SPARSE_OPERANDS_H
#define KETLA_TESTS_STRICT_SPARSE_OPERANDS_H

#include "tests/strict/strict.h"

/* What a slot asks of a sparse matrix. An array that it does not use comes back null. */
enum {
    STRICT_CSR = 1 << KETLA_CSR, /* the formats that it takes */
    STRICT_CSC = 1 << KETLA_CSC,
    STRICT_COO = 1 << KETLA_COO,
    STRICT_CANONICAL = 1 << 4,
    STRICT_HAS_ENTRIES = 1 << 5,
    STRICT_MAY_BE_CONJUGATED = 1 << 6,
    STRICT_NO_VALUES = 1 << 7,
    STRICT_NO_OFFSETS = 1 << 8,
    STRICT_ANY_CONTENTS = 1 << 9, /* an output, or input that is yet to be checked */
    STRICT_ROWS = STRICT_CSR | STRICT_CANONICAL
};

#define USABLE_SPARSE(demands, a) strict_usable_sparse(demands, a, __func__, #a)
ketla_sparse strict_usable_sparse(unsigned demands, ketla_sparse a, const char *slot,
                                  const char *name);

#define USABLE_INDICES(indices, count) strict_usable_indices(indices, count, __func__, #indices)
kt_indices strict_usable_indices(kt_indices indices, int64_t count, const char *slot,
                                 const char *name);

#define USABLE_WORDS(words, count)                                                                 \
    ((int64_t *)strict_usable_indices(kt_make_indices(words, 64, 0), count, __func__, #words).data)

/* Whether an integer can be stored in that array. */
static inline bool strict_fits(kt_indices indices, int64_t value) {
    return indices.bits == 64 ||
           (value + indices.base >= INT32_MIN && value + indices.base <= INT32_MAX);
}

#endif
