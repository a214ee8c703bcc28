#include "tensor/blocks/places.h"

static const kt_place *find_steps(kt_lane *lane, const kt_sums *sums, int64_t mode) {
    const ketla_leg *leg = &sums->legs[mode];
    int64_t rest = sums->lengths[mode + 1];
    kt_place *steps = kt_host_scratch(lane, leg->sectors * rest, sizeof *steps);
    for (int64_t sum = 0; sum < sums->lengths[mode] && steps != NULL; sum++) {
        int64_t filled = 0;
        for (int32_t number = sums->tails[mode][sum].first_way; number >= 0;
             number = sums->ways[mode][number].next) {
            const kt_way *way = &sums->ways[mode][number];
            int64_t entries = sums->tails[mode + 1][way->shorter].entries;
            steps[way->sector * rest + way->shorter] = (kt_place){sum, filled};
            filled = kt_size_sum(filled, kt_size_product(leg->extents[way->sector], entries));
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
