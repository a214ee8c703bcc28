#include "bench/sparse/csr.h"

#include "bench/vendor.h"

static void check_extents(bench_rig *rig, int64_t rows, int64_t cols, int64_t count) {
    if (larger(larger(rows, cols), count) >= INT32_MAX) {
        rig_fail(rig, "%lld x %lld with %lld entries is too large for 32-bit indices",
                 (long long)rows, (long long)cols, (long long)count);
    }
}

static int32_t *host_integers(bench_rig *rig, int64_t count) {
    return rig_host(rig, count * (int64_t)sizeof(int32_t));
}

ketla_sparse host_csr(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols,
                      int64_t count) {
    check_extents(rig, rows, cols, count);
    return ketla_csr(dtype, rows, cols, count, 32, host_integers(rig, rows + 1),
                     host_integers(rig, count), rig_host(rig, count * ketla_dtype_size(dtype)));
}

ketla_sparse host_coo(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols,
                      int64_t count) {
    check_extents(rig, rows, cols, count);
    return ketla_coo(dtype, rows, cols, count, 32, host_integers(rig, count),
                     host_integers(rig, count), rig_host(rig, count * ketla_dtype_size(dtype)));
}

static void *zeroed_array(bench_rig *rig, ketla_dtype dtype, int64_t count) {
    ketla_matrix array = rig_matrix(rig, dtype, larger(count, 1), 1);
    rig_check(rig, ketla_fill(rig->context, ketla_real(0), &array));
    return array.data;
}

/* Here and below, integers travel as f32, which has their size. */
ketla_sparse rig_csr(bench_rig *rig, ketla_dtype dtype, int64_t rows, int64_t cols, int64_t count) {
    check_extents(rig, rows, cols, count);
    ketla_sparse a =
        ketla_csr(dtype, rows, cols, count, 32, zeroed_array(rig, KETLA_F32, rows + 1),
                  zeroed_array(rig, KETLA_F32, count), zeroed_array(rig, dtype, count));
    return rig->info.space == KETLA_DEVICE ? ketla_sparse_on_device(a, rig->info.device) : a;
}

/* One side is on the host, so the copy waits. */
static void copy_array(bench_rig *rig, ketla_dtype dtype, const void *source, int64_t first,
                       int64_t count, void *target) {
    if (count > 0) {
        const char *start = (const char *)source + first * ketla_dtype_size(dtype);
        rig->vendor->copy(rig, ketla_vector(dtype, start, count),
                          ketla_vector(dtype, target, count));
    }
}

void download_offsets(bench_rig *rig, ketla_sparse source, ketla_sparse target) {
    copy_array(rig, KETLA_F32, source.offsets, 0, source.rows + 1, target.offsets);
}

void download_entries(bench_rig *rig, ketla_sparse source, int64_t first, int64_t count,
                      ketla_sparse target) {
    copy_array(rig, KETLA_F32, source.col_indices, first, count, target.col_indices);
    copy_array(rig, source.dtype, source.values, first, count, target.values);
}

ketla_sparse uploaded(bench_rig *rig, ketla_sparse a) {
    ketla_sparse copy = rig_csr(rig, a.dtype, a.rows, a.cols, a.count);
    copy_array(rig, KETLA_F32, a.offsets, 0, a.rows + 1, copy.offsets);
    copy_array(rig, KETLA_F32, a.col_indices, 0, a.count, copy.col_indices);
    copy_array(rig, a.dtype, a.values, 0, a.count, copy.values);
    return copy;
}

/* The transpose of COO, as CSR, by a counting sort that keeps the order within each column. */
static ketla_sparse grouped_by_column(bench_rig *rig, ketla_sparse coo) {
    ketla_sparse result = host_csr(rig, coo.dtype, coo.cols, coo.rows, coo.count);
    const int32_t *rows = coo.row_indices, *cols = coo.col_indices;
    int32_t *offsets = result.offsets, *indices = result.col_indices;
    for (int64_t p = 0; p < coo.count; p++) {
        offsets[cols[p]]++;
    }
    for (int64_t j = 0; j < coo.cols; j++) {
        offsets[j + 1] += offsets[j];
    }
    for (int64_t p = coo.count - 1; p >= 0; p--) {
        int32_t place = --offsets[cols[p]];
        indices[place] = rows[p];
        set_value(coo.dtype, result.values, place, value_at(coo.dtype, coo.values, p));
    }
    return result;
}

ketla_sparse transpose_of(bench_rig *rig, ketla_sparse a) {
    const int32_t *offsets = a.offsets;
    int32_t *rows = host_integers(rig, a.count);
    for (int32_t i = 0; i < a.rows; i++) {
        for (int32_t p = offsets[i]; p < offsets[i + 1]; p++) {
            rows[p] = i;
        }
    }
    return grouped_by_column(
        rig, ketla_coo(a.dtype, a.rows, a.cols, a.count, 32, rows, a.col_indices, a.values));
}

ketla_sparse csr_from_coo(bench_rig *rig, ketla_sparse coo) {
    ketla_sparse a = transpose_of(rig, grouped_by_column(rig, coo));
    int32_t *offsets = a.offsets, *cols = a.col_indices;
    int32_t kept = 0, p = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        while (p < offsets[i + 1]) {
            ketla_scalar sum = {0, 0};
            for (cols[kept] = cols[p]; p < offsets[i + 1] && cols[p] == cols[kept]; p++) {
                ketla_scalar term = value_at(a.dtype, a.values, p);
                sum = ketla_complex(sum.re + term.re, sum.im + term.im);
            }
            set_value(a.dtype, a.values, kept++, sum);
        }
        offsets[i + 1] = kept;
    }
    a.count = a.capacity = kept;
    return a;
}

ketla_sparse conjugate_of(bench_rig *rig, ketla_sparse a) {
    ketla_sparse result = a;
    result.values = rig_host(rig, a.count * ketla_dtype_size(a.dtype));
    for (int64_t p = 0; p < a.count; p++) {
        ketla_scalar value = value_at(a.dtype, a.values, p);
        set_value(a.dtype, result.values, p, ketla_complex(value.re, -value.im));
    }
    return result;
}

int64_t count_products(ketla_sparse a, ketla_sparse b) {
    const int32_t *cols = a.col_indices, *offsets = b.offsets;
    int64_t products = 0;
#pragma omp parallel for reduction(+ : products)
    for (int64_t p = 0; p < a.count; p++) {
        products += offsets[cols[p] + 1] - offsets[cols[p]];
    }
    return products;
}
