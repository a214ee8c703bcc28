/* The secular equation 1 + sum z^2 / (d - x) = 0 has a root above each pole d. For singular values,
 * the poles are the squares of the numbers that are stored. A root is held as an offset from the
 * nearest pole, so that its distance to every pole has a small relative error. */
#include <math.h>

#include "backends/cpu/conquer/merge.h"

/* After the free steps, every other one bisects. */
enum { FREE_STEPS = 12, MOST_STEPS = 300 };

/* The loops spend their time on divisions, which wider vectors speed up. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

/* `squared` is 1 or 0, which keeps branches out of the loops. */
static inline double difference(double x, double y, double squared) {
    return (x - y) * (squared * (x + y) + (1 - squared));
}

typedef struct terms {
    double sum, slope;
} terms;

WIDE static terms add_terms(const cpu_merge *merge, int64_t first, int64_t end, double origin,
                            double offset) {
    const double *poles = merge->lists.poles, *weights = merge->lists.weights;
    double squared = merge->sides - 1, sum = 0, slope = 0;
#pragma omp simd reduction(+ : sum, slope)
    for (int64_t i = first; i < end; i++) {
        double ratio = weights[i] / (difference(poles[i], origin, squared) - offset);
        sum += ratio * weights[i];
        slope += ratio * ratio;
    }
    return (terms){sum, slope};
}

/* Li's middle way (LAPACK Working Note 89), at a distance x from the origin towards the other pole:
 * the root of c - s / x + t / (gap - x), which has the equation's value and each side's slope. */
static double model_root(double x, double gap, double value, double near_slope, double far_slope) {
    double s = near_slope * x * x;
    double t = far_slope * (gap - x) * (gap - x);
    double c = value + near_slope * x - far_slope * (gap - x);
    double b = c * gap + s + t;
    double root = sqrt((c * gap - s + t) * (c * gap - s + t) + 4 * s * t);
    return b > 0 ? 2 * s * gap / (b + root) : (b - root) / (2 * c);
}

/* Returns the distance to the next pole. The last root lies within z^T z of its pole. */
static double gap_above(const cpu_merge *merge, int64_t root) {
    const cpu_lists *lists = &merge->lists;
    if (root + 1 < merge->count) {
        return difference(lists->poles[root + 1], lists->poles[root], merge->sides - 1);
    }
    double squares = 0;
    for (int64_t i = 0; i < merge->count; i++) {
        squares += lists->weights[i] * lists->weights[i];
    }
    return 3 * squares;
}

bool cpu_find_root(const cpu_merge *merge, int64_t root) {
    const cpu_lists *lists = &merge->lists;
    double gap = gap_above(merge, root);
    double origin = lists->poles[root], direction = 1;
    double low = 0, high = gap / 2, x = high;
    int step = 0;
    for (; step < MOST_STEPS; step++) {
        terms below = add_terms(merge, 0, root + 1, origin, direction * x);
        terms above = add_terms(merge, root + 1, merge->count, origin, direction * x);
        double value = 1 + below.sum + above.sum;
        if (step == 0 && value < 0 && root + 1 < merge->count) {
            origin = lists->poles[root + 1];
            direction = -1;
        }
        if (fabs(value) <= DBL_EPSILON * (1 + above.sum - below.sum)) {
            break;
        }
        *(direction * value > 0 ? &high : &low) = x;
        double next = direction > 0 ? model_root(x, gap, value, below.slope, above.slope)
                                    : model_root(x, gap, -value, above.slope, below.slope);
        if (fabs(next - x) <= 2 * DBL_EPSILON * x || high - low <= 2 * DBL_EPSILON * high) {
            break;
        }
        bool trusted = next > low && next < high && (step <= FREE_STEPS || step % 2 == 1);
        x = trusted ? next : low == 0 ? high / 64 : sqrt(low) * sqrt(high);
    }
    lists->origins[root] = origin;
    lists->offsets[root] = direction * x;
    return step < MOST_STEPS && x > 0;
}

/* Returns the product over some roots of (root - pole) / (partner - pole), each in (0, 1). */
WIDE static double multiply_ratios(const cpu_merge *merge, double pole, int64_t first, int64_t end,
                                   const double *partners) {
    const double *origins = merge->lists.origins, *offsets = merge->lists.offsets;
    double squared = merge->sides - 1, product = 1;
#pragma omp simd reduction(* : product)
    for (int64_t j = first; j < end; j++) {
        product *= (difference(origins[j], pole, squared) + offsets[j]) /
                   difference(partners[j], pole, squared);
    }
    return product;
}

/* This is Löwner's formula. */
void cpu_correct_weight(const cpu_merge *merge, int64_t pole) {
    const cpu_lists *lists = &merge->lists;
    int64_t last = merge->count - 1;
    double d = lists->poles[pole];
    double square = (difference(lists->origins[last], d, merge->sides - 1) + lists->offsets[last]) *
                    multiply_ratios(merge, d, 0, pole, lists->poles) *
                    multiply_ratios(merge, d, pole, last, lists->poles + 1);
    lists->placed_poles[lists->places[pole]] = d;
    lists->placed_weights[lists->places[pole]] = copysign(sqrt(square), lists->weights[pole]);
}

/* The entries are z / (d - root). A left vector has d times that, and -1 for the zero pole. All are
 * multiplied by the offset, which keeps them within the range of single precision. */
static inline double coefficient(double pole, double weight, double left, double squared,
                                 double origin, double offset) {
    return offset * weight * (left * pole + (1 - left)) /
           (difference(pole, origin, squared) - offset);
}

WIDE static void write_doubles(const cpu_merge *merge, double left, double origin, double offset,
                               double *column) {
    const double *poles = merge->lists.placed_poles, *weights = merge->lists.placed_weights;
    int64_t count = merge->count;
    double squared = merge->sides - 1, squares = left * offset * offset;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < count; i++) {
        column[i] = coefficient(poles[i], weights[i], left, squared, origin, offset);
        squares += column[i] * column[i];
    }
    column[merge->lists.places[0]] -= left * offset;
    double factor = 1 / sqrt(squares);
    for (int64_t i = 0; i < count; i++) {
        column[i] *= factor;
    }
}

WIDE static void write_singles(const cpu_merge *merge, double left, double origin, double offset,
                               float *column) {
    const double *poles = merge->lists.placed_poles, *weights = merge->lists.placed_weights;
    int64_t count = merge->count;
    double squared = merge->sides - 1, squares = left * offset * offset;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < count; i++) {
        double entry = coefficient(poles[i], weights[i], left, squared, origin, offset);
        column[i] = (float)entry;
        squares += entry * entry;
    }
    column[merge->lists.places[0]] -= (float)(left * offset);
    float factor = (float)(1 / sqrt(squares));
    for (int64_t i = 0; i < count; i++) {
        column[i] *= factor;
    }
}

void cpu_write_coefficients(const cpu_merge *merge, int side, int64_t root, void *column) {
    double origin = merge->lists.origins[root], offset = merge->lists.offsets[root];
    if (kt_is_single(merge->vectors[0].dtype)) {
        write_singles(merge, side, origin, offset, column);
    } else {
        write_doubles(merge, side, origin, offset, column);
    }
}
