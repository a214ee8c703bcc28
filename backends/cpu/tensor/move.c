/* A permutation goes tile by tile through a buffer in the cache, since the runs
 * of a tile itself, whose strides may be large powers of two, would evict one another. */
#include "backends/cpu/tensor/move.h"

#include <omp.h>
#include <string.h>

#include "backends/cpu/runs.h"
#include "backends/cpu/slots.h"
#include "backends/cpu/tensor/boxes.h"
#include "backends/cpu/threads.h"

enum {
    TILE_BYTES = 128 << 10,
    REGION_BYTES = 16 << 20,
    REGIONS_PER_THREAD = 8,
    LINE_BYTES = 64,
    SHORTEST_DIRECT_RUN = 16,
    LARGEST_DIRECT_MOVE = 2048,
    PRODUCT_RUN = 256,
    RUNS_AHEAD = 4,
    LEAST_STREAMED_BYTES = 16 << 20 /* a target that would not stay in the cache anyway */
};

static int64_t elements_in(const kt_moves *how, int64_t bytes) {
    return bytes / kt_max(ketla_dtype_size(how->dtype), 1);
}

static cpu_run run_of(const kt_moves *how, const kt_mode *mode, char *const data[KT_SIDES],
                      int side) {
    return (cpu_run){data[side], mode->strides[side], how->conjugated[side]};
}

static void multiply_run(const kt_moves *how, const kt_mode *mode, char *const data[KT_SIDES]) {
    const cpu_loops *loops = cpu_loops_for(how->dtype);
    ketla_scalar buffer[PRODUCT_RUN];
    cpu_run products = {buffer, 1, false};
    char *at[KT_SIDES];
    for (int64_t done = 0; done < mode->extent; done += PRODUCT_RUN) {
        int64_t length = kt_min(PRODUCT_RUN, mode->extent - done);
        for (int side = 0; side < KT_SIDES; side++) {
            at[side] = data[side] + done * mode->strides[side] * ketla_dtype_size(how->dtype);
        }
        loops->copy(length, 1.0, run_of(how, mode, at, KT_A), products);
        loops->multiply(length, run_of(how, mode, at, KT_B), products);
        loops->axpby(length, how->alpha, products, how->beta, run_of(how, mode, at, KT_C));
    }
}

static bool is_copy(const kt_moves *how) {
    return !how->multiplies && how->alpha.re == 1 && how->alpha.im == 0 && kt_is_zero(how->beta);
}

static void move_run(const kt_moves *how, const kt_mode *mode, char *const data[KT_SIDES]) {
    const cpu_loops *loops = cpu_loops_for(how->dtype);
    cpu_run source = run_of(how, mode, data, KT_A);
    cpu_run target = run_of(how, mode, data, KT_C);
    if (how->multiplies && !kt_is_zero(how->alpha)) {
        multiply_run(how, mode, data);
    } else if (is_copy(how)) {
        loops->copy(mode->extent, 1.0, source, target);
    } else {
        loops->axpby(mode->extent, how->alpha, source, how->beta, target);
    }
}

static void walk(const kt_moves *how, const kt_mode *modes, int32_t count,
                 char *const data[KT_SIDES]) {
    if (count == 1) {
        move_run(how, modes, data);
        return;
    }
    const kt_mode *outer = &modes[count - 1];
    char *at[KT_SIDES];
    for (int64_t i = 0; i < outer->extent; i++) {
        for (int side = 0; side < KT_SIDES; side++) {
            at[side] = data[side] + i * outer->strides[side] * ketla_dtype_size(how->dtype);
        }
        walk(how, modes, count - 1, at);
    }
}

