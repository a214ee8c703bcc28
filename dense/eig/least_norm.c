/* With the weights w(i, j) = |a(i, j)|^2 4^(x[j] - x[i]) off the diagonal, the sum f of all weights
 * is convex in x. Its gradient is the column sums less the row sums, and its Hessian is the
 * Laplacian of the graph with the edges w + w^T. Newton's method therefore moves a whole chain or
 * cycle at once, where scaling one row at a time stalls: each row of a chain that hops twice as
 * strongly to the right as to the left is already as long as its column. */
#include "dense/eig/least_norm.h"

#include <float.h>
#include <math.h>

#include "core/primitives.h"
#include "core/staging.h"

enum { MOST_STEPS = 100, MOST_TRIALS = 40 };

/* The search ends with a step that changes no entry by more than 2 to this power. */
static const double settled = 0.25;

/* A longer step is taken if it lowers f by this factor more. */
static const double worth_doubling = 1.01;

/* The Laplacian is singular, so its diagonal grows by so many times the order, in units of ε. */
static const double damping = 16;

typedef struct search {
    int64_t order;
    const double *sizes;
    double *x, *step;
    double *weights; /* relative to the largest */
    double *laplacian;
    double top; /* log2 of the largest entry */
} search;

static double size_of(const search *s, int64_t i, int64_t j) {
    return i == j ? -INFINITY : s->sizes[i + j * s->order] + s->x[j] - s->x[i];
}

/* Most entries of a chain are zero, and need no exponential. */
static double weight_of(const search *s, double size) {
    return isfinite(size) ? exp2(2 * (size - s->top)) : 0;
}

static void weigh(search *s) {
    int64_t n = s->order;
    s->top = -DBL_MAX;
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++) {
            double size = size_of(s, i, j);
            s->weights[i + j * n] = size;
            s->top = size > s->top ? size : s->top;
        }
    }
    for (int64_t k = 0; k < n * n; k++) {
        s->weights[k] = weight_of(s, s->weights[k]);
    }
}

/* Entries below ε times the largest are lost in the solver's rounding, and so move nothing. */
static void form_equations(const search *s) {
    int64_t n = s->order;
    for (int64_t j = 0; j < n; j++) {
        double degree = 0, excess = 0;
        for (int64_t i = 0; i < n; i++) {
            double in_column = s->weights[i + j * n], in_row = s->weights[j + i * n];
            s->laplacian[i + j * n] = -(in_column + in_row);
            degree += in_column + in_row;
            excess += in_row - in_column;
        }
        s->laplacian[j + j * n] =
            degree * (1 + damping * (double)n * DBL_EPSILON) + DBL_EPSILON * DBL_EPSILON;
        s->step[j] = excess / log(4);
    }
}

static bool solve_equations(kt_lane *lane, const search *s) {
    int64_t n = s->order;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix laplacian = kt_scratch(lane, KETLA_F64, n, n);
    ketla_matrix step = kt_scratch(lane, KETLA_F64, n, 1);
    kt_load(lane, ketla_col_major(KETLA_F64, s->laplacian, n, n), laplacian);
    kt_load(lane, ketla_vector(KETLA_F64, s->step, n), step);
    bool solved = kt_vendor_solve(lane, laplacian, step) == 0;
    kt_store(lane, step, ketla_vector(KETLA_F64, s->step, n));
    kt_scratch_release(lane, mark);
    return solved && kt_ok(lane);
}

/* Returns by how much f falls over this multiple of the step. The terms are summed as differences,
 * so that large entries that stay as they are do not hide small ones that change. */
static double fall(const search *s, double length) {
    int64_t n = s->order;
    double sum = 0;
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++) {
            double weight = s->weights[i + j * n];
            double power = length * (s->step[j] - s->step[i]);
            /* A large change may bring back a weight that has underflowed. */
            sum += power > 1    ? weight - weight_of(s, size_of(s, i, j) + power)
                   : weight > 0 ? -weight * expm1(log(4) * power)
                                : 0;
        }
    }
    return sum;
}

/* Halves the step until f falls, or doubles it while that pays. Returns 0 if f cannot fall. */
static double choose_length(const search *s) {
    double length = 1, gain = fall(s, length);
    for (int trial = 0; trial < MOST_TRIALS && !(gain > 0); trial++) {
        length /= 2;
        gain = fall(s, length);
    }
    for (int trial = 0; trial < MOST_TRIALS && length >= 1; trial++) {
        double doubled = fall(s, 2 * length);
        if (!(doubled > worth_doubling * gain)) {
            break;
        }
        length *= 2;
        gain = doubled;
    }
    return gain > 0 ? length : 0;
}

static double spread(const double *values, int64_t count) {
    double least = INFINITY, most = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    return most - least;
}

void kt_find_least_norm(kt_lane *lane, int64_t order, const double *sizes, double *x) {
    kt_mark mark = kt_scratch_mark(lane);
    search s = {order,
                sizes,
                x,
                kt_host_scratch(lane, order, sizeof(double)),
                kt_host_scratch(lane, order * order, sizeof(double)),
                kt_host_scratch(lane, order * order, sizeof(double)),
                0};
    for (int64_t i = 0; i < order && kt_ok(lane); i++) {
        x[i] = 0;
    }
    for (int count = 0; count < MOST_STEPS && kt_ok(lane); count++) {
        weigh(&s);
        form_equations(&s);
        bool moves = solve_equations(lane, &s) && spread(s.step, order) > settled;
        double length = moves ? choose_length(&s) : 0;
        if (length == 0) {
            break;
        }
        for (int64_t i = 0; i < order; i++) {
            x[i] += length * s.step[i];
        }
    }
    kt_scratch_release(lane, mark);
}
