/* The errors of one dense result, of either precision. Each is added to a running score. */
#ifndef KETLA_BENCH_DENSE_SCORES_H
#define KETLA_BENCH_DENSE_SCORES_H

#include "bench/accuracy.h"

typedef struct svd_factors {
    ketla_matrix u, s, vh; /* u has no data where only values were asked for */
} svd_factors;

/* Of one or more leading triplets, against the true spectrum. */
void score_svd(bench_rig *rig, ketla_matrix input, const double *spectrum, svd_factors factors,
               accuracy_score *score);

/* The sum of a's sigma^2 from number `first` on, smallest first. */
double tail_weight(ketla_matrix a, const double *spectrum, int64_t first);

void score_discarded_weight(error_units units, double reported, double weight,
                            accuracy_score *score);

/* left is Q, or null; right is R. */
void score_qr(bench_rig *rig, ketla_matrix input, const ketla_matrix *left, ketla_matrix right,
              accuracy_score *score);

/* Of c = a b. */
void score_product(bench_rig *rig, ketla_matrix a, ketla_matrix b, ketla_matrix c,
                   accuracy_score *score);

#endif
