/* A contraction is linear in each label: it is the sum of the contractions in which that label runs
 * over one range of its indices each. So the program scales the output by beta, and then adds each
 * slice to it. A slice that is still too large is cut again, along the same label or another. */
#include "tensor/plan/slices.h"

#include <inttypes.h>
#include <string.h>

#include "tensor/plan/gathers.h"

/* A label is cut into only a few pieces at a time, since another intermediate, which may lack that
 * label, soon becomes the bulkiest. */
enum { MOST_SLICES = 4096, MOST_PIECES = 4 };

typedef struct slicer {
    const kt_needs *whole;
    int64_t most, slices;
    kt_builder *builder;
    kt_needs *needs;
} slicer;

/* Returns the label of the bulkiest intermediate that is the best to cut, or -1. A label of the
 * output is preferred, since its slices write apart and do not each pass over the whole output. */
static int32_t choose_label(const kt_recipe *recipe, const kt_pattern *bulkiest) {
    int32_t best = -1;
    double best_merit = 0;
    for (int32_t i = 0; i < bulkiest->modes; i++) {
        int32_t label = bulkiest->labels[i];
        double merit = (double)recipe->wires[label].length *
                       (kt_mode_of(&recipe->output.pattern, label) >= 0 ? 8 : 1);
        if (recipe->wires[label].length > 1 && merit > best_merit) {
            best = label;
            best_merit = merit;
        }
    }
    return best;
}

/* Keeps the blocks that are there and have something in the slice. `skipped` has, by sector of the
 * label, the indices before the slice. */
static void cut_piece(kt_lane *lane, const kt_wire *wires, int32_t label, const int64_t *skipped,
                      kt_piece *piece) {
    const kt_piece whole = *piece;
    int32_t modes = whole.pattern.modes;
    int32_t mode = kt_mode_of(&whole.pattern, label);
    piece->pattern.keys = kt_host_scratch(lane, whole.pattern.count * modes, sizeof(int32_t));
    piece->places = kt_new_places(lane, NULL, &whole.pattern, whole.places.buffer);
    piece->places.conjugated = whole.places.conjugated;
    piece->pattern.count = 0;
    for (int64_t block = 0; block < whole.pattern.count && kt_ok(lane); block++) {
        const int32_t *key = kt_key_of(&whole.pattern, block);
        const int64_t *strides = whole.places.strides + block * modes;
        if (whole.places.offsets[block] < 0 ||
            (mode >= 0 && wires[label].extents[key[mode]] == 0)) {
            continue;
        }
        int64_t kept = piece->pattern.count++;
        memcpy(piece->pattern.keys + kept * modes, key, (size_t)modes * sizeof *key);
        memcpy(piece->places.strides + kept * modes, strides, (size_t)modes * sizeof *strides);
        piece->places.offsets[kept] =
            whole.places.offsets[block] + (mode >= 0 ? skipped[key[mode]] * strides[mode] : 0);
        piece->places.negated[kept] = whole.places.negated[block];
    }
}

static void cut_sparse(kt_lane *lane, const kt_wire *wires, int32_t label, const int64_t *skipped,
                       kt_piece *piece) {
    const kt_piece whole = *piece;
    int32_t width = whole.pattern.width;
    int32_t mode = kt_mode_of(&whole.pattern, label);
    if (mode < 0) {
        return;
    }
    int32_t *kept = piece->pattern.keys =
        kt_host_scratch(lane, whole.pattern.count * width, sizeof *kept);
    piece->values = kt_host_scratch(lane, whole.pattern.count, sizeof *piece->values);
    piece->pattern.count = 0;
    for (int64_t i = 0; i < whole.pattern.count && kt_ok(lane); i++) {
        const int32_t *key = kt_key_of(&whole.pattern, i);
        int64_t index = key[whole.pattern.modes + mode] - skipped[key[mode]];
        if (index >= 0 && index < wires[label].extents[key[mode]]) {
            memcpy(kept, key, (size_t)width * sizeof *key);
            kept[whole.pattern.modes + mode] = (int32_t)index;
            kept += width;
            piece->values[piece->pattern.count++] = whole.values[i];
        }
    }
}

