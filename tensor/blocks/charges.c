#include "tensor/blocks/charges.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A leg is listed by charge if it has so many sectors for each sum of the tail after it. */
enum { LISTED_SECTORS_PER_SUM = 16 };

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

static int by_number(const void *x, const void *y) {
    return (*(const int64_t *)x > *(const int64_t *)y) -
           (*(const int64_t *)x < *(const int64_t *)y);
}

static const kt_listed_sector *list_sectors(kt_lane *lane, const ketla_symmetry *symmetry,
                                            const ketla_leg *leg) {
    kt_listed_sector *list = kt_host_scratch(lane, leg->sectors, sizeof *list);
    if (list == NULL) {
        return NULL;
    }
    for (int64_t i = 0; i < leg->sectors; i++) {
        list[i] = (kt_listed_sector){kt_add_sector(symmetry, (kt_charge){{0}}, 1, leg, i), i};
    }
    qsort(list, (size_t)leg->sectors, sizeof *list, by_charge);
    return list;
}

/* Returns the place in the leg's list of the last sector that has this charge, or -1. */
static int64_t last_listed(const kt_sums *sums, int64_t mode, kt_charge charge) {
    const kt_listed_sector *list = sums->listed[mode];
    int64_t low = 0;
    for (int64_t high = sums->legs[mode].sectors; low < high;) {
        int64_t middle = (low + high) / 2;
        if (by_charge(&list[middle], &charge) <= 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 && by_charge(&list[low - 1], &charge) == 0 ? low - 1 : -1;
}

static void add_leg(kt_lane *lane, kt_sums *sums, int64_t first) {
    const ketla_leg *leg = &sums->legs[first];
    int64_t rest = sums->lengths[first + 1];
    int64_t count = kt_size_product(leg->sectors, rest);
    if (count > KT_MOST_BLOCKS) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW,
                "the charges from leg %" PRId64 " on can be added in more than %d ways", first,
                KT_MOST_BLOCKS);
    }
    kt_sum *tail = kt_host_scratch(lane, count, sizeof *tail);
    if (tail == NULL || rest == 0) {
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        const kt_sum *shorter = &sums->tails[first + 1][i % rest];
        tail[i] =
            (kt_sum){kt_add_sector(sums->symmetry, shorter->charge, 1, leg, i / rest),
                     shorter->blocks, kt_size_product(shorter->entries, leg->extents[i / rest])};
    }
    qsort(tail, (size_t)count, sizeof *tail, by_charge);
    int64_t length = 0;
    for (int64_t i = 0; i < count; i++) {
        if (length > 0 && by_charge(&tail[length - 1], &tail[i]) == 0) {
            tail[length - 1].blocks = kt_size_sum(tail[length - 1].blocks, tail[i].blocks);
            tail[length - 1].entries = kt_size_sum(tail[length - 1].entries, tail[i].entries);
        } else {
            tail[length++] = tail[i];
        }
    }
    sums->tails[first] = tail;
    sums->lengths[first] = length;
    if (leg->sectors >= LISTED_SECTORS_PER_SUM * rest) {
        sums->listed[first] = list_sectors(lane, sums->symmetry, leg);
    }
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

static const kt_sum *sum_after(const kt_sums *sums, int64_t mode, kt_charge needed,
                               int64_t sector) {
    kt_charge rest = kt_add_sector(sums->symmetry, needed, -1, &sums->legs[mode], sector);
    return kt_find_sum(sums, mode + 1, &rest);
}

int64_t kt_possible_sectors(const kt_sums *sums, int64_t mode, kt_charge needed, int64_t *sectors) {
    const kt_listed_sector *list = sums->listed[mode];
    int64_t count = 0;
    if (list == NULL) {
        for (int64_t sector = 0; sector < sums->legs[mode].sectors; sector++) {
            sectors[count] = sector;
            count += sum_after(sums, mode, needed, sector) != NULL;
        }
        return count;
    }
    for (int64_t k = 0; k < sums->lengths[mode + 1]; k++) {
        const kt_sum *sum = &sums->tails[mode + 1][k];
        kt_charge own = kt_add_charge(sums->symmetry, needed, -1, sum->charge.parts);
        for (int64_t at = last_listed(sums, mode, own); at >= 0 && by_charge(&list[at], &own) == 0;
             at--) {
            sectors[count++] = list[at].number;
        }
    }
    qsort(sectors, (size_t)count, sizeof *sectors, by_number);
    return count;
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
