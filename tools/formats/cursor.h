/* Steps through the entries of a host CSR or COO matrix that counts from 0, as they are stored. */
#ifndef KETLA_TOOLS_FORMATS_CURSOR_H
#define KETLA_TOOLS_FORMATS_CURSOR_H

#include "tools/formats/array.h"

/* Starts zeroed but for the matrix, before the first entry. */
typedef struct cursor {
    const ketla_sparse *matrix;
    int64_t passed; /* the entries seen so far */
    int64_t row, col;
    ketla_scalar value;
} cursor;

/* False if no entry is left. */
bool cursor_next(cursor *at);

#endif
