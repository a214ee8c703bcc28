/* A program's products. A target lies by rows, so BLAS is given c^T = b^T a^T. */
#include "backends/cpu/lapack.h"
#include "backends/cpu/program/feeds.h"
#include "backends/cpu/program/strips.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/small_gemm.h"

/* A room holds a panel of each factor. In single precision they take half of it, and the rest holds
 * a tile of c in both precisions. */
enum { TILE_EXTENT = 64, PANEL_INNER = 128, MOST_RUNS_IN_PLACE = 16 };

enum { RECORD_COST = 200, TERMS_PER_COST = 8, ROW_GRAIN = 24, COLUMN_GRAIN = 48, MANY_ROWS = 768 };

/* From so many multiplications on, BLAS's own threads are as good as a share for each. */
static const double least_team_work = 1 << 27;

typedef cpu_product_operands operands;

static inline ketla_matrix transposed_view(ketla_dtype dtype, void *data, const kt_factor *factor,
                                           int64_t rows, int64_t cols) {
    ketla_matrix view =
        ketla_strided(dtype, data, cols, rows, factor->col_stride, factor->row_stride);
    view.flags = factor->conjugated != 0 ? KETLA_FLAG_CONJUGATE : 0;
    return view;
}

static bool is_very_long(ketla_dtype dtype, int64_t inner) {
    return inner / MOST_RUNS_IN_PLACE > kt_longest_run(dtype);
}

static bool takes_strips(ketla_dtype dtype, const kt_product *product) {
    return !is_very_long(dtype, product->inner) &&
           cpu_prefers_strips(dtype, product->cols, product->rows, product->inner);
}

static bool takes_blocks(ketla_dtype dtype, const kt_product *product) {
    return cpu_prefers_blocks(dtype, product->cols, product->rows, product->inner);
}

cpu_demand cpu_demand_of_product(kt_lane *lane, ketla_dtype dtype, const kt_product *product) {
    ketla_matrix a = transposed_view(dtype, NULL, &product->a, product->rows, product->inner);
    ketla_matrix b = transposed_view(dtype, NULL, &product->b, product->inner, product->cols);
    ketla_matrix c = transposed_view(dtype, NULL, &product->c, product->rows, product->cols);
    (void)(cpu_takes(lane, a) && cpu_takes(lane, b) && cpu_takes(lane, c));
    double rows = (double)product->rows;
    double cols = (double)product->cols;
    double inner = (double)product->inner;
    double work = rows * cols * inner * (ketla_dtype_is_complex(dtype) ? 4 : 1);
    bool by_strips = takes_strips(dtype, product);
    bool needs_room = by_strips ? ketla_dtype_is_complex(dtype)
                                : is_very_long(dtype, product->inner) || !kt_is_blas_operand(a) ||
                                      !kt_is_blas_operand(b);
    needs_room = needs_room || takes_blocks(dtype, product);
    return (cpu_demand){RECORD_COST + work / TERMS_PER_COST + (rows + cols) * inner + rows * cols,
                        needs_room, !needs_room && !by_strips && work >= least_team_work};
}

/* BLAS conjugates only what it also transposes, so any other conjugate is copied. */
static ketla_matrix as_blas_operand(const cpu_job *job, ketla_matrix a, int panel) {
    if (kt_is_blas_operand(a)) {
        return a;
    }
    char *room = job->room + panel * kt_bytes(a.dtype, TILE_EXTENT, PANEL_INNER);
    ketla_matrix copy = ketla_col_major(a.dtype, room, a.rows, a.cols);
    cpu_copy(job->lane, KT_ALL, 1, a, copy);
    return copy;
}

/* This serves a few long runs, and factors that must be copied. */
static void multiply_by_panels(const cpu_job *job, const operands *all) {
    bool copies_a = !kt_is_blas_operand(all->a);
    bool copies_b = !kt_is_blas_operand(all->b);
    int64_t height = copies_a ? TILE_EXTENT : all->c.rows;
    int64_t width = copies_b ? TILE_EXTENT : all->c.cols;
    int64_t depth = copies_a || copies_b ? PANEL_INNER : kt_longest_run(all->c.dtype);
    for (int64_t k = 0, inner = 0; k < all->a.cols; k += inner) {
        inner = kt_min(depth, all->a.cols - k);
        for (int64_t j = 0; j < all->c.cols; j += width) {
            int64_t cols = kt_min(width, all->c.cols - j);
            ketla_matrix b = as_blas_operand(job, ketla_block(all->b, k, j, inner, cols), 1);
            for (int64_t i = 0; i < all->c.rows; i += height) {
                int64_t rows = kt_min(height, all->c.rows - i);
                cpu_gemm(job->lane, all->alpha,
                         as_blas_operand(job, ketla_block(all->a, i, k, rows, inner), 0), b,
                         k == 0 ? all->beta : ketla_real(1), ketla_block(all->c, i, j, rows, cols));
            }
        }
    }
}

/* The runs of the inner mode are added up in double precision. */
static void add_runs_widely(const cpu_job *job, const operands *tile) {
    ketla_matrix c = tile->c;
    ketla_matrix widened = ketla_col_major(kt_double_of(c.dtype), job->room, c.rows, c.cols);
    ketla_matrix total = widened;
    total.data = job->room + CPU_ROOM_BYTES / 2;
    ketla_matrix part =
        ketla_col_major(c.dtype, job->room + CPU_ROOM_BYTES / 4 * 3, c.rows, c.cols);
    for (int64_t k = 0, inner = 0; k < tile->a.cols; k += inner) {
        inner = kt_min(kt_longest_run(c.dtype), tile->a.cols - k);
        multiply_by_panels(job,
                           &(operands){ketla_real(1), ketla_real(0), kt_columns(tile->a, k, inner),
                                       kt_rows(tile->b, k, inner), part});
        cpu_copy(job->lane, KT_ALL, 1, part, widened);
        cpu_axpby(job->lane, ketla_real(1), widened, ketla_real(k > 0), total);
    }
    cpu_copy(job->lane, KT_ALL, 1, total, part);
    cpu_axpby(job->lane, tile->alpha, part, tile->beta, c);
}

