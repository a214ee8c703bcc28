#include <inttypes.h>
#include <math.h>

#include "tools/factorizations/agreement.h"
#include "tools/factorizations/spectrum.h"

/* Entries are paired with their mirror images in square tiles that stay in the cache. */
enum { TILE = 64 };

typedef struct asymmetry {
    double largest_entry;
    double worst; /* the largest |a(i, j) - conj(a(j, i))| */
    int64_t row, col;
} asymmetry;

static void symmetrize_pair(array *a, int64_t i, int64_t j, asymmetry *found) {
    ketla_scalar lower = array_get(a, i, j);
    ketla_scalar upper = array_get(a, j, i);
    found->largest_entry = fmax(found->largest_entry, fmax(fabs(lower.re), fabs(lower.im)));
    if (lower.re == upper.re && lower.im == -upper.im) {
        return;
    }
    double gap = hypot(lower.re - upper.re, lower.im + upper.im);
    if (gap > found->worst) {
        *found = (asymmetry){found->largest_entry, gap, i, j};
    }
    ketla_scalar mean = ketla_complex(lower.re / 2 + upper.re / 2, lower.im / 2 - upper.im / 2);
    array_set(a, j, i, ketla_complex(mean.re, -mean.im));
    array_set(a, i, j, mean);
}

/* Replaces a by its Hermitian part, and says how far it was from that. */
static asymmetry symmetrize(array *a) {
    int64_t order = a->matrix.rows;
    asymmetry found = {0};
    for (int64_t first = 0; first < order; first += TILE) {
        for (int64_t i = first; i < order; i++) {
            for (int64_t j = first; j <= i && j < first + TILE; j++) {
                symmetrize_pair(a, i, j, &found);
            }
        }
    }
    return found;
}

static bool check_hermitian(const char *path, array *a, failure *why) {
    int64_t order = a->matrix.rows;
    double rounding =
        fmax(value_tolerance(a->stored_dtype, order), value_tolerance(a->matrix.dtype, order));
    asymmetry found = symmetrize(a);
    if (found.worst <= rounding * found.largest_entry) {
        return true;
    }
    if (found.row == found.col) {
        return FAIL(why,
                    "%s: the matrix is not Hermitian: the entry in row %" PRId64 ", column %" PRId64
                    " has an imaginary part of size %.3g",
                    path, found.row + 1, found.col + 1, found.worst / 2);
    }
    return FAIL(why,
                "%s: the matrix is not Hermitian: the entry in row %" PRId64 ", column %" PRId64
                " differs by %.3g from %sthat in row %" PRId64 ", column %" PRId64,
                path, found.row + 1, found.col + 1, found.worst,
                ketla_dtype_is_complex(a->matrix.dtype) ? "the conjugate of " : "", found.col + 1,
                found.row + 1);
}

static bool prepare(const options *call, array *a, failure *why) {
    const char *path = call->operands[0];
    int64_t order = a->matrix.rows;
    if (a->matrix.cols != order) {
        return FAIL(why, "%s: eigh needs a square matrix, not %" PRId64 " x %" PRId64, path, order,
                    a->matrix.cols);
    }
    return check_subset(call, order, why) && check_hermitian(path, a, why);
}

static ketla_status run(ketla_context *context, const options *call, const ketla_matrix *a,
                        const ketla_matrix *factors, ketla_report *report) {
    ketla_eigh_options settings = subset_settings(call, a->rows);
    return ketla_eigh(context, a, &factors[W], wanted_vectors(factors), &settings, report);
}

/* A V - V diag(w). */
static ketla_status subtract(ketla_context *context, const ketla_matrix *a,
                             const ketla_matrix *factors, ketla_matrix *difference) {
    ketla_status status = scale_vectors(context, factors, difference);
    if (status == KETLA_OK) {
        status = ketla_gemm(context, ketla_real(1), a, &factors[V], ketla_real(-1), difference);
    }
    return status;
}

const factorization eigh_factorization = {
    .factor_count = 2,
    .factors = {[W] = {"w", FACTOR_VALUES, false}, [V] = {"v", FACTOR_COLUMNS, true}},
    .overwrites = true,
    .norm = KETLA_NORM_ONE,
    .prepare = prepare,
    .room = spectrum_room,
    .run = run,
    .values = spectrum_values,
    .subtract = subtract,
    .compare = compare_spectra,
};
