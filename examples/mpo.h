/* Turns a list of terms into a matrix product operator, read as a finite-state machine (Crosswhite
 * and Bacon, 2008). Its states on a bond are called channels here. */
#ifndef KETLA_EXAMPLES_MPO_H
#define KETLA_EXAMPLES_MPO_H

#include "models.h"

enum { MOST_CHANNELS = 128 };

typedef struct mpo_site {
    /* The legs are the left channel, the new state, the old state and the right channel, and the
     * outermost ones have extent 1. This is a view of values in host memory, which a plan can bind
     * without waiting for a device. */
    ketla_block_tensor w;
    ketla_block_tensor owner; /* of the legs */
} mpo_site;

/* Fills a zeroed array with an entry for each site. Dense tensors have no charges. A bond that
 * needs more than MOST_CHANNELS gives KETLA_ERROR_OVERFLOW. Free the sites whether or not it fails.
 */
ketla_status mpo_build(ketla_context *context, const model *m, bool dense, mpo_site *sites);
void mpo_site_free(ketla_context *context, mpo_site *site);

#endif
