/* The product for one REAL and one VECTOR, tile by tile, each in registers. each_vector.h
 * includes it. */

#define LANES ((int)(sizeof(VECTOR) / sizeof(REAL)))
#define TILE_COLS (REGISTERS / 4)
#define HEIGHT (TILE_VECTORS * LANES)

/* A strip of rows of a and c: one tile high, or many if it is a block or is narrow. */
typedef struct TYPED(strip) {
    MASK mask; /* of the last vector */
    const REAL *a, *b;
    REAL *c;
    int64_t a_step, b_down, b_across, c_step, inner, rows, cols;
    int64_t a_rise; /* a tile's part of a begins at its row times this */
    REAL alpha, beta;
} TYPED(strip);

/* Adds so many steps of the inner mode to a tile's sums, and moves on in a and in b, which has a
 * pointer for every third column. */
TARGET static INLINED void TYPED(add_steps)(const TYPED(strip) * s, int64_t steps, int vectors,
                                            bool masked, int cols, const REAL **a, const REAL **b,
                                            VECTOR sums[][TILE_VECTORS]) {
    const int64_t a_step = s->a_step, across = s->b_across, down = s->b_down;
    do {
        VECTOR left[TILE_VECTORS];
#pragma GCC unroll 3
        for (int i = 0; i < vectors; i++) {
            left[i] = masked && i == vectors - 1 ? LOAD_SOME(*a + i * LANES, s->mask)
                                                 : INTRINSIC(loadu)(*a + i * LANES);
        }
#pragma GCC unroll 8
        for (int j = 0; j < cols; j++) {
            VECTOR right = INTRINSIC(set1)(b[j / 3][j % 3 * across]);
#pragma GCC unroll 3
            for (int i = 0; i < vectors; i++) {
                sums[j][i] = INTRINSIC(fmadd)(left[i], right, sums[j][i]);
            }
        }
        *a += a_step;
#pragma GCC unroll 3
        for (int j = 0; j < cols; j += 3) {
            b[j / 3] += down;
            /* The compiler would otherwise give each column an offset, and spill those. */
            __asm__("" : "+r"(b[j / 3]));
        }
    } while (--steps > 0);
}

/* Called with constants, all its loops but those over the inner mode vanish. A tile of a block has
 * a packed a, and asks for its columns of c one by one while it multiplies. */
TARGET static INLINED void TYPED(tile)(const TYPED(strip) * s, int64_t row, int64_t col,
                                       int vectors, bool masked, int cols, bool of_block) {
    VECTOR sums[TILE_COLS][TILE_VECTORS] = {{{0}}};
    const REAL *a = s->a + row * s->a_rise;
    const REAL *b[(TILE_COLS + 2) / 3];
#pragma GCC unroll 3
    for (int j = 0; j < cols; j += 3) {
        b[j / 3] = s->b + (col + j) * s->b_across;
    }
    const int64_t most = of_block ? (s->inner + TILE_COLS - 1) / TILE_COLS : s->inner;
    for (int64_t rest = s->inner, j = col; rest > 0; rest -= most, j++) {
#pragma GCC unroll 4
        for (int i = 0; i <= vectors * (int)sizeof(VECTOR); i += CACHE_LINE) {
            if (of_block) {
                __builtin_prefetch((const char *)(s->c + j * s->c_step + row) + i);
            }
        }
        TYPED(add_steps)(s, kt_min(most, rest), vectors, masked && !of_block, cols, &a, b, sums);
    }
#pragma GCC unroll 8
    for (int j = 0; j < cols; j++) {
#pragma GCC unroll 3
        for (int i = 0; i < vectors; i++) {
            REAL *c = s->c + (col + j) * s->c_step + row + i * LANES;
            bool partial = masked && i == vectors - 1;
            VECTOR result = sums[j][i] * s->alpha;
            if (s->beta != 0) {
                result += (partial ? LOAD_SOME(c, s->mask) : INTRINSIC(loadu)(c)) * s->beta;
            }
            if (partial) {
                STORE_SOME(c, s->mask, result);
            } else {
                INTRINSIC(storeu)(c, result);
            }
        }
    }
}

