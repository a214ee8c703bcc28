/* Balancing replaces A by D^-1 P^T A P D (Parlett and Reinsch, 1969, with the norms that LAPACK has
 * used since 3.5). The permutation P sets apart the eigenvalues that can be read off the diagonal.
 * The powers of two in D then make each remaining row about as long as its column. cuSOLVER does
 * not promise to do either. Scaling one row at a time stalls on long chains and cycles, so a
 * thorough balancing goes on with least_norm.c. */
#include "dense/eig/balance.h"

#include <math.h>

#include "core/primitives.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/eig/least_norm.h"

/* No entry or factor is taken past 2 to this power, or below its inverse. */
enum { EXPONENT_RANGE = 960 };

/* The solvers get entries within 2 to this power, where their squares are safe, if all fit. */
enum { SOLVER_RANGE = 450 };

/* The factors of the least norm are taken if they span more than 2 to this power. Less could gain
 * the values hardly two digits. */
enum { LEAST_SPAN = 6 };

/* A row and its column are scaled if that leaves this share of their lengths, or less. */
static const double worthwhile = 0.95;

/* Complex entries are pairs of reals, and the rows and columns of `core` are not yet set apart. */
typedef struct host_square {
    double *entries;
    int64_t order, parts;
    int64_t *core, core_count;
} host_square;

static double *entry_at(const host_square *a, int64_t row, int64_t col) {
    return a->entries + (row + col * a->order) * a->parts;
}

static double size_at(const host_square *a, int64_t row, int64_t col) {
    const double *entry = entry_at(a, row, col);
    double first = fabs(entry[0]), last = fabs(entry[a->parts - 1]);
    return first > last ? first : last;
}

/* Returns whether the row of this index, or its column, is zero in the core but for the
 * diagonal. */
static bool stands_alone(const host_square *a, int64_t index, bool row) {
    for (int64_t k = 0; k < a->core_count; k++) {
        int64_t other = a->core[k];
        if (other != index && (row ? size_at(a, index, other) : size_at(a, other, index)) != 0) {
            return false;
        }
    }
    return true;
}

/* Lone columns go to the front and lone rows to the back. The core keeps its order. */
static void permute(host_square *a) {
    for (int64_t k = a->core_count - 1; k >= 0; k--) {
        int64_t index = a->core[k];
        int64_t step = stands_alone(a, index, true) ? 1 : stands_alone(a, index, false) ? -1 : 0;
        if (step == 0) {
            continue;
        }
        for (int64_t end = step > 0 ? a->core_count - 1 : 0; k != end; k += step) {
            a->core[k] = a->core[k + step];
        }
        a->core[k] = index;
        a->core += step < 0;
        k = --a->core_count;
    }
}

typedef struct line {
    double length;  /* within the core, as a power of two */
    double largest; /* of the whole line, likewise */
} line;

static line measure(const host_square *a, int64_t index, bool row) {
    double whole = 0, largest = DBL_MIN, squares = 0;
    for (int64_t k = 0; k < a->order; k++) {
        double size = row ? size_at(a, index, k) : size_at(a, k, index);
        whole = size > whole ? size : whole;
    }
    for (int64_t k = 0; k < a->core_count; k++) {
        double size = row ? size_at(a, index, a->core[k]) : size_at(a, a->core[k], index);
        largest = size > largest ? size : largest;
    }
    for (int64_t k = 0; k < a->core_count * a->parts; k++) {
        int64_t other = a->core[k >> (a->parts - 1)];
        const double *entry = row ? entry_at(a, index, other) : entry_at(a, other, index);
        double share = entry[k & (a->parts - 1)] * (1 / largest);
        squares += share * share;
    }
    return (line){log2(largest) + log2(squares) / 2, log2(whole)};
}

/* Returns the power of two by which this column should grow and its row shrink. */
static double best_factor(const host_square *a, int64_t index, double factor_so_far) {
    line column = measure(a, index, false), row = measure(a, index, true);
    double excess = row.length - column.length;
    if (!isfinite(excess)) {
        return 1;
    }
    double so_far = log2(factor_so_far);
    double most = fmax(floor(EXPONENT_RANGE - fmax(column.largest, so_far)), 0);
    double least = fmin(ceil(fmax(row.largest, -so_far) - EXPONENT_RANGE), 0);
    double power = fmax(least, fmin(ceil((excess - 1) / 2), most));
    double half = excess / 2;
    bool shorter =
        exp2(power - half) + exp2(half - power) < worthwhile * (exp2(-half) + exp2(half));
    return shorter ? exp2(power) : 1;
}

static void scale_lines(const host_square *a, int64_t index, double factor) {
    for (int64_t k = 0; k < a->order; k++) {
        for (int64_t part = 0; part < a->parts && k != index; part++) {
            entry_at(a, k, index)[part] *= factor;
            entry_at(a, index, k)[part] /= factor;
        }
    }
}

static void equalize(const host_square *a, double *factors) {
    for (bool changed = true; changed;) {
        changed = false;
        for (int64_t k = 0; k < a->core_count; k++) {
            int64_t index = a->core[k];
            double factor = best_factor(a, index, factors[index]);
            if (factor != 1) {
                scale_lines(a, index, factor);
                factors[index] *= factor;
                changed = true;
            }
        }
    }
}

