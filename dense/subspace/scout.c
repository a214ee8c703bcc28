/* If a matrix's vectors are spread over its entries, then evenly spaced rows and columns give much
 * the same lengths as a random block does, for p^3 operations in place of n^2 p. If they are not,
 * the sample tends to fall faster than the matrix, and the first product decides. */
#include "dense/subspace/scout.h"

#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/subspace/basis.h"
#include "dense/subspace/forecast.h"

enum { ROWS_PER_COLUMN = 4 };

/* A start may save all but this share of the products. */
static const double warm_share = 0.3;

static ketla_matrix evenly_spaced(ketla_matrix a, int64_t rows, int64_t cols) {
    a.row_stride *= a.rows / rows;
    a.col_stride *= a.cols / cols;
    a.rows = rows;
    a.cols = cols;
    return a;
}

/* Returns the part that may be read, as a tall matrix. */
static ketla_matrix readable_part(kt_values_kind kind, ketla_matrix a, ketla_triangle triangle) {
    if (kind == KT_SINGULAR) {
        return a.rows < a.cols ? ketla_transpose(a) : a;
    }
    int64_t half = a.cols / 2;
    return ketla_block(triangle == KETLA_LOWER ? a : ketla_transpose(a), half, 0, a.rows - half,
                       half);
}

/* An ill-conditioned sample has values that fall fast. That is reason enough to go on, unless the
 * block is so wide that the effort allows no more than so many products. */
enum { FEW_PRODUCTS = 8 };

static bool measure_sample(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix sample,
                           double *lengths) {
    if (kt_measure_lengths(lane, sample, lengths)) {
        return true;
    }
    if (FEW_PRODUCTS * kt_block_cost(lane, problem, sample.cols) <= problem->effort.max_products) {
        return false;
    }
    double largest = kt_reduce(lane, KT_MAX_PART, 1.0, sample);
    if (!isfinite(largest) || kt_safe_scale(sample.dtype, largest) != 1.0) {
        return false;
    }
    kt_find_basis(lane, sample, kt_scratch(lane, sample.dtype, sample.rows, sample.cols), lengths);
    return kt_ok(lane);
}

/* Returns null if the sample does not tell. */
static double *sample_lengths(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix part,
                              int64_t width) {
    const kt_map *a = &problem->a;
    int64_t rows = kt_min(ROWS_PER_COLUMN * width, part.rows);
    ketla_matrix sample = kt_scratch(lane, a->dtype, rows, width);
    double *lengths = kt_host_scratch(lane, width, sizeof *lengths);
    kt_load(lane, evenly_spaced(part, rows, width), sample);
    if (!measure_sample(lane, problem, sample, lengths)) {
        return NULL;
    }
    /* Column j has only rows - j dimensions left. */
    for (int64_t j = 0; j < width; j++) {
        lengths[j] *= sqrt((double)a->rows * (double)a->cols / (double)(rows - j));
    }
    return lengths;
}

bool kt_looks_hopeless(kt_lane *lane, const kt_subspace_problem *problem, ketla_matrix a,
                       ketla_triangle triangle, bool warm) {
    int64_t first = kt_first_width(problem->rule, problem->effort, problem->a.cols, 0);
    int64_t widths[] = {first, kt_max(first, problem->effort.probe_width)};
    kt_mark mark = kt_scratch_mark(lane);
    double *lengths =
        sample_lengths(lane, problem, readable_part(problem->kind, a, triangle), widths[1]);
    bool hopeless = lengths != NULL;
    kt_forecast forecast = {0};
    for (int i = 0; i < 2 && hopeless; i++) {
        forecast = kt_forecast_from_lengths(lane, problem, lengths, widths[i], 1, INFINITY);
        double products = 2 + (warm ? warm_share : 1.0) * kt_products_to_go(forecast);
        hopeless = products * (double)kt_block_cost(lane, problem, widths[i]) >
                   (double)problem->effort.max_products;
    }
    hopeless = hopeless && kt_wider_width(problem, lengths, widths[1], forecast.kept) == 0;
    kt_scratch_release(lane, mark);
    return hopeless;
}
