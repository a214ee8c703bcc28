/* A matrix as a list of entries in any order, where repeats add up. */
#ifndef KETLA_TOOLS_FORMATS_TRIPLETS_H
#define KETLA_TOOLS_FORMATS_TRIPLETS_H

#include "tools/formats/array.h"
#include "tools/formats/input.h"

typedef struct triplet {
    int64_t row, col; /* from 0 */
    ketla_scalar value;
} triplet;

typedef struct triplets {
    ketla_dtype dtype;
    int64_t rows, cols;
    buffer entries; /* of triplet; owned */
} triplets;

bool triplets_to_array(const char *name, const triplets *list, array *result, failure *why);

#endif
