#include "core/arena.h"

#include <stdlib.h>

#include "core/view.h"

/* Without these, AddressSanitizer would take a whole chunk for one valid object. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

struct kt_chunk {
    kt_chunk *next;
    void *memory; /* as the source gave it */
    char *start;
    int64_t capacity;
    int64_t mark; /* of a spill: the arena's `used` before it */
};

static int64_t source_bytes(const kt_arena *arena, int64_t capacity) {
    return kt_size_sum(capacity, arena->source.aligned ? 0 : KT_ALIGNMENT);
}

static void set_usable(const kt_arena *arena, char *start, int64_t bytes, bool usable) {
    if (!arena->source.on_host) {
        return;
    }
    if (usable) {
        ASAN_UNPOISON_MEMORY_REGION(start, (size_t)bytes);
        return;
    }
    ASAN_POISON_MEMORY_REGION(start, (size_t)bytes);
}

static kt_chunk *make_chunk(kt_arena *arena, int64_t capacity) {
    int64_t bytes = source_bytes(arena, capacity);
    kt_chunk *chunk = bytes < INT64_MAX ? malloc(sizeof *chunk) : NULL;
    void *memory = chunk != NULL ? arena->source.allocate(arena->source.owner, bytes) : NULL;
    if (memory == NULL) {
        free(chunk);
        return NULL;
    }
    char *start = (char *)memory + (-(uintptr_t)memory % KT_ALIGNMENT);
    *chunk = (kt_chunk){.memory = memory, .start = start, .capacity = capacity};
    set_usable(arena, start, capacity, false);
    return chunk;
}

static void free_chunk(kt_arena *arena, kt_chunk *chunk) {
    if (chunk != NULL) {
        set_usable(arena, chunk->start, chunk->capacity, true);
        arena->source.release(arena->source.owner, chunk->memory,
                              source_bytes(arena, chunk->capacity));
        free(chunk);
    }
}

int64_t kt_arena_footprint(int64_t bytes) {
    int64_t padded = kt_size_sum(kt_max(bytes, 1), KT_ALIGNMENT - 1);
    return padded == INT64_MAX ? padded : padded / KT_ALIGNMENT * KT_ALIGNMENT;
}

int64_t kt_arena_capacity(const kt_arena *arena) {
    return arena->chunk != NULL ? arena->chunk->capacity : 0;
}

static bool add_spill(kt_arena *arena, int64_t capacity) {
    kt_chunk *spill = make_chunk(arena, capacity);
    if (spill != NULL) {
        spill->mark = arena->used;
        spill->next = arena->spills;
        arena->spills = spill;
    }
    return spill != NULL;
}

void *kt_arena_take(kt_arena *arena, int64_t bytes) {
    int64_t footprint = kt_arena_footprint(bytes);
    int64_t end = kt_size_sum(arena->used, footprint);
    char *memory = NULL;
    if (arena->chunk != NULL && end <= arena->chunk->capacity) {
        memory = arena->chunk->start + arena->used;
    } else {
        if (arena->used == 0) {
            /* An outgrown chunk would only stand in the way. */
            free_chunk(arena, arena->chunk);
            arena->chunk = NULL;
        }
        bool reserved =
            arena->spills != NULL && end - arena->spills->mark <= arena->spills->capacity;
        if (!reserved && !add_spill(arena, footprint)) {
            return NULL;
        }
        memory = arena->spills->start + (arena->used - arena->spills->mark);
    }
    set_usable(arena, memory, bytes, true);
    arena->used = end;
    arena->peak = kt_max(arena->peak, end);
    return memory;
}

bool kt_arena_reserve(kt_arena *arena, int64_t bytes) {
    if (bytes > kt_arena_capacity(arena) - arena->used) {
        if (!add_spill(arena, kt_size_sum(bytes, KT_ALIGNMENT))) {
            return false;
        }
        /* Later marks then lie inside the spill, and their release keeps it. */
        arena->used += KT_ALIGNMENT;
    }
    arena->peak = kt_max(arena->peak, arena->used + bytes);
    return true;
}

void kt_arena_release(kt_arena *arena, int64_t mark) {
    while (arena->spills != NULL && arena->spills->mark >= mark) {
        kt_chunk *spill = arena->spills;
        arena->spills = spill->next;
        free_chunk(arena, spill);
    }
    int64_t end = kt_min(arena->used, kt_arena_capacity(arena));
    if (arena->chunk != NULL && mark < end) {
        set_usable(arena, arena->chunk->start + mark, end - mark, false);
    }
    arena->used = mark;
}

/* Growing by at least a quarter spares most allocations where each call is a little larger than the
 * last, as along a sweep. */
static int64_t next_capacity(const kt_arena *arena, int64_t limit) {
    if (arena->peak > limit / 8 && arena->peak <= limit) {
        return limit / KT_ALIGNMENT * KT_ALIGNMENT;
    }
    int64_t roomy = kt_min(arena->last_capacity + arena->last_capacity / 4, limit / 8);
    return kt_max(arena->peak, roomy / KT_ALIGNMENT * KT_ALIGNMENT);
}

void kt_arena_reset(kt_arena *arena, int64_t limit) {
    kt_arena_release(arena, 0);
    if (limit > 0 && arena->peak > kt_arena_capacity(arena)) {
        free_chunk(arena, arena->chunk);
        int64_t capacity = next_capacity(arena, limit);
        arena->chunk = capacity > arena->peak ? make_chunk(arena, capacity) : NULL;
        arena->chunk = arena->chunk != NULL ? arena->chunk : make_chunk(arena, arena->peak);
        arena->last_capacity = kt_arena_capacity(arena);
    }
    arena->peak = 0;
}

void kt_arena_clear(kt_arena *arena) {
    kt_arena_reset(arena, 0);
    free_chunk(arena, arena->chunk);
    arena->chunk = NULL;
    arena->last_capacity = 0;
}
