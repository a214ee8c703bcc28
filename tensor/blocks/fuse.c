/* Fusing neighbouring legs into one, and splitting them again. */
#include "core/call.h"
#include "tensor/blocks/copies.h"
#include "tensor/blocks/places.h"
#include "tensor/blocks/results.h"

typedef struct fusion {
    int64_t first, count;
    kt_places places;
    ketla_leg fused;
} fusion;

static void fuse_legs(kt_lane *lane, const ketla_symmetry *symmetry, const ketla_leg *legs,
                      fusion *self) {
    kt_find_places(lane, symmetry, legs, self->count, NULL, legs->direction, &self->places);
    self->fused = kt_fused_leg(lane, &self->places, legs->direction);
}

/* Of two fused legs that contract, the outgoing one takes the signs that their parts would give. */
static kt_signs signs_of(const fusion *self, const kt_structure *apart) {
    kt_signs signs = {{0}};
    int32_t numbers[KETLA_MAX_MODES];
    for (int64_t i = 0; i < self->count; i++) {
        numbers[i] = (int32_t)(self->first + i);
    }
    if (self->fused.direction == KETLA_LEG_OUT) {
        kt_sign_pairing(&signs, apart->legs, self->count, numbers, KETLA_LEG_IN);
    }
    return signs;
}

/* Finds the block of the fused tensor that holds a block of the other, and writes its window there.
 * That starts as the block's own window. */
static int64_t find_window(const fusion *self, const ketla_block_tensor_layout *fused,
                           const int64_t *own_sectors, kt_window *window) {
    kt_place place = kt_place_of(&self->places, own_sectors + self->first, NULL);
    int64_t sectors[KETLA_MAX_MODES];
    int64_t shape[KETLA_MAX_MODES];
    kt_window whole;
    for (int64_t i = 0; i < fused->forms->modes; i++) {
        sectors[i] = own_sectors[i <= self->first ? i : i + self->count - 1];
    }
    sectors[self->first] = place.sum;
    int64_t block = kt_find_block(fused, sectors);
    kt_window_of_block(fused, block, shape, &whole);
    window->offset = whole.offset + place.start * whole.strides[self->first];
    for (int64_t i = 0; i < self->first; i++) {
        window->strides[i] = whole.strides[i];
    }
    return block;
}

static void copy_blocks(kt_lane *lane, const fusion *self, bool fusing,
                        const ketla_block_tensor *source, const ketla_block_tensor *target) {
    const ketla_block_tensor *apart = fusing ? source : target;
    const ketla_block_tensor *fused = fusing ? target : source;
    kt_signs signs = signs_of(self, kt_structure_of(apart));
    kt_copies copies = kt_new_copies(source->values, target->values);
    for (int64_t block = 0; block < apart->layout->count && kt_ok(lane); block++) {
        int64_t shape[KETLA_MAX_MODES];
        kt_window own;
        kt_window part;
        kt_window_of_block(apart->layout, block, shape, &own);
        kt_window_of_block(apart->layout, block, shape, &part);
        int64_t whole =
            find_window(self, fused->layout, kt_sectors_of(apart->layout, block), &part);
        bool negative = kt_is_negative(&signs, kt_odd_legs_of_block(apart->layout, block)) !=
                        (kt_is_negated(apart, block) != kt_is_negated(fused, whole));
        kt_list_copy(lane, &copies, apart->modes, shape, fusing ? &own : &part,
                     fusing ? &part : &own, negative);
    }
    kt_run_copies(lane, &copies);
}

static void regroup(kt_lane *lane, const fusion *self, bool fusing, const ketla_block_tensor *a,
                    const ketla_leg *new_legs, ketla_block_tensor *b) {
    ketla_leg legs[KETLA_MAX_MODES];
    kt_structure structure =
        kt_replace_legs(kt_structure_of(a), self->first, fusing ? self->count : 1, new_legs,
                        fusing ? 1 : self->count, legs);
    kt_block_result result = kt_open_result(lane, "b", b, &structure, a->values.dtype);
    ketla_block_tensor source = kt_stage_block_input(lane, a);
    if (kt_ok(lane)) {
        copy_blocks(lane, self, fusing, &source, &result.work);
    }
    kt_close_results(lane, &result, 1);
}

static bool check_call(kt_lane *lane, const ketla_block_tensor *a, int64_t first,
                       const ketla_block_tensor *b) {
    return kt_check_blocks(lane, "a", a, KT_INPUT) && kt_check_blocks(lane, "b", b, KT_OUTPUT) &&
           kt_check_blocks_apart(lane, "b", b, "a", a) &&
           kt_check_leg_number(lane, "first", first, a->modes);
}

ketla_status ketla_block_tensor_fuse(ketla_context *context, const ketla_block_tensor *a,
                                     int64_t first, int64_t count, ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_call(lane, a, first, b) &&
        kt_check_range(lane, "count", count, 1, a->modes - first)) {
        fusion self = {first, .count = count};
        fuse_legs(lane, &a->layout->symmetry, kt_structure_of(a)->legs + first, &self);
        regroup(lane, &self, true, a, &self.fused, b);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_unfuse(ketla_context *context, const ketla_block_tensor *a,
                                       int64_t first, int64_t count, const ketla_leg *legs,
                                       ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_call(lane, a, first, b) &&
        kt_check_range(lane, "count", count, 1, KETLA_MAX_MODES + 1 - a->modes) &&
        kt_check_legs(lane, &a->layout->symmetry, count, legs)) {
        fusion self = {first, .count = count};
        char difference[KT_TEXT_SIZE];
        ketla_leg reduced[KETLA_MAX_MODES];
        fuse_legs(lane, &a->layout->symmetry, legs, &self);
        if (kt_ok(lane) && kt_legs_differ(&a->layout->symmetry, &self.fused,
                                          &kt_structure_of(a)->legs[first], 1, difference)) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT,
                    "leg %" PRId64 " of a is not what the legs fuse to: %s", first, difference);
        }
        for (int64_t i = 0; i < count; i++) {
            reduced[i] = kt_shifted_leg(lane, &a->layout->symmetry, legs[i], 1, NULL);
        }
        regroup(lane, &self, false, a, reduced, b);
    }
    return kt_call_end(lane);
}
