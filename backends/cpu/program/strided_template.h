/* A plane with any strides, entry by entry. Included once for each REAL. */

typedef struct TYPED(number) {
    REAL re, im;
} TYPED(number);
#define NUMBER TYPED(number)

/* `sign` is -1 for a conjugate, and else 1. */
__attribute__((always_inline)) static inline NUMBER
TYPED(scale)(const char *data, NUMBER factor, REAL sign, int parts, bool rotates) {
    const REAL *x = (const REAL *)(const void *)data;
    REAL im = parts == 2 ? sign * x[1] : 0;
    return rotates && factor.im != 0
               ? (NUMBER){factor.re * x[0] - factor.im * im, factor.re * im + factor.im * x[0]}
               : (NUMBER){factor.re * x[0], factor.re * im};
}

/* Called with constants, it keeps its terms in registers. */
__attribute__((always_inline)) static inline void
TYPED(add_entries)(const cpu_plane *plane, int count, int parts, bool rotates, bool copies) {
    NUMBER factors[CPU_MOST_TERMS];
    REAL signs[CPU_MOST_TERMS];
    int64_t steps[CPU_MOST_TERMS];
    const char *from[CPU_MOST_TERMS];
    for (int k = 0; k < count; k++) {
        const cpu_term *term = &plane->terms[k];
        factors[k] = (NUMBER){(REAL)term->factor.re, (REAL)term->factor.im};
        signs[k] = term->conjugated ? -1 : 1;
        steps[k] = term->along;
        from[k] = term->data;
    }
    const cpu_term target = plane->target;
    const int64_t length = plane->length;
    for (int64_t row = 0; row < plane->rows; row++) {
        char *to = target.data + row * target.down;
#pragma GCC unroll 2
        for (int64_t i = 0; i < length; i++) {
            NUMBER sum = {0, 0};
            for (int k = 0; k < count && !copies; k++) {
                NUMBER x =
                    TYPED(scale)(from[k] + i * steps[k], factors[k], signs[k], parts, rotates);
                sum = k == 0 ? x : (NUMBER){sum.re + x.re, sum.im + x.im};
            }
            REAL *entry = (REAL *)(void *)(to + i * target.along);
            if (copies) {
                memcpy(entry, from[0] + i * steps[0], (size_t)parts * sizeof(REAL));
            } else {
                entry[parts - 1] = sum.im;
                entry[0] = sum.re;
            }
        }
        for (int k = 0; k < count; k++) {
            from[k] += plane->terms[k].down;
        }
    }
}

__attribute__((always_inline)) static inline void TYPED(add_parts)(const cpu_plane *plane,
                                                                   int parts) {
    if (cpu_is_copy(plane)) {
        TYPED(add_entries)(plane, 1, parts, false, true);
    } else if (plane->count == 1 && !plane->rotates) {
        TYPED(add_entries)(plane, 1, parts, false, false);
    } else if (plane->count == 2 && !plane->rotates) {
        TYPED(add_entries)(plane, 2, parts, false, false);
    } else {
        TYPED(add_entries)(plane, plane->count, parts, parts == 2, false);
    }
}

static void TYPED(add_strided)(const cpu_plane *plane) {
    if (plane->parts == 1) {
        TYPED(add_parts)(plane, 1);
    } else {
        TYPED(add_parts)(plane, 2);
    }
}

#undef NUMBER
#undef REAL
#undef TYPED
