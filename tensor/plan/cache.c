#include "tensor/plan/cache.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PLANS = 512, MOST_BYTES = 64 << 20 };

/* The entries form a list, from the one that was used last. */
typedef struct entry {
    struct entry *older;
    uint64_t hash;
    int64_t length, bytes;
    void *plan;
    kt_plan_freer *free_plan;
    int64_t words[];
} entry;

static uint64_t hash_of(kt_key key) {
    uint64_t hash = 0;
    for (int64_t i = 0; i < key.length; i++) {
        hash = hash * 31 + (uint64_t)key.words[i];
    }
    return hash;
}

static void free_entries(kt_lane *lane, entry *first) {
    while (first != NULL) {
        entry *older = first->older;
        first->free_plan(lane, first->plan);
        free(first);
        first = older;
    }
}

static void clear(kt_lane *lane, kt_cache *cache) {
    free_entries(lane, cache->contents);
    cache->contents = NULL;
}

void *kt_find_plan(kt_lane *lane, kt_key key) {
    if (!kt_ok(lane) || lane->capturing) {
        return NULL;
    }
    kt_cache *cache = kt_cache_of(lane);
    uint64_t hash = hash_of(key);
    for (entry *newer = NULL, *own = cache->contents; own != NULL; newer = own, own = own->older) {
        if (own->hash == hash && own->length == key.length &&
            memcmp(own->words, key.words, (size_t)key.length * sizeof *key.words) == 0) {
            if (newer != NULL) {
                newer->older = own->older;
                own->older = cache->contents;
                cache->contents = own;
            }
            return own->plan;
        }
    }
    return NULL;
}

void kt_keep_plan(kt_lane *lane, kt_key key, void *plan, int64_t bytes, kt_plan_freer *free_plan) {
    size_t key_bytes = (size_t)key.length * sizeof *key.words;
    bytes += (int64_t)(sizeof(entry) + key_bytes);
    entry *own = kt_ok(lane) && !lane->capturing && bytes <= MOST_BYTES
                     ? malloc(sizeof *own + key_bytes)
                     : NULL;
    if (own == NULL) {
        free_plan(lane, plan);
        return;
    }
    kt_cache *cache = kt_cache_of(lane);
    *own = (entry){cache->contents, hash_of(key), key.length, bytes, plan, free_plan};
    memcpy(own->words, key.words, key_bytes);
    *cache = (kt_cache){own, clear};
    for (int count = 1;
         own->older != NULL && count < MOST_PLANS && bytes + own->older->bytes <= MOST_BYTES;
         count++) {
        own = own->older;
        bytes += own->bytes;
    }
    free_entries(lane, own->older);
    own->older = NULL;
}
