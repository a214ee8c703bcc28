#include "bench/sparse/scores.h"

#include "bench/vendor.h"

#include <float.h>
#include <math.h>
#include <omp.h>
#include <string.h>

/* A product may be larger than the host's memory, so it is fetched in blocks of about this size. */
enum { BLOCK_ENTRIES = 8 << 20 };

static const accuracy_score WRONG_PATTERN = {INFINITY, "pattern"};

typedef struct reference_sum {
    double re, im, moduli, terms;
} reference_sum;

static inline void add_product(reference_sum *sum, ketla_scalar a, ketla_scalar b) {
    double re = a.re * b.re - a.im * b.im, im = a.re * b.im + a.im * b.re;
    sum->re += re;
    sum->im += im;
    sum->moduli += fabs(re) + fabs(im);
    sum->terms++;
}

/* The larger of `worst` and the value's error over its bound, which allows for underflow. */
static inline double worse_ratio(double worst, ketla_dtype dtype, reference_sum sum,
                                 ketla_scalar value) {
    double error = fabs(value.re - sum.re) + fabs(value.im - sum.im);
    double unit = sum.terms * (is_single(dtype) ? FLT_EPSILON * sum.moduli + FLT_MIN
                                                : DBL_EPSILON * sum.moduli + DBL_MIN);
    double ratio = error == 0 ? 0 : error / unit;
    if (isnan(ratio)) {
        return INFINITY;
    }
    return ratio > worst ? ratio : worst;
}

/* Rows of a product under test. */
typedef struct product_block {
    ketla_sparse a, b;
    ketla_sparse c; /* all offsets, but only the entries from `first` on */
    int32_t first;
    int64_t longest_row;
    int32_t *places;     /* for each thread and column: 1 + its latest entry in c */
    reference_sum *sums; /* for each thread and entry of a row */
} product_block;

/* False unless the row is sorted, each product has an entry, and each entry has a product. */
static bool check_row(const product_block *block, int64_t row, double *worst) {
    ketla_sparse a = block->a, b = block->b, c = block->c;
    const int32_t *a_offsets = a.offsets, *b_offsets = b.offsets, *c_offsets = c.offsets;
    const int32_t *a_cols = a.col_indices, *b_cols = b.col_indices;
    int32_t start = c_offsets[row], length = c_offsets[row + 1] - start;
    const int32_t *cols = (const int32_t *)c.col_indices + (start - block->first);
    int32_t *places = block->places + omp_get_thread_num() * c.cols;
    reference_sum *sums = block->sums + omp_get_thread_num() * block->longest_row;
    for (int32_t k = 0; k < length; k++) {
        if (cols[k] <= (k > 0 ? cols[k - 1] : -1) || cols[k] >= c.cols) {
            return false;
        }
        places[cols[k]] = 1 + start + k;
        sums[k] = (reference_sum){0};
    }
    for (int32_t p = a_offsets[row]; p < a_offsets[row + 1]; p++) {
        ketla_scalar factor = value_at(a.dtype, a.values, p);
        for (int32_t q = b_offsets[a_cols[p]]; q < b_offsets[a_cols[p] + 1]; q++) {
            int32_t k = places[b_cols[q]] - 1 - start;
            if (k < 0 || k >= length) {
                return false;
            }
            add_product(&sums[k], factor, value_at(b.dtype, b.values, q));
        }
    }
    for (int32_t k = 0; k < length; k++) {
        if (sums[k].terms == 0) {
            return false;
        }
        ketla_scalar value = value_at(c.dtype, c.values, start - block->first + k);
        *worst = worse_ratio(*worst, c.dtype, sums[k], value);
    }
    return true;
}

static bool check_rows(const product_block *block, int64_t begin, int64_t end, double *worst) {
    bool right = true;
    double ratio = *worst;
#pragma omp parallel for schedule(dynamic, (end - begin) / 256 + 1) reduction(&& : right)          \
    reduction(max : ratio)
    for (int64_t row = begin; row < end; row++) {
        right = right && check_row(block, row, &ratio);
    }
    *worst = ratio;
    return right;
}

static bool has_form(ketla_sparse c, ketla_dtype dtype, int64_t rows, int64_t cols) {
    return c.format == KETLA_CSR && c.dtype == dtype && c.rows == rows && c.cols == cols &&
           c.offset_bits == 32 && c.index_bits == 32 && c.base == 0;
}

