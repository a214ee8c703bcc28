/* Random networks of block-sparse tensors, with a reference that applies the fermionic convention
 * entry by entry. They last until the current case ends. */
#ifndef KETLA_TESTS_TENSOR_BLOCK_NETWORKS_H
#define KETLA_TESTS_TENSOR_BLOCK_NETWORKS_H

#include "tests/tensor/block_operands.h"

enum { MOST_OPERANDS = 6 };

typedef struct block_network {
    const leg_set *set;
    int count;
    const char *terms[MOST_OPERANDS + 1]; /* as legs_of() takes them; the last is the output's */
    host_blocks operands[MOST_OPERANDS];
    ketla_block_tensor tensors[MOST_OPERANDS];
} block_network;

/* Each wire joins two terms, or now and then two legs of one operand. */
block_network sample_network(const leg_set *set, int count, int wires);

/* Draws an operand, of which about this share of the entries is not zero. It may be a conjugate
 * view. */
void sample_operand(setting at, block_network *network, int number, double filled);

/* Draws new values for an operand, and keeps the rest. */
void resample_operand(setting at, block_network *network, int number);

const char *equation_of(const block_network *network);
const int32_t *sample_contraction_order(int count);
host_blocks host_network(ketla_dtype dtype, const block_network *network);

/* Contracts the operands with the fermionic signs, and checks that their legs match. The equation
 * has small letters and "->". */
host_blocks host_contraction(const char *equation, const host_blocks *operands);

#endif
