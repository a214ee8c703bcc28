/* What the search for an order takes a step to cost, in multiplications of a large product.
 *
 * A step of dense tensors costs its multiplications plus the entries that it writes. A step of
 * block tensors costs the multiplications of its stored entries, its passes over memory, and the
 * host's work for its blocks and nonzeros. */
#ifndef KETLA_TENSOR_NETWORK_COST_H
#define KETLA_TENSOR_NETWORK_COST_H

#include <math.h>

#include "tensor/network/network.h"

/* These weights are the same on all backends, so that the order is too. */
enum {
    KT_PASS_COST = 16,  /* of reading or writing an entry */
    KT_MOVE_COST = 4,   /* of a multiplication in a scaled move */
    KT_HOST_COST = 200, /* of planning a block or a move, or of multiplying two nonzeros */
    KT_RUNS_A_PLAN = 4  /* among which the packing of a bound operand is shared */
};

/* An intermediate over the limit on entries costs the first for each entry, and one with too many
 * modes the second. */
#define KT_LEAST_PENALTY 1e60
#define KT_MODES_PENALTY 1e250

/* A bulk says how large a term or a single label is. */
typedef struct kt_bulk {
    double volume, sectors; /* the products of the labels' extents and numbers of sectors */
    /* A label's spread is the number of equally large sectors of different charges that it is
     * worth. A term stores about its volume over the widest spread of its labels. */
    double spread;
    double fill; /* the part of the volume that is stored, or nonzero if the term is sparse */
    int32_t modes;
    bool sparse, bound;
} kt_bulk;

typedef struct kt_cost_model {
    const kt_bulk *labels, *operands;
    bool in_blocks;
    double most; /* stored entries of an intermediate */
} kt_cost_model;

static inline kt_bulk kt_scalar_bulk(void) {
    return (kt_bulk){1, 1, 1, 1, 0, false, false};
}

/* Products stop growing here, so that no cost overflows. */
static inline double kt_capped(double product) {
    return product < 1e100 ? product : 1e100;
}

static inline void kt_add_labels(kt_bulk *term, const kt_bulk *labels) {
    term->volume = kt_capped(term->volume * labels->volume);
    term->sectors = kt_capped(term->sectors * labels->sectors);
    term->spread = labels->spread > term->spread ? labels->spread : term->spread;
    term->modes += labels->modes;
}

static inline kt_bulk kt_bulk_of(const kt_bulk *labels, kt_term term) {
    kt_bulk bulk = kt_scalar_bulk();
    for (int32_t i = 0; i < term.count; i++) {
        kt_add_labels(&bulk, &labels[term.labels[i]]);
    }
    return bulk;
}

/* Completes c = a b once it has its labels. `summed` is the volume of the labels that are summed.
 */
static inline void kt_estimate_fill(const kt_bulk *a, const kt_bulk *b, double summed, kt_bulk *c) {
    double reached = summed * a->fill * b->fill;
    c->sparse = a->sparse && b->sparse;
    c->fill = c->sparse && reached < 1 / c->spread ? reached : 1 / c->spread;
}

/* This is exact for dense terms. For others it takes the two fills to be independent. */
static inline double kt_estimate_products(const kt_bulk *a, const kt_bulk *b, double summed,
                                          const kt_bulk *c) {
    return c->volume * summed * a->fill * b->fill;
}

static inline double kt_pass_cost(const kt_bulk *a) {
    return KT_PASS_COST * a->volume * a->fill + KT_HOST_COST * a->sectors / a->spread;
}

static inline double kt_packing_cost(const kt_bulk *a) {
    return a->bound ? kt_pass_cost(a) / KT_RUNS_A_PLAN : kt_pass_cost(a);
}

static inline double kt_step_cost(const kt_cost_model *model, const kt_bulk *a, const kt_bulk *b,
                                  const kt_bulk *c, double products) {
    if (!model->in_blocks) {
        return products + c->volume;
    }
    if (a->sparse == b->sparse) {
        return a->sparse ? KT_HOST_COST * products
                         : products + kt_packing_cost(a) + kt_packing_cost(b) + kt_pass_cost(c);
    }
    const kt_bulk *sparse = a->sparse ? a : b;
    const kt_bulk *other = a->sparse ? b : a;
    /* A nonzero meets those blocks of the other term that have its sectors on the summed labels. */
    double met = other->sectors / other->spread / sqrt(a->sectors * b->sectors / c->sectors);
    return KT_MOVE_COST * products + kt_pass_cost(other) + kt_pass_cost(c) +
           KT_HOST_COST * sparse->volume * sparse->fill * (met > 1 ? met : 1);
}

/* Returns what an intermediate adds to the cost by breaking a limit. That outweighs all else, so an
 * order keeps to the limits if it can, and otherwise misses them by little. */
static inline double kt_penalty(const kt_cost_model *model, const kt_bulk *c) {
    return c->modes > KETLA_MAX_MODES            ? KT_MODES_PENALTY
           : c->volume > model->most * c->spread ? KT_LEAST_PENALTY * c->volume / c->spread
                                                 : 0;
}

#endif
