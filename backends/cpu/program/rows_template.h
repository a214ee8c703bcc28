/* A plane whose rows are adjacent entries, for one REAL and one VECTOR. each_vector.h includes it.
 * A complex row is taken as a real one of twice the length, whose factors alternate:
 *
 *   (a + i b) (x + i s y) = (a, s a) (x, y) + (-s b, b) (y, x),  with s = -1 for a conjugate. */

#define LANES ((int)(sizeof(VECTOR) / sizeof(REAL)))
#define PAIRS(even, odd)                                                                           \
    INTRINSIC(unpacklo)(INTRINSIC(set1)((REAL)(even)), INTRINSIC(set1)((REAL)(odd)))
#define SWAP_PAIRS(x)                                                                              \
    INTRINSIC(permute)(x, sizeof(REAL) == sizeof(float) ? 0xB1 : 0x55 & ((1 << LANES) - 1))

typedef struct TYPED(terms) {
    VECTOR factors[CPU_MOST_TERMS], cross_factors[CPU_MOST_TERMS];
    const char *rows[CPU_MOST_TERMS];
    unsigned rotating; /* a bit for each term whose factor is not real */
} TYPED(terms);

TARGET static INLINED VECTOR TYPED(sum_at)(const TYPED(terms) * terms, int count, bool copies,
                                           int64_t i, bool masked, MASK mask) {
    VECTOR sum = INTRINSIC(setzero)();
#pragma GCC unroll 8
    for (int k = 0; k < count; k++) {
        const REAL *from = (const REAL *)(const void *)terms->rows[k] + i;
        VECTOR x = masked ? LOAD_SOME(from, mask) : INTRINSIC(loadu)(from);
        if (k > 0) {
            sum = INTRINSIC(fmadd)(x, terms->factors[k], sum);
        } else if (copies) {
            sum = x;
        } else {
            sum = x * terms->factors[k];
        }
        if ((terms->rotating >> k & 1) != 0) {
            sum = INTRINSIC(fmadd)(SWAP_PAIRS(x), terms->cross_factors[k], sum);
        }
    }
    return sum;
}

/* Called with constants, it keeps its terms in registers. */
TARGET static INLINED void TYPED(add_terms)(const cpu_plane *plane, int count, bool copies,
                                            bool rotates) {
    TYPED(terms) terms;
    if (rotates) {
        terms = (TYPED(terms)){0};
    }
    terms.rotating = 0;
#pragma GCC unroll 8
    for (int k = 0; k < count; k++) {
        const cpu_term *term = &plane->terms[k];
        ketla_scalar factor = term->factor;
        terms.rows[k] = term->data;
        terms.factors[k] = PAIRS(factor.re, term->conjugated ? -factor.re : factor.re);
        if (rotates) {
            terms.cross_factors[k] = PAIRS(term->conjugated ? factor.im : -factor.im, factor.im);
            terms.rotating |= (unsigned)(factor.im != 0) << k;
        }
    }
    const int64_t length = plane->length * plane->parts;
    const int64_t last = (int64_t)((uint64_t)(length - 1) / LANES * LANES);
    const int64_t down = plane->target.down;
    const MASK mask = FIRST((int)(length - last));
    char *target = plane->target.data;
    for (int64_t left = plane->rows; left > 0; left--, target += down) {
        REAL *to = (REAL *)(void *)target;
        for (int64_t i = 0; i < last; i += LANES) {
            INTRINSIC(storeu)(to + i, TYPED(sum_at)(&terms, count, copies, i, false, mask));
        }
        STORE_SOME(to + last, mask, TYPED(sum_at)(&terms, count, copies, last, true, mask));
#pragma GCC unroll 8
        for (int k = 0; k < count; k++) {
            terms.rows[k] += plane->terms[k].down;
        }
    }
}

TARGET static void TYPED(add_rows)(const cpu_plane *plane) {
    if (plane->rotates) {
        TYPED(add_terms)(plane, (int)kt_min(plane->count, CPU_MOST_TERMS), false, true);
    } else if (cpu_is_copy(plane)) {
        TYPED(add_terms)(plane, 1, true, false);
    } else {
#pragma GCC unroll 9
        for (int count = 0; count <= CPU_MOST_TERMS; count++) {
            if (plane->count == count) {
                TYPED(add_terms)(plane, count, false, false);
            }
        }
    }
}

#undef LANES
#undef PAIRS
#undef SWAP_PAIRS
#undef REAL
#undef VECTOR
#undef MASK
#undef INTRINSIC
#undef TYPED
