#include "sparse/host_analysis.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/scaling.h"

static int64_t parts_of(ketla_sparse a) {
    return ketla_dtype_is_complex(a.dtype) ? 2 : 1;
}

static ketla_scalar value_at(ketla_sparse a, int64_t entry) {
    const double *parts = (const double *)a.values + entry * parts_of(a);
    return ketla_complex(parts[0], parts_of(a) == 2 ? parts[1] : 0);
}

static double modulus(ketla_scalar x) {
    return x.im == 0 ? fabs(x.re) : hypot(x.re, x.im);
}

/* The largest |re| or |im|, or 0 after a failure. */
static double column_size(kt_lane *lane, ketla_sparse a, int64_t col) {
    const int64_t *offsets = a.offsets;
    double size = 0;
    for (int64_t p = offsets[col]; p < offsets[col + 1]; p++) {
        ketla_scalar x = value_at(a, p);
        if (!isfinite(x.re) || !isfinite(x.im)) {
            kt_fail(lane, KETLA_ERROR_NONFINITE,
                    "a has a non-finite entry: %s at row %" PRId64 ", column %" PRId64 " (from 0)",
                    isnan(x.re) || isnan(x.im) ? "NaN" : "Inf", kt_index(kt_row_indices(a), p),
                    col);
            return 0;
        }
        size = fmax(size, fmax(fabs(x.re), fabs(x.im)));
    }
    return size;
}

double kt_scale_host_matrix(kt_lane *lane, ketla_sparse a) {
    double largest = 0;
    double smallest = DBL_MAX;
    for (int64_t j = 0; j < a.cols && kt_ok(lane); j++) {
        double size = column_size(lane, a, j);
        largest = fmax(largest, size);
        smallest = size > 0 ? fmin(smallest, size) : smallest;
    }
    /* However wide the range, sums of the largest entries must stay finite. */
    double centre = fmax(sqrt(largest) * sqrt(smallest), ldexp(largest, -900));
    double scale = kt_safe_scale(a.dtype, centre);
    for (int64_t i = 0; i < a.count * parts_of(a) && scale != 1; i++) {
        ((double *)a.values)[i] *= scale;
    }
    return scale;
}

double kt_host_largest(ketla_sparse a) {
    double largest = 0;
    for (int64_t p = 0; p < a.count; p++) {
        double size = modulus(value_at(a, p));
        largest = size > largest || isnan(size) ? size : largest;
    }
    return largest;
}

double kt_host_norm(ketla_sparse a) {
    const int64_t *offsets = a.offsets;
    double norm = 0;
    for (int64_t j = 0; j < a.cols; j++) {
        double sum = 0;
        for (int64_t p = offsets[j]; p < offsets[j + 1]; p++) {
            sum += modulus(value_at(a, p));
        }
        norm = fmax(norm, sum);
    }
    return norm;
}

static ketla_scalar look_up(ketla_sparse a, int64_t row, int64_t col) {
    const int64_t *offsets = a.offsets;
    const int64_t *rows = a.row_indices;
    int64_t position = kt_search(kt_row_indices(a), offsets[col], offsets[col + 1], row);
    bool present = position < offsets[col + 1] && rows[position] == row;
    return present ? value_at(a, position) : ketla_real(0);
}

bool kt_has_positive_diagonal(ketla_sparse a, kt_position *fault) {
    for (int64_t j = 0; j < a.cols; j++) {
        if (look_up(a, j, j).re <= 0) {
            *fault = (kt_position){j, j};
            return false;
        }
    }
    return true;
}

bool kt_is_nearly_hermitian(kt_lane *lane, ketla_sparse a, double tolerance, kt_position *fault) {
    const int64_t *offsets = a.offsets;
    const int64_t *rows = a.row_indices;
    double *diagonal = kt_host_scratch(lane, a.cols, sizeof *diagonal);
    if (diagonal == NULL) {
        return false;
    }
    for (int64_t j = 0; j < a.cols; j++) {
        diagonal[j] = look_up(a, j, j).re;
    }
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t p = offsets[j]; p < offsets[j + 1]; p++) {
            ketla_scalar x = value_at(a, p);
            ketla_scalar mirror = look_up(a, j, rows[p]);
            if (modulus(ketla_complex(x.re - mirror.re, x.im + mirror.im)) >
                tolerance * fmax(modulus(x), fmin(diagonal[rows[p]], diagonal[j]))) {
                *fault = (kt_position){rows[p], j};
                return false;
            }
        }
    }
    return true;
}