TARGET static INLINED void TYPED(tiles)(const TYPED(strip) * s, int vectors, bool masked,
                                        bool whole) {
    for (int64_t col = 0; whole && col + TILE_COLS <= s->cols; col += TILE_COLS) {
        TYPED(tile)(s, 0, col, vectors, masked, TILE_COLS, false);
    }
#pragma GCC unroll 8
    for (int rest = 1; rest < TILE_COLS; rest++) {
        for (int64_t row = 0; !whole && s->cols % TILE_COLS == rest && row < s->rows;
             row += HEIGHT) {
            TYPED(tile)(s, row, s->cols - rest, vectors, masked, rest, false);
        }
    }
}

/* The tiles of whole width, or the others. */
TARGET static INLINED void TYPED(across)(const TYPED(strip) * s, bool whole) {
    if (s->rows % HEIGHT == 0) {
        TYPED(tiles)(s, TILE_VECTORS, false, whole);
    } else if (s->rows <= LANES) {
        TYPED(tiles)(s, 1, true, whole);
    } else if (s->rows <= 2 * LANES) {
        TYPED(tiles)(s, 2, true, whole);
    } else {
        TYPED(tiles)(s, TILE_VECTORS, true, whole);
    }
}

/* In one function with the rest, the compiler runs out of registers for a tile's addresses. */
TARGET static APART void TYPED(whole_tiles)(TYPED(strip) s) {
    TYPED(across)(&s, true);
}

TARGET static APART void TYPED(last_tiles)(TYPED(strip) s) {
    TYPED(across)(&s, false);
}

TARGET static APART void TYPED(tile_of_block)(const TYPED(strip) *restrict s, int64_t row,
                                              int64_t col) {
    if (s->rows % HEIGHT == 0) {
        TYPED(tile)(s, row, col, TILE_VECTORS, false, TILE_COLS, true);
    } else if (s->rows <= LANES) {
        TYPED(tile)(s, row, col, 1, true, TILE_COLS, true);
    } else if (s->rows <= 2 * LANES) {
        TYPED(tile)(s, row, col, 2, true, TILE_COLS, true);
    } else {
        TYPED(tile)(s, row, col, TILE_VECTORS, true, TILE_COLS, true);
    }
}

/* A block is a packed strip of many tiles' height. It goes down each few columns in turn. */
TARGET static void TYPED(block)(const TYPED(strip) * s) {
    for (int64_t col = 0; col + TILE_COLS <= s->cols; col += TILE_COLS) {
        for (int64_t row = 0; row < s->rows; row += HEIGHT) {
            TYPED(tile_of_block)(s, row, col);
        }
    }
}

/* One vector's rows of an a that lies by rows. The last of them stands in for those that lack.
 * The same rows of the next strip can be fetched meanwhile. */
TARGET static INLINED void TYPED(transpose)(const REAL *a, int64_t step, int rows, int64_t inner,
                                            bool fetches_next, REAL *panel) {
    enum { PIECE = sizeof(__m128) / sizeof(REAL) };
    const REAL *from[LANES];
    for (int i = 0; i < LANES; i++) {
        from[i] = a + kt_min(i, rows - 1) * step;
    }
    int64_t k = 0;
    for (; k + PIECE <= inner; k += PIECE) {
        VECTOR v[PIECE];
        /* Four steps cover a line of the cache, so each fetches a quarter of the rows. */
#pragma GCC unroll 4
        for (int i = 0; i < LANES / 4; i++) {
            if (fetches_next) {
                __builtin_prefetch(a + (HEIGHT + k / PIECE % 4 * (LANES / 4) + i) * step + k);
            }
        }
#pragma GCC unroll 4
        for (int i = 0; i < PIECE; i++) {
#define LOAD_PIECE(number) _mm_loadu_ps((const float *)(from[(number)*PIECE + i] + k))
            v[i] = (VECTOR)JOIN(LOAD_PIECE);
#undef LOAD_PIECE
        }
#pragma GCC unroll 2
        for (int round = 1; round < PIECE; round *= 2) {
            VECTOR mixed[PIECE];
#pragma GCC unroll 4
            for (int i = 0; i < PIECE; i++) {
                mixed[i] = i % 2 == 0 ? INTRINSIC(unpacklo)(v[i / 2], v[(i + PIECE) / 2])
                                      : INTRINSIC(unpackhi)(v[i / 2], v[(i + PIECE) / 2]);
            }
            memcpy(v, mixed, sizeof v);
        }
#pragma GCC unroll 4
        for (int i = 0; i < PIECE; i++) {
            INTRINSIC(store)(panel + (k + i) * HEIGHT, v[i]);
        }
    }
    for (; k < inner; k++) {
        for (int i = 0; i < LANES; i++) {
            panel[k * HEIGHT + i] = from[i][k];
        }
    }
}

