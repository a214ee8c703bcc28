#include "tensor/blocks/places.h"

#include <string.h>

static const kt_place *find_steps(kt_lane *lane, const kt_sums *sums, int64_t mode) {
    const ketla_leg *leg = &sums->legs[mode];
    int64_t rest = sums->lengths[mode + 1];
    kt_place *steps = kt_host_scratch(lane, leg->sectors * rest, sizeof *steps);
    int64_t *filled = kt_host_scratch(lane, sums->lengths[mode], sizeof *filled);
    if (!kt_ok(lane) || sums->lengths[mode] == 0) {
        return steps;
    }
    memset(filled, 0, (size_t)sums->lengths[mode] * sizeof *filled);
    for (int64_t sector = 0; sector < leg->sectors; sector++) {
        for (int64_t k = 0; k < rest; k++) {
            const kt_sum *shorter = &sums->tails[mode + 1][k];
            kt_charge charge = kt_add_sector(sums->symmetry, shorter->charge, 1, leg, sector);
            int64_t sum = kt_find_sum(sums, mode, &charge) - sums->tails[mode];
            steps[sector * rest + k] = (kt_place){sum, filled[sum]};
            filled[sum] =
                kt_size_sum(filled[sum], kt_size_product(leg->extents[sector], shorter->entries));
        }
    }
    return steps;
}

void kt_find_places(kt_lane *lane, const ketla_symmetry *symmetry, const ketla_leg *legs,
                    int64_t count, const int32_t *numbers, int32_t sign, kt_places *places) {
    ketla_leg *own = kt_host_scratch(lane, count, sizeof *own);
    for (int64_t i = 0; i < count && own != NULL; i++) {
        own[i] = legs[numbers != NULL ? numbers[i] : i];
        own[i].direction *= sign;
    }
    kt_find_sums(lane, symmetry, count, own, 0, &places->sums);
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        places->steps[i] = find_steps(lane, &places->sums, i);
    }
}
