/* The loops of runs.h for elements of PARTS numbers of type REAL. Included once for each type. */

typedef struct TYPED(number) {
    REAL re, im;
} TYPED(number);
#define NUMBER TYPED(number)

static inline NUMBER TYPED(get)(cpu_run run, int64_t i) {
    const REAL *parts = (const REAL *)run.data + i * run.stride * PARTS;
    REAL im = PARTS == 2 ? parts[PARTS - 1] : 0;
    return (NUMBER){parts[0], run.conjugated && PARTS == 2 ? -im : im};
}

static inline void TYPED(put)(cpu_run run, int64_t i, NUMBER value) {
    REAL *parts = (REAL *)run.data + i * run.stride * PARTS;
    parts[0] = value.re;
    if (PARTS == 2) {
        parts[PARTS - 1] = run.conjugated ? -value.im : value.im;
    }
}

/* A real factor stays out of the other part, so that it does not turn an Inf into a NaN. */
static inline NUMBER TYPED(times)(NUMBER factor, NUMBER x) {
    if (PARTS == 1 || factor.im == 0) {
        return (NUMBER){factor.re * x.re, factor.re * x.im};
    }
    return (NUMBER){factor.re * x.re - factor.im * x.im, factor.re * x.im + factor.im * x.re};
}

static void TYPED(copy)(int64_t length, double scale, cpu_run source, cpu_run target) {
    if (scale == 1 && source.stride == 1 && target.stride == 1 &&
        source.conjugated == target.conjugated) {
        memmove(target.data, source.data, (size_t)length * PARTS * sizeof(REAL));
        return;
    }
    if (source.stride == 1 && target.stride == 1 && source.conjugated == target.conjugated) {
        for (int64_t i = 0; i < length * PARTS; i++) {
            ((REAL *)target.data)[i] = (REAL)(scale * ((const REAL *)source.data)[i]);
        }
        return;
    }
    for (int64_t i = 0; i < length; i++) {
        NUMBER x = TYPED(get)(source, i);
        TYPED(put)
        (target, i, scale == 1 ? x : (NUMBER){(REAL)(scale * x.re), (REAL)(scale * x.im)});
    }
}

static void TYPED(read)(int64_t length, double scale, cpu_run source, ketla_scalar *values) {
    for (int64_t i = 0; i < length; i++) {
        NUMBER x = TYPED(get)(source, i);
        values[i] = ketla_complex(scale * x.re, scale * x.im);
    }
}

static void TYPED(write)(int64_t length, const ketla_scalar *values, cpu_run target) {
    for (int64_t i = 0; i < length; i++) {
        TYPED(put)(target, i, (NUMBER){(REAL)values[i].re, (REAL)values[i].im});
    }
}

static void TYPED(axpby)(int64_t length, ketla_scalar alpha, cpu_run x, ketla_scalar beta,
                         cpu_run y) {
    const NUMBER zero = {0, 0};
    NUMBER a = {(REAL)alpha.re, (REAL)alpha.im};
    NUMBER b = {(REAL)beta.re, (REAL)beta.im};
    bool read_x = !kt_is_zero(alpha);
    bool read_y = !kt_is_zero(beta);
    for (int64_t i = 0; i < length; i++) {
        NUMBER left = read_x ? TYPED(times)(a, TYPED(get)(x, i)) : zero;
        NUMBER right = read_y ? TYPED(times)(b, TYPED(get)(y, i)) : zero;
        TYPED(put)(y, i, (NUMBER){left.re + right.re, left.im + right.im});
    }
}

static void TYPED(multiply)(int64_t length, cpu_run x, cpu_run y) {
    for (int64_t i = 0; i < length; i++) {
        TYPED(put)(y, i, TYPED(times)(TYPED(get)(x, i), TYPED(get)(y, i)));
    }
}

/* Over `count` real numbers, `step` apart. Called with a constant step, it is vectorised. */
static inline double TYPED(reduce_parts)(int64_t count, kt_reduction reduction, double scale,
                                         const REAL *parts, int64_t step) {
    double sum = 0;
    if (reduction == KT_SUM_SQUARES) {
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (int64_t i = 0; i < count; i++) {
            sum += (scale * parts[i * step]) * (scale * parts[i * step]);
        }
        return sum;
    }
    /* The sum of sizes is NaN just if one of them is, which a maximum would pass over. */
    double largest = 0;
#pragma omp simd reduction(+ : sum) reduction(max : largest) simdlen(8)
    for (int64_t i = 0; i < count; i++) {
        double size = fabs(scale * parts[i * step]);
        sum += size;
        largest = size > largest ? size : largest;
    }
    return reduction == KT_SUM_MODULI || isnan(sum) ? sum : largest;
}

static double TYPED(reduce)(int64_t length, kt_reduction reduction, double scale, cpu_run x) {
    const REAL *parts = x.data;
    double sum = 0;
    double largest = 0;
    bool by_parts = PARTS == 1 || reduction == KT_SUM_SQUARES || reduction == KT_MAX_PART;
    if (by_parts && x.stride == 1) {
        return TYPED(reduce_parts)(length * PARTS, reduction, scale, parts, 1);
    }
    for (int64_t i = 0; i < (by_parts ? PARTS : length); i++) {
        const REAL *entry = parts + (by_parts ? i : i * x.stride * PARTS);
        double size = by_parts
                          ? TYPED(reduce_parts)(length, reduction, scale, entry, x.stride * PARTS)
                          : modulus(scale * entry[0], scale * entry[PARTS - 1]);
        sum += size;
        largest = size > largest ? size : largest;
    }
    return reduction == KT_SUM_MODULI || reduction == KT_SUM_SQUARES || isnan(sum) ? sum : largest;
}

static int64_t TYPED(search)(int64_t length, double threshold, cpu_run x) {
    int64_t i = 0;
    for (; i + 1 < length; i++) {
        NUMBER entry = TYPED(get)(x, i);
        if (!((PARTS == 1 ? fabs((double)entry.re) : modulus(entry.re, entry.im)) < threshold)) {
            break;
        }
    }
    return i;
}

/* Called with constant strides, it is vectorised. */
static inline ketla_scalar TYPED(add_products)(int64_t length, cpu_run x, cpu_run y) {
    double re = 0;
    double im = 0;
#pragma omp simd reduction(+ : re, im) simdlen(8)
    for (int64_t i = 0; i < length; i++) {
        NUMBER a = TYPED(get)(x, i);
        NUMBER b = TYPED(get)(y, i);
        re += (double)a.re * b.re + (double)a.im * b.im;
        im += PARTS == 2 ? (double)a.re * b.im - (double)a.im * b.re : 0;
    }
    return ketla_complex(re, im);
}

static ketla_scalar TYPED(dot)(int64_t length, cpu_run x, cpu_run y) {
    if (x.stride == 1 && y.stride == 1) {
        return TYPED(add_products)(length, (cpu_run){x.data, 1, x.conjugated},
                                   (cpu_run){y.data, 1, y.conjugated});
    }
    return TYPED(add_products)(length, x, y);
}

static const cpu_loops TYPED(loops) = {TYPED(copy),     TYPED(read),   TYPED(write),  TYPED(axpby),
                                       TYPED(multiply), TYPED(reduce), TYPED(search), TYPED(dot)};

#undef NUMBER
#undef REAL
#undef PARTS
#undef TYPED