static void multiply_very_long(const cpu_job *job, const operands *all) {
    for (int64_t j = 0; j < all->c.cols; j += TILE_EXTENT) {
        int64_t cols = kt_min(TILE_EXTENT, all->c.cols - j);
        for (int64_t i = 0; i < all->c.rows; i += TILE_EXTENT) {
            int64_t rows = kt_min(TILE_EXTENT, all->c.rows - i);
            add_runs_widely(job, &(operands){all->alpha, all->beta, kt_rows(all->a, i, rows),
                                             kt_columns(all->b, j, cols),
                                             ketla_block(all->c, i, j, rows, cols)});
        }
    }
}

static inline ketla_matrix view_in(const cpu_job *job, const kt_factor *factor, int64_t rows,
                                   int64_t cols) {
    char *data = (char *)job->buffers[factor->buffer] + factor->offset * job->element_size;
    return transposed_view(job->lists->dtype, data, factor, rows, cols);
}

/* Cuts the operands to a share of c's rows or columns, and returns the first of them. */
static int64_t cut_share(operands *all, bool of_rows, cpu_share share) {
    int64_t extent = of_rows ? all->c.rows : all->c.cols;
    int64_t grain = of_rows ? ROW_GRAIN : COLUMN_GRAIN;
    int64_t first = cpu_cut(extent, share.first, grain);
    int64_t count = cpu_cut(extent, share.end, grain) - first;
    if (of_rows) {
        all->a = kt_rows(all->a, first, count);
        all->c = kt_rows(all->c, first, count);
    } else {
        all->b = kt_columns(all->b, first, count);
        all->c = kt_columns(all->c, first, count);
    }
    return first;
}

/* c is cut into blocks of rows that fill the room. A share takes the columns of one block after
 * another, so that even a small one writes long runs. */
static void multiply_by_blocks(const cpu_job *job, const operands *all, cpu_share share) {
    enum { GRAIN = 8 };
    int64_t most = kt_max(CPU_SMALL_GEMM_ROOM / kt_bytes(all->c.dtype, all->a.cols, ROW_GRAIN), 1);
    int64_t grains = (all->c.rows + ROW_GRAIN - 1) / ROW_GRAIN, blocks = (grains + most - 1) / most;
    int64_t height = (grains + blocks - 1) / blocks * ROW_GRAIN;
    double rows = (double)all->c.rows;
    for (int64_t i = 0; i < all->c.rows; i += height) {
        int64_t count = kt_min(height, all->c.rows - i);
        double low = (share.first * rows - (double)i) / (double)count;
        double high = (share.end * rows - (double)i) / (double)count;
        int64_t first = cpu_cut(all->c.cols, low > 0 ? low : 0, GRAIN);
        int64_t cols = cpu_cut(all->c.cols, high > 0 ? high : 0, GRAIN) - first;
        if (cols > 0) {
            cpu_small_gemm(job->room, all->alpha.re, kt_rows(all->a, i, count),
                           kt_columns(all->b, first, cols), all->beta.re,
                           ketla_block(all->c, i, first, count, cols));
        }
    }
}

void cpu_run_product(const cpu_job *job, const kt_product *product, cpu_share share) {
    operands all = {kt_scaled_coefficient(product->update, job->alpha, product->coefficient),
                    kt_kept_share(product->update, job->beta),
                    view_in(job, &product->b, product->inner, product->cols),
                    view_in(job, &product->a, product->rows, product->inner),
                    view_in(job, &product->c, product->rows, product->cols)};
    const cpu_feed *feed = cpu_feed_of(job->feeds, product - job->lists->products);
    if (feed == NULL && !kt_is_zero(all.alpha) && takes_blocks(all.c.dtype, product)) {
        multiply_by_blocks(job, &all, share);
        return;
    }
    int64_t first = 0;
    if (share.first > 0 || share.end < 1) {
        /* Each share of c's columns copies all of a again, so rows come first. */
        bool of_rows =
            feed != NULL ? feed->feeds_rows : all.c.rows >= kt_min(all.c.cols / 4, MANY_ROWS);
        first = cut_share(&all, of_rows, share);
    }
    if (kt_is_empty(all.c)) {
        return;
    }
    if (kt_is_zero(all.alpha)) {
        cpu_axpby(job->lane, all.alpha, all.c, all.beta, all.c);
    } else if (feed != NULL) {
        cpu_multiply_fed(job, feed, first, &all);
    } else if (takes_strips(all.c.dtype, product)) {
        if (all.beta.im != 0) {
            cpu_axpby(job->lane, ketla_real(0), all.c, all.beta, all.c);
            all.beta = ketla_real(1);
        }
        cpu_multiply_strips(job->room, all.alpha, &all.a, &all.b, all.beta.re, &all.c);
    } else if (is_very_long(all.c.dtype, product->inner)) {
        multiply_very_long(job, &all);
    } else if (product->inner > kt_longest_run(all.c.dtype) || !kt_is_blas_operand(all.a) ||
               !kt_is_blas_operand(all.b)) {
        multiply_by_panels(job, &all);
    } else {
        cpu_gemm(job->lane, all.alpha, all.a, all.b, all.beta, all.c);
    }
}
