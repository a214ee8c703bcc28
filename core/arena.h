/* A stack of scratch memory. What does not fit the arena's chunk spills into allocations of its
 * own; afterwards the chunk grows to the peak, so that the same work never allocates again. */
#ifndef KETLA_CORE_ARENA_H
#define KETLA_CORE_ARENA_H

#include <stdbool.h>
#include <stdint.h>

enum { KT_ALIGNMENT = 256 };

typedef struct kt_memory_source {
    void *owner;
    void *(*allocate)(void *owner, int64_t bytes);
    void (*release)(void *owner, void *memory, int64_t bytes);
    bool aligned; /* whether allocate() aligns to KT_ALIGNMENT by itself */
    bool on_host;
} kt_memory_source;

typedef struct kt_chunk kt_chunk;

typedef struct kt_arena {
    kt_memory_source source;
    kt_chunk *chunk;
    kt_chunk *spills;      /* the latest first */
    int64_t used, peak;    /* `used` serves as a mark */
    int64_t last_capacity; /* of the chunk, also once that has been outgrown and freed */
} kt_arena;

/* Returns the bytes that a request takes from the arena. */
int64_t kt_arena_footprint(int64_t bytes);

/* Returns null if the source has no memory. */
void *kt_arena_take(kt_arena *arena, int64_t bytes);

/* Makes sure that so much can be taken from an arena that is in use, until the present mark is
 * released. It may take KT_ALIGNMENT bytes itself. Returns whether it could. */
bool kt_arena_reserve(kt_arena *arena, int64_t bytes);

void kt_arena_release(kt_arena *arena, int64_t mark);

/* Releases everything and resets the peak, having grown the chunk to hold it unless `limit` is 0.
 * An outgrown chunk is held beside the spills, so one that is a good part of the limit takes all of
 * it instead, and is never outgrown. */
void kt_arena_reset(kt_arena *arena, int64_t limit);

/* Gives all memory back to the source. */
void kt_arena_clear(kt_arena *arena);

int64_t kt_arena_capacity(const kt_arena *arena);

#endif
