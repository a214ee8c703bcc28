/* A Sturm count by pivots is exact for a matrix whose entries differ by relative rounding errors
 * (Barlow and Demmel, 1990). Multisection on such counts thus resolves values of any size, if it
 * cuts the run of doubles in a bracket evenly, rather than the bracket's length. */
#include "dense/tridiagonal/grading.h"

#include <math.h>
#include <string.h>

#include "dense/common/graded.h"

enum {
    BRACKET_UNITS = 32, /* a value is off by less than so many roots of the order, in epsilon */
    MOST_POINTS = 63    /* in one bracket */
};

/* Doubles are numbered in ascending order, with zero as number 0. */
static int64_t number_of(double x) {
    int64_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

static double double_at(int64_t number) {
    int64_t bits = kt_abs(number);
    double x = 0;
    memcpy(&x, &bits, sizeof x);
    return number < 0 ? -x : x;
}

/* The eigenvalue lies above the double numbered `low`, and is at most the one numbered `high`. */
typedef struct bracket {
    int64_t place; /* among the wanted values */
    int64_t low, high;
} bracket;

/* Returns the end of so many of the bracket's equal parts. */
static int64_t point_of(bracket b, int64_t part, int64_t parts) {
    return part == parts ? b.high : b.low + part * kt_max((b.high - b.low) / parts, 1);
}

/* Cuts each bracket into equal parts, and keeps the part that the Sturm counts place its value
 * in. */
static void narrow(kt_lane *lane, const kt_tridiagonal *matrix, int64_t first, bracket *brackets,
                   int64_t count) {
    int64_t free_shifts = kt_tuning_of(lane)->sturm_counts_at_once;
    int64_t points = kt_min(kt_max(free_shifts / count, 1), MOST_POINTS);
    kt_mark mark = kt_scratch_mark(lane);
    double *samples = kt_host_scratch(lane, count * points, sizeof *samples);
    for (int64_t i = 0; i < count * points && kt_ok(lane); i++) {
        samples[i] = double_at(point_of(brackets[i / points], i % points + 1, points + 1));
    }
    kt_sturm_counts(lane, matrix, count * points, samples);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        bracket b = brackets[i];
        int64_t part = 0;
        while (part < points && (int64_t)samples[i * points + part] <= first + b.place) {
            part++;
        }
        brackets[i].low = point_of(b, part, points + 1);
        brackets[i].high = kt_min(point_of(b, part + 1, points + 1), b.high);
    }
    kt_scratch_release(lane, mark);
}

/* Writes the values of the brackets that are narrow enough, and returns how many stay open. */
static int64_t close_brackets(ketla_dtype precision, double tolerance, bracket *brackets,
                              int64_t count, double *values) {
    int64_t fewest_doubles = kt_is_single(precision) ? 1 << (DBL_MANT_DIG - FLT_MANT_DIG - 2) : 1;
    int64_t open = 0;
    for (int64_t i = 0; i < count; i++) {
        bracket b = brackets[i];
        if (b.high - b.low <= fewest_doubles || double_at(b.high) - double_at(b.low) <= tolerance) {
            values[b.place] = double_at(b.high);
        } else {
            brackets[open++] = b;
        }
    }
    return open;
}

/* Returns the size below which a value is refined. Where the rows are alike, only values that have
 * lost over half their digits are worth a search. */
static double refined_below(const kt_tridiagonal *matrix, ketla_dtype precision) {
    double small = kt_small_share(precision);
    return matrix->smallest_row < small ? small : kt_is_single(precision) ? 0x1p-16 : 0x1p-26;
}

void kt_refine_values(kt_lane *lane, const kt_tridiagonal *matrix, ketla_dtype precision,
                      double tolerance, int64_t first, int64_t count, double *values) {
    if (values == NULL || matrix->is_diagonal || tolerance >= kt_epsilon(precision)) {
        return;
    }
    double limit = refined_below(matrix, precision);
    double margin = BRACKET_UNITS * sqrt((double)matrix->order) * kt_epsilon(precision);
    int64_t open = 0;
    for (int64_t i = 0; i < count; i++) {
        open += fabs(values[i]) < limit;
    }
    kt_mark mark = kt_scratch_mark(lane);
    bracket *brackets = kt_host_scratch(lane, open, sizeof *brackets);
    for (int64_t i = 0, made = 0; made < open && kt_ok(lane); i++) {
        if (fabs(values[i]) < limit) {
            brackets[made++] =
                (bracket){i, number_of(values[i] - margin), number_of(values[i] + margin)};
        }
    }
    kt_hold_progress(lane, true);
    while (open > 0 && kt_progress(lane, "values", 0.0)) {
        narrow(lane, matrix, first, brackets, open);
        open = close_brackets(precision, tolerance, brackets, open, values);
    }
    kt_hold_progress(lane, false);
    for (int64_t i = 1; i < count; i++) {
        values[i] = values[i] < values[i - 1] ? values[i - 1] : values[i];
    }
    kt_scratch_release(lane, mark);
}
