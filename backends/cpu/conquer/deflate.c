/* Deflation, as in LAPACK's laed2 and lasd2, but with a tolerance relative to each merge's norm. A
 * bidiagonal merge has its zero pole in the upper half's last column. */
#include <math.h>

#include "backends/cpu/conquer/merge.h"

/* The tolerance is so many epsilon of the norm. */
enum { NEGLIGIBLE = 4 };

static double entry_of(ketla_matrix a, int64_t row, int64_t col) {
    int64_t at = row + col * a.col_stride;
    return kt_is_single(a.dtype) ? ((const float *)a.data)[at] : ((const double *)a.data)[at];
}

static inline void rotate_entries(bool single, void *x, void *y, int64_t length, double c,
                                  double s) {
    for (int64_t i = 0; i < length; i++) {
        double old_x = single ? ((float *)x)[i] : ((double *)x)[i];
        double old_y = single ? ((float *)y)[i] : ((double *)y)[i];
        if (single) {
            ((float *)x)[i] = (float)(c * old_x - s * old_y);
            ((float *)y)[i] = (float)(s * old_x + c * old_y);
        } else {
            ((double *)x)[i] = c * old_x - s * old_y;
            ((double *)y)[i] = s * old_x + c * old_y;
        }
    }
}

/* (x, y) = (c x - s y, s x + c y), for these two columns. */
static void rotate(ketla_matrix a, int64_t from, int64_t to, double c, double s) {
    void *x = kt_columns(a, from, 1).data, *y = kt_columns(a, to, 1).data;
    if (kt_is_single(a.dtype)) {
        rotate_entries(true, x, y, a.rows, c, s);
    } else {
        rotate_entries(false, x, y, a.rows, c, s);
    }
}

/* Sets the scale and the scaled z, and returns the largest scaled entry. */
static double form_z(cpu_merge *merge) {
    const cpu_lists *lists = &merge->lists;
    ketla_matrix v = merge->vectors[0];
    int64_t last = merge->upper - 1;
    double above = merge->sides == 2 ? lists->values[last] : 0;
    double below = v.rows > merge->upper ? lists->couplings[last] : 0;
    double largest = fmax(fabs(above), fabs(below));
    lists->values[last] -= above;
    for (int64_t j = 0; j < merge->size; j++) {
        largest = fabs(lists->values[j]) > largest ? fabs(lists->values[j]) : largest;
    }
    merge->scale = ldexp(1, -ilogb(fmax(largest, DBL_MIN)));
    below *= merge->scale;
    above = merge->sides == 2 ? above * merge->scale : sqrt(fabs(below));
    below = merge->sides == 2 ? below : copysign(above, below);
    for (int64_t j = 0; j < merge->size; j++) {
        lists->z[j] = j <= last ? above * entry_of(v, last, j) : below * entry_of(v, last + 1, j);
        lists->supports[j] = j <= last ? CPU_UPPER_ROWS : CPU_LOWER_ROWS;
    }
    /* Each half has a vector that it maps to zero, and one mixture of them stays so. */
    double surplus = v.cols > merge->size ? below * entry_of(v, last + 1, merge->size) : 0;
    if (fabs(surplus) > DBL_EPSILON * DBL_EPSILON) {
        double length = hypot(lists->z[last], surplus);
        rotate(v, merge->size, last, lists->z[last] / length, surplus / length);
        lists->z[last] = length;
        lists->supports[last] = CPU_ALL_ROWS;
    }
    return largest * merge->scale;
}

/* Moves the weight of one column to a later one, if their poles are near enough. The error is
 * their gap times the rotation's sine and cosine. Singular values must be near in themselves, or
 * the small ones of a graded matrix would all be mixed, and lose the digits that an inverse needs.
 */
