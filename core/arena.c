#include "core/arena.h"

#include <stdlib.h>

#include "core/view.h"

/* Without these, AddressSanitizer would take a whole block for one valid object. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)(address), (void)(size))
#endif

struct kt_block {
    kt_block *next;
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

static kt_block *make_block(kt_arena *arena, int64_t capacity) {
    int64_t bytes = source_bytes(arena, capacity);
    kt_block *block = bytes < INT64_MAX ? malloc(sizeof *block) : NULL;
    void *memory = block != NULL ? arena->source.allocate(arena->source.owner, bytes) : NULL;
    if (memory == NULL) {
        free(block);
        return NULL;
    }
    char *start = (char *)memory + (-(uintptr_t)memory % KT_ALIGNMENT);
    *block = (kt_block){.memory = memory, .start = start, .capacity = capacity};
    set_usable(arena, start, capacity, false);
    return block;
}

static void free_block(kt_arena *arena, kt_block *block) {
    if (block != NULL) {
        set_usable(arena, block->start, block->capacity, true);
        arena->source.release(arena->source.owner, block->memory,
                              source_bytes(arena, block->capacity));
        free(block);
    }
}

int64_t kt_arena_footprint(int64_t bytes) {
    int64_t padded = kt_size_sum(kt_max(bytes, 1), KT_ALIGNMENT - 1);
    return padded == INT64_MAX ? padded : padded / KT_ALIGNMENT * KT_ALIGNMENT;
}

int64_t kt_arena_capacity(const kt_arena *arena) {
    return arena->block != NULL ? arena->block->capacity : 0;
}

static bool add_spill(kt_arena *arena, int64_t capacity) {
    kt_block *spill = make_block(arena, capacity);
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
    if (arena->block != NULL && end <= arena->block->capacity) {
        memory = arena->block->start + arena->used;
    } else {
        if (arena->used == 0) {
            /* An outgrown block would only stand in the way. */
            free_block(arena, arena->block);
            arena->block = NULL;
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
        kt_block *spill = arena->spills;
        arena->spills = spill->next;
        free_block(arena, spill);
    }
    int64_t end = kt_min(arena->used, kt_arena_capacity(arena));
    if (arena->block != NULL && mark < end) {
        set_usable(arena, arena->block->start + mark, end - mark, false);
    }
    arena->used = mark;
}

void kt_arena_reset(kt_arena *arena, int64_t limit) {
    kt_arena_release(arena, 0);
    if (limit > 0 && arena->peak > kt_arena_capacity(arena)) {
        free_block(arena, arena->block);
        bool whole = arena->peak > limit / 8 && arena->peak <= limit;
        arena->block = whole ? make_block(arena, limit / KT_ALIGNMENT * KT_ALIGNMENT) : NULL;
        arena->block = arena->block != NULL ? arena->block : make_block(arena, arena->peak);
    }
    arena->peak = 0;
}

void kt_arena_clear(kt_arena *arena) {
    kt_arena_reset(arena, 0);
    free_block(arena, arena->block);
    arena->block = NULL;
}
