/* Where each choice of sectors on some legs lies, once those legs are fused into one. */
#ifndef KETLA_TENSOR_BLOCKS_PLACES_H
#define KETLA_TENSOR_BLOCKS_PLACES_H

#include "tensor/blocks/charges.h"

/* A choice lies in the sector of one sum, from some start on. */
typedef struct kt_place {
    int64_t sum, start;
} kt_place;

/* All arrays are in host scratch. For each leg, a step is indexed by a sector and by a sum of the
 * tail after that leg. It gives the sum of both, and the entries of that sum which have an earlier
 * sector of the leg. */
typedef struct kt_places {
    kt_sums sums;
    const kt_place *steps[KETLA_MAX_MODES];
} kt_places;

/* Fuses the legs with these numbers, or the first `count` legs if the numbers are null. Their
 * directions are multiplied by the sign. */
void kt_find_places(kt_lane *lane, const ketla_symmetry *symmetry, const ketla_leg *legs,
                    int64_t count, const int32_t *numbers, int32_t sign, kt_places *places);

/* Returns the fused leg, for places that were found with this direction as the sign. */
static inline ketla_leg kt_fused_leg(kt_lane *lane, const kt_places *places, int32_t direction) {
    return kt_leg_of_sums(lane, places->sums.symmetry, places->sums.tails[0],
                          places->sums.lengths[0], direction);
}

/* Returns the place of a choice, in which the sector of fused leg i is sectors[numbers[i]], or
 * sectors[i] if the numbers are null. */
static inline kt_place kt_place_of(const kt_places *places, const int64_t *sectors,
                                   const int32_t *numbers) {
    kt_place place = {0, 0};
    for (int64_t i = places->sums.modes - 1; i >= 0; i--) {
        int64_t sector = sectors[numbers != NULL ? numbers[i] : i];
        kt_place step = places->steps[i][sector * places->sums.lengths[i + 1] + place.sum];
        place =
            (kt_place){step.sum, step.start + places->sums.legs[i].extents[sector] * place.start};
    }
    return place;
}

#endif