/* Divides each row, or each column, of a matrix of sizes by its largest, which it leaves there. */
static void normalize(ketla_sparse a, bool columns, double *sizes, double *largest) {
    const int64_t *offsets = a.offsets;
    const int64_t *rows = a.row_indices;
    memset(largest, 0, (size_t)a.cols * sizeof *largest);
    for (int pass = 0; pass < 2; pass++) {
        for (int64_t j = 0; j < a.cols; j++) {
            for (int64_t p = offsets[j]; p < offsets[j + 1]; p++) {
                double *own = &largest[columns ? j : rows[p]];
                *own = pass == 0 ? fmax(*own, sizes[p]) : *own;
                sizes[p] /= pass == 1 && *own > 0 ? *own : 1;
            }
        }
    }
}

/* The mean binary exponent of the entries, once scaled both ways: the higher, the more even. */
static double evenness(ketla_sparse a, bool columns_first, double *sizes, double *largest) {
    for (int64_t p = 0; p < a.count; p++) {
        sizes[p] = modulus(value_at(a, p));
    }
    normalize(a, columns_first, sizes, largest);
    normalize(a, !columns_first, sizes, largest);
    double sum = 0;
    for (int64_t p = 0; p < a.count; p++) {
        sum += ilogb(fmax(sizes[p], DBL_MIN));
    }
    return sum / (double)a.count;
}

const double *kt_balance_columns(kt_lane *lane, ketla_sparse *a) {
    const int64_t *offsets = a->offsets;
    int64_t parts = parts_of(*a);
    double *values = kt_host_scratch(lane, a->count * parts, sizeof *values);
    double *divisors = kt_host_scratch(lane, a->cols, sizeof *divisors);
    if (!kt_ok(lane) ||
        evenness(*a, true, values, divisors) <= evenness(*a, false, values, divisors) + 1) {
        return NULL;
    }
    for (int64_t j = 0; j < a->cols; j++) {
        divisors[j] = ldexp(1, ilogb(fmax(column_size(lane, *a, j), DBL_MIN)));
        for (int64_t i = offsets[j] * parts; i < offsets[j + 1] * parts; i++) {
            values[i] = ((const double *)a->values)[i] / divisors[j];
        }
    }
    a->values = values;
    return divisors;
}

double kt_smallest_pivot(ketla_sparse a, const kt_host_factors *factors) {
    double smallest = INFINITY;
    for (int64_t j = 0; j < a.cols; j++) {
        bool cholesky = factors->upper.values == NULL;
        double pivot = modulus(look_up(cholesky ? factors->lower : factors->upper, j, j));
        int64_t k = factors->col_order[j];
        smallest = fmin(smallest, cholesky ? pivot * (pivot / look_up(a, k, k).re) : pivot);
    }
    return smallest;
}

/* A row's level is one more than the highest among the rows that it reads. */
static void find_levels(ketla_triangle triangle, ketla_sparse t, int64_t *levels) {
    const int64_t *offsets = t.offsets;
    const int64_t *others = t.format == KETLA_CSR ? t.col_indices : t.row_indices;
    for (int64_t step = 0; step < t.rows; step++) {
        int64_t k = triangle == KETLA_LOWER ? step : t.rows - 1 - step;
        for (int64_t p = offsets[k]; p < offsets[k + 1]; p++) {
            int64_t reader = t.format == KETLA_CSR ? k : others[p];
            int64_t read = t.format == KETLA_CSR ? others[p] : k;
            levels[reader] = kt_max(levels[reader], levels[read] + (reader != read));
        }
    }
}

const int64_t *kt_order_by_levels(kt_lane *lane, ketla_triangle triangle, ketla_sparse t) {
    int64_t *order = kt_host_scratch(lane, 3 * t.rows + 1, sizeof *order);
    if (order == NULL) {
        return NULL;
    }
    int64_t *levels = order + t.rows;
    int64_t *starts = levels + t.rows;
    memset(levels, 0, (size_t)(2 * t.rows + 1) * sizeof *levels);
    find_levels(triangle, t, levels);
    for (int64_t i = 0; i < t.rows; i++) {
        starts[levels[i] + 1]++;
    }
    for (int64_t level = 0; level < t.rows; level++) {
        starts[level + 1] += starts[level];
    }
    for (int64_t i = 0; i < t.rows; i++) {
        order[starts[levels[i]]++] = i;
    }
    return order;
}
