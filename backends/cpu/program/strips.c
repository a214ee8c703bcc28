#include "backends/cpu/program/strips.h"

#include "backends/cpu/program/records.h"
#include "backends/cpu/small_gemm.h"

enum {
    CACHED_BYTES = 384 << 10, /* of b, which each strip of a goes through */
    PANEL_ROWS = 48,
    LEAST_ROWS = 4,
    LEAST_COMPLEX_COLS = 12, /* with fewer, making the panels takes longer than using them */
    TINY_WORK = 1 << 12,
    LARGEST_NARROW_WORK = 1 << 22, /* With AVX2, BLAS is faster past so many multiplications, */
    LONGEST_SHORT_SIDE = 512       /* and with AVX-512 once all sides are longer than this. */
};

_Static_assert(PANEL_ROWS *CPU_SMALL_GEMM_INNER * sizeof(ketla_scalar) <= CPU_ROOM_BYTES,
               "the panels fit a room");
_Static_assert((int)CPU_SMALL_GEMM_ROOM <= (int)CPU_ROOM_BYTES, "a block fits a room");

bool cpu_prefers_strips(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t inner) {
    int64_t work = kt_size_product(kt_size_product(rows, cols), inner);
    bool is_complex = ketla_dtype_is_complex(dtype);
    bool fills_tiles = rows >= LEAST_ROWS && cols >= (is_complex ? LEAST_COMPLEX_COLS : LEAST_ROWS);
    int bits = cpu_small_gemm_bits();
    if (bits == 0 || work <= (is_complex ? TINY_WORK / 16 : TINY_WORK)) {
        return bits > 0;
    }
    return fills_tiles && (bits == 512 ? kt_min(kt_min(rows, cols), inner) <= LONGEST_SHORT_SIDE
                                       : !is_complex && work <= LARGEST_NARROW_WORK);
}

bool cpu_prefers_blocks(ketla_dtype dtype, int64_t rows, int64_t cols, int64_t inner) {
    int bits = cpu_small_gemm_bits();
    return bits > 0 && !ketla_dtype_is_complex(dtype) &&
           inner <= CPU_SMALL_GEMM_INNER / (bits == 512 ? 1 : 2) &&
           kt_min(rows, cols) >= kt_max(2 * inner, PANEL_ROWS);
}

int64_t cpu_piece_length(int64_t extent, int64_t most) {
    if (extent <= most) {
        return extent;
    }
    int64_t pieces = (extent + most - 1) / most;
    return ((extent + pieces - 1) / pieces + 7) / 8 * 8;
}

/* Writes the columns alpha a_k and turn i alpha a_k in turn, each of PANEL_ROWS entries. */
__attribute__((always_inline)) static inline void
make_panels(bool single, ketla_scalar alpha, ketla_matrix a, double turn, void *panels) {
    double sign = kt_is_conjugated(a) ? -1 : 1;
    for (int64_t k = 0; k < a.cols; k++) {
        for (int64_t i = 0; i < a.rows; i++) {
            int64_t from = 2 * (i * a.row_stride + k * a.col_stride);
            double x = single ? ((const float *)a.data)[from] : ((const double *)a.data)[from];
            double y = sign * (single ? ((const float *)a.data)[from + 1]
                                      : ((const double *)a.data)[from + 1]);
            const double entry[] = {alpha.im == 0 ? alpha.re * x : alpha.re * x - alpha.im * y,
                                    alpha.im == 0 ? alpha.re * y : alpha.re * y + alpha.im * x};
            const double values[] = {entry[0], entry[1], -turn * entry[1], turn * entry[0]};
#pragma GCC unroll 4
            for (int part = 0; part < 4; part++) {
                int64_t to = 2 * ((2 * k + part / 2) * PANEL_ROWS + i) + part % 2;
                if (single) {
                    ((float *)panels)[to] = (float)values[part];
                } else {
                    ((double *)panels)[to] = values[part];
                }
            }
        }
    }
}

/* a b = a Re(b) + (i a) Im(b). In each of these, a complex column is a real one of twice the
 * length. */
static void multiply_complex(char *room, ketla_scalar alpha, ketla_matrix a, ketla_matrix b,
                             double beta, ketla_matrix c) {
    ketla_dtype real = ketla_dtype_real(c.dtype);
    int64_t size = ketla_dtype_size(real);
    double turn = kt_is_conjugated(b) ? -1 : 1;
    if (kt_is_single(real)) {
        make_panels(true, alpha, a, turn, room);
    } else {
        make_panels(false, alpha, a, turn, room);
    }
    ketla_matrix target = ketla_strided(real, c.data, 2 * c.rows, c.cols, 1, 2 * c.col_stride);
    int64_t passes = b.row_stride == 1 ? 1 : 2;
    int64_t inner = 2 * a.cols / passes;
    for (int64_t pass = 0; pass < passes; pass++) {
        cpu_small_gemm(NULL, 1,
                       ketla_strided(real, room + pass * 2 * PANEL_ROWS * size, target.rows, inner,
                                     1, passes * 2 * PANEL_ROWS),
                       ketla_strided(real, (char *)b.data + pass * size, inner, b.cols,
                                     passes * b.row_stride, 2 * b.col_stride),
                       pass == 0 ? beta : 1, target);
    }
}

void cpu_multiply_strips(char *room, ketla_scalar alpha, const ketla_matrix *a,
                         const ketla_matrix *b, double beta, const ketla_matrix *c) {
    bool is_complex = ketla_dtype_is_complex(c->dtype);
    int64_t size = ketla_dtype_size(c->dtype);
    if (!is_complex && b->rows <= CPU_SMALL_GEMM_INNER &&
        b->rows * b->cols * size <= CACHED_BYTES) {
        cpu_small_gemm(NULL, alpha.re, *a, *b, beta, *c);
        return;
    }
    int64_t depth = cpu_piece_length(b->rows, CPU_SMALL_GEMM_INNER / (is_complex ? 2 : 1));
    int64_t width = cpu_piece_length(b->cols, CACHED_BYTES / kt_max(depth * size, 1) / 8 * 8);
    for (int64_t j = 0; j < c->cols; j += width) {
        ketla_matrix target = kt_columns(*c, j, kt_min(width, c->cols - j));
        for (int64_t k = 0; k < b->rows; k += depth) {
            ketla_matrix left = kt_columns(*a, k, kt_min(depth, b->rows - k));
            ketla_matrix right = ketla_block(*b, k, j, left.cols, target.cols);
            if (!is_complex) {
                cpu_small_gemm(NULL, alpha.re, left, right, k == 0 ? beta : 1, target);
            }
            for (int64_t i = 0; i < c->rows && is_complex; i += PANEL_ROWS) {
                int64_t rows = kt_min(PANEL_ROWS, c->rows - i);
                multiply_complex(room, alpha, kt_rows(left, i, rows), right, k == 0 ? beta : 1,
                                 kt_rows(target, i, rows));
            }
        }
    }
}
