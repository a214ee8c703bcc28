#include "backends/cpu/tensor/boxes.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    LINE_BYTES = 64,
    SHORTEST_RUN = 16, /* shorter ones are joined, through a table of offsets */
    LONGEST_TABLE = 256,
    FETCHED_BYTES = 1024, /* of a run; the processor sees the rest coming */
    LEAST_STREAMED_RUN = 256
};

typedef struct box {
    int64_t size;
    const kt_mode *modes;
    cpu_traffic traffic;
    int32_t inner;                                          /* the modes that one call copies */
    int64_t listed, from[LONGEST_TABLE], to[LONGEST_TABLE]; /* their offsets, unless there is one */
} box;

static inline void copy_spaced(size_t size, int64_t length, const char *source, int64_t from,
                               char *target, int64_t to) {
    for (int64_t i = 0; i < length; i++) {
        memcpy(target + i * to * (int64_t)size, source + i * from * (int64_t)size, size);
    }
}

/* Writes whole lines without reading them first, and gives how many elements it has done. */
static inline int64_t stream(size_t size, int64_t length, const char *source, int64_t from,
                             char *target) {
    int64_t done = 0;
#ifdef __SSE2__
    int64_t per_line = LINE_BYTES / (int64_t)size;
    int64_t per_word = (int64_t)(sizeof(__m128i) / size);
    done = (int64_t)(-(uintptr_t)target % LINE_BYTES / size);
    copy_spaced(size, done, source, from, target, 1);
    for (; done + per_line <= length; done += per_line) {
        for (int64_t i = done; i < done + per_line; i += per_word) {
            __m128i word;
            copy_spaced(size, per_word, source + i * from * (int64_t)size, from, (char *)&word, 1);
            _mm_stream_si128((__m128i *)(void *)(target + i * (int64_t)size), word);
        }
    }
#else
    (void)size, (void)length, (void)source, (void)from, (void)target;
#endif
    return done;
}

/* Called with a constant size, each copy of an element is one instruction. */
static inline void copy_inner(size_t size, const box *self, const char *source, char *target) {
    int64_t length = self->modes->extent;
    int64_t from = self->modes->strides[KT_A];
    int64_t to = self->modes->strides[KT_C];
    if (self->inner > 1) {
        for (int64_t i = 0; i < self->listed; i++) {
            memcpy(target + self->to[i], source + self->from[i], size);
        }
    } else if (from == 1 && to == 1) {
        memcpy(target, source, (size_t)length * size);
    } else {
        bool streamed = self->traffic.streamed && to == 1 &&
                        length * (int64_t)size >= LEAST_STREAMED_RUN &&
                        (uintptr_t)target % size == 0;
        int64_t done = streamed ? stream(size, length, source, from, target) : 0;
        copy_spaced(size, length - done, source + done * from * (int64_t)size, from,
                    target + done * (int64_t)size, to);
    }
}

static void fetch_run(cpu_preview *preview) {
    if (preview->runs-- > 0) {
        for (int64_t k = 0; k < kt_min(preview->bytes, FETCHED_BYTES); k += LINE_BYTES) {
            __builtin_prefetch((const void *)(preview->next + (uintptr_t)k), 0, 2);
        }
        preview->next += (uintptr_t)preview->stride;
    }
}

static void copy_modes(box *self, int32_t count, const char *source, char *target) {
    if (count == self->inner) {
        fetch_run(&self->traffic.preview);
        if (self->size == 4) {
            copy_inner(4, self, source, target);
        } else if (self->size == 8) {
            copy_inner(8, self, source, target);
        } else {
            copy_inner(16, self, source, target);
        }
        return;
    }
    const kt_mode *outer = &self->modes[count - 1];
    int64_t from = outer->strides[KT_A] * self->size;
    for (int64_t i = 0; i < outer->extent; i++) {
        copy_modes(self, count - 1, source + i * from,
                   target + i * outer->strides[KT_C] * self->size);
    }
}

static void list_offsets(box *self, int32_t count) {
    self->listed = 1;
    self->from[0] = self->to[0] = 0;
    for (self->inner = 0;
         self->inner < count && self->listed * self->modes[self->inner].extent <= LONGEST_TABLE;
         self->inner++) {
        const kt_mode *mode = &self->modes[self->inner];
        for (int64_t i = self->listed; i < self->listed * mode->extent; i++) {
            self->from[i] = self->from[i - self->listed] + mode->strides[KT_A] * self->size;
            self->to[i] = self->to[i - self->listed] + mode->strides[KT_C] * self->size;
        }
        self->listed *= mode->extent;
    }
}

void cpu_copy_box(int64_t size, const kt_mode *modes, int32_t count, const char *source,
                  char *target, cpu_traffic traffic) {
    box self;
    self.size = size;
    self.modes = modes;
    self.traffic = traffic;
    self.inner = 1;
    if (modes->extent < SHORTEST_RUN && count > 2) {
        list_offsets(&self, count - 1);
    }
    copy_modes(&self, count, source, target);
#ifdef __SSE2__
    if (traffic.streamed) {
        _mm_sfence();
    }
#endif
}
