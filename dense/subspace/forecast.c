/* In a block of width p, each product shrinks vector j's residual by about sigma_p / sigma_j. The
 * diagonal of R in a step's QR approaches the sigmas. In the first step it is larger: entry j is
 * about the Frobenius norm of all the values from j on. */
#include "dense/subspace/forecast.h"

#include "dense/subspace/margins.h"
#include "dense/subspace/proof.h"

/* A cut must leave so many of the block's values to be seen as one. */
enum { GUARD = 4, WIDEST_FIRST_PROBE = 192 };

/* For values that fall as a power, this width takes the fewest products in all. It also leaves a
 * remainder that is small enough for the cheapest proof. */
int64_t kt_width_for(int64_t kept) {
    return kt_size_sum(kt_size_product(kept, 5) / 2, 23) / 8 * 8;
}

static bool has_tolerance(const ketla_truncation *rule) {
    return rule->atol > 0 || rule->rtol > 0 || rule->discard > 0;
}

int64_t kt_first_width(const ketla_truncation *rule, kt_effort effort, int64_t order,
                       int64_t start_cols) {
    int64_t most = kt_largest_rank(rule, order);
    int64_t width = kt_min(kt_width_for(most), order);
    if (has_tolerance(rule) && (width > effort.max_width || kt_is_patient(effort))) {
        int64_t probe = effort.probe_width;
        while (probe > WIDEST_FIRST_PROBE) {
            probe = (probe + 1) / 2;
        }
        probe = start_cols > 0 ? kt_min(kt_width_for(start_cols), effort.max_width) : probe;
        width = kt_min(width, kt_max(probe, kt_size_sum(rule->min_rank, GUARD)));
    } else if (kt_is_patient(effort) && most + GUARD <= effort.max_width) {
        width = kt_min(width, effort.max_width);
    }
    return width <= effort.max_width ? width : 0;
}

/* The block's last values converge the most slowly, and are too small until then. */
static int64_t edge_of(int64_t width, int64_t kept) {
    return width - 1 - (width - kt_min(kept, width - 1) - 1) / 8;
}

static bool fills_block(const kt_subspace_problem *problem, int64_t width, int64_t kept) {
    return kept + GUARD > width && width < problem->a.cols;
}

static int64_t count_kept(kt_lane *lane, const kt_subspace_problem *problem, const double *lengths,
                          int64_t width) {
    kt_mark mark = kt_scratch_mark(lane);
    double *sigmas = kt_host_scratch(lane, width, sizeof *sigmas);
    int64_t kept = 0;
    if (sigmas != NULL) {
        for (int64_t j = 0; j < width; j++) {
            sigmas[j] = problem->kind == KT_BY_VALUE ? sqrt(lengths[j]) : lengths[j];
        }
        kt_spectrum spectrum = {sigmas, width, 0.0, kt_sigma_scale(problem), NULL};
        kept = kt_truncate(problem->rule, spectrum).limit;
    }
    kt_scratch_release(lane, mark);
    return kept;
}

static double ratio(double part, double whole) {
    return part > 0 ? part / whole : 0.0;
}

kt_forecast kt_forecast_from_lengths(kt_lane *lane, const kt_subspace_problem *problem,
                                     double *lengths, int64_t width, int64_t products,
                                     double start_error) {
    kt_sort_descending(lengths, width);
    int64_t kept = count_kept(lane, problem, lengths, width);
    if (fills_block(problem, width, kept)) {
        return (kt_forecast){kept, 1.0, INFINITY};
    }
    double edge = width == problem->a.cols ? 0.0 : lengths[edge_of(width, kept)];
    double rate = ratio(edge, lengths[kt_max(kept - 1, 0)]);
    if (products == 1) {
        /* Values that fall as a power p have first lengths that fall as p - 1/2. */
        rate *= fmax(sqrt((double)kt_max(kept, 1) / (double)width), sqrt(rate));
    }
    double squares = 0.0;
    for (int64_t j = 0; j < kept; j++) {
        double residual = lengths[j] * pow(ratio(edge, lengths[j]), (double)products);
        squares += residual * residual;
    }
    double limit = kt_residual_limit(problem, kept, lengths[0]);
    /* Lengths at the level of rounding fall no further, but nor do they need to. */
    double error = edge <= limit / 8 ? 0.0 : sqrt(squares);
    if (isfinite(start_error)) {
        error = fmin(error, start_error * pow(rate, (double)products - 1));
    }
    return (kt_forecast){kept, rate, ratio(error, limit)};
}

