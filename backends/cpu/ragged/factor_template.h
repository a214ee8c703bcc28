/* The factorisations of a tiny block with real or with complex ENTRY. factor.c includes it. All
 * matrices have dense columns without gaps. */

/* The analyser cannot follow the extents, and so takes entries for unset. */
// NOLINTBEGIN(clang-analyzer-core.*)

static inline double TYPED(square)(ENTRY x) {
    return PARTS == 1 ? creal(x) * creal(x) : creal(x) * creal(x) + cimag(x) * cimag(x);
}

static inline ENTRY TYPED(dot)(int length, const ENTRY *x, const ENTRY *y) {
    ENTRY sum = 0;
    for (int i = 0; i < length; i++) {
        sum += TIMES(CONJUGATE(x[i]), y[i]);
    }
    return sum;
}

static inline void TYPED(subtract)(int length, ENTRY factor, const ENTRY *x, ENTRY *y) {
    for (int i = 0; i < length; i++) {
        y[i] -= TIMES(factor, x[i]);
    }
}

static void TYPED(identity)(int rows, int cols, ENTRY *a) {
    for (int j = 0; j < cols; j++) {
        for (int i = 0; i < rows; i++) {
            a[i + j * rows] = i == j;
        }
    }
}

/* Returns the scale, or 0 if the block is not finite or its entries are too far apart. A Hermitian
 * block comes from its lower triangle. */
static double TYPED(load)(ketla_matrix a, bool hermitian, ENTRY *entries) {
    bool single = kt_is_single(a.dtype), is_finite = true;
    double sign = kt_is_conjugated(a) ? -1 : 1, largest = 0, smallest = DBL_MAX;
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = hermitian ? j : 0; i < a.rows; i++) {
            int64_t at = PARTS * (i * a.row_stride + j * a.col_stride);
            bool has_im = PARTS == 2 && !(hermitian && i == j);
            double re = read_part(a.data, single, at);
            double im = has_im ? sign * read_part(a.data, single, at + 1) : 0;
            double size = fabs(re) + fabs(im);
            is_finite = is_finite && size <= DBL_MAX;
            largest = size > largest ? size : largest;
            smallest = size > 0 && size < smallest ? size : smallest;
            entries[i + j * a.rows] = MAKE(re, im);
            if (hermitian) {
                entries[j + i * a.rows] = CONJUGATE(entries[i + j * a.rows]);
            }
        }
    }
    if (!is_finite || largest == 0) {
        return is_finite;
    }
    double scale = ldexp(1, (int)kt_min(SCALED_EXPONENT - ilogb(largest), MOST_EXPONENT));
    for (int64_t i = 0; i < a.rows * a.cols; i++) {
        entries[i] *= scale;
    }
    return smallest * scale >= smallest_entry ? scale : 0;
}

static inline bool TYPED(store)(void *data, bool single, int index, ENTRY value) {
    bool fits = write_part(data, single, PARTS * index, creal(value));
    return PARTS == 1 ? fits : write_part(data, single, 2 * index + 1, cimag(value)) && fits;
}

/* Writes a unit vector with its leading entry real and positive, and returns the phase for that. */
static ENTRY TYPED(store_aligned)(ketla_dtype dtype, int length, const ENTRY *x, void *data,
                                  int first) {
    double largest = 0;
    for (int i = 0; i < length; i++) {
        largest = TYPED(square)(x[i]) > largest ? TYPED(square)(x[i]) : largest;
    }
    double share = 1 - sqrt(kt_epsilon(dtype)); /* as in dense/common/signs.h */
    int leading = 0;
    while (leading + 1 < length && TYPED(square)(x[leading]) < share * share * largest) {
        leading++;
    }
    double size = PARTS == 1 ? fabs(creal(x[leading])) : sqrt(TYPED(square)(x[leading]));
    ENTRY phase = CONJUGATE(x[leading]) / size;
    for (int i = 0; i < length; i++) {
        TYPED(store)
        (data, kt_is_single(dtype), first + i, i == leading ? size : TIMES(phase, x[i]));
    }
    return phase;
}

/* ---- QR ---- */

/* Turns the column into v for the reflector 1 - weight v v^H, which leaves `head` on its top. */
static double TYPED(reflect)(int length, ENTRY *x, ENTRY *head) {
    double below = creal(TYPED(dot)(length - 1, x + 1, x + 1)), top = TYPED(square)(x[0]);
    *head = x[0];
    if (below < negligible_square) {
        return 0;
    }
    double norm = sqrt(top + below);
    *head = top > negligible_square * negligible_square ? x[0] * (-norm / sqrt(top)) : -norm;
    x[0] -= *head;
    return 1 / (norm * (norm + sqrt(top)));
}

