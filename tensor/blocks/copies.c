#include "tensor/blocks/copies.h"

#include "core/overlap.h"
#include "core/primitives.h"

enum { SOURCE_BUFFER, TARGET_BUFFER, BUFFERS };

void kt_window_of_block(const ketla_block_tensor_layout *layout, int64_t block, int64_t *shape,
                        kt_window *window) {
    const int64_t *sectors = kt_sectors_of(layout, block);
    window->offset = layout->offsets[block];
    for (int64_t i = layout->forms->modes - 1, stride = 1; i >= 0; i--) {
        shape[i] = layout->forms->legs[i].extents[sectors[i]];
        window->strides[i] = stride;
        stride *= shape[i];
    }
}

ketla_tensor kt_window_as_tensor(ketla_matrix vector, int64_t modes, const int64_t *shape,
                                 const kt_window *window) {
    return (ketla_tensor){kt_element(vector.dtype, vector.data, window->offset),
                          shape,
                          window->strides,
                          modes,
                          vector.dtype,
                          vector.space,
                          vector.device,
                          .flags = vector.flags & KETLA_FLAG_CONJUGATE};
}

void kt_sign_pairing(kt_signs *signs, const ketla_leg *legs, int64_t count, const int32_t *numbers,
                     int32_t twisted) {
    uint64_t earlier = 0;
    for (int64_t i = 0; i < count; i++) {
        signs->pairs[numbers[i]] ^= earlier;
        earlier |= UINT64_C(1) << numbers[i];
        if (legs[numbers[i]].direction == twisted) {
            kt_sign_twist(signs, numbers[i]);
        }
    }
}

kt_copies kt_new_copies(ketla_matrix source, ketla_matrix target) {
    return (kt_copies){kt_new_builder(target.dtype, BUFFERS), source, target};
}

/* Writes the modes as a gather needs them: ascending in the target, and as few as can be. Returns
 * their number. */
static int32_t simplify(int64_t count, const int64_t *shape, const kt_window *source,
                        const kt_window *target, kt_mode *modes) {
    int32_t used = 0;
    modes[0] = (kt_mode){1, {1, 0, 1}};
    for (int64_t i = count - 1; i >= 0; i--) {
        if (shape[i] > 1) {
            int32_t k = used++;
            for (; k > 0 && modes[k - 1].strides[KT_C] > target->strides[i]; k--) {
                modes[k] = modes[k - 1];
            }
            modes[k] = (kt_mode){shape[i], {source->strides[i], 0, target->strides[i]}};
        }
    }
    int32_t last = 0;
    for (int32_t i = 1; i < used; i++) {
        if (kt_continues(&modes[last], &modes[i])) {
            modes[last].extent *= modes[i].extent;
        } else {
            modes[++last] = modes[i];
        }
    }
    return last + 1;
}

void kt_list_copy(kt_lane *lane, kt_copies *copies, int64_t modes, const int64_t *shape,
                  const kt_window *source, const kt_window *target, bool negative) {
    kt_mode simple[KETLA_MAX_MODES];
    int32_t count = simplify(modes, shape, source != NULL ? source : target, target, simple);
    if (!kt_make_room(lane, &copies->builder, 1, 1, 0, 3 * (int64_t)count)) {
        return;
    }
    kt_lists *lists = &copies->builder.lists;
    int32_t first = (int32_t)lists->number_count;
    for (int32_t i = 0; i < count; i++) {
        lists->numbers[first + i] = simple[i].extent;
        lists->numbers[first + count + i] = simple[i].strides[KT_C];
        lists->numbers[first + 2 * count + i] = simple[i].strides[KT_A];
    }
    lists->number_count += 3 * (int64_t)count;
    lists->gathers[lists->gather_count++] =
        (kt_gather){.offset = target->offset,
                    .shape = first,
                    .first_source = (int32_t)lists->source_count,
                    .sources = source != NULL,
                    .buffer = TARGET_BUFFER,
                    .modes = (int8_t)count};
    if (source != NULL) {
        lists->sources[lists->source_count++] = (kt_source){
            source->offset, first + 2 * count, SOURCE_BUFFER,
            (int16_t)(kt_is_conjugated(copies->source) != kt_is_conjugated(copies->target)),
            ketla_real(negative ? -1 : 1)};
    }
}

void kt_run_copies(kt_lane *lane, kt_copies *copies) {
    void *buffers[BUFFERS] = {copies->source.data, copies->target.data};
    kt_mark mark = kt_scratch_mark(lane);
    kt_end_stage(lane, &copies->builder, false);
    kt_run_program(lane, kt_prepare_program(lane, &copies->builder.lists, false), buffers,
                   ketla_real(1), ketla_real(0));
    kt_scratch_release(lane, mark);
    kt_free_builder(&copies->builder);
}

kt_signed_moves kt_new_signed_moves(kt_lane *lane, ketla_dtype dtype, int64_t most) {
    return (kt_signed_moves){{kt_new_moves(lane, dtype, ketla_real(1), ketla_real(0), most),
                              kt_new_moves(lane, dtype, ketla_real(-1), ketla_real(0), most)}};
}

void kt_run_signed_moves(kt_lane *lane, const kt_signed_moves *moves) {
    kt_run_moves(lane, moves->lists[0]);
    kt_run_moves(lane, moves->lists[1]);
}

static bool changes_sign(const ketla_block_tensor *source, uint64_t twisted,
                         const ketla_block_tensor *target, int64_t block) {
    bool odd = __builtin_parityll(kt_odd_legs_of_block(source->layout, block) & twisted) != 0;
    return odd != (kt_is_negated(source, block) != kt_is_negated(target, block));
}

void kt_copy_blocks(kt_lane *lane, const ketla_block_tensor *source, uint64_t twisted,
                    const ketla_block_tensor *target) {
    const ketla_block_tensor_layout *layout = source->layout;
    bool has_signs =
        layout->symmetry.fermionic != 0 &&
        (twisted != 0 || ((source->flags ^ target->flags) & KETLA_FLAG_CONJUGATE) != 0);
    bool same = kt_is_same_view(source->values, target->values);
    bool in_place = same || !has_signs || source->values.dtype != target->values.dtype;
    if (in_place && !same) {
        kt_copy(lane, source->values, target->values);
    }
    if (!has_signs) {
        return;
    }
    kt_signed_moves moves = kt_new_signed_moves(lane, target->values.dtype, layout->count);
    if (in_place) {
        moves.lists[1].alpha = ketla_real(0);
        moves.lists[1].beta = ketla_real(-1);
    }
    for (int64_t block = 0; block < layout->count && kt_ok(lane); block++) {
        bool negative = changes_sign(source, twisted, target, block);
        if (negative || !in_place) {
            kt_window run;
            int64_t length = layout->offsets[block + 1] - layout->offsets[block];
            run.offset = layout->offsets[block];
            run.strides[0] = 1;
            ketla_tensor from = kt_window_as_tensor(source->values, 1, &length, &run);
            ketla_tensor to = kt_window_as_tensor(target->values, 1, &length, &run);
            kt_add_copy(lane, &moves.lists[negative], &from, &to);
        }
    }
    kt_run_signed_moves(lane, &moves);
}
