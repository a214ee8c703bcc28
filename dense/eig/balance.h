/* Balancing a square matrix before its eigenvalues are found. */
#ifndef KETLA_DENSE_EIG_BALANCE_H
#define KETLA_DENSE_EIG_BALANCE_H

#include "core/lane.h"

/* Entry (i, j) of the balanced matrix is 2^exponent a(places[i], places[j]) factors[j] /
 * factors[i]. Both arrays are in host scratch. Factors far below the largest may underflow. */
typedef struct kt_balancing {
    int64_t *places;
    double *factors; /* powers of two */
    int exponent;
    bool is_thorough; /* whether the search for the least norm has changed the factors */
} kt_balancing;

/* Balances a finite matrix of f64 or c128 in place. Its entries pass through the host. A thorough
 * balancing goes on to the least norm, at the cost of a few LU factorisations. */
kt_balancing kt_balance(kt_lane *lane, bool thorough, ketla_matrix a);

/* Turns the balanced matrix's vectors, which it overwrites, into those of a in `target`. */
void kt_unbalance(kt_lane *lane, kt_balancing balancing, ketla_matrix vectors, ketla_matrix target);

#endif
