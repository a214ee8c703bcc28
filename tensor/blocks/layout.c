#include "tensor/blocks/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/call.h"

static const int64_t largest_charge = INT64_C(1) << 40;
static const int64_t most_entries = INT64_C(1) << 54;

bool kt_check_symmetry(kt_lane *lane, const ketla_symmetry *symmetry) {
    const int64_t *reserved = symmetry->reserved;
    kt_check_range(lane, "the symmetry's reserved", reserved[1] | reserved[2], 0, 0);
    kt_check_range(lane, "the symmetry's count", symmetry->count, 0, KETLA_MAX_CHARGES);
    for (int64_t i = 0; i < KETLA_MAX_CHARGES && kt_ok(lane); i++) {
        kt_check_range(lane, "its modulus", symmetry->moduli[i], 0,
                       i < symmetry->count ? largest_charge : 0);
        if (((uint64_t)symmetry->fermionic >> i & 1U) != 0 && symmetry->moduli[i] % 2 != 0) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "it is fermionic, so its modulus must be 0 or even");
        }
        kt_blame(lane, "charge", i);
    }
    if (kt_ok(lane)) {
        kt_check_range(lane, "the symmetry's fermionic", symmetry->fermionic, 0,
                       (INT64_C(1) << symmetry->count) - 1);
    }
    return kt_ok(lane);
}

bool kt_check_leg(kt_lane *lane, const ketla_symmetry *symmetry, const ketla_leg *leg) {
    if (leg->direction != KETLA_LEG_IN && leg->direction != KETLA_LEG_OUT) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "its direction is %d, and must be KETLA_LEG_IN or KETLA_LEG_OUT", leg->direction);
    }
    if (!kt_check_range(lane, "reserved", leg->reserved, 0, 0) ||
        !kt_check_range(lane, "sectors", leg->sectors, 0, KT_MOST_BLOCKS) || leg->sectors == 0 ||
        !kt_check_pointer(lane, "extents", leg->extents) ||
        (symmetry->count > 0 && !kt_check_pointer(lane, "charges", leg->charges))) {
        return kt_ok(lane);
    }
    for (int64_t sector = 0; sector < leg->sectors && kt_ok(lane); sector++) {
        kt_check_range(lane, "its extent", leg->extents[sector], 1, INT64_MAX);
        for (int64_t i = 0; i < symmetry->count; i++) {
            kt_check_range(lane, "its charge", leg->charges[sector * symmetry->count + i],
                           -largest_charge, largest_charge);
        }
        kt_blame(lane, "sector", sector);
    }
    return kt_ok(lane);
}

bool kt_check_legs(kt_lane *lane, const ketla_symmetry *symmetry, int64_t count,
                   const ketla_leg *legs) {
    for (int64_t i = 0; i < count && kt_check_pointer(lane, "legs", legs); i++) {
        kt_check_leg(lane, symmetry, &legs[i]);
        kt_blame(lane, "leg", i);
    }
    return kt_ok(lane);
}

static kt_sum count_blocks(kt_lane *lane, const kt_structure *structure, kt_sums *sums) {
    kt_sum all = {.charge = structure->total};
    kt_find_sums(lane, structure->symmetry, structure->modes, structure->legs, 1, sums);
    if (structure->modes == 0) {
        all.blocks = all.entries = kt_find_sum(sums, 0, &all.charge) != NULL;
    }
    for (int64_t sector = 0;
         structure->modes > 0 && sector < structure->legs->sectors && kt_ok(lane); sector++) {
        kt_charge rest =
            kt_add_sector(structure->symmetry, all.charge, -1, structure->legs, sector);
        const kt_sum *sum = kt_find_sum(sums, 1, &rest);
        if (sum != NULL) {
            all.blocks = kt_size_sum(all.blocks, sum->blocks);
            all.entries = kt_size_sum(
                all.entries, kt_size_product(sum->entries, structure->legs->extents[sector]));
        }
    }
    return all;
}

static bool is_too_large(const kt_sum *all) {
    return all->blocks > KT_MOST_BLOCKS || all->entries > most_entries;
}

int64_t kt_stored_entries(kt_lane *lane, const kt_structure *structure) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_sums sums;
    kt_sum all = count_blocks(lane, structure, &sums);
    kt_scratch_release(lane, mark);
    return is_too_large(&all) ? INT64_MAX : all.entries;
}

/* Lists the blocks that begin with the chosen sectors, and whose legs from `mode` on give the sum.
 */
static void list_tail(ketla_block_tensor_layout *layout, const kt_sums *sums, int64_t *chosen,
                      int64_t mode, const kt_sum *sum, int64_t entries) {
    if (mode == sums->modes) {
        memcpy(layout->sectors + layout->count * mode, chosen, (size_t)mode * sizeof *chosen);
        layout->offsets[layout->count + 1] = layout->offsets[layout->count] + entries;
        layout->count++;
        return;
    }
    for (int32_t number = sum->first_way; number >= 0; number = sums->ways[mode][number].next) {
        const kt_way *way = &sums->ways[mode][number];
        chosen[mode] = way->sector;
        list_tail(layout, sums, chosen, mode + 1, &sums->tails[mode + 1][way->shorter],
                  entries * sums->legs[mode].extents[way->sector]);
    }
}

