/* Finding the gathers that write each large factor. */
#include <stdlib.h>

#include "backends/cpu/program/feeds.h"

/* Smaller patches cost more to cut into tiles than the cache saves. */
enum { LEAST_MEAN_ENTRIES = 32 };

/* A candidate is the larger factor of a product, as it lies in its buffer. */
typedef struct candidate {
    cpu_feed *feed;
    uint64_t place;
    int64_t offset, stride; /* the stride is that of the slower mode */
    int64_t extents[2];
    int64_t covered; /* entries, or -1 once a gather has proved unfit */
    int32_t buffer, faster, count;
} candidate;

int64_t cpu_feed_bytes(const kt_lists *lists) {
    int64_t bytes = lists->product_count * (int64_t)sizeof(cpu_feed) +
                    lists->gather_count * (int64_t)sizeof(cpu_patch);
    return lists->spends_factors ? (bytes + 7) / 8 * 8 : 0;
}

/* Orders the entries of all buffers. */
static uint64_t place_of(int32_t buffer, int64_t offset) {
    return ((uint64_t)buffer << 48) + (uint64_t)offset;
}

static int by_place(const void *x, const void *y) {
    const candidate *left = x, *right = y;
    return (left->place > right->place) - (left->place < right->place);
}

/* Lists the candidates in the order of their places, and returns their count. */
static int32_t list_candidates(const kt_lists *lists, const kt_stage *stage, cpu_feed *feeds,
                               candidate *list) {
    int32_t count = 0;
    for (int64_t i = stage->first; i < stage->first + stage->count; i++) {
        const kt_product *product = &lists->products[i];
        bool feeds_a = product->rows > product->cols;
        feeds[i].feeds_rows = !feeds_a;
        const kt_factor *factor = feeds_a ? &product->a : &product->b;
        int64_t lines = kt_max(product->rows, product->cols);
        int64_t strides[] = {feeds_a ? factor->row_stride : factor->col_stride,
                             feeds_a ? factor->col_stride : factor->row_stride};
        int32_t faster = strides[CPU_INNER] == 1 ? CPU_INNER : CPU_OUTER;
        if (strides[!faster] > 1 && kt_max(lines, product->inner) <= INT32_MAX &&
            cpu_suits_feed(lists->dtype, !feeds_a, kt_min(product->rows, product->cols),
                           product->inner)) {
            list[count++] = (candidate){&feeds[i],
                                        place_of(factor->buffer, factor->offset),
                                        factor->offset,
                                        strides[!faster],
                                        {lines, product->inner},
                                        0,
                                        factor->buffer,
                                        faster,
                                        0};
        }
    }
    qsort(list, (size_t)count, sizeof *list, by_place);
    return count;
}

/* Returns the candidate in which a gather's target begins, or -1. */
static int32_t find_candidate(const candidate *list, int32_t count, const kt_gather *gather) {
    uint64_t place = place_of(gather->buffer, gather->offset);
    int32_t first = 0;
    for (; count > 1; count -= count / 2) {
        first += (list[first + count / 2].place <= place) * (count / 2);
    }
    const candidate *found = &list[first];
    int64_t distance = gather->offset - found->offset;
    bool inside = found->buffer == gather->buffer && distance >= 0 &&
                  distance < found->extents[!found->faster] * found->stride;
    return inside ? first : -1;
}

/* Returns whether the gather is a patch of the factor. */
static bool make_patch(const kt_lists *lists, const candidate *factor, const kt_gather *gather,
                       cpu_patch *patch) {
    const int64_t *extents = lists->numbers + gather->shape, *strides = extents + gather->modes;
    int32_t faster = factor->faster, leading = strides[0] == 1 ? faster : !faster;
    int64_t first[2], end[2];
    first[faster] = (gather->offset - factor->offset) % factor->stride;
    first[!faster] = (gather->offset - factor->offset) / factor->stride;
    end[leading] = first[leading] + extents[0];
    end[!leading] = first[!leading] + (gather->modes > 1 ? extents[1] : 1);
    *patch = (cpu_patch){*gather,
                         {(int32_t)first[0], (int32_t)first[1]},
                         {(int32_t)end[0], (int32_t)end[1]},
                         leading};
    bool is_rectangle = gather->modes == 1
                            ? strides[0] == 1 || strides[0] == factor->stride
                            : gather->modes == 2 && strides[0] == 1 && strides[1] == factor->stride;
    return is_rectangle && end[0] <= factor->extents[0] && end[1] <= factor->extents[1] &&
           gather->update == 0 && gather->sources <= kt_longest_run(lists->dtype);
}

/* A hull is the range of a buffer from the first entry that some records touch to the last. */
typedef struct hull {
    int64_t first, end;
} hull;

