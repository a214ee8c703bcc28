/* Two windows can share an entry only if their offsets can agree modulo every number. So a set of
 * windows is cut in two, at an offset or at a residue modulo one of its strides, and a window that
 * reaches both sides goes to both. For the sub-blocks of a matrix these are cuts between rows and
 * between columns. The few windows that are left together are compared exactly, pair by pair. */
#include "tensor/program/clashes.h"

#include <stdlib.h>

#include "core/arguments.h"
#include "core/overlap.h"

enum { MOST_COMPARED_PAIRS = 12, PIVOT_SAMPLES = 9, STRIDE_SAMPLES = 8 };

typedef struct use {
    kt_window window;
    const kt_record *record;
} use;

/* These two sets are reordered as they are cut. */
typedef struct uses {
    use *writes, *reads;
    int64_t write_count, read_count;
} uses;

/* The residues below the pivot are on the lower side. */
typedef struct cut {
    int64_t modulus, pivot;
    double pairs; /* that the two sides have together */
} cut;

enum { LOWER = 1, UPPER = 2 };

/* The residues of a window's entries are from `first` to `last`, which may pass the modulus. */
typedef struct hull {
    int64_t first, last;
} hull;

static hull hull_of(const kt_window *window, int64_t modulus) {
    if (window->last < modulus) {
        return (hull){window->offset, window->last};
    }
    hull residues = {window->offset % modulus, window->offset % modulus};
    for (int32_t i = 0; i < window->modes; i++) {
        int64_t stride = window->strides[i];
        residues.last += (window->extents[i] - 1) * (stride < modulus ? stride : stride % modulus);
    }
    return residues;
}

static int sides_of(const use *item, cut at) {
    hull residues = hull_of(&item->window, at.modulus);
    return (residues.first < at.pivot || residues.last >= at.modulus ? LOWER : 0) |
           (residues.last >= at.pivot ? UPPER : 0);
}

static double pairs_among(int64_t writes, int64_t reads) {
    return (double)writes * ((double)(writes - 1) / 2 + (double)reads);
}

static void count_sides(const use *items, int64_t count, cut at, int64_t counts[2]) {
    for (int64_t i = 0; i < count; i++) {
        int sides = sides_of(&items[i], at);
        counts[0] += (sides & LOWER) != 0;
        counts[1] += (sides & UPPER) != 0;
    }
}

static void try_cut(const uses *set, int64_t modulus, int64_t pivot, cut *best) {
    cut at = {modulus, pivot, 0};
    int64_t writes[2] = {0, 0};
    int64_t reads[2] = {0, 0};
    count_sides(set->writes, set->write_count, at, writes);
    count_sides(set->reads, set->read_count, at, reads);
    at.pairs = pairs_among(writes[0], reads[0]) + pairs_among(writes[1], reads[1]);
    *best = at.pairs < best->pairs ? at : *best;
}

/* The samples follow the golden ratio, so that they fall into step with no grid. */
static const kt_window *sample_write(const uses *set, int number) {
    uint64_t fraction = (uint64_t)(number + 1) * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    return &set->writes[fraction * (uint64_t)kt_min(set->write_count, UINT32_MAX) >> 32].window;
}

/* Tries both ends of a median write, unless there is a cut already that leaves so few pairs. */
static void try_modulus(const uses *set, int64_t modulus, double enough, cut *best) {
    if (best->pairs <= enough) {
        return;
    }
    hull sorted[PIVOT_SAMPLES];
    for (int i = 0; i < PIVOT_SAMPLES; i++) {
        hull next = hull_of(sample_write(set, i), modulus);
        int k = i;
        for (; k > 0 && sorted[k - 1].first > next.first; k--) {
            sorted[k] = sorted[k - 1];
        }
        sorted[k] = next;
    }
    for (int end = 0; end < 2 && best->pairs > enough; end++) {
        hull median = sorted[PIVOT_SAMPLES / 2];
        try_cut(set, modulus, end == 0 ? median.first : (median.last + 1) % modulus, best);
    }
}

/* A perfect cut leaves half of the pairs, and the search ends at one that comes near. */
static cut choose_cut(const uses *set, double pairs) {
    double enough = 0.7 * pairs;
    cut best = {.pairs = pairs};
    try_modulus(set, INT64_MAX, enough, &best);
    for (int k = 0; k < kt_min(STRIDE_SAMPLES, set->write_count) && best.pairs > enough; k++) {
        const kt_window *window = sample_write(set, k);
        for (int32_t i = window->modes - 1; i >= 0 && window->strides[i] > 1; i--) {
            try_modulus(set, window->strides[i], enough, &best);
        }
    }
    return best;
}

/* Brings the items that reach a side to the front, and returns their number. */
static int64_t select_side(use *items, int64_t count, cut at, int side) {
    int64_t selected = 0;
    for (int64_t i = 0; i < count; i++) {
        if ((sides_of(&items[i], at) & side) != 0) {
            use item = items[i];
            items[i] = items[selected];
            items[selected++] = item;
        }
    }
    return selected;
}