TARGET static void TYPED(pack)(const ketla_matrix *a, int64_t row, int rows, REAL *panel) {
    for (int i = 0; i < rows; i += LANES) {
        const REAL *first = (const REAL *)a->data + (row + i) * a->row_stride;
        if (!kt_has_dense_columns(*a)) {
            bool fetches_next = row + i + HEIGHT + LANES <= a->rows;
            TYPED(transpose)(first, a->row_stride, rows - i, a->cols, fetches_next, panel + i);
            continue;
        }
        MASK mask = FIRST((int)kt_min(LANES, rows - i));
        for (int64_t k = 0; k < a->cols; k++) {
            INTRINSIC(store)(panel + k * HEIGHT + i, LOAD_SOME(first + k * a->col_stride, mask));
        }
    }
}

TARGET static void TYPED(multiply)(double alpha, const ketla_matrix *a, const ketla_matrix *b,
                                   double beta, const ketla_matrix *c, void *room) {
    _Alignas(VECTOR) REAL own_panel[HEIGHT * CPU_SMALL_GEMM_INNER];
    REAL *panel = room != NULL ? room : own_panel;
    int64_t most_rows =
        room != NULL ? CPU_SMALL_GEMM_ROOM / (int64_t)sizeof(REAL) / a->cols : HEIGHT;
    bool packs =
        room != NULL || !kt_has_dense_columns(*a) ||
        (c->cols > TILE_COLS && a->col_stride * (int64_t)sizeof(REAL) % CLASHING_BYTES == 0);
    TYPED(strip)
    s = {.b = b->data,
         .a_step = packs ? HEIGHT : a->col_stride,
         .b_down = b->row_stride,
         .b_across = b->col_stride,
         .c_step = c->col_stride,
         .inner = a->cols,
         .cols = c->cols,
         .a_rise = packs ? a->cols : 1,
         .alpha = (REAL)alpha,
         .beta = (REAL)beta};
    for (int64_t row = 0, left = c->rows; left > 0; left = c->rows - row) {
        /* A strip of one vector waits for its loads, so the last four go two and two. */
        int rows = left > HEIGHT && left <= HEIGHT + LANES ? 2 * LANES : (int)kt_min(HEIGHT, left);
        bool narrow = rows == HEIGHT && c->cols < TILE_COLS && !packs;
        s.rows = rows < HEIGHT ? rows : (narrow ? left : kt_min(left, most_rows)) / HEIGHT * HEIGHT;
        s.a = packs ? panel : (const REAL *)a->data + row;
        s.c = (REAL *)c->data + row;
        s.mask = FIRST((rows - 1) % LANES + 1);
        for (int64_t i = 0; packs && i < s.rows; i += HEIGHT) {
            TYPED(pack)(a, row + i, rows, panel + i * a->cols);
        }
        if (room != NULL) {
            TYPED(block)(&s);
        } else if (c->cols >= TILE_COLS) {
            TYPED(whole_tiles)(s);
        }
        if (c->cols % TILE_COLS != 0) {
            TYPED(last_tiles)(s);
        }
        row += s.rows;
    }
}

#undef HEIGHT
#undef TILE_COLS
#undef LANES
#undef REAL
#undef VECTOR
#undef MASK
#undef INTRINSIC
#undef TYPED
