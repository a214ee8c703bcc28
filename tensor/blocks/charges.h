/* Adding the charges of legs. */
#ifndef KETLA_TENSOR_BLOCKS_CHARGES_H
#define KETLA_TENSOR_BLOCKS_CHARGES_H

#include "core/lane.h"
#include "ketla/block_tensor.h"

enum { KT_MOST_BLOCKS = 1 << 24 };

/* A charge's parts are zero past the symmetry's factors, and run from 0 to n - 1 for Z_n. */
typedef struct kt_charge {
    int64_t parts[KETLA_MAX_CHARGES];
} kt_charge;

/* Returns x + sign y, where y has a part for each factor, or is null for zero. */
kt_charge kt_add_charge(const ketla_symmetry *symmetry, kt_charge x, int64_t sign,
                        const int64_t *y);

/* Returns x + sign times the charge that a sector brings in. */
static inline kt_charge kt_add_sector(const ketla_symmetry *symmetry, kt_charge x, int64_t sign,
                                      const ketla_leg *leg, int64_t sector) {
    return symmetry->count > 0 ? kt_add_charge(symmetry, x, sign * leg->direction,
                                               leg->charges + sector * symmetry->count)
                               : x;
}

int kt_compare_charges(const kt_charge *x, const kt_charge *y);

typedef struct kt_charge_text {
    char text[KETLA_MAX_CHARGES * 23];
} kt_charge_text;

kt_charge_text kt_format_charge(const ketla_symmetry *symmetry, const int64_t *parts);

/* The choices of sectors on some legs that add up to one charge. Both numbers saturate. */
typedef struct kt_sum {
    kt_charge charge;
    int64_t blocks, entries;
    int32_t first_way; /* in a tail's ways */
} kt_sum;

/* One way to a tail's sum: a sector of its first leg, and the number of a sum of the legs after it.
 * The ways to one sum make a list, in which the sectors ascend. */
typedef struct kt_way {
    int32_t sector, shorter;
    int32_t next; /* -1 at the end */
} kt_way;

/* A tail is the legs from some leg to the last. This holds, for each tail, the charges that its
 * sectors can add up to, in ascending order and in host scratch. With these, the blocks that have
 * a given total can be counted and listed without trying the others. */
typedef struct kt_sums {
    const ketla_symmetry *symmetry;
    const ketla_leg *legs;
    int64_t modes;
    const kt_sum *tails[KETLA_MAX_MODES + 1]; /* by first leg */
    int64_t lengths[KETLA_MAX_MODES + 1];
    const kt_way *ways[KETLA_MAX_MODES];
} kt_sums;

/* Finds the sums of the tails that start at leg number `first` or later. */
void kt_find_sums(kt_lane *lane, const ketla_symmetry *symmetry, int64_t modes,
                  const ketla_leg *legs, int64_t first, kt_sums *sums);

/* Returns that tail's sum with this charge, or null if it has none. */
const kt_sum *kt_find_sum(const kt_sums *sums, int64_t first, const kt_charge *charge);

/* Returns a leg with a sector for each of these sums that has entries. Its arrays are in host
 * scratch. */
ketla_leg kt_leg_of_sums(kt_lane *lane, const ketla_symmetry *symmetry, const kt_sum *sums,
                         int64_t count, int32_t direction);

#endif
