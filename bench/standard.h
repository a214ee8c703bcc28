/* The standard cases: those that have a target, and some that are only watched. Each list ends with
 * a null name. */
#ifndef KETLA_BENCH_STANDARD_H
#define KETLA_BENCH_STANDARD_H

#include "ketla/types.h"

/* Sets of types are masks. */
#define DTYPE_BIT(dtype) (1U << (dtype))

typedef struct standard_case {
    const char *backend; /* null for every backend */
    const char *name;
    unsigned dtypes;
} standard_case;

typedef struct standard_area {
    const char *name;
    const standard_case *cases;
} standard_area;

extern const standard_area standard_areas[];

#endif
