#include "tensor/plan/gathers.h"

void kt_move_blocks(kt_lane *lane, const kt_wire *wires, const kt_pattern *pattern,
                    const kt_places *source, const kt_target *target) {
    kt_lists *lists = &target->builder->lists;
    int64_t count = pattern->count;
    if (!kt_make_room(lane, target->builder, count, count, 0, 3 * count * (pattern->modes + 1))) {
        return;
    }
    for (int64_t block = 0; block < count; block++) {
        if (source->offsets[block] < 0 || target->places.offsets[block] < 0) {
            continue;
        }
        const int64_t *from = source->strides + block * pattern->modes;
        const int64_t *to = target->places.strides + block * pattern->modes;
        kt_outline outline;
        outline.count = 0;
        for (int32_t i = pattern->modes - 1; i >= 0; i--) {
            kt_outline_mode(&outline, kt_extent_of(wires, pattern, kt_key_of(pattern, block), i), i,
                            i, to);
        }
        kt_outline_window(&outline, KT_FROM, from);
        kt_outline_window(&outline, KT_TO, to);
        kt_gather gather = kt_write_extents(lists, &outline, target->places.buffer, target->update);
        kt_write_strides(lists, &outline, KT_TO, to);
        gather.offset = target->places.offsets[block];
        gather.first_source = (int32_t)lists->source_count;
        gather.sources = 1;
        lists->gathers[lists->gather_count++] = gather;
        lists->sources[lists->source_count++] = (kt_source){
            source->offsets[block], kt_write_strides(lists, &outline, KT_FROM, from),
            (int16_t)source->buffer, source->conjugated,
            ketla_real(source->negated[block] != target->places.negated[block] ? -1 : 1)};
    }
}

void kt_clear_window(kt_lane *lane, const kt_target *target, int64_t offset, int32_t modes,
                     const int64_t *extents, const int64_t *strides) {
    kt_lists *lists = &target->builder->lists;
    if ((target->update & KT_ACCUMULATES) != 0 ||
        !kt_make_room(lane, target->builder, 1, 0, 0, 2 * (int64_t)modes + 2)) {
        return;
    }
    kt_outline outline;
    outline.count = 0;
    for (int32_t i = modes - 1; i >= 0; i--) {
        kt_outline_mode(&outline, extents[i], i, i, strides);
    }
    kt_outline_window(&outline, KT_TO, strides);
    kt_gather gather = kt_write_extents(lists, &outline, target->places.buffer, target->update);
    kt_write_strides(lists, &outline, KT_TO, strides);
    gather.offset = offset;
    gather.first_source = (int32_t)lists->source_count;
    lists->gathers[lists->gather_count++] = gather;
}

void kt_clear_blocks(kt_lane *lane, const kt_wire *wires, const kt_pattern *pattern,
                     const kt_target *target) {
    for (int64_t block = 0; block < pattern->count && kt_ok(lane); block++) {
        if (target->places.offsets[block] >= 0) {
            int64_t extents[KETLA_MAX_MODES] = {0};
            for (int32_t i = 0; i < pattern->modes; i++) {
                extents[i] = kt_extent_of(wires, pattern, kt_key_of(pattern, block), i);
            }
            kt_clear_window(lane, target, target->places.offsets[block], pattern->modes, extents,
                            target->places.strides + block * pattern->modes);
        }
    }
}
