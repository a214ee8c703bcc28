/* Keeping a copy of a program's lists, for the slots that run them on the host. */
#ifndef KETLA_CORE_PROGRAM_LISTS_H
#define KETLA_CORE_PROGRAM_LISTS_H

#include <stdlib.h>
#include <string.h>

#include "core/backend.h"

static inline void *kt_keep_list(char **next, const void *list, int64_t count, size_t size) {
    void *copy = count > 0 ? memcpy(*next, list, (size_t)count * size) : NULL;
    *next += (size_t)count * size;
    return copy;
}

/* Returns `bytes` of host memory that begin with a kt_lists, whose arrays lie behind them. It is
 * from malloc() if it is lasting, and otherwise workspace. Returns null if the lane fails. */
static inline void *kt_keep_lists(kt_lane *lane, const kt_lists *lists, int64_t bytes,
                                  bool lasting) {
    int64_t total = bytes + kt_bytes_of_lists(lists);
    kt_lists *kept = lasting ? malloc((size_t)total) : lane->workspace(lane, KETLA_HOST, total);
    if (kept == NULL) {
        lane->fail(lane, KETLA_ERROR_MEMORY, "out of host memory for a program");
        return NULL;
    }
    char *next = (char *)kept + bytes;
    *kept = *lists;
    kept->stages = kt_keep_list(&next, lists->stages, lists->stage_count, sizeof(kt_stage));
    kept->gathers = kt_keep_list(&next, lists->gathers, lists->gather_count, sizeof(kt_gather));
    kept->sources = kt_keep_list(&next, lists->sources, lists->source_count, sizeof(kt_source));
    kept->products = kt_keep_list(&next, lists->products, lists->product_count, sizeof(kt_product));
    kept->numbers = kt_keep_list(&next, lists->numbers, lists->number_count, sizeof(int64_t));
    return kept;
}

#endif