/* The layout must have a block. Only one sum matters for all its legs, so the sums omit the first.
 */
static void list_blocks(ketla_block_tensor_layout *layout, const kt_sums *sums, kt_charge total) {
    int64_t chosen[KETLA_MAX_MODES];
    if (sums->modes == 0) {
        list_tail(layout, sums, chosen, 0, sums->tails[0], 1);
    }
    for (chosen[0] = 0; sums->modes > 0 && chosen[0] < sums->legs->sectors; chosen[0]++) {
        kt_charge rest = kt_add_sector(sums->symmetry, total, -1, sums->legs, chosen[0]);
        const kt_sum *sum = kt_find_sum(sums, 1, &rest);
        if (sum != NULL) {
            list_tail(layout, sums, chosen, 1, sum, sums->legs->extents[chosen[0]]);
        }
    }
}

/* Copies a leg's arrays, and returns the end of the memory that it has used. */
static int64_t *copy_leg(const ketla_symmetry *symmetry, const ketla_leg *given, int64_t *memory,
                         ketla_leg *leg, int64_t *extent) {
    int64_t *charges = memory + given->sectors;
    *leg = (ketla_leg){given->sectors, charges, memory, given->direction, 0};
    *extent = 0;
    for (int64_t sector = 0; sector < given->sectors; sector++, charges += symmetry->count) {
        kt_charge charge =
            kt_add_sector(symmetry, (kt_charge){{0}}, given->direction, given, sector);
        memcpy(charges, charge.parts, (size_t)symmetry->count * sizeof *charges);
        memory[sector] = given->extents[sector];
        *extent = kt_size_sum(*extent, given->extents[sector]);
    }
    return charges;
}

static void copy_structure(const kt_structure *given, int64_t blocks,
                           ketla_block_tensor_layout *layout) {
    int64_t modes = given->modes;
    ketla_leg *legs = (ketla_leg *)(layout + 1);
    int64_t *shape = (int64_t *)(legs + 2 * modes);
    kt_charge opposite = kt_add_charge(given->symmetry, (kt_charge){{0}}, -1, given->total.parts);
    *layout = (ketla_block_tensor_layout){*given->symmetry,
                                          {{&layout->symmetry, modes, legs, given->total},
                                           {&layout->symmetry, modes, legs + modes, opposite}},
                                          0,
                                          shape,
                                          shape + modes,
                                          shape + modes + blocks * modes,
                                          1};
    int64_t *next = layout->offsets + blocks + 1;
    layout->offsets[0] = 0;
    for (int64_t i = 0; i < modes; i++) {
        next = copy_leg(given->symmetry, &given->legs[i], next, &legs[i], &shape[i]);
        legs[modes + i] = legs[i];
        legs[modes + i].direction *= -1;
    }
}

bool kt_check_charge(kt_lane *lane, const char *name, const ketla_symmetry *symmetry,
                     const int64_t *parts) {
    for (int64_t i = 0; i < symmetry->count && parts != NULL; i++) {
        kt_check_range(lane, name, parts[i], -largest_charge, largest_charge);
    }
    return kt_ok(lane);
}

static bool check_structure(kt_lane *lane, const kt_structure *structure) {
    return kt_check_charge(lane, "the total charge", structure->symmetry, structure->total.parts) &&
           kt_check_legs(lane, structure->symmetry, structure->modes, structure->legs);
}

static int64_t count_sectors(const kt_structure *structure) {
    int64_t sectors = 0;
    for (int64_t i = 0; i < structure->modes; i++) {
        sectors += structure->legs[i].sectors;
    }
    return sectors;
}

/* Returns a layout that has room for so many blocks, but lists none. */
static ketla_block_tensor_layout *start_layout(kt_lane *lane, const kt_structure *structure,
                                               int64_t blocks, bool lasting) {
    if (!kt_ok(lane)) {
        return NULL;
    }
    int64_t words = (blocks + 1) * (structure->modes + 1) +
                    count_sectors(structure) * (structure->symmetry->count + 1);
    size_t bytes = sizeof(ketla_block_tensor_layout) +
                   2 * (size_t)structure->modes * sizeof(ketla_leg) +
                   (size_t)words * sizeof(int64_t);
    ketla_block_tensor_layout *layout =
        lasting ? malloc(bytes) : kt_host_scratch(lane, (int64_t)bytes, 1);
    if (layout == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a list of %" PRId64 " blocks",
                blocks);
        return NULL;
    }
    copy_structure(structure, blocks, layout);
    return layout;
}