static bool rotate_away(const cpu_merge *merge, int64_t from, int64_t to, double tolerance) {
    const cpu_lists *lists = &merge->lists;
    double *z = lists->z;
    double gap = lists->values[to] - lists->values[from];
    double square = z[from] * z[from] + z[to] * z[to];
    double mixing = merge->sides == 2 ? square : fabs(z[from] * z[to]);
    if (gap * merge->scale * mixing > tolerance * square) {
        return false;
    }
    double length = sqrt(square), c = z[to] / length, s = z[from] / length;
    for (int side = 0; side < merge->sides; side++) {
        rotate(merge->vectors[side], from, to, c, s);
    }
    z[to] = length;
    double shift = fmin(s * s, 1) * gap;
    lists->values[from] += shift;
    lists->values[to] -= shift;
    if (lists->supports[from] != lists->supports[to]) {
        lists->supports[to] = CPU_ALL_ROWS;
    }
    return true;
}

/* Inserts a column among so many solved ones, which ascend. */
static void add_solved(const cpu_lists *lists, int64_t count, int64_t column) {
    for (; count > 0 && lists->values[lists->solved[count - 1]] > lists->values[column]; count--) {
        lists->solved[count] = lists->solved[count - 1];
    }
    lists->solved[count] = column;
}

/* A pole on its own needs no secular equation. */
static void solve_last(cpu_merge *merge) {
    const cpu_lists *lists = &merge->lists;
    int64_t column = lists->kept[0];
    double z = lists->z[column];
    lists->values[column] += (merge->sides == 2 ? fabs(z) : z * z) / merge->scale;
    if (merge->sides == 2 && z < 0) {
        rotate(merge->vectors[1], column, column, -1, 0);
    }
    add_solved(lists, merge->size - 1, column);
    merge->count = 0;
}

/* The zero pole cannot be deflated, so its weight and its gap are raised to the tolerance. */
static void list_poles(const cpu_merge *merge, double tolerance) {
    const cpu_lists *lists = &merge->lists;
    for (int64_t i = 0; i < merge->count; i++) {
        lists->poles[i] = lists->values[lists->kept[i]] * merge->scale;
        lists->weights[i] = lists->z[lists->kept[i]];
    }
    if (merge->sides == 2 && merge->count > 1) {
        lists->weights[0] = copysign(fmax(fabs(lists->weights[0]), tolerance), lists->weights[0]);
        lists->poles[1] = fmax(lists->poles[1], tolerance / 2);
    }
}

void cpu_deflate(cpu_merge *merge) {
    const cpu_lists *lists = &merge->lists;
    double tolerance = NEGLIGIBLE * kt_epsilon(merge->vectors[0].dtype) * form_z(merge);
    /* Dropping a weight changes z z^T by its product with the length of z. */
    double coupling = merge->sides == 2 ? 0 : fabs(lists->couplings[merge->upper - 1]);
    double lever = merge->sides == 2 ? 1 : sqrt(2 * coupling * merge->scale);
    int64_t fixed = merge->sides - 1, kept = fixed, solved = 0;
    lists->kept[0] = merge->upper - 1;
    for (int64_t i = 0, k = merge->upper; kept + solved < merge->size;) {
        int64_t lower = k < merge->size ? merge->upper + lists->order[k] : -1;
        bool from_upper = i < merge->upper - fixed &&
                          (lower < 0 || lists->values[lists->order[i]] <= lists->values[lower]);
        int64_t column = from_upper ? lists->order[i] : lower;
        ++*(from_upper ? &i : &k);
        if (lever * fabs(lists->z[column]) <= tolerance) {
            add_solved(lists, solved++, column);
            continue;
        }
        if (kept > fixed && rotate_away(merge, lists->kept[kept - 1], column, tolerance)) {
            add_solved(lists, solved++, lists->kept[--kept]);
        }
        lists->kept[kept++] = column;
    }
    merge->count = kept;
    if (kept == 1) {
        solve_last(merge);
    }
    list_poles(merge, tolerance);
}
