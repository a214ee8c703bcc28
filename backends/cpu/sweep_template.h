/* The sweep for one REAL and one VECTOR, a GROUP of columns at a time. each_vector.h includes it.
 * A complex column counts as a real one of twice the length, and `parts` is then 2. */

#define LANES ((int)(sizeof(VECTOR) / sizeof(REAL)))
#define SWAP_PARTS(v)                                                                              \
    INTRINSIC(permute)(v, sizeof(REAL) == sizeof(float) ? 0xB1 : 0x55 % (1 << LANES))

/* One group of columns is multiplied by x while another, or the same, is added to y. */
typedef struct TYPED(pass) {
    const REAL *dotted[GROUP], *added[GROUP];
    VECTOR sums[GROUP], crossed[GROUP]; /* of the products with x, and with its parts swapped */
    VECTOR re[GROUP], im[GROUP];        /* the factors; `im` has the sign that each part needs */
} TYPED(pass);

TARGET static INLINED VECTOR TYPED(load)(const REAL *address, int count) {
    return count < LANES ? LOAD_SOME(address, FIRST(count)) : INTRINSIC(loadu)(address);
}

/* Takes `count` rows from row i. y lacks the skipped rows. */
TARGET static INLINED void TYPED(step)(TYPED(pass) * p, int parts, bool dots, bool adds, int64_t i,
                                       int count, const REAL *x, REAL *y) {
    VECTOR zero = {0};
    VECTOR right = dots ? TYPED(load)(x + i, count) : zero;
    VECTOR total = adds ? TYPED(load)(y, count) : zero;
    VECTOR turned = zero;
#pragma GCC unroll 4
    for (int j = 0; j < GROUP; j++) {
        VECTOR dotted = dots ? TYPED(load)(p->dotted[j] + i, count) : zero;
        VECTOR added = adds ? TYPED(load)(p->added[j] + i, count) : zero;
        if (dots) {
            p->sums[j] = INTRINSIC(fmadd)(dotted, right, p->sums[j]);
            p->crossed[j] =
                parts == 2 ? INTRINSIC(fmadd)(dotted, SWAP_PARTS(right), p->crossed[j]) : zero;
        }
        total = INTRINSIC(fmadd)(added, p->re[j], total);
        turned = parts == 2 ? INTRINSIC(fmadd)(added, p->im[j], turned) : zero;
    }
    if (parts == 2) {
        total += SWAP_PARTS(turned);
    }
    if (adds && count < LANES) {
        STORE_SOME(y, FIRST(count), total);
    } else if (adds) {
        INTRINSIC(storeu)(y, total);
    }
}

TARGET static INLINED void TYPED(steps)(TYPED(pass) * p, int parts, bool dots, bool adds,
                                        int64_t first, int64_t end, const REAL *x, REAL *y) {
    int64_t i = first;
    for (; i + LANES <= end; i += LANES) {
        TYPED(step)(p, parts, dots, adds, i, LANES, x, adds ? y + (i - first) : NULL);
    }
    if (i < end) {
        TYPED(step)(p, parts, dots, adds, i, (int)(end - i), x, adds ? y + (i - first) : NULL);
    }
}

/* Returns the sum of the even lanes, plus `sign` times that of the odd ones. */
TARGET static INLINED double TYPED(total)(VECTOR v, double sign) {
#pragma GCC unroll 3
    for (int half = LANES / 2; half >= 2; half /= 2) {
        VECTOR upper = {0};
#pragma GCC unroll 8
        for (int i = 0; i < half; i++) {
            upper[i] = v[half + i];
        }
        v += upper;
    }
    return v[0] + sign * v[1];
}

/* The groups begin at these columns. The last column stands in for those that a group lacks. */
TARGET static INLINED void TYPED(group)(const cpu_sweep *s, int parts, bool dots, int64_t dotted,
                                        bool adds, int64_t added) {
    const REAL *a = s->a.data;
    int64_t last = s->a.cols - 1;
    VECTOR signs = {0};
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) {
        signs[i] = i % 2 == 0 ? 1 : -1;
    }
    TYPED(pass) p;
#pragma GCC unroll 4
    for (int j = 0; j < GROUP; j++) {
        p.dotted[j] = a + parts * kt_min(dotted + j, last) * s->a.col_stride;
        p.added[j] = a + parts * kt_min(added + j, last) * s->a.col_stride;
        const REAL *factor =
            adds && added + j <= last ? (const REAL *)s->factors + parts * (added + j) : NULL;
        double re = factor != NULL ? factor[0] : 0;
        double im = factor != NULL && parts == 2 ? factor[1] : 0;
        p.re[j] = INTRINSIC(set1)((REAL)(s->beta.re * re - (parts == 2 ? s->beta.im * im : 0)));
        p.im[j] = INTRINSIC(set1)((REAL)(s->beta.re * im + s->beta.im * re)) * signs;
        p.sums[j] = p.crossed[j] = (VECTOR){0};
    }
    TYPED(steps)(&p, parts, dots, false, 0, parts * s->skipped, s->x, NULL);
    TYPED(steps)(&p, parts, dots, adds, parts * s->skipped, parts * s->a.rows, s->x, s->y);
#pragma GCC unroll 4
    for (int j = 0; j < GROUP; j++) {
        if (dots && dotted + j <= last) {
            REAL *dot = (REAL *)s->dots + parts * (dotted + j);
            double re = TYPED(total)(p.sums[j], 1);
            double im = parts == 2 ? TYPED(total)(p.crossed[j], -1) : 0;
            dot[0] += (REAL)(s->alpha.re * re - (parts == 2 ? s->alpha.im * im : 0));
            if (parts == 2) {
                dot[1] += (REAL)(s->alpha.re * im + s->alpha.im * re);
            }
        }
    }
}

/* Where the dots are the factors, a group is added one pass after it has been multiplied. */
TARGET static INLINED void TYPED(groups)(const cpu_sweep *s, int parts) {
    int64_t lag = s->factors == s->dots ? GROUP : 0;
    for (int64_t j = 0; j < s->a.cols + lag; j += GROUP) {
        bool dots = s->x != NULL && j < s->a.cols;
        bool adds = s->factors != NULL && j >= lag;
        if (dots && adds) {
            TYPED(group)(s, parts, true, j, true, j - lag);
        } else if (dots) {
            TYPED(group)(s, parts, true, j, false, j);
        } else if (adds) {
            TYPED(group)(s, parts, false, j - lag, true, j - lag);
        }
    }
}

TARGET static void TYPED(sweep)(const cpu_sweep *given) {
    const cpu_sweep s = *given; /* which the stores cannot change */
    if (ketla_dtype_is_complex(s.a.dtype)) {
        TYPED(groups)(&s, 2);
    } else {
        TYPED(groups)(&s, 1);
    }
}

#undef SWAP_PARTS
#undef LANES
#undef REAL
#undef VECTOR
#undef MASK
#undef INTRINSIC
#undef TYPED
