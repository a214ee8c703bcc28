#include "tests/tensor/host_tensor.h"

#include <stdio.h>

const int32_t *labels_of(const char *term) {
    int32_t *labels = case_allocate((int64_t)strlen(term), sizeof *labels);
    for (size_t i = 0; term[i] != '\0'; i++) {
        labels[i] = (unsigned char)term[i];
    }
    return labels;
}

const int64_t *shape_of(const alphabet *letters, const char *term) {
    int64_t *shape = case_allocate((int64_t)strlen(term), sizeof *shape);
    for (size_t i = 0; term[i] != '\0'; i++) {
        shape[i] = letters->extents[(unsigned char)term[i]];
    }
    return shape;
}

bool next_index(int64_t modes, const int64_t *shape, int64_t *index) {
    for (int64_t i = modes - 1; i >= 0; i--) {
        if (++index[i] < shape[i]) {
            return true;
        }
        index[i] = 0;
    }
    return false;
}

static int64_t entries_of(int64_t modes, const int64_t *shape) {
    int64_t entries = 1;
    for (int64_t i = 0; i < modes; i++) {
        entries *= shape[i];
    }
    return entries;
}

static int64_t stride_of(host_tensor a, int64_t mode) {
    return entries_of(a.modes - mode - 1, a.shape + mode + 1);
}

int64_t *offsets_of(host_tensor a, const int64_t *strides) {
    int64_t *offsets = case_allocate(entries_of(a.modes, a.shape), sizeof *offsets);
    int64_t known = smaller(entries_of(a.modes, a.shape), 1);
    for (int64_t i = a.modes - 1; i >= 0; known *= a.shape[i--]) {
        for (int64_t k = known; k < known * a.shape[i]; k++) {
            offsets[k] = offsets[k - known] + strides[i];
        }
    }
    return offsets;
}

host_tensor constant_tensor(double complex value, int64_t modes, const int64_t *shape) {
    int64_t *copy = case_allocate(modes, sizeof *copy);
    for (int64_t i = 0; i < modes; i++) {
        copy[i] = shape[i];
    }
    return (host_tensor){modes, copy, host_constant(entries_of(modes, shape), 1, value), 0};
}

host_tensor sample_tensor(ketla_dtype dtype, int64_t modes, const int64_t *shape) {
    host_tensor a = constant_tensor(0, modes, shape);
    for (int64_t i = 0; i < a.values.rows; i++) {
        double re = 2 * sample_uniform() - 1;
        a.values.data[i] = complex_of(re, 2 * sample_uniform() - 1);
    }
    a.values = host_rounded(a.values, dtype);
    return a;
}

host_tensor sample_term(ketla_dtype dtype, const alphabet *letters, const char *term) {
    return sample_tensor(dtype, (int64_t)strlen(term), shape_of(letters, term));
}

