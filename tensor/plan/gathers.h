/* Writing gathers that copy or clear whole blocks. */
#ifndef KETLA_TENSOR_PLAN_GATHERS_H
#define KETLA_TENSOR_PLAN_GATHERS_H

#include "tensor/plan/recipe.h"
#include "tensor/program/builder.h"

enum { KT_FROM, KT_TO };

/* An outline is the shape that some gathers share: the modes that are longer than 1, as the
 * target's strides ascend. A mode joins the one before it if it continues it in every window. */
typedef struct kt_outline {
    int32_t count;
    int64_t extents[KETLA_MAX_MODES];
    int32_t modes[2][KETLA_MAX_MODES]; /* their numbers in the sources, and in the targets */
    bool joins[KETLA_MAX_MODES];
} kt_outline;

/* Adds a mode to an outline that starts with a count of 0. The strides are those of any target. */
static inline void kt_outline_mode(kt_outline *outline, int64_t extent, int32_t from, int32_t to,
                                   const int64_t *strides) {
    if (extent == 1) {
        return;
    }
    int32_t k = outline->count++;
    outline->joins[k] = k > 0;
    for (; k > 0 && strides[outline->modes[KT_TO][k - 1]] > strides[to]; k--) {
        outline->extents[k] = outline->extents[k - 1];
        outline->modes[KT_FROM][k] = outline->modes[KT_FROM][k - 1];
        outline->modes[KT_TO][k] = outline->modes[KT_TO][k - 1];
    }
    outline->extents[k] = extent;
    outline->modes[KT_FROM][k] = from;
    outline->modes[KT_TO][k] = to;
}

/* Shows the outline the strides of a source or of a target. */
static inline void kt_outline_window(kt_outline *outline, int side, const int64_t *strides) {
    const int32_t *modes = outline->modes[side];
    for (int32_t k = 1; k < outline->count; k++) {
        outline->joins[k] &= strides[modes[k]] == strides[modes[k - 1]] * outline->extents[k - 1];
    }
}

/* Each of these two writes up to count + 1 numbers. This one returns the place of the first. */
static inline int32_t kt_write_strides(kt_lists *lists, const kt_outline *outline, int side,
                                       const int64_t *strides) {
    int64_t next = lists->number_count;
    int32_t first = (int32_t)next;
    for (int32_t k = 0; k < outline->count; k++) {
        lists->numbers[next] = strides[outline->modes[side][k]];
        next += !outline->joins[k];
    }
    lists->numbers[next] = 1;
    lists->number_count = next + (outline->count == 0);
    return first;
}

/* Returns a gather of the outline's shape, with no offset or sources. Its target's strides must be
 * written next. */
static inline kt_gather kt_write_extents(kt_lists *lists, const kt_outline *outline, int32_t buffer,
                                         int32_t update) {
    int64_t *extents = lists->numbers + lists->number_count;
    kt_gather gather = {.shape = (int32_t)lists->number_count,
                        .buffer = (int16_t)buffer,
                        .modes = 1,
                        .update = (int8_t)update};
    extents[0] = 1;
    for (int32_t k = 0; k < outline->count; k++) {
        if (k > 0 && !outline->joins[k]) {
            extents[gather.modes++] = 1;
        }
        extents[gather.modes - 1] *= outline->extents[k];
    }
    lists->number_count += gather.modes;
    return gather;
}

/* A target says where the blocks of a pattern are to go, and what becomes of the values there. */
typedef struct kt_target {
    kt_builder *builder;
    kt_places places;
    int32_t update;
} kt_target;

/* Copies each block that both the source and the target have. */
void kt_move_blocks(kt_lane *lane, const kt_wire *wires, const kt_pattern *pattern,
                    const kt_places *source, const kt_target *target);

/* These write a value of zero to each block that the target has, and to one window of it. */
void kt_clear_blocks(kt_lane *lane, const kt_wire *wires, const kt_pattern *pattern,
                     const kt_target *target);
void kt_clear_window(kt_lane *lane, const kt_target *target, int64_t offset, int32_t modes,
                     const int64_t *extents, const int64_t *strides);

#endif