static void *copy_of(kt_lane *lane, const void *items, int64_t count, size_t size) {
    void *copy = kt_host_scratch(lane, count, (int64_t)size);
    return copy != NULL ? memcpy(copy, items, (size_t)count * size) : NULL;
}

/* Returns the recipe in which a label runs from `first` up to `end`, in host scratch. */
static kt_recipe cut_recipe(kt_lane *lane, kt_recipe recipe, int32_t label, int64_t first,
                            int64_t end) {
    const kt_wire whole = recipe.wires[label];
    int64_t *extents = kt_host_scratch(lane, whole.sectors, sizeof *extents);
    int64_t *skipped = kt_host_scratch(lane, whole.sectors, sizeof *skipped);
    recipe.wires = copy_of(lane, recipe.wires, recipe.label_count, sizeof *recipe.wires);
    recipe.leaves = copy_of(lane, recipe.leaves, recipe.leaf_count, sizeof *recipe.leaves);
    if (!kt_ok(lane)) {
        return recipe;
    }
    for (int64_t sector = 0, start = 0; sector < whole.sectors; start += whole.extents[sector++]) {
        skipped[sector] = kt_max(first - start, 0);
        extents[sector] = kt_max(kt_min(end - start, whole.extents[sector]) - skipped[sector], 0);
    }
    recipe.wires[label] = (kt_wire){whole.sectors, extents, whole.odd, end - first};
    for (int32_t t = 0; t < recipe.leaf_count; t++) {
        (recipe.leaves[t].sparse ? cut_sparse : cut_piece)(lane, recipe.wires, label, skipped,
                                                           &recipe.leaves[t]);
    }
    cut_piece(lane, recipe.wires, label, skipped, &recipe.output);
    return recipe;
}

static void add_slices(kt_lane *lane, slicer *self, const kt_recipe *recipe,
                       const kt_needs *uncut) {
    int32_t label = choose_label(recipe, &uncut->bulkiest);
    int64_t wanted = uncut->scratch / kt_max(self->most, 1) + 1;
    int64_t length = label >= 0 ? recipe->wires[label].length : 0;
    int64_t count = kt_min(kt_min(wanted, MOST_PIECES), length);
    if (label < 0 || self->slices + wanted > MOST_SLICES) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "the intermediates are too large: they need %" PRId64 " bytes of scratch memory, "
                "and no slices of them fit the %" PRId64
                " that are free or under the scratch_limit",
                kt_bytes(recipe->dtype, self->whole->scratch, 1),
                kt_bytes(recipe->dtype, self->most, 1));
    }
    for (int64_t k = 0, first = 0; k < count && kt_ok(lane); k++) {
        kt_mark mark = kt_scratch_mark(lane);
        int64_t end = first + length / count + (k < length % count);
        const kt_recipe slice = cut_recipe(lane, *recipe, label, first, end);
        const kt_lists before = self->builder->lists;
        const kt_needs needs =
            kt_compile(lane, &slice, KT_TAKES_FACTORS | KT_ACCUMULATES, self->builder, NULL);
        if (needs.scratch > self->most && kt_ok(lane)) {
            kt_rewind(self->builder, &before);
            add_slices(lane, self, &slice, &needs);
        } else {
            self->slices++;
            self->needs->scratch = kt_max(self->needs->scratch, needs.scratch);
            self->needs->multiplications += needs.multiplications;
        }
        kt_scratch_release(lane, mark);
        first = end;
    }
}

int64_t kt_compile_in_slices(kt_lane *lane, const kt_recipe *recipe, const kt_needs *whole,
                             int64_t most, kt_builder *builder, kt_needs *needs) {
    slicer self = {whole, most, 0, builder, needs};
    *needs = *whole;
    needs->scratch = 0;
    needs->multiplications = 0;
    kt_clear_blocks(lane, recipe->wires, &recipe->output.pattern,
                    &(kt_target){builder, recipe->output.places, KT_TAKES_FACTORS});
    kt_end_stage(lane, builder, false);
    add_slices(lane, &self, recipe, whole);
    return self.slices;
}
