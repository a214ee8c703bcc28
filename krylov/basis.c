#include "krylov/basis.h"

#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"

enum { LEAST_STRIP = 1 << 14 };

kt_basis kt_basis_make(kt_lane *lane, const kt_operator *a, kt_recurrence recurrence,
                       const ketla_krylov_options *options) {
    int64_t capacity = options->basis;
    kt_basis basis = {.a = a,
                      .recurrence = recurrence,
                      .capacity = capacity,
                      .max_steps = options->max_steps,
                      .seed = options->seed};
    basis.vectors = kt_aligned_scratch(lane, a->given.dtype, a->given.order, capacity + 1);
    basis.h = kt_small_zeros(lane, capacity + 1, capacity);
    return basis;
}

static ketla_matrix load_coefficients(kt_lane *lane, ketla_dtype dtype, kt_small coefficients) {
    ketla_matrix loaded = kt_scratch(lane, dtype, coefficients.rows, coefficients.cols);
    kt_load(lane, kt_small_view(coefficients, dtype), loaded);
    return loaded;
}

kt_length kt_basis_start(kt_lane *lane, kt_basis *basis, const char *name) {
    basis->size = basis->locked = 0;
    kt_length length = kt_normalize(lane, kt_basis_next(basis));
    if (isnan(length.mantissa)) {
        kt_refuse_nonfinite(lane, name, kt_basis_next(basis), 0);
    }
    if (kt_ok(lane)) {
        kt_small_set(basis->h, 0);
    }
    return length;
}

void kt_basis_scramble(kt_lane *lane, kt_basis *basis, ketla_matrix v, ketla_matrix x) {
    kt_random(lane, KETLA_RANDOM_UNIFORM, basis->seed++, x);
    kt_scale_columns(lane, v, ketla_transpose(x));
}

/* Takes the locked columns out of x once more, which leaves them the square of rounding. */
static void purge(kt_lane *lane, const kt_basis *basis, ketla_matrix x) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix locked = kt_columns(basis->vectors, 0, basis->locked);
    ketla_matrix parts = kt_scratch(lane, x.dtype, locked.cols, 1);
    for (int pass = 0; pass < 2 && locked.cols > 0; pass++) {
        kt_multiply(lane, ketla_adjoint(locked), x, parts);
        kt_subtract_product(lane, locked, parts, x);
    }
    kt_scratch_release(lane, mark);
}

/* Makes v fit to follow V, and returns its length: 0 if V spans it. */
static double admit_next(kt_lane *lane, kt_basis *basis) {
    kt_newcomer column = {.index = basis->size, .graded = basis->graded};
    kt_admit(lane, basis->vectors, &column);
    if (column.nonfinite) {
        kt_refuse_operator(lane, basis->a, basis->steps);
    }
    if (kt_ok(lane)) {
        kt_small_set(kt_small_window(basis->h, basis->size, 0, 1, basis->capacity), 0);
    }
    return ldexp(column.remainder, column.exponent);
}

void kt_basis_start_randomly(kt_lane *lane, kt_basis *basis) {
    basis->locked = basis->size;
    do {
        kt_random(lane, KETLA_RANDOM_UNIFORM, basis->seed++, kt_basis_next(basis));
    } while (admit_next(lane, basis) == 0 && kt_ok(lane));
}

void kt_basis_resume(kt_lane *lane, kt_basis *basis) {
    basis->locked = basis->size;
    if (admit_next(lane, basis) == 0) {
        kt_basis_start_randomly(lane, basis);
    }
}

double kt_basis_iterate(kt_lane *lane, kt_basis *basis, double *quotient) {
    ketla_matrix v = kt_basis_next(basis);
    ketla_matrix product = kt_columns(basis->vectors, basis->size + 1, 1);
    basis->steps++;
    kt_apply_operator(lane, basis->a, v, product);
    if (quotient != NULL) {
        *quotient = kt_dot(lane, v, product).re;
    }
    kt_copy(lane, product, v);
    return admit_next(lane, basis);
}

void kt_basis_grow(kt_lane *lane, kt_basis *basis, int64_t capacity) {
    kt_basis old = *basis;
    basis->capacity = capacity;
    basis->vectors = kt_aligned_scratch(lane, old.vectors.dtype, old.vectors.rows, capacity + 1);
    basis->h = kt_small_zeros(lane, capacity + 1, capacity);
    if (kt_ok(lane)) {
        kt_copy(lane, kt_columns(old.vectors, 0, old.size + 1),
                kt_columns(basis->vectors, 0, old.size + 1));
        kt_small_copy(1, old.h, kt_small_window(basis->h, 0, 0, old.size + 1, old.size));
    }
}

/* Replaces the newest column of H by the mirror image of its row, and fails if they are far apart.
 */
