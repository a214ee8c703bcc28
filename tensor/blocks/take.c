/* Padding, projecting and rearranging one leg. Each call cuts the sectors of the new leg into runs,
 * which come from the old leg or are zero, and then copies those for every block. */
#include <string.h>

#include "core/call.h"
#include "tensor/blocks/copies.h"
#include "tensor/blocks/places.h"
#include "tensor/blocks/results.h"

enum { ZEROS = -1 };

typedef struct run {
    int64_t sector; /* of the old leg, or ZEROS */
    int64_t start, length;
} run;

/* The runs of a new sector follow one another, and fill it. */
typedef struct selection {
    const ketla_block_tensor *a;
    int64_t number;
    const ketla_symmetry *symmetry;
    const ketla_leg *old;
    ketla_leg leg;
    run *runs;
    int64_t run_count;
    int64_t *first_runs; /* for each new sector, and then the end */
} selection;

static bool check_call(kt_lane *lane, const ketla_block_tensor *a, int64_t leg,
                       const ketla_block_tensor *b, selection *self) {
    if (!kt_check_blocks(lane, "a", a, KT_INPUT) || !kt_check_blocks(lane, "b", b, KT_OUTPUT) ||
        !kt_check_blocks_apart(lane, "b", b, "a", a) ||
        !kt_check_leg_number(lane, "leg", leg, a->modes)) {
        return false;
    }
    *self = (selection){a, leg, &a->layout->symmetry, .old = &kt_structure_of(a)->legs[leg]};
    return true;
}

static bool read_new_leg(kt_lane *lane, const char *name, const ketla_leg *given, selection *self) {
    if (!kt_check_pointer(lane, name, given)) {
        return false;
    }
    if (kt_check_leg(lane, self->symmetry, given) && given->direction != self->old->direction) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "%s must have the direction that it has in a", name);
    }
    kt_blame(lane, "leg", self->number);
    if (kt_ok(lane)) {
        self->leg = kt_shifted_leg(lane, self->symmetry, *given, 1, NULL);
    }
    return kt_ok(lane);
}

static bool make_room(kt_lane *lane, selection *self, int64_t sectors, int64_t runs) {
    self->runs = kt_host_scratch(lane, runs, sizeof *self->runs);
    self->first_runs = kt_host_scratch(lane, sectors + 1, sizeof *self->first_runs);
    if (kt_ok(lane)) {
        self->first_runs[0] = 0;
    }
    return kt_ok(lane);
}

/* Appends a run to a new sector, and joins it with the one before where it can. */
static void append(selection *self, int64_t sector, run next) {
    run *last = &self->runs[kt_max(self->run_count - 1, 0)];
    if (self->run_count > self->first_runs[sector] && last->sector == next.sector &&
        (next.sector == ZEROS || last->start + last->length == next.start)) {
        last->length += next.length;
    } else if (next.length > 0) {
        self->runs[self->run_count++] = next;
    }
    self->first_runs[sector + 1] = self->run_count;
}

static void list_runs(kt_lane *lane, const selection *self, const ketla_block_tensor *b,
                      int64_t block, kt_copies *copies) {
    int64_t leg = self->number;
    int64_t sectors[KETLA_MAX_MODES];
    int64_t shape[KETLA_MAX_MODES];
    kt_window source;
    kt_window target;
    memcpy(sectors, kt_sectors_of(b->layout, block), (size_t)b->modes * sizeof *sectors);
    kt_window_of_block(b->layout, block, shape, &target);
    const int64_t *first = &self->first_runs[sectors[leg]];
    for (const run *part = self->runs + first[0]; part < self->runs + first[1]; part++) {
        bool negative = false;
        if (part->sector != ZEROS) {
            sectors[leg] = part->sector;
            int64_t own = kt_find_block(self->a->layout, sectors);
            kt_window_of_block(self->a->layout, own, shape, &source);
            source.offset += part->start * source.strides[leg];
            negative = kt_is_negated(self->a, own) != kt_is_negated(b, block);
        }
        shape[leg] = part->length;
        kt_list_copy(lane, copies, b->modes, shape, part->sector != ZEROS ? &source : NULL, &target,
                     negative);
        target.offset += part->length * target.strides[leg];
    }
}

