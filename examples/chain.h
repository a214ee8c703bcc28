/* Two-site DMRG (White, 1992) for a matrix product state. The tensors are block-sparse under the
 * model's charge, or else dense, which is the same with no charge. */
#ifndef KETLA_EXAMPLES_CHAIN_H
#define KETLA_EXAMPLES_CHAIN_H

#include <ketla/ketla.h>
#include <stdbool.h>

#include "models.h"

typedef struct chain_site {
    ketla_block_tensor state;       /* left bond, spin, right bond */
    ketla_block_tensor left, right; /* all sites on that side: bra, channel, ket */
} chain_site;

typedef struct chain {
    ketla_context *context;
    int64_t length;
    chain_site *sites; /* the caller's, zeroed */
    bool dense;
    int64_t max_bond, lanczos_steps;
    /* The rest starts as zeros. */
    ketla_block_tensor w, pair; /* the operator of one site and of two */
    ketla_block_tensor theta;   /* the two sites that are being updated, */
    chain_site *first;          /* from this one */
    double energy;
    double discarded; /* the largest weight, */
    int64_t bond;     /* and the largest bond, since the sweep began */
    int64_t multiplications;
} chain;

/* From the model's product state. Free the chain whether or not a call fails. */
ketla_status chain_start(chain *self, const model *m);
void chain_free(chain *self);

/* Adds a site to the environment of its neighbour. */
ketla_status chain_extend(chain *self, int64_t site, bool rightwards);

/* Optimises a site and the next one, and moves the state's centre to the second or the first. */
ketla_status chain_update(chain *self, int64_t site, bool rightwards);

/* To the right end and back. */
ketla_status chain_sweep(chain *self);

#endif
