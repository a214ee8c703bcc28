/* Making, describing and freeing block-sparse tensors and their layouts. */
#include "core/call.h"
#include "core/primitives.h"
#include "tensor/blocks/results.h"

static const ketla_block_tensor_layout *read_layout(kt_lane *lane, const ketla_symmetry *symmetry,
                                                    int64_t modes, const ketla_leg *legs,
                                                    const int64_t *total) {
    static const ketla_symmetry none;
    kt_structure structure = {symmetry != NULL ? symmetry : &none, modes, .legs = legs};
    if (!kt_check_range(lane, "modes", modes, 0, KETLA_MAX_MODES) ||
        !kt_check_symmetry(lane, structure.symmetry)) {
        return NULL;
    }
    structure.total = kt_add_charge(structure.symmetry, structure.total, 1, total);
    return kt_make_layout(lane, &structure, true);
}

static bool check_making(kt_lane *lane, ketla_dtype dtype, ketla_block_tensor *tensor) {
    if (tensor != NULL) {
        *tensor = (ketla_block_tensor){0};
    }
    return lane != NULL && kt_check_pointer(lane, "tensor", tensor) &&
           kt_check_extents(lane, "tensor", dtype, 1, 1);
}

/* The tensor takes over one ownership of the layout. */
static void make_zeros(kt_lane *lane, ketla_dtype dtype, const ketla_block_tensor_layout *layout,
                       ketla_block_tensor *tensor) {
    kt_block_result result = {tensor, .made = kt_allocate_blocks(lane, dtype, layout)};
    kt_fill(lane, 0.0, result.made.values);
    kt_close_results(lane, &result, 1);
}

ketla_status ketla_block_tensor_alloc(ketla_context *context, ketla_dtype dtype,
                                      const ketla_symmetry *symmetry, int64_t modes,
                                      const ketla_leg *legs, const int64_t *total,
                                      ketla_block_tensor *tensor) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (check_making(lane, dtype, tensor)) {
        make_zeros(lane, dtype, read_layout(lane, symmetry, modes, legs, total), tensor);
    }
    return lane != NULL ? kt_call_end(lane) : KETLA_ERROR_ARGUMENT;
}

ketla_status ketla_block_tensor_zeros(ketla_context *context, ketla_dtype dtype,
                                      const ketla_block_tensor_layout *layout,
                                      ketla_block_tensor *tensor) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (check_making(lane, dtype, tensor) && kt_check_pointer(lane, "layout", layout)) {
        make_zeros(lane, dtype, kt_share_layout(layout), tensor);
    }
    return lane != NULL ? kt_call_end(lane) : KETLA_ERROR_ARGUMENT;
}

ketla_status ketla_block_tensor_free(ketla_context *context, ketla_block_tensor *tensor) {
    if (tensor == NULL || tensor->layout == NULL) {
        return KETLA_OK;
    }
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_owner(lane, "tensor", tensor->flags, tensor->values.space) &&
        kt_check_blocks(lane, "tensor", tensor, KT_INPUT)) {
        kt_free_blocks(lane, *tensor);
        *tensor = (ketla_block_tensor){0};
    }
    return kt_call_end(lane);
}

static void describe(kt_lane *lane, const ketla_block_tensor_layout *layout,
                     const kt_structure *form, ketla_block_tensor_info *info) {
    if (kt_check_pointer(lane, "info", info) && kt_check_struct(lane, "info", info)) {
        ketla_block_tensor_info ours = {sizeof ours,     layout->count,     form->symmetry,
                                        form->legs,      form->total.parts, layout->shape,
                                        layout->sectors, layout->offsets};
        kt_write_struct(&ours, sizeof ours, info);
    }
}

ketla_status ketla_block_tensor_describe(ketla_context *context, const ketla_block_tensor *a,
                                         ketla_block_tensor_info *info) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_blocks(lane, "a", a, KT_INPUT)) {
        describe(lane, a->layout, kt_structure_of(a), info);
    }
    return kt_call_end(lane);
}

static bool check_sectors(kt_lane *lane, const kt_structure *a, const int64_t *sectors) {
    kt_charge sum = {{0}};
    for (int64_t i = 0; i < a->modes && kt_ok(lane); i++) {
        if (kt_check_range(lane, "its sector", sectors[i], 0, a->legs[i].sectors - 1)) {
            sum = kt_add_sector(a->symmetry, sum, 1, &a->legs[i], sectors[i]);
        }
        kt_blame(lane, "leg", i);
    }
    if (kt_compare_charges(&sum, &a->total) != 0) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "a has no such block: the sectors' charges add up to %s and not to the total %s",
                kt_format_charge(a->symmetry, sum.parts).text,
                kt_format_charge(a->symmetry, a->total.parts).text);
    }
    return kt_ok(lane);
}

