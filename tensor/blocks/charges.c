#include "tensor/blocks/charges.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kt_charge kt_add_charge(const ketla_symmetry *symmetry, kt_charge x, int64_t sign,
                        const int64_t *y) {
    for (int64_t i = 0; i < symmetry->count && y != NULL; i++) {
        int64_t modulus = symmetry->moduli[i];
        x.parts[i] += sign * y[i];
        x.parts[i] = modulus > 0 ? (x.parts[i] % modulus + modulus) % modulus : x.parts[i];
    }
    return x;
}

int kt_compare_charges(const kt_charge *x, const kt_charge *y) {
    for (int i = 0; i < KETLA_MAX_CHARGES; i++) {
        if (x->parts[i] != y->parts[i]) {
            return x->parts[i] < y->parts[i] ? -1 : 1;
        }
    }
    return 0;
}

kt_charge_text kt_format_charge(const ketla_symmetry *symmetry, const int64_t *parts) {
    kt_charge_text result = {"()"};
    int length = 0;
    for (int64_t i = 0; i < symmetry->count; i++) {
        length +=
            snprintf(result.text + length, sizeof result.text - (size_t)length, "%s%" PRId64 "%s",
                     i == 0 ? "(" : ", ", parts[i], i + 1 == symmetry->count ? ")" : "");
    }
    return result;
}

/* Compares two sums, each of which starts with its charge. */
static int by_charge(const void *x, const void *y) {
    return kt_compare_charges(x, y);
}

/* The sums of a tail while they are found, with a hash table of their numbers. */
typedef struct sum_set {
    kt_sum *sums;
    int32_t length, bits;
    int32_t *slots;
} sum_set;

/* Returns the sum with this charge, which starts empty if it is new. */
static kt_sum *sum_with(sum_set *set, int64_t parts, const kt_charge *charge) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < parts; i++) {
        hash = ((hash ^ hash >> 29) + (uint64_t)charge->parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    uint64_t slot = hash >> (64 - set->bits);
    for (; set->slots[slot] >= 0; slot = (slot + 1) & ((UINT64_C(1) << set->bits) - 1)) {
        if (memcmp(&set->sums[set->slots[slot]].charge, charge, sizeof *charge) == 0) {
            return &set->sums[set->slots[slot]];
        }
    }
    set->slots[slot] = set->length;
    set->sums[set->length] = (kt_sum){*charge, .first_way = -1};
    return &set->sums[set->length++];
}

static void add_leg(kt_lane *lane, kt_sums *sums, int64_t first) {
    const ketla_leg *leg = &sums->legs[first];
    int64_t rest = sums->lengths[first + 1];
    int64_t count = kt_size_product(leg->sectors, rest);
    if (count > KT_MOST_BLOCKS) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW,
                "the charges from leg %" PRId64 " on can be added in more than %d ways", first,
                KT_MOST_BLOCKS);
        return;
    }
    sum_set set = {kt_host_scratch(lane, count, sizeof *set.sums),
                   .bits = 64 - __builtin_clzll((uint64_t)(count + count / 2 + 1))};
    set.slots = kt_host_scratch(lane, INT64_C(1) << set.bits, sizeof *set.slots);
    kt_way *ways = kt_host_scratch(lane, count, sizeof *ways);
    if (!kt_ok(lane) || count == 0) {
        return;
    }
    memset(set.slots, -1, sizeof *set.slots << set.bits);
    /* Each way goes to the head of its list, so the sectors go in descending order. */
    for (int32_t sector = (int32_t)leg->sectors - 1, way = 0; sector >= 0; sector--) {
        for (int32_t k = 0; k < rest; k++, way++) {
            const kt_sum *shorter = &sums->tails[first + 1][k];
            kt_charge charge = kt_add_sector(sums->symmetry, shorter->charge, 1, leg, sector);
            kt_sum *sum = sum_with(&set, sums->symmetry->count, &charge);
            sum->blocks = kt_size_sum(sum->blocks, shorter->blocks);
            sum->entries =
                kt_size_sum(sum->entries, kt_size_product(shorter->entries, leg->extents[sector]));
            ways[way] = (kt_way){sector, k, sum->first_way};
            sum->first_way = way;
        }
    }
    qsort(set.sums, (size_t)set.length, sizeof *set.sums, by_charge);
    sums->tails[first] = set.sums;
    sums->lengths[first] = set.length;
    sums->ways[first] = ways;
}

void kt_find_sums(kt_lane *lane, const ketla_symmetry *symmetry, int64_t modes,
                  const ketla_leg *legs, int64_t first, kt_sums *sums) {
    static const kt_sum nothing = {.blocks = 1, .entries = 1};
    *sums = (kt_sums){symmetry, legs, .modes = modes};
    sums->tails[modes] = &nothing;
    sums->lengths[modes] = 1;
    for (int64_t i = modes - 1; i >= first && kt_ok(lane); i--) {
        add_leg(lane, sums, i);
    }
}

const kt_sum *kt_find_sum(const kt_sums *sums, int64_t first, const kt_charge *charge) {
    return sums->lengths[first] > 0
               ? bsearch(charge, sums->tails[first], (size_t)sums->lengths[first], sizeof(kt_sum),
                         by_charge)
               : NULL;
}

ketla_leg kt_leg_of_sums(kt_lane *lane, const ketla_symmetry *symmetry, const kt_sum *sums,
                         int64_t count, int32_t direction) {
    int64_t *charges = kt_host_scratch(lane, count * symmetry->count, sizeof *charges);
    int64_t *extents = kt_host_scratch(lane, count, sizeof *extents);
    ketla_leg leg = {0, charges, extents, direction, 0};
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        if (sums[i].entries > 0) {
            for (int64_t k = 0; k < symmetry->count; k++) {
                *charges++ = sums[i].charge.parts[k];
            }
            extents[leg.sectors++] = sums[i].entries;
        }
    }
    return leg;
}
