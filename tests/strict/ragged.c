/* The ragged slots that copy and multiply. Like CUDA's, they compute in double precision and round
 * each output once. */
#include "tests/strict/strict.h"

/* These are the sizes of the lists' items in backends/cuda/ragged/. */
enum { COPY_BYTES = 96, PRODUCT_BYTES = 88, SUM_BYTES = 72 };

static void *take_doubles(kt_lane *inner, int64_t entries) {
    return inner->workspace(inner, KETLA_HOST, kt_bytes(KETLA_C128, entries, 1));
}

static ketla_matrix widen_into(kt_lane *inner, ketla_matrix a, void *room) {
    ketla_matrix copy = ketla_col_major(kt_double_of(a.dtype), room, a.rows, a.cols);
    kt_cpu_backend.elements->copy(inner, KT_ALL, 1, a, copy);
    return copy;
}

static void copy_block(kt_lane *inner, const kt_block_copy *copy, void *room) {
    ketla_matrix source = USABLE(STRICT_STRIDED, copy->source);
    ketla_matrix target = USABLE(STRICT_STRIDED, copy->target);
    EXPECT(source.rows == target.rows && source.cols == target.cols);
    EXPECT(ketla_dtype_is_complex(target.dtype) || !ketla_dtype_is_complex(source.dtype));
    if (copy->factors == NULL) {
        kt_cpu_backend.elements->copy(inner, KT_ALL, 1, source, target);
        return;
    }
    const double *factors = strict_alias(copy->factors, kt_bytes(KETLA_F64, source.cols, 1));
    EXPECT(factors != NULL);
    for (int64_t j = 0; j < source.cols; j++) {
        kt_cpu_backend.elements->copy(inner, KT_ALL, factors[j],
                                      widen_into(inner, kt_columns(source, j, 1), room),
                                      kt_columns(target, j, 1));
    }
}

static void copy_blocks(kt_lane *lane, const kt_block_copy *copies, int64_t count) {
    EXPECT(count > 0);
    kt_lane *inner = strict_begin(lane);
    int64_t longest = 0;
    for (int64_t i = 0; i < count; i++) {
        longest = kt_max(longest, copies[i].source.rows);
    }
    void *room = take_doubles(inner, longest);
    strict_upload_list(lane, count * COPY_BYTES);
    for (int64_t i = 0; i < count && lane->status == KETLA_OK; i++) {
        copy_block(inner, &copies[i], room);
        ketla_strict_controls()->counts.copied_blocks++;
    }
}

/* Returns the entries of an output, and of the two factors of its largest product. */
static int64_t room_for_sum(const ketla_ragged_product *products, kt_block_sum sum) {
    int64_t longest = 0;
    for (int64_t i = sum.first; i < sum.end; i++) {
        longest = kt_max(longest, products[i].a.cols);
    }
    return sum.c.rows * sum.c.cols + (sum.c.rows + sum.c.cols) * longest;
}

static void add_products(kt_lane *inner, const ketla_ragged_product *products, ketla_scalar beta,
                         kt_block_sum sum, char *room) {
    ketla_matrix c = USABLE(STRICT_STRIDED, sum.c);
    ketla_matrix total = widen_into(inner, c, room);
    kt_cpu_backend.elements->axpby(inner, ketla_real(0), total, beta, total);
    char *left = room + kt_bytes(total.dtype, c.rows, c.cols);
    for (int64_t i = sum.first; i < sum.end; i++) {
        ketla_matrix a = USABLE(STRICT_STRIDED, products[i].a);
        ketla_matrix b = USABLE(STRICT_STRIDED, products[i].b);
        EXPECT(strict_has_shape(a, c.dtype, c.rows, b.rows));
        EXPECT(strict_has_shape(b, c.dtype, a.cols, c.cols) && !kt_is_zero(products[i].alpha));
        char *right = left + kt_bytes(total.dtype, a.rows, a.cols);
        kt_cpu_backend.blas->gemm(inner, products[i].alpha, widen_into(inner, a, left),
                                  widen_into(inner, b, right), ketla_real(1), total);
        ketla_strict_controls()->counts.multiplied_blocks++;
    }
    kt_cpu_backend.elements->copy(inner, KT_ALL, 1, total, c);
}

static void multiply_blocks(kt_lane *lane, const ketla_ragged_product *products,
                            int64_t product_count, ketla_scalar beta, const kt_block_sum *sums,
                            int64_t count) {
    EXPECT(count > 0);
    kt_lane *inner = strict_begin(lane);
    int64_t entries = 0;
    for (int64_t t = 0; t < count; t++) {
        EXPECT(0 <= sums[t].first && sums[t].first <= sums[t].end && sums[t].end <= product_count);
        EXPECT(sums[t].c.dtype == sums[0].c.dtype);
        entries = kt_max(entries, room_for_sum(products, sums[t]));
    }
    char *room = take_doubles(inner, entries);
    strict_upload_list(lane, product_count * PRODUCT_BYTES + count * SUM_BYTES);
    for (int64_t t = 0; t < count && lane->status == KETLA_OK; t++) {
        add_products(inner, products, beta, sums[t], room);
    }
}

const kt_ragged_table strict_ragged = {
    .takes = strict_takes_block,
    .factor = strict_factor_blocks,
    .copy = copy_blocks,
    .multiply = multiply_blocks,
    .reduction_bytes = strict_reduction_bytes,
    .reduce = strict_reduce_blocks,
    .expand = strict_expand_blocks,
};