ketla_status ketla_block_tensor_block(ketla_context *context, const ketla_block_tensor *a,
                                      const int64_t *sectors, int64_t *shape, ketla_tensor *block) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_blocks(lane, "a", a, KT_INPUT) &&
        kt_check_list(lane, "sectors", sectors, a->modes) &&
        kt_check_list(lane, "shape", shape, a->modes) && kt_check_pointer(lane, "block", block) &&
        check_sectors(lane, kt_structure_of(a), sectors)) {
        const int64_t *offsets = a->layout->offsets + kt_find_block(a->layout, sectors);
        for (int64_t i = 0; i < a->modes; i++) {
            shape[i] = a->layout->forms->legs[i].extents[sectors[i]];
        }
        *block = ketla_tensor_over(
            kt_rows(kt_as_column(a->values), offsets[0], offsets[1] - offsets[0]), a->modes, shape);
    }
    return kt_call_end(lane);
}

static kt_lane *begin_layout(ketla_context *context, const char *function,
                             const ketla_block_tensor_layout **result) {
    if (result != NULL) {
        *result = NULL;
    }
    return kt_call_begin_replayable(context, function);
}

ketla_status ketla_block_layout_alloc(ketla_context *context, const ketla_symmetry *symmetry,
                                      int64_t modes, const ketla_leg *legs, const int64_t *total,
                                      const ketla_block_tensor_layout **layout) {
    kt_lane *lane = begin_layout(context, __func__, layout);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "layout", layout)) {
        *layout = read_layout(lane, symmetry, modes, legs, total);
    }
    return kt_call_end(lane);
}

const ketla_block_tensor_layout *ketla_block_layout_share(const ketla_block_tensor_layout *layout) {
    return kt_share_layout(layout);
}

void ketla_block_layout_free(const ketla_block_tensor_layout *layout) {
    kt_drop_layout(layout);
}

int64_t ketla_block_layout_modes(const ketla_block_tensor_layout *layout) {
    return layout != NULL ? layout->forms->modes : 0;
}

int64_t ketla_block_layout_entries(const ketla_block_tensor_layout *layout) {
    return layout != NULL ? layout->offsets[layout->count] : 0;
}

ketla_status ketla_block_layout_describe(ketla_context *context,
                                         const ketla_block_tensor_layout *layout,
                                         ketla_block_tensor_info *info) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "layout", layout)) {
        describe(lane, layout, layout->forms, info);
    }
    return kt_call_end(lane);
}

/* Multiplies a leg's direction and charges by the sign, and adds a shift that may be null. */
static ketla_status relabel(kt_lane *lane, const ketla_block_tensor_layout *layout, int64_t leg,
                            int32_t sign, const int64_t *shift,
                            const ketla_block_tensor_layout **result) {
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (kt_check_pointer(lane, "layout", layout) && kt_check_pointer(lane, "result", result) &&
        kt_check_leg_number(lane, "leg", leg, layout->forms->modes) &&
        kt_check_charge(lane, "the charge", &layout->symmetry, shift)) {
        ketla_leg legs[KETLA_MAX_MODES];
        ketla_leg changed =
            kt_shifted_leg(lane, &layout->symmetry, layout->forms->legs[leg], sign, shift);
        changed.direction *= sign;
        kt_structure structure = kt_replace_legs(layout->forms, leg, 1, &changed, 1, legs);
        structure.total =
            kt_add_charge(&layout->symmetry, structure.total, changed.direction, shift);
        *result = kt_relabel_layout(lane, layout, &structure);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_layout_flip(ketla_context *context,
                                     const ketla_block_tensor_layout *layout, int64_t leg,
                                     const ketla_block_tensor_layout **result) {
    return relabel(begin_layout(context, __func__, result), layout, leg, -1, NULL, result);
}

ketla_status ketla_block_layout_shift(ketla_context *context,
                                      const ketla_block_tensor_layout *layout, int64_t leg,
                                      const int64_t *charge,
                                      const ketla_block_tensor_layout **result) {
    return relabel(begin_layout(context, __func__, result), layout, leg, 1, charge, result);
}
