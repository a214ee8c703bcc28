#include "tensor/plan/cache.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PLANS = 512, MOST_BYTES = 64 << 20 };

typedef struct entry {
    int64_t length, bytes;
    void *plan;
    kt_plan_freer *free_plan;
    int64_t words[];
} entry;

typedef struct slot {
    uint64_t hash;
    entry *kept;
} slot;

/* The slots run from the plan that was used the longest ago. A search reads only their hashes. */
typedef struct shelf {
    int32_t count;
    int64_t bytes;
    slot slots[MOST_PLANS];
} shelf;

static uint64_t hash_of(kt_key key) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < key.length; i++) {
        hash = hash * 31 + (uint64_t)key.words[i];
    }
    return hash;
}

static slot take_slot(shelf *plans, int32_t number) {
    slot taken = plans->slots[number];
    memmove(plans->slots + number, plans->slots + number + 1,
            (size_t)(--plans->count - number) * sizeof taken);
    return taken;
}

static void evict(kt_lane *lane, shelf *plans, int32_t number) {
    entry *kept = take_slot(plans, number).kept;
    plans->bytes -= kept->bytes;
    kept->free_plan(lane, kept->plan);
    free(kept);
}

static void clear(kt_lane *lane, kt_cache *cache) {
    shelf *plans = cache->contents;
    while (plans->count > 0) {
        evict(lane, plans, plans->count - 1);
    }
    free(plans);
    cache->contents = NULL;
}

void *kt_find_plan(kt_lane *lane, kt_key key) {
    shelf *plans = kt_cache_of(lane)->contents;
    if (!kt_ok(lane) || lane->capturing || plans == NULL) {
        return NULL;
    }
    uint64_t hash = hash_of(key);
    for (int32_t i = plans->count - 1; i >= 0; i--) {
        const entry *kept = plans->slots[i].kept;
        if (plans->slots[i].hash == hash && kept->length == key.length &&
            memcmp(kept->words, key.words, (size_t)key.length * sizeof *key.words) == 0) {
            slot found = take_slot(plans, i);
            plans->slots[plans->count++] = found;
            return kept->plan;
        }
    }
    return NULL;
}

void kt_keep_plan(kt_lane *lane, kt_key key, void *plan, int64_t bytes, kt_plan_freer *free_plan) {
    kt_cache *cache = kt_cache_of(lane);
    size_t key_bytes = (size_t)key.length * sizeof *key.words;
    bytes += (int64_t)(sizeof(entry) + key_bytes);
    bool keeps = kt_ok(lane) && !lane->capturing && bytes <= MOST_BYTES;
    if (keeps && cache->contents == NULL) {
        *cache = (kt_cache){calloc(1, sizeof(shelf)), clear};
    }
    shelf *plans = cache->contents;
    entry *kept = keeps && plans != NULL ? malloc(sizeof *kept + key_bytes) : NULL;
    if (kept == NULL) {
        free_plan(lane, plan);
        return;
    }
    while (plans->count == MOST_PLANS || plans->bytes + bytes > MOST_BYTES) {
        evict(lane, plans, 0);
    }
    *kept = (entry){key.length, bytes, plan, free_plan};
    memcpy(kept->words, key.words, key_bytes);
    plans->slots[plans->count++] = (slot){hash_of(key), kept};
    plans->bytes += bytes;
}