static void deliver(kt_lane *lane, const selection *self, ketla_block_tensor *b) {
    ketla_leg legs[KETLA_MAX_MODES];
    kt_structure structure =
        kt_replace_legs(kt_structure_of(self->a), self->number, 1, &self->leg, 1, legs);
    kt_block_result result = kt_open_result(lane, "b", b, &structure, self->a->values.dtype);
    kt_copies copies =
        kt_new_copies(kt_stage_block_input(lane, self->a).values, result.work.values);
    for (int64_t block = 0; kt_ok(lane) && block < result.work.layout->count; block++) {
        list_runs(lane, self, &result.work, block, &copies);
    }
    kt_run_copies(lane, &copies);
    kt_close_results(lane, &result, 1);
}

static const int64_t *charge_of(const selection *self, const ketla_leg *leg, int64_t sector) {
    return leg->charges + sector * self->symmetry->count;
}

/* Returns, for each sector of the new leg, the old one that it holds, or ZEROS. */
static const int64_t *match_sectors(kt_lane *lane, const selection *self) {
    const ketla_leg *padded = &self->leg;
    kt_places places;
    kt_find_places(lane, self->symmetry, padded, 1, NULL, 1, &places);
    /* The new sectors of each charge wait in a queue. */
    int64_t *heads = kt_host_scratch(lane, places.sums.lengths[0], sizeof *heads);
    int64_t *next = kt_host_scratch(lane, padded->sectors, sizeof *next);
    int64_t *held = kt_host_scratch(lane, padded->sectors, sizeof *held);
    for (int64_t i = 0; i < places.sums.lengths[0] && kt_ok(lane); i++) {
        heads[i] = -1;
    }
    for (int64_t k = padded->sectors - 1; k >= 0 && kt_ok(lane); k--) {
        int64_t *head = &heads[kt_place_of(&places, &k, NULL).sum];
        next[k] = *head;
        *head = k;
        held[k] = ZEROS;
    }
    for (int64_t i = 0; i < self->old->sectors && kt_ok(lane); i++) {
        kt_charge charge = kt_add_sector(self->symmetry, (kt_charge){{0}}, 1, self->old, i);
        const kt_sum *sum = kt_find_sum(&places.sums, 0, &charge);
        int64_t k = sum != NULL ? heads[sum - places.sums.tails[0]] : -1;
        if (k >= 0 && padded->extents[k] >= self->old->extents[i]) {
            heads[sum - places.sums.tails[0]] = next[k];
            held[k] = i;
        } else {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "padded has no room for sector %" PRId64 " of leg %" PRId64
                    ", which has the charge %s and extent %" PRId64,
                    i, self->number,
                    kt_format_charge(self->symmetry, charge_of(self, self->old, i)).text,
                    self->old->extents[i]);
        }
    }
    return held;
}

ketla_status ketla_block_tensor_pad(ketla_context *context, const ketla_block_tensor *a,
                                    int64_t leg, const ketla_leg *padded, ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    selection self;
    if (check_call(lane, a, leg, b, &self) && read_new_leg(lane, "padded", padded, &self) &&
        make_room(lane, &self, padded->sectors, 2 * padded->sectors)) {
        const int64_t *held = match_sectors(lane, &self);
        for (int64_t k = 0; k < padded->sectors && kt_ok(lane); k++) {
            int64_t length = held[k] != ZEROS ? self.old->extents[held[k]] : 0;
            append(&self, k, (run){held[k], 0, length});
            append(&self, k, (run){ZEROS, 0, padded->extents[k] - length});
        }
        deliver(lane, &self, b);
    }
    return kt_call_end(lane);
}