/* -1 if the offsets do not climb from 0 to the count. */
static int64_t longest_row(const int32_t *offsets, int64_t rows, int64_t count) {
    int64_t longest = 0;
    for (int64_t i = 0; i < rows; i++) {
        if (offsets[i + 1] < offsets[i]) {
            return -1;
        }
        longest = larger(longest, (int64_t)offsets[i + 1] - offsets[i]);
    }
    return offsets[0] == 0 && offsets[rows] == count ? longest : -1;
}

accuracy_score score_spgemm(bench_rig *rig, ketla_sparse a, ketla_sparse b, ketla_sparse c,
                            int64_t rows) {
    if (!has_form(c, a.dtype, a.rows, b.cols)) {
        return WRONG_PATTERN;
    }
    int64_t room = smaller(c.count, larger(BLOCK_ENTRIES, c.cols));
    product_block block = {.a = a, .b = b, .c = host_csr(rig, c.dtype, c.rows, c.cols, room)};
    download_offsets(rig, c, block.c);
    const int32_t *offsets = block.c.offsets;
    block.longest_row = longest_row(offsets, c.rows, c.count);
    if (block.longest_row < 0 || block.longest_row > c.cols) {
        return WRONG_PATTERN;
    }
    int64_t threads = omp_get_max_threads();
    block.places = rig_host(rig, threads * c.cols * (int64_t)sizeof *block.places);
    block.sums = rig_host(rig, threads * block.longest_row * (int64_t)sizeof *block.sums);
    accuracy_score score = {0, "entry"};
    for (int64_t begin = 0, end = 0; begin < rows; begin = end) {
        block.first = offsets[begin];
        while (end < rows && offsets[end + 1] - block.first <= room) {
            end++;
        }
        download_entries(rig, c, block.first, offsets[end] - block.first, block.c);
        if (!check_rows(&block, begin, end, &score.ratio)) {
            return WRONG_PATTERN;
        }
    }
    return score;
}

/* The same layout, on the host. */
static ketla_matrix downloaded(bench_rig *rig, ketla_matrix a) {
    ketla_matrix stored = a, copy = a;
    stored.rows = a.rows * a.cols;
    stored.cols = stored.row_stride = 1;
    stored.col_stride = stored.rows;
    copy.data = rig_host(rig, matrix_bytes(a));
    rig->vendor->copy(rig, stored, ketla_vector(a.dtype, copy.data, stored.rows));
    return copy;
}

static inline ketla_scalar entry_at(const ketla_matrix *a, int64_t row, int64_t col) {
    return value_at(a->dtype, a->data, row * a->row_stride + col * a->col_stride);
}

accuracy_score score_spmm(bench_rig *rig, ketla_sparse a, ketla_matrix x, ketla_matrix y) {
    ketla_matrix host_x = downloaded(rig, x), host_y = downloaded(rig, y);
    const int32_t *offsets = a.offsets, *cols = a.col_indices;
    double worst = 0;
#pragma omp parallel for schedule(dynamic, 1024) reduction(max : worst)
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < y.cols; j++) {
            reference_sum sum = {0};
            for (int32_t p = offsets[i]; p < offsets[i + 1]; p++) {
                add_product(&sum, value_at(a.dtype, a.values, p), entry_at(&host_x, cols[p], j));
            }
            worst = worse_ratio(worst, a.dtype, sum, entry_at(&host_y, i, j));
        }
    }
    return (accuracy_score){worst, "entry"};
}

accuracy_score score_exact(bench_rig *rig, ketla_sparse expected, ketla_sparse result) {
    int64_t rows = expected.rows, count = expected.count;
    if (!has_form(result, expected.dtype, rows, expected.cols) || result.count != count) {
        return WRONG_PATTERN;
    }
    ketla_sparse found = host_csr(rig, expected.dtype, rows, expected.cols, count);
    download_offsets(rig, result, found);
    download_entries(rig, result, 0, count, found);
    if (memcmp(found.offsets, expected.offsets, (rows + 1) * sizeof(int32_t)) != 0 ||
        memcmp(found.col_indices, expected.col_indices, count * sizeof(int32_t)) != 0) {
        return WRONG_PATTERN;
    }
    bool same = memcmp(found.values, expected.values, count * ketla_dtype_size(found.dtype)) == 0;
    return (accuracy_score){same ? 0 : INFINITY, "entry"};
}
