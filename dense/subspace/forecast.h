/* How wide a block should be, and how many steps it will take. A wrong forecast costs only time. */
#ifndef KETLA_DENSE_SUBSPACE_FORECAST_H
#define KETLA_DENSE_SUBSPACE_FORECAST_H

#include "dense/subspace/problem.h"

/* Returns the width of a block for so many kept values. */
int64_t kt_width_for(int64_t kept);

/* Returns the first block's width, or 0 if the rule must keep more than the effort allows. */
int64_t kt_first_width(const ketla_truncation *rule, kt_effort effort, int64_t order,
                       int64_t start_cols);

typedef struct kt_forecast {
    int64_t kept;  /* how many values the cut will reach */
    double rate;   /* the factor by which a product shrinks the last kept vector's residual */
    double excess; /* the factor by which the residuals must still fall */
} kt_forecast;

/* Judges estimates of the block's moduli, which it sorts, for residuals that so many products have
 * shrunk. `start_error` is what they were at the start, or infinite. */
kt_forecast kt_forecast_from_lengths(kt_lane *lane, const kt_subspace_problem *problem,
                                     double *lengths, int64_t width, int64_t products,
                                     double start_error);

/* Judges the vectors themselves. An excess of at most 1 says that they have converged. */
kt_forecast kt_forecast_from_ritz(const kt_subspace_problem *problem, const kt_ritz *ritz);

/* Returns what one product of a block spends of the effort. */
int64_t kt_block_cost(kt_lane *lane, const kt_subspace_problem *problem, int64_t width);

/* Returns how many more products that takes, which may be infinite. */
double kt_products_to_go(kt_forecast forecast);

/* Returns a width, no greater than the present one, that these sorted lengths make enough. */
int64_t kt_narrower_width(const kt_subspace_problem *problem, const double *lengths, int64_t width,
                          int64_t kept);

/* Returns a greater width that promises to do better, or 0 if there is none. */
int64_t kt_wider_width(const kt_subspace_problem *problem, double *lengths, int64_t width,
                       int64_t kept);

#endif