static void move_box(const kt_moves *how, const kt_mode *modes, int32_t count,
                     char *const data[KT_SIDES], cpu_traffic traffic) {
    if (is_copy(how) && !(how->conjugated[KT_A] && ketla_dtype_is_complex(how->dtype))) {
        cpu_copy_box(ketla_dtype_size(how->dtype), modes, count, data[KT_A], data[KT_C], traffic);
        return;
    }
    /* A run costs several calls, so a short one gives way to the longest. */
    kt_mode ordered[KETLA_MAX_MODES];
    memcpy(ordered, modes, (size_t)count * sizeof *modes);
    for (int32_t i = 1; i < count && modes[0].extent < SHORTEST_DIRECT_RUN; i++) {
        if (modes[i].extent > ordered[0].extent) {
            ordered[i] = ordered[0];
            ordered[0] = modes[i];
        }
    }
    walk(how, ordered, count, data);
}

/* The runs along a box's first two modes, from a number on, so many elements further in the source.
 */
static cpu_preview preview_of(const kt_mode *modes, int32_t count, int64_t size, const void *source,
                              int64_t first, int64_t shift) {
    if (count < 2 || modes->strides[KT_A] != 1) {
        return (cpu_preview){0};
    }
    int64_t stride = modes[1].strides[KT_A] * size;
    return (cpu_preview){(uintptr_t)source + (uintptr_t)(first * stride + shift * size),
                         modes->extent * size, stride, modes[1].extent - first};
}

/* The box has the move's modes, cut to the tile. While it is written, the next tile, which as a
 * rule is `shift` further in the source, is fetched. */
static void move_through_buffer(const kt_moves *how, const kt_move *box, const kt_tile *tile,
                                char *buffer, int64_t shift, bool streamed) {
    kt_mode in[KETLA_MAX_MODES];
    kt_mode out[KETLA_MAX_MODES];
    int64_t line = elements_in(how, LINE_BYTES);
    int64_t strides[KETLA_MAX_MODES];
    int64_t stride = 1;
    int32_t count = 0;
    for (int32_t k = 0; k < box->count; k++) {
        kt_mode mode = box->modes[tile->by_source[k]];
        strides[tile->by_source[k]] = mode.strides[KT_C] = stride;
        in[count] = mode;
        count += mode.extent > 1;
        stride *= mode.extent;
        /* An odd number of lines spreads the runs over the cache's sets. */
        stride += k == 0 && stride % (2 * line) == 0 ? line : 0;
    }
    int64_t size = ketla_dtype_size(how->dtype);
    cpu_traffic reading = {preview_of(in, count, size, box->data[KT_A], RUNS_AHEAD, 0), false};
    cpu_traffic writing = {preview_of(in, count, size, box->data[KT_A], 0, shift), streamed};
    cpu_copy_box(size, in, (int32_t)kt_max(count, 1), box->data[KT_A], buffer, reading);
    count = 0;
    for (int32_t i = 0; i < box->count; i++) {
        out[count] = box->modes[i];
        out[count].strides[KT_A] = strides[i];
        count += box->modes[i].extent > 1;
    }
    move_box(how, out, (int32_t)kt_max(count, 1), (char *[]){buffer, buffer, box->data[KT_C]},
             writing);
}

static int64_t pieces_of(const kt_move *move, const kt_tile *tile, int32_t i) {
    return (move->modes[i].extent + tile->extents[i] - 1) / tile->extents[i];
}

static int64_t count_tiles(const kt_move *move, const kt_tile *tile) {
    int64_t tiles = 1;
    for (int32_t i = 0; i < move->count; i++) {
        tiles *= pieces_of(move, tile, i);
    }
    return tiles;
}

/* Tiles follow the target's memory. `box` has room for the modes. Gives the step to the next one.
 */
static int64_t cut_box(const kt_moves *how, const kt_move *move, const kt_tile *tile,
                       int64_t number, kt_move *box) {
    int64_t shift = 0;
    *box =
        (kt_move){{move->data[KT_A], move->data[KT_B], move->data[KT_C]}, box->modes, move->count};
    for (int32_t i = 0; i < move->count; i++) {
        int64_t pieces = pieces_of(move, tile, i);
        int64_t first = number % pieces * tile->extents[i];
        kt_mode mode = move->modes[i];
        number /= pieces;
        shift = shift == 0 && pieces > 1 ? tile->extents[i] * mode.strides[KT_A] : shift;
        mode.extent = kt_min(tile->extents[i], mode.extent - first);
        box->modes[i] = mode;
        for (int side = 0; side < KT_SIDES; side++) {
            box->data[side] =
                (char *)box->data[side] + first * mode.strides[side] * ketla_dtype_size(how->dtype);
        }
    }
    return shift;
}

