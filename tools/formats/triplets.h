/* A sparse matrix in host memory, as a file holds it: entries in any order, where repeats add up.
 * It takes memory for its entries alone, whatever its extents. */
#ifndef KETLA_TOOLS_FORMATS_TRIPLETS_H
#define KETLA_TOOLS_FORMATS_TRIPLETS_H

#include "tools/formats/array.h"

/* Owns its arrays, which may be null if there are no entries. */
typedef struct triplets {
    int64_t rows, cols;
    int64_t *row_indices, *col_indices; /* from 0 */
    array values;                       /* a column, with a row for each entry */
} triplets;

/* The same arrays, as a host COO matrix with 64-bit indices. */
ketla_sparse triplets_describe(const triplets *list);

/* Takes zeroed triplets too. */
void triplets_free(triplets *list);

/* Changes the type, with the refusals of array_convert(). */
bool triplets_convert(const char *name, ketla_dtype dtype, triplets *list, failure *why);

bool triplets_to_array(const char *name, const triplets *list, array *result, failure *why);

#endif
