/* Handing out regions of a buffer, so that an intermediate reuses those that are done with. */
#ifndef KETLA_TENSOR_PLAN_REGIONS_H
#define KETLA_TENSOR_PLAN_REGIONS_H

#include "core/lane.h"

typedef struct kt_region {
    int64_t first, end;
    const void *owner;
} kt_region;

typedef struct kt_regions {
    kt_region *list; /* those in use, which ascend; the caller makes room for all */
    int32_t count;
    int64_t peak; /* the entries that the buffer needs */
} kt_regions;

/* Returns the entries rounded up, so that what follows them is aligned. */
static inline int64_t kt_padded_entries(int64_t entries) {
    enum { ALIGNED_ENTRIES = 32 };
    return (entries + ALIGNED_ENTRIES - 1) / ALIGNED_ENTRIES * ALIGNED_ENTRIES;
}

/* Returns the offset of the first gap that fits. */
int64_t kt_take_region(kt_lane *lane, kt_regions *regions, const void *owner, int64_t entries);

/* Frees all regions of an owner. */
void kt_leave_regions(kt_regions *regions, const void *owner);

#endif