static bool TYPED(qr)(const kt_block_task *task, int m, int n, ENTRY *a, double unscale) {
    int k = (int)kt_min(m, n);
    bool single = kt_is_single(task->a.dtype), fits = true;
    double weights[CPU_TINY_QR];
    ENTRY phases[CPU_TINY_QR];
    for (int j = 0; j < k; j++) {
        ENTRY *v = a + j + j * m, head = 0;
        weights[j] = TYPED(reflect)(m - j, v, &head);
        double size = sqrt(TYPED(square)(head));
        phases[j] = size > negligible_square ? head / size : 1;
        for (int col = 0; col < n; col++) {
            ENTRY *y = a + j + col * m, entry = col == j ? size : 0;
            if (col > j) {
                TYPED(subtract)(m - j, weights[j] * TYPED(dot)(m - j, v, y), v, y);
                entry = TIMES(CONJUGATE(phases[j]), y[0]);
            }
            fits = TYPED(store)(task->right, single, j + col * k, entry * unscale) && fits;
        }
    }
    for (int col = 0; col < k; col++) {
        ENTRY q[CPU_TINY_LENGTH];
        for (int i = 0; i < m; i++) {
            q[i] = i == col ? phases[col] : 0;
        }
        for (int j = col; j >= 0; j--) {
            const ENTRY *v = a + j + j * m;
            TYPED(subtract)(m - j, weights[j] * TYPED(dot)(m - j, v, q + j), v, q + j);
        }
        for (int i = 0; i < m; i++) {
            TYPED(store)(task->left, single, i + col * m, q[i]);
        }
    }
    return fits;
}

/* ---- Jacobi rotations ---- */

/* It diagonalises [p g; conj(g) q], and takes `shift` from p to q. */
typedef struct TYPED(rotation) {
    double c, shift;
    ENTRY s;
} TYPED(rotation);

static inline TYPED(rotation) TYPED(make_rotation)(double p, double q, ENTRY g) {
    double half = (q - p) / 2, square = TYPED(square)(g);
    double far = fabs(half) + sqrt(half * half + square);
    double inverse = 1 / sqrt(far * far + square);
    return (TYPED(rotation)){far * inverse, copysign(square / far, half),
                             g * copysign(inverse, half)};
}

static inline void TYPED(rotate)(TYPED(rotation) by, int length, ENTRY *restrict x,
                                 ENTRY *restrict y) {
    for (int i = 0; i < length; i++) {
        ENTRY old = x[i];
        x[i] = by.c * old - TIMES(CONJUGATE(by.s), y[i]);
        y[i] = TIMES(by.s, old) + by.c * y[i];
    }
}

/* Returns whether there was anything to rotate. */
static bool TYPED(sweep_both_sides)(int n, ENTRY *a, ENTRY *v) {
    bool rotated = false;
    for (int q = 1; q < n; q++) {
        for (int p = 0; p < q; p++) {
            double first = creal(a[p + p * n]), second = creal(a[q + q * n]);
            if (TYPED(square)(a[p + q * n]) <=
                DBL_EPSILON * DBL_EPSILON * fabs(first * second) + negligible_square) {
                continue;
            }
            TYPED(rotation) by = TYPED(make_rotation)(first, second, a[p + q * n]);
            TYPED(rotate)(by, n, a + p * n, a + q * n);
            TYPED(rotate)(by, n, v + p * n, v + q * n);
            for (int i = 0; i < n; i++) {
                a[p + i * n] = CONJUGATE(a[i + p * n]);
                a[q + i * n] = CONJUGATE(a[i + q * n]);
            }
            a[p + p * n] = first - by.shift;
            a[q + q * n] = second + by.shift;
            a[p + q * n] = a[q + p * n] = 0;
            rotated = true;
        }
    }
    return rotated;
}

static bool TYPED(eigh)(const kt_block_task *task, int n, ENTRY *a, double unscale) {
    ENTRY v[CPU_TINY_EIGH * CPU_TINY_EIGH];
    TYPED(identity)(n, n, v);
    int sweeps = 0;
    while (sweeps < MOST_SWEEPS && TYPED(sweep_both_sides)(n, a, v)) {
        sweeps++;
    }
    double keys[CPU_TINY_EIGH] = {0};
    int order[CPU_TINY_EIGH];
    for (int j = 0; j < n; j++) {
        keys[j] = -creal(a[j + j * n]);
    }
    sort_indices(keys, n, order);
    for (int j = 0; j < n; j++) {
        task->values[j] = -keys[order[j]] * unscale;
        TYPED(store_aligned)(task->a.dtype, n, v + order[j] * n, task->left, j * n);
    }
    return sweeps < MOST_SWEEPS;
}

