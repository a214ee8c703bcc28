/* Each random number is a hash of its place, so threads change nothing. */
#include "bench/sparse/inputs.h"

#include "bench/random.h"

#include <math.h>

enum { DRAWS_PER_ROW = 16, LONGEST_ROW = 32 };
enum { PATTERN_SEED = 1, REAL_SEED = 2, IMAGINARY_SEED = 3 };

const char *const sparse_names[SPARSE_KIND_COUNT] = {"stencil5", "stencil27", "random16", "rmat16",
                                                     "heisenberg"};

static void randomize_values(ketla_sparse a) {
#pragma omp parallel for
    for (int64_t p = 0; p < a.count; p++) {
        ketla_scalar value = {2 * uniform(REAL_SEED, p) - 1, 2 * uniform(IMAGINARY_SEED, p) - 1};
        set_value(a.dtype, a.values, p, value);
    }
}

/* Writes a row's columns in ascending order, and gives their count. */
typedef int row_pattern(int32_t size, int32_t row, int32_t *cols);

static int stencil5_row(int32_t size, int32_t row, int32_t *cols) {
    int32_t x = row % size, y = row / size;
    const bool inside[] = {y > 0, x > 0, true, x + 1 < size, y + 1 < size};
    const int32_t steps[] = {-size, -1, 0, 1, size};
    int count = 0;
    for (int k = 0; k < 5; k++) {
        if (inside[k]) {
            cols[count++] = row + steps[k];
        }
    }
    return count;
}

static int stencil27_row(int32_t size, int32_t row, int32_t *cols) {
    int32_t x = row % size, y = row / size % size, z = row / size / size;
    int count = 0;
    for (int64_t k = larger(z - 1, 0); k <= smaller(z + 1, size - 1); k++) {
        for (int64_t j = larger(y - 1, 0); j <= smaller(y + 1, size - 1); j++) {
            for (int64_t i = larger(x - 1, 0); i <= smaller(x + 1, size - 1); i++) {
                cols[count++] = (int32_t)((k * size + j) * size + i);
            }
        }
    }
    return count;
}

/* Adds a column to a sorted row that may have it already, and gives the new count. */
static int insert_column(int32_t *cols, int count, int32_t col) {
    int place = count;
    while (place > 0 && cols[place - 1] > col) {
        place--;
    }
    if (place > 0 && cols[place - 1] == col) {
        return count;
    }
    for (int k = count; k > place; k--) {
        cols[k] = cols[k - 1];
    }
    cols[place] = col;
    return count + 1;
}

static int random_row(int32_t size, int32_t row, int32_t *cols) {
    int count = 0;
    for (int k = 0; k < DRAWS_PER_ROW; k++) {
        double draw = uniform(PATTERN_SEED, (uint64_t)row * DRAWS_PER_ROW + k);
        count = insert_column(cols, count, (int32_t)(draw * size));
    }
    return count;
}

/* A state's bits are its spins. It is coupled to itself, and to each swap of unlike neighbours. */
static int heisenberg_row(int32_t size, int32_t row, int32_t *cols) {
    int count = insert_column(cols, 0, row);
    for (int bond = 0; bond + 1 < size; bond++) {
        if (((row >> bond ^ row >> (bond + 1)) & 1) != 0) {
            count = insert_column(cols, count, row ^ 3 << bond);
        }
    }
    return count;
}

static ketla_sparse make_by_rows(bench_rig *rig, ketla_dtype dtype, int32_t order, int32_t size,
                                 row_pattern *pattern) {
    uint8_t *lengths = rig_host(rig, order);
    int64_t count = 0;
#pragma omp parallel for reduction(+ : count)
    for (int32_t i = 0; i < order; i++) {
        int32_t cols[LONGEST_ROW];
        lengths[i] = (uint8_t)pattern(size, i, cols);
        count += lengths[i];
    }
    ketla_sparse a = host_csr(rig, dtype, order, order, count);
    int32_t *offsets = a.offsets;
    for (int32_t i = 0; i < order; i++) {
        offsets[i + 1] = offsets[i] + lengths[i];
    }
#pragma omp parallel for
    for (int32_t i = 0; i < order; i++) {
        pattern(size, i, (int32_t *)a.col_indices + offsets[i]);
    }
    return a;
}

/* Chakrabarti, Zhan and Faloutsos, "R-MAT: a recursive model for graph mining". A draw picks one
 * quadrant at each level, with the chances 0.57, 0.19, 0.19 and 0.05. */
static ketla_sparse make_rmat(bench_rig *rig, ketla_dtype dtype, int32_t order, int32_t levels) {
    ketla_sparse draws = host_coo(rig, dtype, order, order, (int64_t)order * DRAWS_PER_ROW);
#pragma omp parallel for
    for (int64_t p = 0; p < draws.count; p++) {
        int32_t row = 0, col = 0;
        for (int level = 0; level < levels; level++) {
            double draw = uniform(PATTERN_SEED, p * levels + level);
            int quadrant = (draw >= 0.57) + (draw >= 0.76) + (draw >= 0.95);
            row = 2 * row + quadrant / 2;
            col = 2 * col + quadrant % 2;
        }
        ((int32_t *)draws.row_indices)[p] = row;
        ((int32_t *)draws.col_indices)[p] = col;
    }
    return csr_from_coo(rig, draws);
}

static double order_of(sparse_spec spec) {
    double size = (double)spec.size;
    switch (spec.kind) {
    case SPARSE_STENCIL5:
        return size * size;
    case SPARSE_STENCIL27:
        return size * size * size;
    case SPARSE_RANDOM16:
        return size;
    default:
        return exp2(size);
    }
}

ketla_sparse generate_sparse(bench_rig *rig, sparse_spec spec, ketla_dtype dtype) {
    static row_pattern *const patterns[SPARSE_KIND_COUNT] = {[SPARSE_STENCIL5] = stencil5_row,
                                                             [SPARSE_STENCIL27] = stencil27_row,
                                                             [SPARSE_RANDOM16] = random_row,
                                                             [SPARSE_HEISENBERG] = heisenberg_row};
    if (order_of(spec) >= INT32_MAX) {
        rig_fail(rig, "an order of %.3g is too large for 32-bit indices", order_of(spec));
    }
    int32_t order = (int32_t)order_of(spec), size = (int32_t)spec.size;
    ketla_sparse a = spec.kind == SPARSE_RMAT16
                         ? make_rmat(rig, dtype, order, size)
                         : make_by_rows(rig, dtype, order, size, patterns[spec.kind]);
    randomize_values(a);
    return a;
}
