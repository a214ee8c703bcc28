/* Classical Gram-Schmidt, repeated until a pass cancels little (Daniel, Gragg, Kaufman and Stewart,
 * 1976). A pass finds the vector's length along with its projections, and subtracts them without
 * their leaving the backend's memory. The host needs them only to judge the pass. Nearly every
 * vector takes two passes, so a device runs the first unjudged, and one download serves both. */
#include "krylov/orthogonalize.h"

#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "krylov/small.h"

enum { MOST_PASSES = 5 };

typedef struct passes {
    ketla_matrix vectors;
    kt_newcomer *column;
    /* A c128 column in the backend's memory, and its copy on the host. It holds the projections of
     * the unjudged pass, if there was one, and then the products of the latest. */
    ketla_matrix products;
    double complex *fetched;
    int64_t unjudged; /* how many projections that pass has left */
    bool measured;    /* whether the column has its length */
} passes;

static ketla_matrix newcomer_of(const passes *p) {
    return kt_columns(p->vectors, p->column->index, 1);
}

/* products = columns^H x. */
static void project(kt_lane *lane, ketla_matrix columns, ketla_matrix x, ketla_matrix products) {
    /* The vendors' sums in single precision are too coarse for long vectors. */
    if (kt_tuning_of(lane)->project_by_dots || kt_is_single(x.dtype)) {
        x.cols = columns.cols;
        x.col_stride = 0;
        kt_queue_dot_columns(lane, columns, x, products);
    } else if (x.dtype == products.dtype) {
        kt_multiply(lane, ketla_adjoint(columns), x, products);
    } else {
        kt_mark mark = kt_scratch_mark(lane);
        ketla_matrix sums = kt_scratch(lane, x.dtype, columns.cols, 1);
        kt_multiply(lane, ketla_adjoint(columns), x, sums);
        kt_copy(lane, sums, products);
        kt_scratch_release(lane, mark);
    }
}

