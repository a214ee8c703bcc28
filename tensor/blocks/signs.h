/* The signs of fermionic tensors, whose convention ketla/block_tensor.h states.
 *
 * A block's odd legs are a set of bits. Every sign that the convention gives is (-1)^q for a
 * quadratic form q in those bits, so an operation builds one form and evaluates it on each block.
 */
#ifndef KETLA_TENSOR_BLOCKS_SIGNS_H
#define KETLA_TENSOR_BLOCKS_SIGNS_H

#include "ketla/block_tensor.h"

#include <stdbool.h>

/* Bit j of pairs[i] asks for a sign if legs i and j are both odd; i and j may be equal. */
typedef struct kt_signs {
    uint64_t pairs[KETLA_MAX_MODES];
} kt_signs;

/* Returns whether a charge, with a part for each factor of the group, is odd. */
static inline bool kt_is_odd(const ketla_symmetry *symmetry, const int64_t *charge) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < symmetry->count; i++) {
        sum ^= (uint64_t)charge[i] & (uint64_t)symmetry->fermionic >> i;
    }
    return (sum & 1U) != 0;
}

static inline bool kt_is_odd_sector(const ketla_symmetry *symmetry, const ketla_leg *leg,
                                    int64_t sector) {
    return symmetry->fermionic != 0 && kt_is_odd(symmetry, leg->charges + sector * symmetry->count);
}

/* Returns the set of legs on which these sectors are odd. */
static inline uint64_t kt_odd_legs(const ketla_symmetry *symmetry, int64_t modes,
                                   const ketla_leg *legs, const int64_t *sectors) {
    uint64_t odd = 0;
    for (int64_t i = 0; i < modes && symmetry->fermionic != 0; i++) {
        odd |= (uint64_t)kt_is_odd_sector(symmetry, &legs[i], sectors[i]) << i;
    }
    return odd;
}

/* Adds the signs of a permutation that puts leg order[i] at place i. */
static inline void kt_sign_permutation(kt_signs *signs, int64_t count, const int32_t *order) {
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = i + 1; j < count; j++) {
            signs->pairs[order[i]] ^= (uint64_t)(order[j] < order[i]) << order[j];
        }
    }
}

/* Adds the signs of reversing all legs, which a conjugate view carries. */
static inline void kt_sign_reversal(kt_signs *signs, int64_t modes) {
    for (int64_t i = 0; i < modes; i++) {
        signs->pairs[i] ^= (UINT64_C(1) << i) - 1;
    }
}

/* Adds a sign for the odd sectors of one leg. */
static inline void kt_sign_twist(kt_signs *signs, int64_t leg) {
    signs->pairs[leg] ^= UINT64_C(1) << leg;
}

static inline bool kt_is_negative(const kt_signs *signs, uint64_t odd) {
    uint64_t sum = 0;
    for (uint64_t left = odd; left != 0; left &= left - 1) {
        sum ^= signs->pairs[__builtin_ctzll(left)];
    }
    return __builtin_parityll(sum & odd) != 0;
}

#endif
