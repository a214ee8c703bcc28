/* The product for one REAL, tile by tile, each in registers. Included once for each. */

#define LANES ((int)(sizeof(VECTOR) / sizeof(REAL)))

/* A strip of rows of a and c. */
typedef struct TYPED(strip) {
    __m256i mask; /* of the last vector */
    const REAL *a, *b;
    REAL *c;
    int64_t a_step, b_down, b_across, c_step, inner, cols;
    REAL alpha, beta;
} TYPED(strip);

/* Called with constants, all its loops but one vanish. */
AVX2 static INLINED void TYPED(tile)(const TYPED(strip) * s, int64_t col, int vectors, bool masked,
                                     int cols) {
    VECTOR sums[TILE_COLS][TILE_VECTORS] = {{{0}}};
    const REAL *a = s->a;
    const REAL *b = s->b + col * s->b_across;
    for (int64_t k = s->inner; k > 0; k--, a += s->a_step, b += s->b_down) {
        VECTOR left[TILE_VECTORS];
#pragma GCC unroll 3
        for (int i = 0; i < vectors; i++) {
            left[i] = masked && i == vectors - 1 ? INTRINSIC(maskload)(a + i * LANES, s->mask)
                                                 : INTRINSIC(loadu)(a + i * LANES);
        }
#pragma GCC unroll 4
        for (int j = 0; j < cols; j++) {
            VECTOR right = INTRINSIC(set1)(b[j * s->b_across]);
#pragma GCC unroll 3
            for (int i = 0; i < vectors; i++) {
                sums[j][i] = INTRINSIC(fmadd)(left[i], right, sums[j][i]);
            }
        }
    }
#pragma GCC unroll 4
    for (int j = 0; j < cols; j++) {
#pragma GCC unroll 3
        for (int i = 0; i < vectors; i++) {
            REAL *c = s->c + (col + j) * s->c_step + i * LANES;
            bool partial = masked && i == vectors - 1;
            VECTOR result = sums[j][i] * s->alpha;
            if (s->beta != 0) {
                result +=
                    (partial ? INTRINSIC(maskload)(c, s->mask) : INTRINSIC(loadu)(c)) * s->beta;
            }
            if (partial) {
                INTRINSIC(maskstore)(c, s->mask, result);
            } else {
                INTRINSIC(storeu)(c, result);
            }
        }
    }
}

AVX2 static INLINED void TYPED(across)(const TYPED(strip) * s, int vectors, bool masked) {
    int64_t col = 0;
    for (; col + TILE_COLS <= s->cols; col += TILE_COLS) {
        TYPED(tile)(s, col, vectors, masked, TILE_COLS);
    }
    if (s->cols - col == 3) {
        TYPED(tile)(s, col, vectors, masked, 3);
    } else if (s->cols - col == 2) {
        TYPED(tile)(s, col, vectors, masked, 2);
    } else if (s->cols - col == 1) {
        TYPED(tile)(s, col, vectors, masked, 1);
    }
}

AVX2 static INLINED void TYPED(pack)(const ketla_matrix *a, int64_t row, int rows,
                                     REAL *restrict panel) {
    const REAL *restrict first = (const REAL *)a->data + row * a->row_stride;
    for (int64_t k = 0; k < a->cols; k++) {
#pragma GCC unroll 24
        for (int i = 0; i < rows; i++) {
            panel[k * TILE_VECTORS * LANES + i] = first[i * a->row_stride + k * a->col_stride];
        }
    }
}

AVX2 static void TYPED(multiply)(double alpha, const ketla_matrix *a, const ketla_matrix *b,
                                 double beta, const ketla_matrix *c) {
    enum { HEIGHT = TILE_VECTORS * LANES };
    _Alignas(VECTOR) REAL panel[HEIGHT * LONGEST_INNER];
    bool packs =
        !kt_has_dense_columns(*a) ||
        (c->cols > TILE_COLS && a->col_stride * (int64_t)sizeof(REAL) % CLASHING_BYTES == 0);
    TYPED(strip)
    s = {.b = b->data,
         .a_step = packs ? HEIGHT : a->col_stride,
         .b_down = b->row_stride,
         .b_across = b->col_stride,
         .c_step = c->col_stride,
         .inner = a->cols,
         .cols = c->cols,
         .alpha = (REAL)alpha,
         .beta = (REAL)beta};
    for (int64_t row = 0; row < c->rows; row += HEIGHT) {
        int rows = (int)kt_min(HEIGHT, c->rows - row);
        s.a = packs ? panel : (const REAL *)a->data + row;
        s.c = (REAL *)c->data + row;
        if (rows == HEIGHT) {
            if (packs) {
                TYPED(pack)(a, row, HEIGHT, panel);
            }
            TYPED(across)(&s, TILE_VECTORS, false);
            continue;
        }
        if (packs) {
            TYPED(pack)(a, row, rows, panel);
        }
        int words = ((rows - 1) % LANES + 1) * (int)(sizeof(REAL) / sizeof(int32_t));
        s.mask =
            _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
        if (rows <= LANES) {
            TYPED(across)(&s, 1, true);
        } else if (rows <= 2 * LANES) {
            TYPED(across)(&s, 2, true);
        } else {
            TYPED(across)(&s, TILE_VECTORS, true);
        }
    }
}

#undef LANES
#undef REAL
#undef VECTOR
#undef INTRINSIC
#undef TYPED
