#include "tensor/plan/regions.h"

#include <string.h>

/* The intermediates may have as many entries as a tensor may. */
static const int64_t most_entries = INT64_C(1) << 54;

int64_t kt_take_region(kt_lane *lane, kt_regions *regions, const void *owner, int64_t entries) {
    int64_t first = 0;
    int32_t k = 0;
    for (; k < regions->count && regions->list[k].first - first < entries; k++) {
        first = regions->list[k].end;
    }
    if (kt_size_sum(first, entries) > most_entries) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "the intermediates are too large: they have over 2^54 entries");
    }
    if (entries == 0 || !kt_ok(lane)) {
        return 0;
    }
    memmove(regions->list + k + 1, regions->list + k,
            (size_t)(regions->count++ - k) * sizeof(kt_region));
    regions->list[k] = (kt_region){first, first + kt_padded_entries(entries), owner};
    regions->peak = kt_max(regions->peak, first + entries);
    return first;
}

void kt_leave_regions(kt_regions *regions, const void *owner) {
    int32_t kept = 0;
    for (int32_t k = 0; k < regions->count; k++) {
        regions->list[kept] = regions->list[k];
        kept += regions->list[k].owner != owner;
    }
    regions->count = kept;
}
