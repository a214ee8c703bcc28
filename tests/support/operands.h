/* Operands in any type, layout and memory space. Each lies between guard values and lasts until the
 * current case ends, which checks that no guard and no input has changed. */
#ifndef KETLA_TESTS_OPERANDS_H
#define KETLA_TESTS_OPERANDS_H

#include "ketla/matrix.h"
#include "tests/support/host_matrix.h"

typedef enum operand_layout {
    COLUMN_MAJOR,
    ROW_MAJOR,
    PADDED,     /* a block of a column-major matrix */
    TRANSPOSED, /* the transpose of such a block */
    SLICED,     /* neither stride is 1 */
    REVERSED,   /* both strides are negative */
    CONJUGATED,
    ADJOINT,
    MISALIGNED, /* aligned to the real type only */
    LAYOUT_COUNT
} operand_layout;

typedef struct setting {
    ketla_dtype dtype;
    operand_layout layout;
    ketla_space space;
    bool mixed; /* each operand takes the next layout, and on a device the other space */
    int step;   /* of the loops below */
} setting;

/* Column-major, in the backend's memory. */
setting plain_setting(ketla_dtype dtype);
setting with_type(setting at, ketla_dtype dtype);
setting with_real_type(setting at);

/* for (setting at = {0}; each_type(&at);) runs its body as a case, for each plain setting.
 * each_setting() goes through every layout and space as well. Neither loop may be left early. */
bool each_type(setting *at);
bool each_setting(setting *at);

/* The values are rounded to the type. An input must not change, and an output starts as NaN. */
const ketla_matrix *input(setting at, host_matrix values);
const ketla_matrix *input_output(setting at, host_matrix values);
const ketla_matrix *output(setting at, int64_t rows, int64_t cols);

/* The present values of an operand made by the functions above. */
host_matrix fetch(const ketla_matrix *operand);

#endif
