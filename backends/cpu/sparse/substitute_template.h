/* The loops of substitute.c. */

static inline VALUE TYPED(over)(VALUE x, VALUE y) {
    if (TYPED(imaginary)(y) == 0) {
        return TYPED(make)(x.part[0] / y.part[0], TYPED(imaginary)(x) / y.part[0]);
    }
    double complex quotient =
        (x.part[0] + I * TYPED(imaginary)(x)) / (y.part[0] + I * TYPED(imaginary)(y));
    return TYPED(make)((REAL)creal(quotient), (REAL)cimag(quotient));
}

static inline VALUE TYPED(minus_product)(VALUE sum, VALUE x, VALUE y) {
    VALUE product = TYPED(times)(x, y);
    return TYPED(plus)(sum, TYPED(make)(-product.part[0], -TYPED(imaginary)(product)));
}

/* A row gathers what is known; a column hands on what has become known. */
static void TYPED(substitute)(void *argument, cpu_range range) {
    const substitution job = *(const substitution *)argument;
    bool by_rows = job.t.format == KETLA_CSR;
    bool diagonal_first = by_rows != job.forward;
    kt_indices others = by_rows ? kt_col_indices(job.t) : kt_row_indices(job.t);
    for (int64_t col = range.first; col < range.end; col++) {
        VALUE *x = kt_columns(job.x, col, 1).data;
        for (int64_t step = 0; step < job.t.rows; step++) {
            int64_t k = job.forward ? step : job.t.rows - 1 - step;
            int64_t first = kt_index(kt_offsets(job.t), k) + diagonal_first;
            int64_t end = kt_index(kt_offsets(job.t), k + 1) - !diagonal_first;
            VALUE known = x[k];
            for (int64_t p = first; by_rows && p < end; p++) {
                known =
                    TYPED(minus_product)(known, TYPED(entry)(&job.t, p), x[kt_index(others, p)]);
            }
            x[k] = known =
                TYPED(over)(known, TYPED(entry)(&job.t, diagonal_first ? first - 1 : end));
            for (int64_t p = first; !by_rows && p < end; p++) {
                VALUE *other = &x[kt_index(others, p)];
                *other = TYPED(minus_product)(*other, TYPED(entry)(&job.t, p), known);
            }
        }
    }
}

static inline double TYPED(size)(VALUE x) {
    return fabs((double)x.part[0]) + fabs((double)TYPED(imaginary)(x));
}

static void TYPED(residual)(void *argument, cpu_range range) {
    const residual_job job = *(const residual_job *)argument;
    for (int64_t col = 0; col < job.x.cols; col++) {
        const VALUE *x = kt_columns(job.x, col, 1).data;
        double *errors = kt_columns(job.errors, col, 1).data;
        for (int64_t i = range.first; i < range.end; i++) {
            VALUE rest = TYPED(get)(&job.b, i, col);
            double sizes = TYPED(size)(rest);
            int64_t end = kt_index(kt_offsets(job.a), i + 1);
            for (int64_t p = kt_index(kt_offsets(job.a), i); p < end; p++) {
                VALUE entry = TYPED(entry)(&job.a, p);
                VALUE known = x[kt_index(kt_col_indices(job.a), p)];
                rest = TYPED(minus_product)(rest, entry, known);
                sizes += TYPED(size)(entry) * TYPED(size)(known);
            }
            TYPED(put)(&job.r, i, col, rest);
            errors[i] = sizes > 0 ? TYPED(size)(rest) / sizes : 0;
        }
    }
}
