#include "dense/subspace/map.h"

#include "core/call.h"
#include "core/primitives.h"
#include "core/scaling.h"

enum { PANEL = 256 };

typedef struct application {
    const ketla_linear_map *map;
    bool adjoint;
    ketla_matrix x, y;
} application;

static ketla_status call_once(void *subject, ketla_context *context) {
    const application *job = subject;
    return job->map->apply(job->map->user, context, job->adjoint, &job->x, &job->y);
}

/* A last block that is too narrow for the callback is padded with zeros. */
static void apply_callback(kt_lane *lane, application whole) {
    int64_t block = whole.map->block > 0 ? whole.map->block : whole.x.cols;
    for (int64_t first = 0; first < whole.x.cols && kt_ok(lane); first += block) {
        int64_t count = kt_min(block, whole.x.cols - first);
        ketla_matrix x = kt_columns(whole.x, first, count);
        ketla_matrix y = kt_columns(whole.y, first, count);
        application part = {whole.map, whole.adjoint, x, y};
        if (count < block) {
            part.x = kt_scratch(lane, x.dtype, x.rows, block);
            part.y = kt_scratch(lane, y.dtype, y.rows, block);
            kt_fill(lane, 0.0, part.x);
            kt_copy(lane, x, kt_columns(part.x, 0, count));
        }
        kt_call_back(lane, "the map", call_once, &part);
        if (count < block) {
            kt_copy(lane, kt_columns(part.y, 0, count), y);
        }
    }
}

static const char product_name[] = "the map's product with a block of vectors";

/* Keeps each partial product in range, and returns the binary exponent that y has gained by that.
 */
static int64_t apply_factors(kt_lane *lane, application job) {
    int64_t exponent = 0;
    int64_t count = job.map->count;
    ketla_matrix x = job.x;
    for (int64_t i = 0; i < count; i++) {
        ketla_matrix factor =
            job.adjoint ? ketla_adjoint(job.map->factors[i]) : job.map->factors[count - 1 - i];
        ketla_matrix y = i + 1 < count ? kt_scratch(lane, x.dtype, factor.rows, x.cols) : job.y;
        kt_multiply(lane, factor, x, y);
        if (i + 1 < count) {
            exponent += ilogb(kt_scale_safely(lane, product_name, y));
        }
        x = y;
    }
    return exponent;
}

static double clamped_power(int64_t exponent) {
    return ldexp(1.0, (int)kt_max(-KT_LARGEST_SCALE, kt_min(exponent, KT_LARGEST_SCALE)));
}

/* The first product sets the map's scale. This one has gained the exponent already. */
static void scale_product(kt_lane *lane, kt_map *a, int64_t gained, ketla_matrix y) {
    int64_t wanted = gained + ilogb(kt_inspect(lane, product_name, y));
    if (a->scale == 0) {
        a->scale = clamped_power(wanted);
        if (kt_abs(wanted) > KT_LARGEST_SCALE + (kt_is_single(a->dtype) ? 0 : KT_ORDINARY_DOUBLE)) {
            kt_fail(lane, KETLA_ERROR_OVERFLOW,
                    "the product of the factors is beyond the range of double precision");
        }
    }
    kt_apply_scale(lane, clamped_power(ilogb(a->scale) - gained), y);
}

static void apply(kt_lane *lane, kt_map *a, bool adjoint, ketla_matrix x, ketla_matrix y) {
    if (!kt_ok(lane)) {
        return;
    }
    a->products += x.cols;
    if (a->given == NULL) {
        kt_multiply(lane, adjoint ? ketla_adjoint(a->stored) : a->stored, x, y);
        return;
    }
    kt_mark mark = kt_scratch_mark(lane);
    application job = {a->given, adjoint != a->wide, x, y};
    int64_t gained = 0;
    if (a->given->apply != NULL) {
        apply_callback(lane, job);
    } else {
        gained = apply_factors(lane, job);
    }
    scale_product(lane, a, gained, y);
    kt_scratch_release(lane, mark);
}

void kt_apply_map(kt_lane *lane, kt_map *a, ketla_matrix x, ketla_matrix y) {
    apply(lane, a, false, x, y);
}

void kt_apply_adjoint(kt_lane *lane, kt_map *a, ketla_matrix x, ketla_matrix y) {
    apply(lane, a, true, x, y);
}

void kt_load_columns(kt_lane *lane, kt_map *a, int64_t first, ketla_matrix target) {
    if (a->given == NULL) {
        kt_copy(lane, kt_columns(a->stored, first, target.cols), target);
        return;
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix units = kt_scratch(lane, a->dtype, a->cols, target.cols);
    kt_fill(lane, 0.0, units);
    kt_fill(lane, 1.0, ketla_diagonal(kt_rows(units, first, target.cols)));
    kt_apply_map(lane, a, units, target);
    kt_scratch_release(lane, mark);
}

ketla_matrix kt_form_map(kt_lane *lane, kt_map *a) {
    ketla_matrix matrix = kt_scratch(lane, a->dtype, a->rows, a->cols);
    int64_t width = a->given == NULL ? a->cols : PANEL;
    for (int64_t first = 0; first < a->cols && kt_progress(lane, "subspace", 0.0); first += width) {
        kt_load_columns(lane, a, first, kt_columns(matrix, first, kt_min(width, a->cols - first)));
    }
    return matrix;
}
