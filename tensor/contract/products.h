/* Runs the matrix products of a pair of tensors, once it is settled which of the three are copied.
 */
#ifndef KETLA_TENSOR_CONTRACT_PRODUCTS_H
#define KETLA_TENSOR_CONTRACT_PRODUCTS_H

#include "tensor/contract/fit.h"
#include "tensor/contract/pairs.h"

/* A label's mode in each tensor, or -1. */
typedef struct kt_label_modes {
    int32_t in[KT_SIDES];
} kt_label_modes;

typedef struct kt_pairing {
    kt_labelled sides[KT_SIDES];
    int64_t entries[KT_SIDES];
    unsigned packed; /* a bit for each side that is copied */
    /* The labels, as kt_fit_request has them. */
    int32_t label_count;
    kt_label_kind kinds[KT_PAIR_LABELS];
    kt_label_modes places[KT_PAIR_LABELS];
    /* These are the labels of the copies' modes, from the fastest. */
    int32_t orders[KT_SIDES][KETLA_MAX_MODES];
} kt_pairing;

/* Writes each label's mode, with the strides that the copies will have. */
void kt_modes_of(const kt_pairing *job, kt_mode *modes);

/* Returns the products' cost in multiplications. No choice of copies can cost less than `least`. */
double kt_products_cost(kt_lane *lane, const kt_pairing *job, double *least);

/* The job's sides must hold the copies by now. */
void kt_run_products(kt_lane *lane, const kt_pairing *job, ketla_scalar alpha, ketla_scalar beta);

#endif