/* Offsets pose as addresses, which the test of overlap never follows. */
static ketla_tensor tensor_of(const kt_window *window) {
    return ketla_tensor_view(KETLA_F32, (void *)((uintptr_t)window->offset * sizeof(float)),
                             window->modes, window->extents, window->strides);
}

static void compare(kt_lane *lane, const use *write, const use *other, const char *verb) {
    if (write->window.offset > other->window.last || other->window.offset > write->window.last) {
        return;
    }
    const ketla_tensor both[] = {tensor_of(&write->window), tensor_of(&other->window)};
    if (kt_tensors_overlap(&both[0], &both[1])) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "%s %" PRId64 " writes an entry of buffer %d that %s %" PRId64 " %s",
                kt_kind_of(write->record), write->record->number, write->window.buffer,
                kt_kind_of(other->record), other->record->number, verb);
    }
}

static void compare_all(kt_lane *lane, const uses *set) {
    for (int64_t i = 0; i < set->write_count && kt_ok(lane); i++) {
        for (int64_t k = i + 1; k < set->write_count && kt_ok(lane); k++) {
            compare(lane, &set->writes[i], &set->writes[k], "also writes, in another window");
        }
        for (int64_t k = 0; k < set->read_count && kt_ok(lane); k++) {
            compare(lane, &set->writes[i], &set->reads[k], "reads");
        }
    }
}

/* Each cut drops a share of the pairs, so the depth is logarithmic. */
static void check_set(kt_lane *lane, const uses *set) {
    double pairs = pairs_among(set->write_count, set->read_count);
    bool is_small = pairs <= MOST_COMPARED_PAIRS || set->write_count <= 1;
    cut at = is_small ? (cut){.pairs = pairs} : choose_cut(set, pairs);
    if (at.pairs >= 0.97 * pairs) {
        compare_all(lane, set);
        return;
    }
    for (int side = LOWER; side <= UPPER && kt_ok(lane); side++) {
        check_set(lane, &(uses){set->writes, set->reads,
                                select_side(set->writes, set->write_count, at, side),
                                select_side(set->reads, set->read_count, at, side)});
    }
}

static int compare_uses(const void *x, const void *y) {
    const kt_window *s = &((const use *)x)->window;
    const kt_window *t = &((const use *)y)->window;
    return s->buffer != t->buffer ? s->buffer - t->buffer
                                  : (s->offset > t->offset) - (s->offset < t->offset);
}

/* Both lists ascend, and are checked in clusters: runs of windows whose ranges hang together. */
static void check_clusters(kt_lane *lane, uses rest) {
    while (rest.write_count > 0 && kt_ok(lane)) {
        uses cluster = {rest.writes, rest.reads, 0, 0};
        const kt_window *furthest = NULL;
        while (rest.write_count + rest.read_count > 0) {
            bool reads = rest.write_count == 0 ||
                         (rest.read_count > 0 && compare_uses(rest.reads, rest.writes) < 0);
            const kt_window *next = reads ? &rest.reads->window : &rest.writes->window;
            if (furthest != NULL &&
                (next->buffer != furthest->buffer || next->offset > furthest->last)) {
                break;
            }
            furthest = furthest == NULL || next->last > furthest->last ? next : furthest;
            ++*(reads ? &rest.reads : &rest.writes);
            --*(reads ? &rest.read_count : &rest.write_count);
            ++*(reads ? &cluster.read_count : &cluster.write_count);
        }
        check_set(lane, &cluster);
    }
}

bool kt_check_clashes(kt_lane *lane, const kt_record *records, int64_t count) {
    kt_mark mark = kt_scratch_mark(lane);
    uint64_t written[KETLA_MAX_BUFFERS / 64] = {0};
    uses all = {kt_host_scratch(lane, count, sizeof(use)),
                kt_host_scratch(lane, 2 * count, sizeof(use)), 0, 0};
    for (int64_t i = 0; i < count && kt_ok(lane); i += kt_count_addends(records + i, count - i)) {
        all.writes[all.write_count++] = (use){records[i].target, &records[i]};
        written[records[i].target.buffer / 64] |= UINT64_C(1) << records[i].target.buffer % 64;
    }
    for (int64_t i = 0; i < count && kt_ok(lane); i++) {
        for (int32_t k = 0; k < records[i].input_count; k++) {
            const kt_window *input = &records[i].inputs[k];
            if ((written[input->buffer / 64] >> input->buffer % 64 & 1) != 0) {
                all.reads[all.read_count++] = (use){*input, &records[i]};
            }
        }
    }
    if (all.read_count > 1) {
        qsort(all.reads, (size_t)all.read_count, sizeof(use), compare_uses);
    }
    check_clusters(lane, all);
    kt_scratch_release(lane, mark);
    return kt_ok(lane);
}
