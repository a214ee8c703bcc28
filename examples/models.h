/* Open spin chains, each as the matrix product operator of one site. */
#ifndef KETLA_EXAMPLES_MODELS_H
#define KETLA_EXAMPLES_MODELS_H

#include <stdint.h>

enum { MOST_STATES = 3, MOST_CHANNELS = 5 };

/* A term enters the operator in channel START, and has ended in channel DONE. */
enum { START, DONE };

typedef struct model {
    int64_t modulus; /* of the conserved charge: 0 for U(1) */
    int64_t states, state_charges[MOST_STATES];
    int64_t channels, sectors, sector_charges[MOST_CHANNELS], sector_extents[MOST_CHANNELS];
    int64_t start[2]; /* the states of a product state, on even and on odd sites */
    /* By the channel on the left, the new and the old state, and the channel on the right. */
    double w[MOST_CHANNELS][MOST_STATES][MOST_STATES][MOST_CHANNELS];
} model;

/* The sum of S_i . S_i+1, for a spin of 2 or 3 states. The charge is 2 Sz. */
model heisenberg_model(int64_t states);

/* Minus the sum of X_i X_i+1 + Z_i, in Pauli matrices: the critical point. The charge is the
 * parity. */
model ising_model(void);

#endif