ketla_block_tensor_layout *kt_make_layout(kt_lane *lane, const kt_structure *structure,
                                          bool lasting) {
    if (!check_structure(lane, structure)) {
        return NULL;
    }
    kt_sums sums;
    kt_sum all = count_blocks(lane, structure, &sums);
    if (is_too_large(&all)) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "the tensor is too large: it would have %s",
                all.blocks > KT_MOST_BLOCKS ? "more than 2^24 blocks" : "more than 2^54 entries");
    }
    ketla_block_tensor_layout *layout = start_layout(lane, structure, all.blocks, lasting);
    if (layout != NULL && all.blocks > 0) {
        list_blocks(layout, &sums, structure->total);
    }
    return layout;
}

ketla_block_tensor_layout *kt_relabel_layout(kt_lane *lane, const ketla_block_tensor_layout *old,
                                             const kt_structure *structure) {
    ketla_block_tensor_layout *layout =
        check_structure(lane, structure) ? start_layout(lane, structure, old->count, true) : NULL;
    if (layout != NULL) {
        layout->count = old->count;
        memcpy(layout->sectors, old->sectors,
               (size_t)(old->count * structure->modes) * sizeof *old->sectors);
        memcpy(layout->offsets, old->offsets, (size_t)(old->count + 1) * sizeof *old->offsets);
    }
    return layout;
}

ketla_leg kt_shifted_leg(kt_lane *lane, const ketla_symmetry *symmetry, ketla_leg leg, int64_t sign,
                         const int64_t *shift) {
    int64_t *charges = kt_host_scratch(lane, leg.sectors * symmetry->count, sizeof *charges);
    kt_charge start = kt_add_charge(symmetry, (kt_charge){{0}}, 1, shift);
    for (int64_t sector = 0; sector < leg.sectors && charges != NULL; sector++) {
        kt_charge charge = kt_add_sector(symmetry, start, sign * leg.direction, &leg, sector);
        memcpy(charges + sector * symmetry->count, charge.parts,
               (size_t)symmetry->count * sizeof *charges);
    }
    leg.charges = charges;
    return leg;
}

const int64_t *kt_sector_starts(kt_lane *lane, const ketla_leg *leg) {
    int64_t *starts = kt_host_scratch(lane, leg->sectors + 1, sizeof *starts);
    for (int64_t k = 0; k <= leg->sectors && starts != NULL; k++) {
        starts[k] = k > 0 ? kt_size_sum(starts[k - 1], leg->extents[k - 1]) : 0;
    }
    return starts;
}

const ketla_block_tensor_layout *kt_share_layout(const ketla_block_tensor_layout *layout) {
    if (layout != NULL) {
        ((ketla_block_tensor_layout *)(uintptr_t)layout)->owners++;
    }
    return layout;
}

void kt_drop_layout(const ketla_block_tensor_layout *layout) {
    ketla_block_tensor_layout *own = (ketla_block_tensor_layout *)(uintptr_t)layout;
    if (own != NULL && --own->owners == 0) {
        free(own);
    }
}

int64_t kt_find_block(const ketla_block_tensor_layout *layout, const int64_t *sectors) {
    int64_t modes = layout->forms->modes;
    int64_t low = 0;
    for (int64_t high = layout->count - 1; low < high;) {
        int64_t middle = (low + high) / 2;
        const int64_t *own = kt_sectors_of(layout, middle);
        int64_t i = 0;
        while (i + 1 < modes && own[i] == sectors[i]) {
            i++;
        }
        if (own[i] < sectors[i]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool kt_legs_differ(const ketla_symmetry *symmetry, const ketla_leg *first, const ketla_leg *second,
                    int32_t sign, char text[KT_TEXT_SIZE]) {
    if (first->sectors != second->sectors) {
        return snprintf(text, KT_TEXT_SIZE, "it has %" PRId64 " sectors, not %" PRId64,
                        second->sectors, first->sectors) > 0;
    }
    for (int64_t i = 0; i < first->sectors; i++) {
        const int64_t *wanted = first->charges + i * symmetry->count;
        const int64_t *found = second->charges + i * symmetry->count;
        if (memcmp(wanted, found, (size_t)symmetry->count * sizeof *found) != 0) {
            return snprintf(text, KT_TEXT_SIZE,
                            "its sector %" PRId64 " has the charge %.90s, not %.90s", i,
                            kt_format_charge(symmetry, found).text,
                            kt_format_charge(symmetry, wanted).text) > 0;
        }
        if (first->extents[i] != second->extents[i]) {
            return snprintf(text, KT_TEXT_SIZE,
                            "its sector %" PRId64 " has extent %" PRId64 ", not %" PRId64, i,
                            second->extents[i], first->extents[i]) > 0;
        }
    }
    return first->direction != sign * second->direction &&
           snprintf(text, KT_TEXT_SIZE, "its direction is %s",
                    second->direction == KETLA_LEG_IN ? "in, not out" : "out, not in") > 0;
}

bool kt_symmetries_differ(const ketla_symmetry *first, const ketla_symmetry *second) {
    return first->count != second->count || first->fermionic != second->fermionic ||
           memcmp(first->moduli, second->moduli, sizeof first->moduli) != 0;
}
