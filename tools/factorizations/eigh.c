#include <inttypes.h>
#include <math.h>

#include "tools/factorizations/agreement.h"
#include "tools/factorizations/trial.h"

enum { W, V };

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
    if (call->subset.index_begin > order || call->subset.index_end > order) {
        return FAIL(why, "%s: --index goes past the matrix's %" PRId64 " eigenvalues", path, order);
    }
    return check_hermitian(path, a, why);
}

static ketla_eigh_options settings_for(const options *call, const ketla_matrix *a) {
    ketla_eigh_options settings = call->subset;
    settings.algorithm = call->algorithm;
    settings.index_end = settings.index_end < 0 ? a->rows : settings.index_end;
    return settings;
}

static int64_t capacity(const options *call, const ketla_matrix *a) {
    ketla_eigh_options settings = settings_for(call, a);
    return settings.subset == KETLA_SUBSET_INDEX ? settings.index_end - settings.index_begin
                                                 : a->rows;
}

static ketla_status run(ketla_context *context, const options *call, const ketla_matrix *a,
                        const ketla_matrix *factors, ketla_report *report) {
    ketla_eigh_options settings = settings_for(call, a);
    return ketla_eigh(context, a, &factors[W], &factors[V], &settings, report);
}

static ketla_matrix values(const ketla_matrix *factors) {
    return factors[W];
}

/* A V - V diag(w). */
static ketla_status subtract(ketla_context *context, const ketla_matrix *a,
                             const ketla_matrix *factors, ketla_matrix *difference) {
    ketla_status status = clone_matrix(context, &factors[V], difference);
    if (status == KETLA_OK) {
        status = ketla_scale_diagonal(context, NULL, &factors[W], difference);
    }
    if (status == KETLA_OK) {
        status = ketla_gemm(context, ketla_real(1), a, &factors[V], ketla_real(-1), difference);
    }
    return status;
}

/* A value within rounding of a range's end may fall on either side. This lets `early` have such
 * values at the low end, and either list at the high end, and keeps the best match in *best. */
static void match_in_range(const ketla_eigh_options *range, const outcome *early,
                           const outcome *other, agreement *best) {
    for (int64_t skipped = 0; skipped <= early->report.rank; skipped++) {
        if (skipped > 0 && early->values[skipped - 1] > range->range_low + best->bound) {
            return;
        }
        const double *rest = early->values + skipped;
        int64_t left = early->report.rank - skipped;
        int64_t count = left < other->report.rank ? left : other->report.rank;
        const double *longer = left > count ? rest : other->values;
        double difference = largest_difference(rest, other->values, count);
        if ((left == other->report.rank || longer[count] >= range->range_high - best->bound) &&
            (best->problem != NULL || difference < best->difference)) {
            best->difference = difference;
            best->problem = NULL;
        }
    }
}

static agreement compare(const options *call, const outcome *first, const outcome *second) {
    int64_t count = first->report.rank;
    /* A subset does not tell the 2-norm, but the 1-norm of a Hermitian matrix bounds it. */
    double norm = first->norm;
    if (count == first->order && count > 0) {
        norm = fmax(fabs(first->values[0]), fabs(first->values[count - 1]));
    }
    agreement found = {0, 2 * value_tolerance(first->dtype, first->order) * norm,
                       "the numbers of eigenvalues differ"};
    if (call->subset.subset == KETLA_SUBSET_RANGE) {
        match_in_range(&call->subset, first, second, &found);
        match_in_range(&call->subset, second, first, &found);
    } else if (count == second->report.rank) {
        found.difference = largest_difference(first->values, second->values, count);
        found.problem = NULL;
    }
    return found;
}

const factorization eigh_factorization = {
    .factor_count = 2,
    .factors = {[W] = {"w", FACTOR_VALUES, false}, [V] = {"v", FACTOR_COLUMNS, true}},
    .norm = KETLA_NORM_ONE,
    .prepare = prepare,
    .capacity = capacity,
    .run = run,
    .values = values,
    .subtract = subtract,
    .compare = compare,
};
