/* Plain reference tensors, in complex double precision. They use nothing of the library, and last
 * until the current case ends. */
#ifndef KETLA_TESTS_TENSOR_HOST_TENSOR_H
#define KETLA_TESTS_TENSOR_HOST_TENSOR_H

#include "tests/support/support.h"

typedef struct host_tensor {
    int64_t modes;
    const int64_t *shape;
    host_matrix values; /* one column, in row-major order */
    double bulk;        /* the largest sum of the sizes of an entry's terms; 0 for exact entries */
} host_tensor;

/* The two arguments for the modes and the shape. */
#define SHAPE(...)                                                                                 \
    COUNT_OF(((const int64_t[]){__VA_ARGS__})), (const int64_t[]) {                                \
        __VA_ARGS__                                                                                \
    }

/* The extent of each character that is used as a label. */
typedef struct alphabet {
    int64_t extents[128];
} alphabet;

const int32_t *labels_of(const char *term);
const int64_t *shape_of(const alphabet *letters, const char *term);

/* Steps through all indices in row-major order, and gives false after the last. */
bool next_index(int64_t modes, const int64_t *shape, int64_t *index);

/* For each entry in row-major order, the sum of its indices times the strides. */
int64_t *offsets_of(host_tensor a, const int64_t *strides);

host_tensor constant_tensor(double complex value, int64_t modes, const int64_t *shape);
host_tensor sample_tensor(ketla_dtype dtype, int64_t modes, const int64_t *shape);
host_tensor sample_term(ketla_dtype dtype, const alphabet *letters, const char *term);
int32_t *sample_order(int64_t modes);
char *shuffled(const char *term);

/* Often 0 or 1, and exact in every type. */
ketla_scalar sample_factor(ketla_dtype dtype);

host_tensor permuted_tensor(host_tensor a, const int32_t *order);
host_tensor conjugated_tensor(host_tensor a);

/* a's first slice along a mode, in the place of every other. */
host_tensor repeated_tensor(host_tensor a, int64_t mode);

/* alpha x + beta y. */
host_tensor tensor_sum(ketla_scalar alpha, host_tensor x, ketla_scalar beta, host_tensor y);

/* One loop over all labels. The equation has "->", and neither spaces nor "...". */
host_tensor host_einsum(const char *equation, const host_tensor *tensors);

/* The matrix whose rows and columns are those of a's labels, each in row-major order. */
host_matrix unfolded(host_tensor a, const char *labels, const char *rows, const char *cols);

/* The shapes are equal, and the entries differ by at most 30 epsilon times the expected bulk. */
void check_tensor(ketla_dtype dtype, host_tensor actual, host_tensor expected);

#endif