int32_t *sample_order(int64_t modes) {
    int32_t *order = case_allocate(modes, sizeof *order);
    for (int32_t i = 0; i < modes; i++) {
        int64_t other = sample_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

char *shuffled(const char *term) {
    int64_t length = (int64_t)strlen(term);
    const int32_t *order = sample_order(length);
    char *result = case_allocate(length + 1, 1);
    for (int64_t i = 0; i < length; i++) {
        result[i] = term[order[i]];
    }
    return result;
}

ketla_scalar sample_factor(ketla_dtype dtype) {
    static const ketla_scalar factors[] = {{0, 0},   {1, 0},     {1, 0},      {-2, 0},
                                           {1, 0.5}, {0.75, -1}, {-0.5, 1.5}, {0, 1}};
    ketla_scalar factor = factors[sample_below(COUNT_OF(factors))];
    return ketla_dtype_is_complex(dtype) ? factor : ketla_real(factor.re);
}

static host_tensor gathered(host_tensor a, const int64_t *shape, const int64_t *strides) {
    host_tensor result = constant_tensor(0, a.modes, shape);
    const int64_t *offsets = offsets_of(result, strides);
    for (int64_t i = 0; i < result.values.rows; i++) {
        result.values.data[i] = a.values.data[offsets[i]];
    }
    result.bulk = a.bulk;
    return result;
}

host_tensor permuted_tensor(host_tensor a, const int32_t *order) {
    int64_t shape[KETLA_MAX_MODES] = {0};
    int64_t strides[KETLA_MAX_MODES] = {0};
    for (int64_t i = 0; i < a.modes; i++) {
        shape[i] = a.shape[order[i]];
        strides[i] = stride_of(a, order[i]);
    }
    return gathered(a, shape, strides);
}

host_tensor conjugated_tensor(host_tensor a) {
    a.values.data = host_adjoint(a.values).data;
    return a;
}

host_tensor repeated_tensor(host_tensor a, int64_t mode) {
    int64_t strides[KETLA_MAX_MODES] = {0};
    for (int64_t i = 0; i < a.modes; i++) {
        strides[i] = i == mode ? 0 : stride_of(a, i);
    }
    return gathered(a, a.shape, strides);
}

host_tensor tensor_sum(ketla_scalar alpha, host_tensor x, ketla_scalar beta, host_tensor y) {
    double complex first = complex_of(alpha.re, alpha.im);
    double complex second = complex_of(beta.re, beta.im);
    if (first != 1 || second != 0) {
        x.bulk = cabs(first) * fmax(x.bulk, host_norm_max(x.values)) +
                 cabs(second) * fmax(y.bulk, host_norm_max(y.values));
        x.values = host_sum(first, x.values, second, y.values);
    }
    return x;
}

enum { MOST_TERMS = 16, MOST_LOOPS = 32 };

/* The labels of the output come first, so each of its entries is summed in one go. */
typedef struct loop_nest {
    char labels[MOST_LOOPS + 1];
    int64_t extents[MOST_LOOPS], strides[MOST_TERMS][MOST_LOOPS];
    int64_t loops, terms;
} loop_nest;

static loop_nest read_loops(const char *equation, const host_tensor *tensors) {
    loop_nest nest = {.terms = 1};
    nest.loops = snprintf(nest.labels, sizeof nest.labels, "%s", strchr(equation, '>') + 1);
    for (int64_t mode = 0; *equation != '-'; equation++) {
        if (*equation == ',') {
            nest.terms++;
            mode = 0;
            continue;
        }
        if (strchr(nest.labels, *equation) == NULL) {
            nest.labels[nest.loops++] = *equation;
        }
        int64_t loop = strchr(nest.labels, *equation) - nest.labels;
        nest.extents[loop] = tensors[nest.terms - 1].shape[mode];
        nest.strides[nest.terms - 1][loop] += stride_of(tensors[nest.terms - 1], mode++);
    }
    return nest;
}

host_tensor host_einsum(const char *equation, const host_tensor *tensors) {
    loop_nest nest = read_loops(equation, tensors);
    host_tensor c = constant_tensor(0, (int64_t)strlen(strchr(equation, '>') + 1), nest.extents);
    host_tensor inner = {nest.loops - c.modes, .shape = nest.extents + c.modes};
    const int64_t *starts[MOST_TERMS];
    const int64_t *steps[MOST_TERMS];
    const int64_t terms = nest.terms;
    for (int64_t t = 0; t < terms; t++) {
        starts[t] = offsets_of(c, nest.strides[t]);
        steps[t] = offsets_of(inner, nest.strides[t] + c.modes);
    }
    int64_t length = entries_of(inner.modes, inner.shape);
    for (int64_t i = 0; i < c.values.rows; i++) {
        double bulk = 0;
        for (int64_t k = 0; k < length; k++) {
            double complex product = 1;
            for (int64_t t = 0; t < terms; t++) {
                product *= tensors[t].values.data[starts[t][i] + steps[t][k]];
            }
            c.values.data[i] += product;
            bulk += fabs(creal(product)) + fabs(cimag(product));
        }
        c.bulk = fmax(c.bulk, bulk);
    }
    return c;
}

host_matrix unfolded(host_tensor a, const char *labels, const char *rows, const char *cols) {
    char equation[3 * MOST_LOOPS];
    (void)snprintf(equation, sizeof equation, "%s->%s%s", labels, cols, rows);
    host_tensor moved = host_einsum(equation, &a);
    int64_t first = (int64_t)strlen(cols);
    return (host_matrix){entries_of(a.modes - first, moved.shape + first),
                         entries_of(first, moved.shape), moved.values.data};
}

void check_tensor(ketla_dtype dtype, host_tensor actual, host_tensor expected) {
    bool alike = CHECK_EQUAL(actual.modes, expected.modes);
    for (int64_t i = 0; i < actual.modes && alike; i++) {
        alike = CHECK_EQUAL(actual.shape[i], expected.shape[i]);
    }
    if (alike && !host_equal(actual.values, expected.values)) {
        check_close("the tensor", actual.values, expected.values,
                    30 * epsilon_of(dtype) * expected.bulk);
    }
}
