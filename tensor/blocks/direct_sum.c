/* The direct sum of block-sparse tensors along some of their legs. */
#include <stdio.h>
#include <string.h>

#include "core/call.h"
#include "core/primitives.h"
#include "tensor/blocks/copies.h"
#include "tensor/blocks/places.h"
#include "tensor/blocks/results.h"

typedef struct direct_sum {
    int64_t count;
    const ketla_block_tensor *tensors;
    uint64_t listed;
    ketla_leg legs[KETLA_MAX_MODES];
    /* For a listed leg: where each sector of the tensors that are still to be copied goes. */
    const kt_place *places[KETLA_MAX_MODES];
} direct_sum;

static bool is_listed(const direct_sum *sum, int64_t leg) {
    return (sum->listed >> leg & 1U) != 0;
}

/* Checks a tensor against the first one, with its own sectors on the listed legs. */
static void check_term(kt_lane *lane, const direct_sum *sum, int64_t i,
                       const ketla_block_tensor *c) {
    const ketla_block_tensor *term = &sum->tensors[i];
    char name[32];
    snprintf(name, sizeof name, "tensor %" PRId64, i);
    if (!kt_check_blocks(lane, name, term, KT_INPUT) ||
        !kt_check_blocks_apart(lane, "c", c, name, term)) {
        return;
    }
    kt_structure expected = *kt_structure_of(sum->tensors);
    ketla_leg legs[KETLA_MAX_MODES];
    for (int64_t k = 0; k < expected.modes; k++) {
        legs[k] = is_listed(sum, k) && k < term->modes ? kt_structure_of(term)->legs[k]
                                                       : expected.legs[k];
        legs[k].direction = expected.legs[k].direction;
    }
    expected.legs = legs;
    kt_check_structure(lane, name, term, &expected, sum->tensors->values.dtype, NULL);
}

static ketla_leg concatenate(kt_lane *lane, const direct_sum *sum, int64_t leg) {
    int64_t parts = sum->tensors->layout->symmetry.count;
    int64_t sectors = 0;
    for (int64_t i = 0; i < sum->count; i++) {
        sectors += sum->tensors[i].layout->forms->legs[leg].sectors;
    }
    int64_t *extents = kt_host_scratch(lane, sectors, sizeof *extents);
    int64_t *charges = kt_host_scratch(lane, sectors * parts, sizeof *charges);
    ketla_leg joined = {0, charges, extents, kt_structure_of(sum->tensors)->legs[leg].direction, 0};
    for (int64_t i = 0; i < sum->count && kt_ok(lane); i++) {
        const ketla_leg *own = &sum->tensors[i].layout->forms->legs[leg];
        for (int64_t k = 0; k < own->sectors; k++, joined.sectors++) {
            extents[joined.sectors] = own->extents[k];
            memcpy(charges + joined.sectors * parts, own->charges + k * parts,
                   (size_t)parts * sizeof *charges);
        }
    }
    return joined;
}

static void join_leg(kt_lane *lane, direct_sum *sum, int64_t leg, bool merge) {
    ketla_leg joined = sum->legs[leg] = concatenate(lane, sum, leg);
    kt_place *places = kt_host_scratch(lane, joined.sectors, sizeof *places);
    kt_places fused;
    if (merge) {
        kt_find_places(lane, &sum->tensors->layout->symmetry, &joined, 1, NULL, joined.direction,
                       &fused);
        sum->legs[leg] = kt_fused_leg(lane, &fused, joined.direction);
    }
    for (int64_t k = 0; k < joined.sectors && kt_ok(lane); k++) {
        places[k] = merge ? kt_place_of(&fused, &k, NULL) : (kt_place){k, 0};
    }
    sum->places[leg] = places;
}

static void copy_term(kt_lane *lane, const direct_sum *sum, const ketla_block_tensor *term,
                      const ketla_block_tensor *c) {
    kt_copies copies = kt_new_copies(term->values, c->values);
    for (int64_t block = 0; block < term->layout->count && kt_ok(lane); block++) {
        int64_t sectors[KETLA_MAX_MODES];
        int64_t starts[KETLA_MAX_MODES];
        int64_t shape[KETLA_MAX_MODES];
        kt_window source;
        kt_window target;
        for (int64_t i = 0; i < c->modes; i++) {
            int64_t own = kt_sectors_of(term->layout, block)[i];
            kt_place place = is_listed(sum, i) ? sum->places[i][own] : (kt_place){own, 0};
            sectors[i] = place.sum;
            starts[i] = place.start;
        }
        int64_t whole = kt_find_block(c->layout, sectors);
        kt_window_of_block(c->layout, whole, shape, &target);
        kt_window_of_block(term->layout, block, shape, &source);
        for (int64_t i = 0; i < c->modes; i++) {
            target.offset += starts[i] * target.strides[i];
        }
        kt_list_copy(lane, &copies, c->modes, shape, &source, &target,
                     kt_is_negated(term, block) != kt_is_negated(c, whole));
    }
    kt_run_copies(lane, &copies);
}

static void add_up(kt_lane *lane, direct_sum *sum, bool merge, ketla_block_tensor *c) {
    kt_structure structure = *kt_structure_of(sum->tensors);
    for (int64_t i = 0; i < structure.modes; i++) {
        sum->legs[i] = structure.legs[i];
        if (is_listed(sum, i)) {
            join_leg(lane, sum, i, merge);
        }
    }
    structure.legs = sum->legs;
    kt_block_result result = kt_open_result(lane, "c", c, &structure, sum->tensors->values.dtype);
    /* The tensors fill a concatenation, but only the diagonal of any other sum. */
    if (__builtin_popcountll(sum->listed) > 1) {
        kt_fill(lane, 0.0, result.work.values);
    }
    for (int64_t k = 0; k < sum->count && kt_ok(lane); k++) {
        kt_mark mark = kt_scratch_mark(lane);
        ketla_block_tensor term = kt_stage_block_input(lane, &sum->tensors[k]);
        copy_term(lane, sum, &term, &result.work);
        kt_scratch_release(lane, mark);
        for (int64_t i = 0; i < structure.modes; i++) {
            if (is_listed(sum, i)) {
                sum->places[i] += term.layout->forms->legs[i].sectors;
            }
        }
    }
    kt_close_results(lane, &result, 1);
}

ketla_status ketla_block_tensor_direct_sum(ketla_context *context, int64_t count,
                                           const ketla_block_tensor *tensors, int64_t leg_count,
                                           const int32_t *legs, int32_t merge,
                                           ketla_block_tensor *c) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_range(lane, "count", count, 1, INT32_MAX) &&
        kt_check_blocks(lane, "tensor 0", tensors, KT_INPUT) &&
        kt_check_blocks(lane, "c", c, KT_OUTPUT) &&
        kt_check_range(lane, "leg_count", leg_count, 1, KETLA_MAX_MODES)) {
        direct_sum sum = {count, tensors,
                          .listed = kt_read_leg_list(lane, leg_count, legs, tensors->modes)};
        for (int64_t i = 0; i < count && kt_ok(lane); i++) {
            check_term(lane, &sum, i, c);
        }
        if (kt_ok(lane)) {
            add_up(lane, &sum, merge != 0, c);
        }
    }
    return kt_call_end(lane);
}
