/* The plans that a context keeps for the calls that have none of their own. */
#ifndef KETLA_TENSOR_PLAN_CACHE_H
#define KETLA_TENSOR_PLAN_CACHE_H

#include "core/lane.h"

/* A key is all that a plan depends on, as words. Its first word tells the kinds of plan apart. */
typedef struct kt_key {
    int64_t *words;
    int64_t length;
} kt_key;

/* Frees a plan, also on a lane that has failed. */
typedef void kt_plan_freer(kt_lane *lane, void *plan);

/* Returns the plan with this key, or null. It lasts until the next one is added. A graph must not
 * refer to what may be evicted, so in a capture nothing is found, and nothing is kept. */
void *kt_find_plan(kt_lane *lane, kt_key key);

/* Takes over a plan that holds so many bytes. It is freed at once if it cannot be kept, or if the
 * lane has failed. Those that were used the longest ago make room for it. */
void kt_keep_plan(kt_lane *lane, kt_key key, void *plan, int64_t bytes, kt_plan_freer *free_plan);

#endif