/* The same for the columns of a tall matrix (Hestenes), whose squared lengths it keeps. */
static bool TYPED(sweep_columns)(int m, int n, ENTRY *a, ENTRY *v, double *squares) {
    bool rotated = false;
    for (int q = 1; q < n; q++) {
        for (int p = 0; p < q; p++) {
            ENTRY *x = a + p * m, *y = a + q * m, overlap = TYPED(dot)(m, x, y);
            if (squares[p] < negligible_square || squares[q] < negligible_square ||
                TYPED(square)(overlap) <= orthogonal * orthogonal * squares[p] * squares[q]) {
                continue;
            }
            TYPED(rotation) by = TYPED(make_rotation)(squares[p], squares[q], overlap);
            TYPED(rotate)(by, m, x, y);
            TYPED(rotate)(by, n, v + p * n, v + q * n);
            squares[p] = creal(TYPED(dot)(m, x, x));
            squares[q] = creal(TYPED(dot)(m, y, y));
            rotated = true;
        }
    }
    return rotated;
}

/* Makes x a unit vector that is orthogonal to the listed columns, from their shortest row. */
static void TYPED(complete)(int m, const ENTRY *a, const int *columns, int count, ENTRY *x) {
    int shortest = 0;
    double least = INFINITY;
    for (int i = 0; i < m; i++) {
        double square = 0;
        for (int j = 0; j < count; j++) {
            square += TYPED(square)(a[i + columns[j] * m]);
        }
        shortest = square < least ? i : shortest;
        least = fmin(least, square);
        x[i] = 0;
    }
    x[shortest] = 1;
    for (int j = 0; j < 2 * count; j++) {
        const ENTRY *column = a + columns[j % count] * m;
        TYPED(subtract)(m, TYPED(dot)(m, column, x), column, x);
    }
}

/* a is the block, or the adjoint of a wide one. */
static bool TYPED(svd)(const kt_block_task *task, int m, int n, ENTRY *a, double unscale) {
    ENTRY v[CPU_TINY_SVD * CPU_TINY_SVD];
    double squares[CPU_TINY_SVD];
    TYPED(identity)(n, n, v);
    for (int j = 0; j < n; j++) {
        squares[j] = creal(TYPED(dot)(m, a + j * m, a + j * m));
    }
    int sweeps = 0;
    while (sweeps < MOST_SWEEPS && TYPED(sweep_columns)(m, n, a, v, squares)) {
        sweeps++;
    }
    int order[CPU_TINY_SVD];
    sort_indices(squares, n, order);
    bool wide = task->a.rows < task->a.cols;
    int rows = wide ? n : m, cols = wide ? m : n;
    for (int j = 0; j < n; j++) {
        ENTRY *x = a + order[j] * m, *y = v + order[j] * n;
        double length = sqrt(squares[order[j]]);
        task->values[j] = length * unscale;
        if (squares[order[j]] < negligible_square) {
            TYPED(complete)(m, a, order, j, x);
            length = sqrt(creal(TYPED(dot)(m, x, x)));
        }
        for (int i = 0; i < m; i++) {
            x[i] /= length;
        }
        ENTRY phase = TYPED(store_aligned)(task->a.dtype, rows, wide ? y : x, task->left, j * rows);
        for (int i = 0; i < cols; i++) {
            TYPED(store)
            (task->right, kt_is_single(task->a.dtype), i + j * cols,
             TIMES(phase, (wide ? x : y)[i]));
        }
    }
    return sweeps < MOST_SWEEPS;
}

static bool TYPED(factor)(kt_block_kind kind, const kt_block_task *task) {
    ketla_matrix a = task->a;
    a = kind == KT_BLOCK_SVD && a.rows < a.cols ? ketla_adjoint(a) : a;
    ENTRY entries[MOST_ENTRIES];
    int m = (int)a.rows, n = (int)a.cols;
    double scale = TYPED(load)(a, kind == KT_BLOCK_EIGH, entries);
    if (scale == 0 || kind == KT_BLOCK_QR) {
        return scale != 0 && TYPED(qr)(task, m, n, entries, 1 / scale);
    }
    bool converged = kind == KT_BLOCK_EIGH ? TYPED(eigh)(task, n, entries, 1 / scale)
                                           : TYPED(svd)(task, m, n, entries, 1 / scale);
    double largest = kt_is_single(a.dtype) ? (double)FLT_MAX : DBL_MAX;
    return converged && fabs(task->values[0]) <= largest && fabs(task->values[n - 1]) <= largest;
}

// NOLINTEND(clang-analyzer-core.*)

#undef ENTRY
#undef PARTS
#undef MAKE
#undef CONJUGATE
#undef TIMES
#undef TYPED
