/* The matrix is held as its band: column j has the entries above, on and below the diagonal, so the
 * band's 1-norm is the matrix's. */
#include <inttypes.h>

#include "tools/factorizations/spectrum.h"
#include "tools/load.h"

enum { ABOVE, DIAGONAL, BELOW, BAND_ROWS };

/* Reads a row or a column, as a column. */
static bool load_vector(const options *call, int index, array *vector, failure *why) {
    if (!load_array(call, index, vector, why)) {
        return false;
    }
    const char *path = call->operands[index];
    ketla_matrix *a = &vector->matrix;
    if (ketla_dtype_is_complex(a->dtype)) {
        return FAIL(why, "%s: tridiag needs real entries, not %s", path,
                    ketla_dtype_name(a->dtype));
    }
    if (a->rows > 1 && a->cols > 1) {
        return FAIL(why, "%s: tridiag needs one row or one column, not %" PRId64 " x %" PRId64,
                    path, a->rows, a->cols);
    }
    *a = ketla_vector(a->dtype, a->data, a->rows * a->cols);
    return true;
}

static bool is_all_zero(const array *e) {
    for (int64_t index = 0; index < e->matrix.rows; index++) {
        if (array_get(e, index, 0).re != 0) {
            return false;
        }
    }
    return true;
}

/* Finds where the off-diagonal starts in e: at 1 after a padding zero, and else at 0. */
static bool find_start(const options *call, int64_t order, const array *e, int64_t *start,
                       failure *why) {
    const char *path = call->operands[1];
    int64_t length = e->matrix.rows;
    *start = 0;
    if (length == order - 1 || (length == order && is_all_zero(e))) {
        return true;
    }
    if (length != order) {
        return FAIL(why,
                    "%s: the off-diagonal needs one value fewer than the %" PRId64
                    " of %s, or as many with a padding zero, but has %" PRId64,
                    path, order, call->operands[0], length);
    }
    bool leads = array_get(e, 0, 0).re == 0, trails = array_get(e, length - 1, 0).re == 0;
    *start = leads ? 1 : 0;
    return leads != trails || FAIL(why,
                                   "%s: the off-diagonal has as many values as the diagonal, %s; "
                                   "leave out the one that is not part of the matrix",
                                   path,
                                   leads ? "and a zero at both ends, so either could be the padding"
                                         : "but no padding zero at either end");
}

static bool make_band(const options *call, const array *d, const array *e, array *band,
                      failure *why) {
    int64_t order = d->matrix.rows, start = 0;
    ketla_dtype dtype = d->matrix.dtype == e->matrix.dtype ? d->matrix.dtype : KETLA_F64;
    if (!find_start(call, order, e, &start, why) ||
        !array_create(call->operands[0], dtype, BAND_ROWS, order, band, why)) {
        return false;
    }
    for (int64_t j = 0; j < order; j++) {
        array_set(band, DIAGONAL, j, array_get(d, j, 0));
        if (j > 0) {
            ketla_scalar entry = array_get(e, start + j - 1, 0);
            array_set(band, ABOVE, j, entry);
            array_set(band, BELOW, j - 1, entry);
        }
    }
    return true;
}

static bool load(const options *call, stored_matrix *band, failure *why) {
    array d = {0}, e = {0};
    bool done = load_vector(call, 0, &d, why) && load_vector(call, 1, &e, why) &&
                check_subset(call, d.matrix.rows, why) &&
                make_band(call, &d, &e, &band->dense, why);
    array_free(&d);
    array_free(&e);
    return done;
}

static ketla_matrix diagonal_of(const ketla_matrix *band) {
    return ketla_transpose(ketla_block(*band, DIAGONAL, 0, 1, band->cols));
}

static ketla_matrix off_diagonal_of(const ketla_matrix *band) {
    return ketla_transpose(ketla_block(*band, BELOW, 0, 1, band->cols > 0 ? band->cols - 1 : 0));
}

static ketla_status run(ketla_context *context, const options *call, const operand *a,
                        const ketla_matrix *factors, ketla_report *report) {
    const ketla_matrix *band = &a->dense;
    ketla_eigh_options subset = subset_settings(call, band->cols);
    ketla_tridiagonal_options settings = KETLA_TRIDIAGONAL_OPTIONS_INIT;
    settings.algorithm = subset.algorithm;
    settings.subset = subset.subset;
    settings.index_begin = subset.index_begin;
    settings.index_end = subset.index_end;
    settings.range_low = subset.range_low;
    settings.range_high = subset.range_high;
    settings.tolerance = call->tolerance;
    ketla_matrix d = diagonal_of(band), e = off_diagonal_of(band);
    return ketla_tridiagonal_eigh(context, &d, &e, &factors[W], wanted_vectors(factors), &settings,
                                  report);
}

/* V diag(w) - T V, one diagonal of T at a time. */
static ketla_status subtract(ketla_context *context, const operand *a, const ketla_matrix *factors,
                             ketla_matrix *difference) {
    const ketla_matrix *band = &a->dense;
    const ketla_matrix *v = &factors[V];
    ketla_matrix spare = {0};
    ketla_status status = scale_vectors(context, factors, difference);
    if (status == KETLA_OK) {
        status = ketla_matrix_alloc(context, v->dtype, v->rows, v->cols, &spare);
    }
    for (int row = ABOVE; status == KETLA_OK && v->rows > 0 && row < BAND_ROWS; row++) {
        ketla_matrix entries = row == DIAGONAL ? diagonal_of(band) : off_diagonal_of(band);
        ketla_matrix source = ketla_block(*v, row == ABOVE ? 1 : 0, 0, entries.rows, v->cols);
        ketla_matrix target =
            ketla_block(*difference, row == BELOW ? 1 : 0, 0, entries.rows, v->cols);
        ketla_matrix term = ketla_block(spare, 0, 0, entries.rows, v->cols);
        status = ketla_copy(context, &source, &term);
        status = status != KETLA_OK ? status : ketla_scale_diagonal(context, &entries, NULL, &term);
        if (status == KETLA_OK) {
            status = ketla_axpby(context, ketla_real(-1), &term, ketla_real(1), &target);
        }
    }
    ketla_matrix_free(context, &spare);
    return status;
}

const factorization tridiagonal_factorization = {
    .factor_count = 2,
    .factors = {[W] = {"w", FACTOR_VALUES, false}, [V] = {"v", FACTOR_COLUMNS, true}},
    .is_banded = true,
    .norm = KETLA_NORM_ONE,
    .load = load,
    .room = spectrum_room,
    .run = run,
    .values = spectrum_values,
    .subtract = subtract,
    .compare = compare_spectra,
};
