/* A matrix that is dense or sparse, on the host or in a backend's memory. */
#ifndef KETLA_TOOLS_OPERATIONS_OPERAND_H
#define KETLA_TOOLS_OPERATIONS_OPERAND_H

#include "tools/backends.h"
#include "tools/formats/stored.h"

/* Stands beside the sparse formats. */
enum { DENSE = 0 };

typedef enum ownership { BORROWED, FROM_MALLOC, FROM_LIBRARY } ownership;

/* One of the two descriptors is zeroed. */
typedef struct operand {
    ketla_matrix dense;
    ketla_sparse sparse;
    ownership owner;
} operand;

static inline bool operand_is_sparse(const operand *a) {
    return a->sparse.format != DENSE;
}

operand operand_borrow(const stored_matrix *file);

/* Holds the type and the extents; its data is of no use. */
ketla_matrix operand_shape(const operand *a);

int64_t operand_entries(const operand *a);

/* Makes an output in the backend's memory. The call that writes a sparse one allocates it. */
bool operand_create(const backend *where, const char *name, ketla_sparse_format format,
                    const ketla_matrix *shape, operand *result, failure *why);

/* target = source, in the target's form. A dense source loses its zeros to a sparse target. */
ketla_status operand_copy(ketla_context *context, const operand *source, operand *target);

/* Moves a to the host, unless it is there, and makes it dense if asked to. */
bool operand_fetch(const backend *where, const char *name, bool dense, operand *a, failure *why);

/* Takes a zeroed operand too. */
void operand_free(ketla_context *context, operand *a);

/* The Frobenius norm. A sparse matrix has no repeats. */
ketla_status operand_norm(ketla_context *context, const operand *a, double *norm);

/* y = a x + beta y. */
ketla_status operand_apply(ketla_context *context, const operand *a, const ketla_matrix *x,
                           double beta, const ketla_matrix *y);

#endif
