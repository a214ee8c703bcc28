#include "tensor/plan/recipe.h"

#include <inttypes.h>
#include <stdlib.h>

struct kt_held {
    struct kt_held *earlier;
    int64_t contents[];
};

void *kt_hold(kt_lane *lane, kt_holding *holding, int64_t count, size_t size) {
    if (holding == NULL || !kt_ok(lane)) {
        return kt_host_scratch(lane, count, (int64_t)size);
    }
    int64_t bytes = kt_size_sum(kt_size_product(count, (int64_t)size), sizeof(struct kt_held));
    struct kt_held *held = bytes < INT64_MAX ? malloc((size_t)bytes) : NULL;
    if (held == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "out of host memory: could not allocate %" PRId64 " bytes for a plan", bytes);
        return NULL;
    }
    held->earlier = holding->latest;
    *holding = (kt_holding){held, holding->bytes + bytes};
    return held->contents;
}

void kt_free_holding(kt_holding *holding) {
    while (holding->latest != NULL) {
        struct kt_held *earlier = holding->latest->earlier;
        free(holding->latest);
        holding->latest = earlier;
    }
    holding->bytes = 0;
}

kt_places kt_new_places(kt_lane *lane, kt_holding *holding, const kt_pattern *pattern,
                        int32_t buffer) {
    int64_t count = pattern->count;
    int64_t *words =
        kt_hold(lane, holding, count * (pattern->modes + 1) + count / 8 + 1, sizeof *words);
    if (words == NULL) {
        return (kt_places){0};
    }
    kt_places places = {buffer, false, words, words + count,
                        (bool *)(words + count * (pattern->modes + 1))};
    for (int64_t block = 0; block < count; block++) {
        places.offsets[block] = -1;
        places.negated[block] = false;
    }
    return places;
}

int64_t kt_entries_in(const kt_wire *wires, const kt_pattern *pattern) {
    int64_t all = 0;
    for (int64_t block = 0; block < pattern->count; block++) {
        int64_t entries = 1;
        for (int32_t i = 0; i < pattern->modes; i++) {
            entries = kt_size_product(entries,
                                      kt_extent_of(wires, pattern, kt_key_of(pattern, block), i));
        }
        all = kt_size_sum(all, entries);
    }
    return all;
}

void kt_place_in_turn(const kt_wire *wires, const kt_pattern *pattern, int64_t offset,
                      const kt_places *places) {
    for (int64_t block = 0; block < pattern->count; block++) {
        int64_t entries = 1;
        for (int32_t i = pattern->modes - 1; i >= 0; i--) {
            places->strides[block * pattern->modes + i] = entries;
            entries *= kt_extent_of(wires, pattern, kt_key_of(pattern, block), i);
        }
        places->offsets[block] = offset;
        offset += entries;
    }
}
