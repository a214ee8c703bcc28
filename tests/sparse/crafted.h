/* Products whose rows have chosen sizes, to reach each of a backend's SpGEMM kernels and the steps
 * between them. Their values are small integers, so that one lost term shows. */
#ifndef KETLA_TESTS_SPARSE_CRAFTED_H
#define KETLA_TESTS_SPARSE_CRAFTED_H

#include "tests/sparse/checked.h"

typedef struct row_size {
    int64_t products, entries;
    int64_t length; /* of a's row; 0 for a few dozen products to each of its entries */
} row_size;

/* Where a row of the product has its entries. */
typedef enum column_spread {
    ADJACENT,
    SCATTERED,
    COLLIDING,    /* at multiples of the largest power of two that leaves room */
    WINDOW_EDGES, /* around the multiples of WINDOW_COLUMNS, and at both ends */
} column_spread;

enum { WINDOW_COLUMNS = 1 << 18, NARROW_COLUMNS = 24001, WIDE_COLUMNS = 5 * WINDOW_COLUMNS + 77 };

/* Unless it is compressible, b is given enough other entries that its columns are used as they are.
 */
typedef struct column_range {
    int64_t cols;
    column_spread spread;
    bool compressible;
} column_range;

/* Sizes of a row at which a backend may change kernel. */
enum { STEP_COUNT = 15 };
extern const int64_t row_steps[STEP_COUNT];

known_product crafted_product(ketla_dtype dtype, column_range range, const row_size *rows,
                              int count);

/* Rows whose products, or whose entries, are on either side of a step. Gives their number. */
enum { MAX_ROWS_AT_STEP = 8 };
int rows_at_step(int64_t step, row_size *rows);

/* By our own kernels, with and without repeatable sums, from CSR in the backend's memory. */
void check_crafted(ketla_dtype dtype, known_product known);

/* The same for 3100 rows at the step and as many just over it: too many to share a class with
 * others. With `merging`, each entry is a sum of two products. */
void check_crowded_step(ketla_dtype dtype, column_range range, int64_t step, bool merging);

/* The same for so many copies of rows that one thread can merge, and of rows that are just too
 * long for that in a, in their products or in their entries. */
void check_short_rows(ketla_dtype dtype, column_range range, int64_t copies);

#endif
