/* A program's products. A target lies by rows, so BLAS is given c^T = b^T a^T. */
#include "backends/cpu/program/records.h"
#include "backends/cpu/slots.h"

/* A tile of c in both precisions, and one of each factor, fit in a thread's room. */
enum { TILE_EXTENT = 64, TILE_BYTES = CPU_ROOM_BYTES / 4 };

typedef struct operands {
    ketla_scalar alpha, beta;
    ketla_matrix a, b, c;
} operands;

static ketla_matrix transposed_view(const cpu_job *job, const kt_factor *factor, int64_t rows,
                                    int64_t cols) {
    ketla_dtype dtype = job->lists->dtype;
    char *data = (char *)job->buffers[factor->buffer] + factor->offset * ketla_dtype_size(dtype);
    ketla_matrix view =
        ketla_strided(dtype, data, cols, rows, factor->col_stride, factor->row_stride);
    return factor->conjugated != 0 ? ketla_conjugate(view) : view;
}

bool cpu_product_needs_room(ketla_dtype dtype, const kt_product *product) {
    return product->inner > kt_longest_run(dtype) ||
           (ketla_dtype_is_complex(dtype) && (product->a.conjugated | product->b.conjugated) != 0);
}

/* BLAS conjugates only what it also transposes, so any other conjugate is copied. */
static ketla_matrix as_blas_operand(kt_lane *lane, ketla_matrix a, char *room) {
    if (kt_is_blas_operand(a)) {
        return a;
    }
    ketla_matrix copy = ketla_col_major(a.dtype, room, a.rows, a.cols);
    cpu_copy(lane, KT_ALL, 1, a, copy);
    return copy;
}

/* The pieces of the inner mode are added up in double precision. */
static void multiply_tile(const cpu_job *job, const operands *all, ketla_matrix a, ketla_matrix b,
                          ketla_matrix c) {
    kt_lane *lane = job->lane;
    ketla_dtype wide = kt_double_of(c.dtype);
    ketla_matrix total = ketla_col_major(wide, job->room, c.rows, c.cols);
    ketla_matrix part = ketla_col_major(c.dtype, job->room + TILE_BYTES, c.rows, c.cols);
    char *left = job->room + 2 * TILE_BYTES;
    char *right = left + TILE_BYTES;
    for (int64_t k = 0; k < a.cols; k += TILE_EXTENT) {
        int64_t inner = kt_min(TILE_EXTENT, a.cols - k);
        cpu_gemm(lane, ketla_real(1), as_blas_operand(lane, kt_columns(a, k, inner), left),
                 as_blas_operand(lane, kt_rows(b, k, inner), right), ketla_real(0), part);
        ketla_matrix widened = ketla_col_major(wide, left, c.rows, c.cols);
        cpu_copy(lane, KT_ALL, 1, part, widened);
        cpu_axpby(lane, ketla_real(1), widened, ketla_real(k > 0), total);
    }
    cpu_copy(lane, KT_ALL, 1, total, part);
    cpu_axpby(lane, all->alpha, part, all->beta, c);
}

static void multiply_by_tiles(const cpu_job *job, const operands *all) {
    for (int64_t j = 0; j < all->c.cols; j += TILE_EXTENT) {
        int64_t cols = kt_min(TILE_EXTENT, all->c.cols - j);
        for (int64_t i = 0; i < all->c.rows; i += TILE_EXTENT) {
            int64_t rows = kt_min(TILE_EXTENT, all->c.rows - i);
            multiply_tile(job, all, kt_rows(all->a, i, rows), kt_columns(all->b, j, cols),
                          ketla_block(all->c, i, j, rows, cols));
        }
    }
}

void cpu_run_product(const cpu_job *job, const kt_product *product, cpu_share share) {
    (void)share;
    operands all = {kt_scaled_coefficient(product->update, job->alpha, product->coefficient),
                    kt_kept_share(product->update, job->beta),
                    transposed_view(job, &product->b, product->inner, product->cols),
                    transposed_view(job, &product->a, product->rows, product->inner),
                    transposed_view(job, &product->c, product->rows, product->cols)};
    if (kt_is_zero(all.alpha)) {
        cpu_axpby(job->lane, all.alpha, all.c, all.beta, all.c);
    } else if (product->inner > kt_longest_run(all.c.dtype) || !kt_is_blas_operand(all.a) ||
               !kt_is_blas_operand(all.b)) {
        multiply_by_tiles(job, &all);
    } else {
        cpu_gemm(job->lane, all.alpha, all.a, all.b, all.beta, all.c);
    }
}
