/* Cutting a stage's gathers into tiles, in one pass. */
#include "backends/cuda/program/stages.h"
#include "backends/cuda/tuning.h"

static int64_t product_of(const int64_t *extents, int32_t count) {
    int64_t product = 1;
    for (int32_t i = 0; i < count; i++) {
        product *= extents[i];
    }
    return product;
}

/* Returns the mode with the least stride, of those along which the source moves at all. */
static int32_t fastest_mode(const int64_t *extents, const int64_t *strides, int32_t modes) {
    int32_t fastest = 0;
    int64_t least = INT64_MAX;
    for (int32_t i = 0; i < modes && least > 1; i++) {
        if (extents[i] > 1 && strides[i] > 0 && strides[i] < least) {
            fastest = i;
            least = strides[i];
        }
    }
    return fastest;
}

/* With fewer rows than a square has, a run in the target's order is already as wide as a square. */
static int32_t turn_of(const kt_lists *lists, const kt_gather *gather) {
    const int64_t *extents = lists->numbers + gather->shape;
    const kt_source *sources = lists->sources;
    for (int32_t k = gather->first_source; k < gather->first_source + gather->sources; k++) {
        int32_t mode = fastest_mode(extents, lists->numbers + sources[k].strides, gather->modes);
        if (mode > 0 && product_of(extents, mode) >= CUDA_GATHER_SIDE) {
            return mode;
        }
    }
    return 0;
}

static bool suits_move(const kt_stage *given, const kt_gather *gather, int64_t entries,
                       int32_t turn) {
    bool permutes = turn > 0 || gather->modes > 2;
    return gather->sources == 1 &&
           (given->count == 1 ? entries >= CUDA_ONLY_GATHER_MIN_ENTRIES
                              : permutes && entries >= CUDA_LONE_GATHER_MIN_ENTRIES);
}

static cuda_lone_gather lone_gather(const kt_lists *lists, const kt_gather *gather) {
    cuda_lone_gather lone = {.gather = *gather, .source = lists->sources[gather->first_source]};
    const int64_t *extents = lists->numbers + gather->shape;
    const int64_t *strides = lists->numbers + lone.source.strides;
    for (int32_t i = 0; i < gather->modes; i++) {
        lone.modes[i] = (kt_mode){extents[i], {strides[i], 0, extents[gather->modes + i]}};
    }
    return lone;
}

int32_t cuda_schedule_gathers(const kt_lists *lists, const kt_stage *given, int64_t *first_tiles,
                              int8_t *turns, cuda_lone_gather *lone, cuda_gathers *stage) {
    int64_t tiles = 0;
    int32_t lone_count = 0, most_sources = 0;
    for (int64_t i = 0; i < given->count; i++) {
        const kt_gather *gather = &lists->gathers[given->first + i];
        const int64_t *extents = lists->numbers + gather->shape;
        int64_t entries = product_of(extents, gather->modes);
        int32_t turn = entries > CUDA_GATHER_ENTRIES ? turn_of(lists, gather) : 0;
        first_tiles[i] = tiles;
        turns[i] = (int8_t)turn;
        most_sources = gather->sources > most_sources ? gather->sources : most_sources;
        if (suits_move(given, gather, entries, turn) && lone_count < CUDA_MAX_LONE_GATHERS) {
            lone[lone_count++] = lone_gather(lists, gather);
        } else if (turn > 0) {
            int64_t rows = product_of(extents, turn);
            tiles +=
                cuda_pieces(rows, CUDA_GATHER_SIDE) * cuda_pieces(entries / rows, CUDA_GATHER_SIDE);
        } else {
            tiles += cuda_pieces(entries, CUDA_GATHER_ENTRIES);
        }
    }
    first_tiles[given->count] = tiles;
    stage->count = given->count;
    stage->tiles = tiles;
    stage->most_sources = most_sources;
    return lone_count;
}