static void move_region(const kt_moves *how, const kt_move *region, char *buffer, bool streamed) {
    if (kt_entries_of(region) <= LARGEST_DIRECT_MOVE) {
        move_box(how, region->modes, region->count,
                 (char *[]){region->data[KT_A], region->data[KT_B], region->data[KT_C]},
                 (cpu_traffic){.streamed = false});
        return;
    }
    kt_mode modes[KETLA_MAX_MODES];
    kt_move box = {.modes = modes};
    kt_tile tile;
    kt_choose_tile(region, elements_in(how, TILE_BYTES), &tile);
    bool aligned = tile.by_source[0] == 0 && region->modes[0].extent >= SHORTEST_DIRECT_RUN;
    bool direct = aligned || how->multiplies || kt_is_zero(how->alpha);
    for (int64_t number = 0, tiles = count_tiles(region, &tile); number < tiles; number++) {
        int64_t shift = cut_box(how, region, &tile, number, &box);
        if (direct) {
            move_box(how, modes, box.count,
                     (char *[]){box.data[KT_A], box.data[KT_B], box.data[KT_C]},
                     (cpu_traffic){.streamed = false});
        } else {
            move_through_buffer(how, &box, &tile, buffer, shift, streamed);
        }
    }
}

/* A thread's part of a large move. A tile touches many pages, and only a little of each, so tiles
 * are taken in regions whose pages the TLB can hold. */
static void move_share(const kt_moves *how, const kt_move *move, int thread, int threads,
                       char *buffer) {
    int64_t bytes = kt_bytes(how->dtype, kt_entries_of(move), 1);
    int64_t region_bytes =
        kt_max(TILE_BYTES, kt_min(REGION_BYTES, bytes / threads / REGIONS_PER_THREAD));
    kt_mode modes[KETLA_MAX_MODES];
    kt_move region = {.modes = modes};
    kt_tile tile;
    kt_choose_tile(move, elements_in(how, region_bytes), &tile);
    int64_t regions = count_tiles(move, &tile);
    for (int64_t number = regions * thread / threads; number < regions * (thread + 1) / threads;
         number++) {
        cut_box(how, move, &tile, number, &region);
        move_region(how, &region, buffer, bytes >= LEAST_STREAMED_BYTES);
    }
}

_Static_assert(CPU_MOVE_BYTES == 2 * TILE_BYTES, "a buffer has room for a padded tile");

/* Small moves go whole to the threads in turn. */
static void move_own(const kt_moves *how, int thread, int threads, char *buffers) {
    char *buffer = buffers + (int64_t)thread * CPU_MOVE_BYTES;
    for (int64_t i = 0; i < how->count; i++) {
        const kt_move *one = &how->list[i];
        if (kt_bytes(how->dtype, kt_entries_of(one), 1) >= (int64_t)threads * TILE_BYTES) {
            move_share(how, one, thread, threads, buffer);
        } else if (i % threads == thread) {
            move_region(how, one, buffer, false);
        }
    }
}

/* Even a parallel region of one thread costs a system call. */
void cpu_move_on(int threads, char *buffers, const kt_moves *how) {
    if (threads == 1) {
        move_own(how, 0, 1, buffers);
        return;
    }
#pragma omp parallel num_threads(threads)
    move_own(how, omp_get_thread_num(), omp_get_num_threads(), buffers);
}

void cpu_move(kt_lane *lane, const kt_moves *how) {
    int64_t entries = 0;
    for (int64_t i = 0; i < how->count; i++) {
        entries += kt_entries_of(&how->list[i]);
    }
    int threads = cpu_loop_threads(lane, entries);
    char *buffers = lane->workspace(lane, KETLA_HOST, (int64_t)threads * CPU_MOVE_BYTES);
    if (buffers != NULL) {
        cpu_move_on(threads, buffers, how);
    }
}
