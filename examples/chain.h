/* Two-site DMRG (White, 1992) for any matrix product operator. The tensors are block-sparse under
 * the model's charges, or else dense, which is the same with no charge. */
#ifndef KETLA_EXAMPLES_CHAIN_H
#define KETLA_EXAMPLES_CHAIN_H

#include <ketla/block_plan.h>

#include "mpo.h"

typedef struct chain_site {
    ketla_block_tensor state; /* left bond, site, right bond */
    /* An environment holds all sites on that side: bra, channel, ket. Stale ones are freed. */
    ketla_block_tensor left, right;
} chain_site;

typedef struct chain {
    ketla_context *context;
    bool dense;
    int64_t max_bond, lanczos_steps;
    /* Whether a bond below max_bond keeps states of no weight too. A term between distant sites may
     * need them, and without them the sweeps can stop above the ground state. */
    bool keep_zeros;
    /* Above 0, a split is approximate: it makes so many subspace steps from the next tensor. */
    int64_t warm_steps;
    /* The rest starts as zeros. */
    int64_t length;
    chain_site *sites;
    mpo_site *mpo;
    ketla_block_tensor theta;      /* the two sites that are being updated, */
    ketla_block_plan *hamiltonian; /* and their effective Hamiltonian */
    double energy;
    double discarded; /* the largest weight, */
    int64_t bond;     /* and the largest bond, since the sweep began */
} chain;

/* Starts from the model's product state, and keeps nothing of the model. It needs three sites or
 * more. Free the chain whether or not a call fails. */
ketla_status chain_start(chain *self, const model *m);
void chain_free(chain *self);

/* Updates the bonds to the right end and back. */
ketla_status chain_sweep(chain *self);

/* These are the steps that update a site and the next one, in their order. The last two move the
 * state's centre to the second site or to the first, and add the other to its environment. */
ketla_status chain_join(chain *self, int64_t site);
ketla_status chain_plan(chain *self, int64_t site, ketla_operator *hamiltonian);
ketla_status chain_solve(chain *self, const ketla_operator *hamiltonian);
ketla_status chain_split(chain *self, int64_t site, bool rightwards);
ketla_status chain_extend(chain *self, int64_t site, bool rightwards);

#endif
