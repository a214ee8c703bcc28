/* A matrix in host memory, dense or sparse as its file has it. */
#ifndef KETLA_TOOLS_FORMATS_STORED_H
#define KETLA_TOOLS_FORMATS_STORED_H

#include "tools/formats/triplets.h"

/* One of the two is zeroed. */
typedef struct stored_matrix {
    array dense;
    triplets sparse;
} stored_matrix;

static inline bool stored_is_sparse(const stored_matrix *a) {
    return a->sparse.values.matrix.dtype != 0;
}

static inline bool stored_convert(const char *name, ketla_dtype dtype, stored_matrix *a,
                                  failure *why) {
    return stored_is_sparse(a) ? triplets_convert(name, dtype, &a->sparse, why)
                               : array_convert(name, dtype, &a->dense, why);
}

static inline void stored_free(stored_matrix *a) {
    array_free(&a->dense);
    triplets_free(&a->sparse);
}

#endif