kt_forecast kt_forecast_from_ritz(const kt_subspace_problem *problem, const kt_ritz *ritz) {
    int64_t width = ritz->u.cols;
    int64_t kept = ritz->cut.limit;
    if (fills_block(problem, width, kept)) {
        return (kt_forecast){kept, 1.0, INFINITY};
    }
    double squares = 0.0;
    double edge = INFINITY;
    for (int64_t j = 0; j < width; j++) {
        squares += j < kept ? ritz->squares[j] : 0.0;
        /* This is |A v|. A vector that mixes values of both signs has a smaller value than that. */
        double image = sqrt(ritz->values[j] * ritz->values[j] + ritz->squares[j]);
        edge = j <= edge_of(width, kept) ? fmin(edge, image) : edge;
    }
    double limit = kt_residual_limit(problem, kept, fabs(ritz->values[0]));
    double rate = ratio(edge, fabs(ritz->values[kt_max(kept - 1, 0)]));
    return (kt_forecast){kept, rate,
                         fmax(ratio(sqrt(squares), limit), kt_excess_coupling(problem, ritz))};
}

/* The second term is for the product's basis. */
int64_t kt_block_cost(kt_lane *lane, const kt_subspace_problem *problem, int64_t width) {
    return kt_max(width + 2 * width * width / problem->a.cols,
                  kt_tuning_of(lane)->subspace_step_cost);
}

double kt_products_to_go(kt_forecast forecast) {
    if (forecast.excess <= 1) {
        return 0.0;
    }
    return forecast.rate < 1 && isfinite(forecast.excess)
               ? fmax(1.0, ceil(log(forecast.excess) / -log(fmax(forecast.rate, DBL_EPSILON))))
               : INFINITY;
}

int64_t kt_narrower_width(const kt_subspace_problem *problem, const double *lengths, int64_t width,
                          int64_t kept) {
    double noise = kt_residual_limit(problem, kept, lengths[0]) / 16;
    int64_t rank = kept;
    while (rank < width && lengths[rank] > noise) {
        rank++;
    }
    /* A gap farther on may be what makes the block converge. */
    int64_t usual = kt_width_for(kept);
    bool falls = usual < width && lengths[edge_of(usual, kept)] <= lengths[kt_max(kept - 1, 0)] / 8;
    return kt_min(falls ? usual : width, rank + (rank - kept) / 4 + 2 * GUARD);
}

/* Returns where the rule's tolerances would cut if the lengths went on falling as they do. */
static double extrapolate_cut(const kt_subspace_problem *problem, const double *lengths,
                              int64_t width) {
    const ketla_truncation *rule = problem->rule;
    double power = problem->kind == KT_BY_VALUE ? 2.0 : 1.0;
    double threshold = fmax(pow(fmax(rule->rtol, sqrt(rule->discard)), power) * lengths[0],
                            pow(rule->atol, power) * problem->a.scale);
    double fall = log(lengths[width / 2] / lengths[width - 1]);
    double cut = (double)width * (1 + fmax(log(lengths[width - 1] / threshold), 0.0) / fall / 2);
    return fmin(cut, (double)kt_largest_rank(rule, problem->a.cols));
}

int64_t kt_wider_width(const kt_subspace_problem *problem, double *lengths, int64_t width,
                       int64_t kept) {
    kt_effort effort = problem->effort;
    if (width < effort.probe_width) {
        return kt_min(kt_max((kt_is_patient(effort) ? 2 : 4) * width, kt_width_for(kept)),
                      effort.probe_width);
    }
    if (fills_block(problem, width, kept)) {
        kt_sort_descending(lengths, width);
        kept = kt_max(kept, (int64_t)extrapolate_cut(problem, lengths, width));
    }
    int64_t wanted = kt_width_for(kept);
    return wanted > width + width / 4 && wanted <= effort.max_width ? wanted : 0;
}