/* x = scale (x - columns products). */
static void subtract(kt_lane *lane, ketla_matrix columns, ketla_matrix products, double scale,
                     ketla_matrix x) {
    if (columns.cols == 0) {
        kt_apply_scale(lane, scale, x);
        return;
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix factors = kt_scratch(lane, x.dtype, columns.cols, 1);
    kt_copy(lane, ketla_dtype_is_complex(x.dtype) ? products : kt_real_parts(products), factors);
    kt_gemm(lane, ketla_real(-scale), columns, factors, ketla_real(scale), x);
    kt_scratch_release(lane, mark);
}

static void run_unjudged_pass(kt_lane *lane, passes *p) {
    p->unjudged = p->column->index - p->column->near;
    ketla_matrix columns = kt_columns(p->vectors, p->column->near, p->unjudged);
    ketla_matrix products = kt_rows(p->products, 0, p->unjudged);
    project(lane, columns, newcomer_of(p), products);
    subtract(lane, columns, products, 1, newcomer_of(p));
}

static void add_projections(kt_newcomer *column, int64_t first, const double complex *products) {
    for (int64_t i = first; i < column->index && column->projections != NULL; i++) {
        column->projections[i] += ldexp(creal(products[i - first]), column->exponent) +
                                  ldexp(cimag(products[i - first]), column->exponent) * I;
    }
}

/* Finds and fetches the products of the columns from `first` on with the newcomer, and returns the
 * last, which is its square. */
static double fetch_products(kt_lane *lane, passes *p, int64_t first) {
    int64_t count = p->column->index - first + 1;
    int64_t all = p->unjudged + count;
    project(lane, kt_columns(p->vectors, first, count), newcomer_of(p),
            kt_rows(p->products, p->unjudged, count));
    kt_store(lane, kt_rows(p->products, 0, all), ketla_vector(KETLA_C128, p->fetched, all));
    return kt_ok(lane) ? creal(p->fetched[all - 1]) : 1;
}

/* Scales a newcomer whose square is out of range. Returns false if it is zero or not finite. */
static bool bring_into_range(kt_lane *lane, const passes *p) {
    kt_newcomer *column = p->column;
    double largest = kt_reduce(lane, KT_MAX_PART, 1.0, newcomer_of(p));
    column->nonfinite = !isfinite(largest);
    if (column->nonfinite || largest == 0) {
        return false;
    }
    /* The length must stay in range too, and a remainder so far below it counts as zero. */
    double scale = kt_safe_scale(p->vectors.dtype, fmax(largest, 0x1p-200 * column->length));
    kt_apply_scale(lane, scale, newcomer_of(p));
    column->exponent -= ilogb(scale);
    column->length *= scale;
    return true;
}

/* Fetches the products of a pass, and returns the newcomer's present length. */
static double measure(kt_lane *lane, passes *p, int64_t first) {
    kt_newcomer *column = p->column;
    double square = fetch_products(lane, p, first);
    if (!p->measured && p->unjudged > 0 && kt_ok(lane)) {
        add_projections(column, column->near, p->fetched);
        for (int64_t i = 0; i < p->unjudged; i++) {
            column->length = hypot(column->length, cabs(p->fetched[i]));
        }
    }
    double limit = kt_is_single(p->vectors.dtype) ? 0x1p60 : 0x1p400;
    if (!(square <= limit && square >= 1 / limit) && bring_into_range(lane, p)) {
        square = fetch_products(lane, p, first);
    }
    column->length = p->measured ? column->length : hypot(column->length, sqrt(square));
    p->measured = true;
    return sqrt(square);
}

/* Returns whether the newcomer needs another pass. */
static bool run_pass(kt_lane *lane, passes *p, int pass) {
    kt_newcomer *column = p->column;
    int64_t first = pass == 0 ? column->near : column->far;
    int64_t count = column->index - first;
    double length = measure(lane, p, first);
    if (!kt_ok(lane) || column->nonfinite) {
        return false;
    }
    kt_small projections = {p->fetched + p->unjudged, count, 1, count};
    add_projections(column, first, projections.data);
    double rounding = pow(kt_epsilon(p->vectors.dtype), column->graded ? 3 : 1);
    if (length <= rounding * column->length || (pass > 0 && column->index == p->vectors.rows)) {
        return false;
    }
    double cancelled = kt_small_norm(projections) / length;
    /* A pass hands on the basis's own errors in proportion to what it cancels, and over many
     * restarts they would compound. */
    bool done = first == column->far && cancelled < (count > 2 ? 0.25 : M_SQRT1_2);
    column->remainder = done ? length * sqrt(1 - cancelled * cancelled) : 0;
    if (!done || !column->discarded) {
        subtract(lane, kt_columns(p->vectors, first, count),
                 kt_rows(p->products, p->unjudged, count), done ? 1 / column->remainder : 1,
                 newcomer_of(p));
    }
    return !done;
}

void kt_admit(kt_lane *lane, ketla_matrix vectors, kt_newcomer *column) {
    kt_mark mark = kt_scratch_mark(lane);
    int64_t most = 2 * column->index + 1;
    passes p = {.vectors = vectors,
                .column = column,
                .products = kt_scratch(lane, KETLA_C128, most, 1),
                .fetched = kt_host_scratch(lane, most, sizeof *p.fetched)};
    int pass = 0;
    if (kt_device_of(lane)->space != KETLA_HOST && column->near < column->index) {
        run_unjudged_pass(lane, &p);
        pass++;
    }
    while (pass < MOST_PASSES && kt_ok(lane) && run_pass(lane, &p, pass)) {
        pass++;
    }
    kt_scratch_release(lane, mark);
}

kt_length kt_normalize(kt_lane *lane, ketla_matrix column) {
    kt_newcomer only = {0};
    kt_admit(lane, column, &only);
    return (kt_length){only.nonfinite ? NAN : only.remainder, only.exponent};
}