static void find_hulls(const kt_lists *lists, const kt_stage *stage, hull *written) {
    for (int32_t i = 0; i < lists->buffer_count; i++) {
        written[i] = (hull){INT64_MAX, 0};
    }
    for (int64_t i = stage->first; i < stage->first + stage->count; i++) {
        const kt_product *product = &lists->products[i];
        hull *own = &written[product->c.buffer];
        own->first = kt_min(own->first, product->c.offset);
        own->end =
            kt_max(own->end,
                   product->c.offset + (product->rows - 1) * product->c.row_stride + product->cols);
    }
}

/* A gather cannot wait for a stage that overwrites its sources. */
static bool keeps_sources(const kt_lists *lists, const kt_gather *gather, const hull *written) {
    const int64_t *extents = lists->numbers + gather->shape;
    for (int32_t k = 0; k < gather->sources; k++) {
        const kt_source *source = &lists->sources[gather->first_source + k];
        const hull *range = &written[source->buffer];
        if (source->offset >= range->end) {
            continue;
        }
        int64_t last = source->offset;
        for (int32_t i = 0; i < gather->modes; i++) {
            last += (extents[i] - 1) * lists->numbers[source->strides + i];
        }
        if (last >= range->first) {
            return false;
        }
    }
    return true;
}

typedef struct search {
    candidate *list;
    int32_t *owners;    /* by gather of a stage: its candidate, or -1 */
    cpu_patch *patches; /* by gather of a stage */
    hull *written;
    cpu_patch *next; /* the first that no feed has */
} search;

static void count_patches(const kt_lists *lists, const kt_stage *gathers, int32_t count,
                          const search *self) {
    for (int64_t i = 0; i < gathers->count; i++) {
        const kt_gather *gather = &lists->gathers[gathers->first + i];
        int32_t owner = self->owners[i] = find_candidate(self->list, count, gather);
        if (owner < 0 || self->list[owner].covered < 0) {
            continue;
        }
        candidate *factor = &self->list[owner];
        cpu_patch *patch = &self->patches[i];
        cpu_demand demand = cpu_demand_of_gather(lists, gather);
        factor->feed->cost += gather->sources > 0 ? demand.cost : 0;
        bool fits = make_patch(lists, factor, gather, patch) && !demand.needs_room &&
                    keeps_sources(lists, gather, self->written);
        factor->covered = !fits ? -1
                                : factor->covered + (int64_t)(patch->end[0] - patch->first[0]) *
                                                        (patch->end[1] - patch->first[1]);
        factor->count++;
    }
}

static void feed_stage(kt_lists *lists, kt_stage *gathers, cpu_feed *feeds, search *self) {
    int32_t count = list_candidates(lists, gathers + 1, feeds, self->list);
    if (count == 0) {
        return;
    }
    find_hulls(lists, gathers + 1, self->written);
    count_patches(lists, gathers, count, self);
    for (const candidate *factor = self->list; factor < self->list + count; factor++) {
        if (factor->covered == factor->extents[0] * factor->extents[1] &&
            factor->count <= kt_min(CPU_MOST_PATCHES, factor->covered / LEAST_MEAN_ENTRIES)) {
            factor->feed->patches = self->next;
            self->next += factor->count;
        }
    }
    int64_t kept = 0;
    for (int64_t i = 0; i < gathers->count; i++) {
        cpu_feed *feed = self->owners[i] >= 0 ? self->list[self->owners[i]].feed : NULL;
        if (feed != NULL && feed->patches != NULL) {
            feed->patches[feed->count++] = self->patches[i];
        } else {
            lists->gathers[gathers->first + kept++] = lists->gathers[gathers->first + i];
        }
    }
    gathers->count = kept;
}

const cpu_feed *cpu_find_feeds(kt_lane *lane, kt_lists *lists, void *memory) {
    if (!lists->spends_factors) {
        return NULL;
    }
    cpu_feed *feeds = memory;
    int64_t longest[2] = {0}; /* of the stages of gathers, and of products */
    for (const kt_stage *stage = lists->stages; stage < lists->stages + lists->stage_count;
         stage++) {
        longest[stage->multiplies] = kt_max(longest[stage->multiplies], stage->count);
    }
    search self = {lane->workspace(lane, KETLA_HOST, longest[1] * (int64_t)sizeof(candidate)),
                   lane->workspace(lane, KETLA_HOST, longest[0] * (int64_t)sizeof(int32_t)),
                   lane->workspace(lane, KETLA_HOST, longest[0] * (int64_t)sizeof(cpu_patch)),
                   lane->workspace(lane, KETLA_HOST, lists->buffer_count * (int64_t)sizeof(hull)),
                   (cpu_patch *)(feeds + lists->product_count)};
    for (int64_t i = 0; i < lists->product_count; i++) {
        feeds[i] = (cpu_feed){0};
    }
    for (int64_t s = 0; s + 1 < lists->stage_count && lane->status == KETLA_OK; s++) {
        if (!lists->stages[s].multiplies && lists->stages[s + 1].multiplies) {
            feed_stage(lists, &lists->stages[s], feeds, &self);
        }
    }
    return feeds;
}
