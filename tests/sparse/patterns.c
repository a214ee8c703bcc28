#include "tests/sparse/patterns.h"

static double sample_sign(void) {
    return sample_below(2) == 0 ? -1 : 1;
}

static double sample_part(ketla_dtype dtype) {
    double unit = epsilon_of(dtype);
    double modulus = unit * floor((0.25 + 0.75 * sample_uniform()) / unit);
    return sample_sign() * modulus;
}

double complex sample_value(ketla_dtype dtype) {
    double re = sample_part(dtype);
    return complex_of(re, ketla_dtype_is_complex(dtype) ? sample_part(dtype) : 0);
}

static double sample_integer_part(void) {
    static const double parts[] = {-3, -2, -1, 1, 2, 3};
    return parts[sample_below(COUNT_OF(parts))];
}

double complex sample_small_integer(ketla_dtype dtype) {
    double re = sample_integer_part();
    return complex_of(re, ketla_dtype_is_complex(dtype) ? sample_integer_part() : 0);
}

static host_sparse shuffled(host_sparse a) {
    for (int64_t k = a.count - 1; k > 0; k--) {
        int64_t other = sample_below(k + 1);
        host_entry kept = a.entries[k];
        a.entries[k] = a.entries[other];
        a.entries[other] = kept;
    }
    return a;
}

host_sparse sample_sparse(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count) {
    host_sparse a = sparse_empty(rows, cols);
    int64_t row = 0;
    int64_t col = 0;
    for (int64_t k = 0; k < count && rows > 0 && cols > 0; k++) {
        if (k == 0 || sample_below(8) > 0) {
            row = sample_below(rows);
            col = sample_below(cols);
        }
        sparse_append(&a, row, col, sample_value(dtype));
    }
    return shuffled(a);
}

host_sparse sample_banded(ketla_dtype dtype, int64_t order, int64_t width) {
    host_sparse a = sparse_empty(order, order);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t left = sample_below(2 * width + 1); left > 0; left--) {
            int64_t col = (i + order - width + sample_below(2 * width + 1)) % order;
            sparse_append(&a, i, col, sample_value(dtype));
        }
    }
    return shuffled(a);
}

/* The other entries stay near the diagonal, so that the factors of a large matrix stay sparse. */
host_sparse sample_dominant(ketla_dtype dtype, int64_t order, bool hermitian) {
    enum { REACH = 12 };
    host_sparse a = sparse_empty(order, order);
    double *neighbours = case_allocate(order, sizeof *neighbours);
    for (int64_t i = 0; i < order; i++) {
        for (int64_t j = i + 1; j < smaller(order, i + REACH); j += 1 + sample_below(REACH / 2)) {
            double complex value = sample_value(dtype);
            sparse_append(&a, i, j, value);
            if (hermitian || sample_below(2) == 0) {
                sparse_append(&a, j, i, hermitian ? conj(value) : sample_value(dtype));
            }
            neighbours[i]++;
            neighbours[j]++;
        }
        sparse_append(&a, i, i, 1 + 1.5 * neighbours[i]);
    }
    return shuffled(a);
}

host_sparse sample_uneven(ketla_dtype dtype, int64_t count) {
    enum { COLS = 9000, EMPTY_RUN = 4200, SHORT_RUN = 400 };
    const int64_t lengths[] = {2047, 2048, 2049, COLS, 4096, 300};
    host_sparse a = sparse_empty(EMPTY_RUN, COLS);
    for (int round = 0; a.count < count; round++) {
        for (int i = 0; i <= round % 2 * SHORT_RUN; i++, a.rows++) {
            int64_t length = i == 0 ? lengths[round % COUNT_OF(lengths)] : sample_below(40);
            int64_t first = sample_below(COLS - length + 1);
            for (int64_t k = 0; k < length; k++) {
                sparse_append(&a, a.rows, first + k, sample_small_integer(dtype));
            }
        }
        a.rows += round == 4 ? EMPTY_RUN : 0;
    }
    a.rows += EMPTY_RUN;
    return a;
}

host_sparse with_values(host_sparse a, ketla_dtype dtype, double complex (*source)(ketla_dtype)) {
    host_sparse renewed = sparse_empty(a.rows, a.cols);
    for (int64_t k = 0; k < a.count; k++) {
        sparse_append(&renewed, a.entries[k].row, a.entries[k].col, source(dtype));
    }
    return renewed;
}

host_matrix sample_integer_matrix(ketla_dtype dtype, int64_t rows, int64_t cols) {
    host_matrix a = host_zeros(rows, cols);
    for (int64_t i = 0; i < rows * cols; i++) {
        a.data[i] = sample_small_integer(dtype);
    }
    return a;
}

host_sparse arrow_matrix(int64_t order) {
    host_sparse a = sparse_identity(order);
    for (int64_t i = 1; i < order; i++) {
        sparse_append(&a, 0, i, 1);
        sparse_append(&a, i, 0, 1);
    }
    return shuffled(a);
}