/* Keeps leading parts if there are extents, and else what the mask has. */
static void project(kt_lane *lane, selection *self, const int64_t *kept, const uint8_t *mask) {
    const ketla_leg *old = self->old;
    int64_t parts = self->symmetry->count;
    int64_t *extents = kt_host_scratch(lane, old->sectors, sizeof *extents);
    int64_t *charges = kt_host_scratch(lane, old->sectors * parts, sizeof *charges);
    self->leg = (ketla_leg){0, charges, extents, old->direction, 0};
    make_room(lane, self, old->sectors,
              kept != NULL ? old->sectors : self->a->layout->shape[self->number]);
    for (int64_t i = 0; i < old->sectors && kt_ok(lane); i++) {
        int64_t k = self->leg.sectors;
        extents[k] = kept != NULL ? kept[i] : 0;
        if (!kt_check_range(lane, "its entry of extents", extents[k], 0, old->extents[i])) {
            kt_blame(lane, "sector", i);
            return;
        }
        append(self, k, (run){i, 0, extents[k]});
        for (int64_t j = 0; j < old->extents[i] && mask != NULL; j++, mask++) {
            extents[k] += *mask != 0;
            append(self, k, (run){i, j, *mask != 0});
        }
        memcpy(charges + k * parts, charge_of(self, old, i), (size_t)parts * sizeof *charges);
        self->leg.sectors += extents[k] > 0;
    }
}

ketla_status ketla_block_tensor_project(ketla_context *context, const ketla_block_tensor *a,
                                        int64_t leg, const int64_t *extents,
                                        ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    selection self;
    if (check_call(lane, a, leg, b, &self) &&
        kt_check_list(lane, "extents", extents, self.old->sectors)) {
        project(lane, &self, extents, NULL);
        deliver(lane, &self, b);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_mask(ketla_context *context, const ketla_block_tensor *a,
                                     int64_t leg, const uint8_t *mask, ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    selection self;
    if (check_call(lane, a, leg, b, &self) &&
        kt_check_list(lane, "mask", mask, self.old->sectors)) {
        project(lane, &self, NULL, mask);
        deliver(lane, &self, b);
    }
    return kt_call_end(lane);
}

/* Returns the run of the old leg's one index, or of one zero for -1. */
static run locate(const ketla_leg *old, const int64_t *starts, int64_t index) {
    int64_t low = ZEROS;
    for (int64_t high = old->sectors - 1; low < high;) {
        int64_t middle = high - (high - low) / 2;
        if (starts[middle] <= index) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return (run){low, low != ZEROS ? index - starts[low] : 0, 1};
}

static void take(kt_lane *lane, selection *self, const int64_t *indices) {
    const int64_t *starts = kt_sector_starts(lane, self->old);
    const int64_t *new_starts = kt_sector_starts(lane, &self->leg);
    if (!kt_ok(lane) || !make_room(lane, self, self->leg.sectors, new_starts[self->leg.sectors])) {
        return;
    }
    size_t bytes = (size_t)self->symmetry->count * sizeof(int64_t);
    for (int64_t k = 0; k < self->leg.sectors; k++) {
        const int64_t *charge = charge_of(self, &self->leg, k);
        for (int64_t i = new_starts[k]; i < new_starts[k + 1] && kt_ok(lane); i++) {
            run part = locate(self->old, starts, kt_max(indices[i], -1));
            kt_check_range(lane, "its source", indices[i], -1, starts[self->old->sectors] - 1);
            if (part.sector != ZEROS &&
                memcmp(charge, charge_of(self, self->old, part.sector), bytes) != 0) {
                kt_fail(
                    lane, KETLA_ERROR_ARGUMENT,
                    "it has the charge %s, but index %" PRId64 " of a's leg has %s",
                    kt_format_charge(self->symmetry, charge).text, indices[i],
                    kt_format_charge(self->symmetry, charge_of(self, self->old, part.sector)).text);
            }
            kt_blame(lane, "index", i);
            append(self, k, part);
        }
    }
}

ketla_status ketla_block_tensor_take(ketla_context *context, const ketla_block_tensor *a,
                                     int64_t leg, const ketla_leg *taken, const int64_t *indices,
                                     ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    selection self;
    if (check_call(lane, a, leg, b, &self) && read_new_leg(lane, "taken", taken, &self) &&
        kt_check_list(lane, "indices", indices, taken->sectors)) {
        take(lane, &self, indices);
        deliver(lane, &self, b);
    }
    return kt_call_end(lane);
}
