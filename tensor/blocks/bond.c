#include "tensor/blocks/bond.h"

#include "core/arguments.h"

static ketla_leg entering(ketla_leg leg) {
    leg.direction = KETLA_LEG_IN;
    return leg;
}

bool kt_read_bond_options(kt_lane *lane, const ketla_symmetry *symmetry,
                          const ketla_bond_options *given, ketla_bond_options *options) {
    kt_read_struct(lane, "the bond's options", given, options, sizeof *options);
    kt_check_range(lane, "the bond's direction", options->direction, KETLA_LEG_OUT, KETLA_LEG_IN);
    kt_check_range(lane, "the bond's reserved", options->reserved, 0, 0);
    kt_check_range(lane, "min_sector_rank", options->min_sector_rank, 0, INT64_MAX);
    options->direction = options->direction == 0 ? KETLA_LEG_OUT : options->direction;
    if (kt_ok(lane) && kt_check_charge(lane, "left_total", symmetry, options->left_total) &&
        options->min_ranks != NULL) {
        ketla_leg minima = entering(*options->min_ranks);
        kt_check_leg(lane, symmetry, &minima);
        kt_blame(lane, "min_ranks, read as leg", 0);
    }
    return kt_ok(lane);
}

const int64_t *kt_least_ranks(kt_lane *lane, const ketla_symmetry *symmetry,
                              const ketla_bond_options *options, const kt_unfolding *unfolding) {
    if (!kt_has_minima(options)) {
        return NULL;
    }
    ketla_leg minima = entering(options->min_ranks != NULL ? *options->min_ranks : (ketla_leg){0});
    kt_sums sums;
    kt_find_sums(lane, symmetry, 1, &minima, 0, &sums);
    int64_t *ranks = kt_host_scratch(lane, unfolding->count, sizeof *ranks);
    for (int64_t i = 0; i < unfolding->count && kt_ok(lane); i++) {
        const kt_sum *sum = kt_find_sum(&sums, 0, &unfolding->bond[i].charge);
        ranks[i] = kt_max(options->min_sector_rank, sum != NULL ? sum->entries : 0);
    }
    return ranks;
}