static void symmetrize(kt_lane *lane, kt_basis *basis) {
    int64_t j = basis->size - 1;
    for (int64_t i = 0; i <= j; i++) {
        double mirrored = creal(KT_AT(basis->h, j, i));
        if (i >= basis->locked) {
            basis->asymmetry = fmax(basis->asymmetry, cabs(KT_AT(basis->h, i, j) - mirrored));
        }
        KT_AT(basis->h, i, j) = mirrored;
    }
    /* A start near the null space gives mere rounding, which says nothing of the norm. */
    bool knows_norm = basis->steps > 1 || kt_basis_coupling(basis) == 0;
    if (knows_norm && basis->asymmetry > cbrt(kt_basis_epsilon(basis)) * basis->norm) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "a is not Hermitian: xh a y and conj(yh a x) differ by %.3g for unit vectors, "
                "beside a norm of about %.3g",
                basis->asymmetry, basis->norm);
    }
}

/* The first column with a part in A v, but for rounding. The first pass starts there. */
static int64_t first_coupled(const kt_basis *basis) {
    int64_t first = 0;
    while (basis->recurrence != KT_ARNOLDI && first < basis->size &&
           KT_AT(basis->h, basis->size, first) == 0) {
        first++;
    }
    return first;
}

void kt_basis_extend(kt_lane *lane, kt_basis *basis) {
    if (!kt_ok(lane)) {
        return;
    }
    int64_t j = basis->size;
    kt_newcomer column = {.index = j + 1,
                          .near = first_coupled(basis),
                          .projections = &KT_AT(basis->h, 0, j),
                          .graded = basis->graded,
                          .discarded = kt_steps_left(basis) == 1};
    basis->steps++;
    column.far = basis->recurrence == KT_THREE_TERM ? column.near : 0;
    if (basis->graded) {
        purge(lane, basis, kt_basis_next(basis));
    }
    kt_apply_operator(lane, basis->a, kt_basis_next(basis), kt_columns(basis->vectors, j + 1, 1));
    kt_admit(lane, basis->vectors, &column);
    if (column.nonfinite) {
        kt_refuse_operator(lane, basis->a, basis->steps);
    }
    basis->size++;
    KT_AT(basis->h, j + 1, j) = ldexp(column.remainder, column.exponent);
    basis->norm = fmax(basis->norm, ldexp(column.length, column.exponent));
    if (kt_check_fits(lane, "the norm of a", KETLA_F64, basis->norm) &&
        basis->recurrence != KT_ARNOLDI) {
        symmetrize(lane, basis);
    }
}

void kt_basis_combine(kt_lane *lane, const kt_basis *basis, kt_small coefficients,
                      ketla_matrix target) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_multiply(lane, kt_columns(basis->vectors, 0, coefficients.rows),
                load_coefficients(lane, target.dtype, coefficients), target);
    kt_scratch_release(lane, mark);
}

/* Strip by strip, through a buffer the size of one long vector. */
void kt_basis_recombine(kt_lane *lane, const kt_basis *basis, int64_t first,
                        kt_small coefficients) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix columns = kt_columns(basis->vectors, first, coefficients.rows);
    int64_t count = coefficients.cols;
    int64_t strip = kt_aligned_rows(kt_max(LEAST_STRIP, columns.rows / kt_max(count, 1) + 1));
    ketla_matrix loaded = load_coefficients(lane, columns.dtype, coefficients);
    ketla_matrix buffer = kt_scratch(lane, columns.dtype, kt_min(strip, columns.rows), count);
    for (int64_t row = 0; row < columns.rows; row += strip) {
        int64_t rows = kt_min(strip, columns.rows - row);
        kt_multiply(lane, kt_rows(columns, row, rows), loaded, kt_rows(buffer, 0, rows));
        kt_copy(lane, kt_rows(buffer, 0, rows), ketla_block(columns, row, 0, rows, count));
    }
    kt_scratch_release(lane, mark);
}

void kt_basis_compress(kt_lane *lane, kt_basis *basis, int64_t first, kt_small q, kt_small t) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_basis_recombine(lane, basis, first, q);
    kt_small turned = kt_small_zeros(lane, basis->size + 1, q.cols);
    if (kt_ok(lane)) {
        kt_small columns = kt_small_window(basis->h, 0, first, turned.rows, q.rows);
        kt_small_multiply(columns, q, turned);
        kt_small_set(columns, 0);
        kt_small_copy(1, turned, kt_small_window(columns, 0, 0, first, q.cols));
        kt_small_copy(1, t, kt_small_window(columns, first, 0, q.cols, q.cols));
        kt_small_copy(1, kt_small_window(turned, basis->size, 0, 1, q.cols),
                      kt_small_window(columns, first + q.cols, 0, 1, q.cols));
    }
    basis->size = first + q.cols;
    kt_scratch_release(lane, mark);
}
