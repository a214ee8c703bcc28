/* Taking the kept vectors' residuals R off A makes those vectors exact. That moves each value, and
 * the truncation error, by at most |R|_F. Missing a value that is larger than the last kept one by
 * d moves each value by at most d. With k values, it moves the squared error by at most
 * k (2 sigma d + d^2), where that error is at least k sigma^2. */
#include "dense/subspace/margins.h"

#include "core/bounds.h"
#include "dense/eigh/modulus.h"

/* These are shares of the bounds' 30 units. A residual takes the first of the values' bound, and
 * the second of the bound on its 1-norm. Missed values take the others of the two terms in the
 * weight's bound. */
static const double value_share = 6, residual_share = 20;
static const double weight_share = 4, noise_share = 10;

/* The bounds grow with the order, but so many epsilon for each vector are within reach at any. */
static const double reachable = 16;

static double norm_of(const kt_ritz *ritz) {
    return fmax(fabs(ritz->values[0]), fabs(ritz->values[ritz->u.cols - 1]));
}

double kt_residual_limit(const kt_subspace_problem *problem, int64_t kept, double norm) {
    const kt_map *a = &problem->a;
    double root = sqrt((double)a->rows);
    double units = fmin(value_share * root, reachable * (sqrt((double)kept) + 4));
    double share = fmin(units * kt_epsilon(a->dtype),
                        residual_share * kt_rounding_unit(a->dtype, a->rows, 1) / root);
    return fmax(share, problem->tolerance) * norm;
}

/* Returns the largest that the first sigma past the cut's limit could be, for the same cut. The
 * block's own values are lower bounds, so a multiplet that they show is real. */
static double highest_next_sigma(const kt_subspace_problem *problem, const kt_ritz *ritz) {
    const ketla_truncation *rule = problem->rule;
    int64_t limit = ritz->cut.limit;
    double rest = ritz->tail;
    for (int64_t j = ritz->u.cols - 1; j >= limit; j--) {
        rest += ritz->sigmas[j] * ritz->sigmas[j];
    }
    bool ends_anyway =
        (rule->max_rank > 0 && limit == rule->max_rank) ||
        (rule->discard > 0 && rest <= rule->discard * (ritz->cut.kept + ritz->cut.discarded));
    double highest = ends_anyway
                         ? INFINITY
                         : fmax(rule->atol * kt_sigma_scale(problem), rule->rtol * ritz->sigmas[0]);
    if (limit == 0) {
        return fmin(highest, sqrt(2 * rest));
    }
    double last = ritz->sigmas[limit - 1];
    return fmin(highest, ritz->cut.rank == limit && limit < ritz->u.cols &&
                                 ritz->sigmas[limit] < (1 - rule->degeneracy) * last
                             ? (1 - rule->degeneracy) * last
                             : last);
}

/* Returns the d of this file's first comment, for a value of this size. */
static double slack(const kt_subspace_problem *problem, const kt_ritz *ritz, double size) {
    const kt_map *a = &problem->a;
    double kept = (double)kt_max(ritz->cut.limit, 1);
    double total = ritz->cut.kept + ritz->cut.discarded;
    double unit = kt_rounding_unit(a->dtype, a->rows, 1);
    double by_weight = noise_share * unit * total / kept;
    if (problem->kind != KT_BY_VALUE) {
        by_weight = fmax(weight_share * kt_epsilon(a->dtype) * sqrt((double)a->rows * total / kept),
                         hypot(size, noise_share * unit * sqrt(total / kept)) - size);
    }
    return fmin(kt_residual_limit(problem, ritz->cut.limit, norm_of(ritz)),
                fmax(by_weight, problem->tolerance * norm_of(ritz)));
}

double kt_ceiling(const kt_subspace_problem *problem, const kt_ritz *ritz, double sign) {
    double next = highest_next_sigma(problem, ritz);
    next = problem->kind == KT_BY_VALUE ? next * next : next;
    double spare = slack(problem, ritz, next);
    /* A positive value that ties with the last kept one, if that is negative, must replace it. */
    double last = ritz->cut.limit > 0 ? ritz->values[ritz->cut.limit - 1] : 0;
    double tie = kt_modulus_tie(problem->a.dtype, problem->a.rows) / 2 * norm_of(ritz);
    if (problem->kind == KT_BY_MODULUS && sign > 0 && -last > 2000 * tie) {
        return fmin(next + spare, -last - tie);
    }
    return next + spare;
}