static double *core_sizes(kt_lane *lane, const host_square *a) {
    int64_t count = a->core_count;
    double *sizes = kt_host_scratch(lane, count * count, sizeof *sizes);
    for (int64_t k = 0; k < count * count && sizes != NULL; k++) {
        const double *entry = entry_at(a, a->core[k % count], a->core[k / count]);
        sizes[k] = log2(hypot(entry[0], a->parts == 2 ? entry[1] : 0));
    }
    return sizes;
}

/* Rounds the core's powers, and lowers them until the largest is 0. Gives that to the indices
 * before the core, and the least to those after it, so that no entry outside the core grows.
 * Returns that least power. */
static double complete_powers(const host_square *a, int64_t first, double *powers) {
    double least = INFINITY, most = -INFINITY;
    for (int64_t k = first; k < first + a->core_count; k++) {
        least = fmin(least, powers[k]);
        most = fmax(most, powers[k]);
    }
    for (int64_t k = 0; k < a->order; k++) {
        powers[k] = round((k < first                   ? most
                           : k < first + a->core_count ? powers[k]
                                                       : least) -
                          most);
    }
    return round(least - most);
}

/* Returns whether it has changed the entries and the factors, which are in the order of `places`.
 */
static bool lessen_norm(kt_lane *lane, const host_square *a, const int64_t *places,
                        double *factors) {
    int64_t n = a->order, first = a->core - places;
    double *powers = kt_host_scratch(lane, n, sizeof *powers);
    const double *sizes = core_sizes(lane, a);
    if (!kt_ok(lane) || a->core_count < 2) {
        return false;
    }
    kt_find_least_norm(lane, a->core_count, sizes, powers + first);
    if (!kt_ok(lane) || complete_powers(a, first, powers) >= -LEAST_SPAN) {
        return false;
    }
    for (int64_t j = 0; j < n; j++) {
        for (int64_t k = 0; k < n * a->parts; k++) {
            double *part = entry_at(a, places[k / a->parts], places[j]) + k % a->parts;
            *part = scalbln(*part, (long)(powers[j] - powers[k / a->parts]));
        }
        factors[j] = scalbln(factors[j], (long)powers[j]);
    }
    return true;
}

/* Returns the exponent of the usual safe scale, unless that would push the smallest entries out of
 * range. */
static int solver_exponent(const host_square *a) {
    double largest = 0, smallest = INFINITY;
    for (int64_t k = 0; k < a->order * a->order * a->parts; k++) {
        double size = fabs(a->entries[k]);
        largest = size > largest ? size : largest;
        smallest = size > 0 && size < smallest ? size : smallest;
    }
    int safe = ilogb(kt_safe_scale(KETLA_F64, largest));
    if (safe >= 0) {
        return safe;
    }
    return (int)kt_min(kt_max(safe, -SOLVER_RANGE - ilogb(smallest)),
                       SOLVER_RANGE - ilogb(largest));
}

static void load_permuted(kt_lane *lane, const host_square *a, kt_balancing balancing,
                          ketla_matrix target) {
    double *permuted = kt_host_scratch(lane, a->order * a->order * a->parts, sizeof *permuted);
    double scale = ldexp(1, balancing.exponent);
    for (int64_t j = 0, k = 0; j < a->order && permuted != NULL; j++) {
        for (int64_t i = 0; i < a->order; i++) {
            for (int64_t part = 0; part < a->parts; part++) {
                permuted[k++] = scale * entry_at(a, balancing.places[i], balancing.places[j])[part];
            }
        }
    }
    kt_load(lane, ketla_col_major(target.dtype, permuted, a->order, a->order), target);
}

kt_balancing kt_balance(kt_lane *lane, bool thorough, ketla_matrix a) {
    int64_t n = a.rows;
    kt_balancing balancing = {kt_host_scratch(lane, n, sizeof(int64_t)),
                              kt_host_scratch(lane, n, sizeof(double)), 0, false};
    kt_mark mark = kt_scratch_mark(lane);
    double *factors = kt_host_scratch(lane, n, sizeof *factors);
    host_square square = {kt_host_scratch(lane, n * n, ketla_dtype_size(a.dtype)), n,
                          ketla_dtype_is_complex(a.dtype) ? 2 : 1, balancing.places, n};
    kt_store(lane, a, ketla_col_major(a.dtype, square.entries, n, n));
    if (kt_ok(lane)) {
        for (int64_t i = 0; i < n; i++) {
            balancing.places[i] = i;
            factors[i] = 1;
        }
        permute(&square);
        equalize(&square, factors);
        for (int64_t i = 0; i < n; i++) {
            balancing.factors[i] = factors[balancing.places[i]];
        }
        balancing.is_thorough =
            thorough && lessen_norm(lane, &square, balancing.places, balancing.factors);
        balancing.exponent = solver_exponent(&square);
        load_permuted(lane, &square, balancing, a);
    }
    kt_scratch_release(lane, mark);
    return balancing;
}

void kt_unbalance(kt_lane *lane, kt_balancing balancing, ketla_matrix vectors,
                  ketla_matrix target) {
    kt_scale_columns(lane, kt_stage_values(lane, balancing.factors, vectors.rows),
                     ketla_transpose(vectors));
    for (int64_t first = 0, end = 1; first < vectors.rows && kt_ok(lane); first = end++) {
        while (end < vectors.rows && balancing.places[end] == balancing.places[end - 1] + 1) {
            end++;
        }
        kt_copy(lane, kt_rows(vectors, first, end - first),
                kt_rows(target, balancing.places[first], end - first));
    }
}
