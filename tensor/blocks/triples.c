#include "tensor/blocks/triples.h"

#include <stdlib.h>

typedef struct matching {
    const ketla_block_tensor_layout *const *layouts;
    int32_t summed[2][KETLA_MAX_MODES], count; /* the legs of a and of b that meet */
    int32_t sources[KETLA_MAX_MODES]; /* for each leg of c: a's, or the complement of b's */
    int64_t *sorted;                  /* b's blocks, by their sectors on those legs */
} matching;

/* A block of a or of b against one of b. */
static int compare(const matching *self, int side, int64_t block, int64_t other) {
    const int64_t *x = kt_sectors_of(self->layouts[side], block);
    const int64_t *y = kt_sectors_of(self->layouts[KT_B], other);
    int64_t difference = 0;
    for (int32_t i = 0; i < self->count && difference == 0; i++) {
        difference = x[self->summed[side][i]] - y[self->summed[KT_B][i]];
    }
    return (difference > 0) - (difference < 0);
}

static int by_summed_sectors(const void *x, const void *y, void *self) {
    return compare(self, KT_B, *(const int64_t *)x, *(const int64_t *)y);
}

/* A block of c and one of a settle that of b, so this order is whole. */
static int by_target(const void *x, const void *y) {
    const int64_t *left = ((const kt_triple *)x)->blocks;
    const int64_t *right = ((const kt_triple *)y)->blocks;
    int side = left[KT_C] != right[KT_C] ? KT_C : KT_A;
    return (left[side] > right[side]) - (left[side] < right[side]);
}

/* The first place whose block is not before a's; or, with `after` of 1, neither before nor equal.
 */
static int64_t search(const matching *self, int64_t block, int after) {
    int64_t low = 0;
    for (int64_t high = self->layouts[KT_B]->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (compare(self, KT_A, block, self->sorted[middle]) + after > 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static kt_triple complete(const matching *self, int64_t a, int64_t b) {
    int64_t sectors[KETLA_MAX_MODES];
    for (int64_t i = 0; i < self->layouts[KT_C]->forms->modes; i++) {
        int32_t source = self->sources[i];
        sectors[i] = source >= 0 ? kt_sectors_of(self->layouts[KT_A], a)[source]
                                 : kt_sectors_of(self->layouts[KT_B], b)[~source];
    }
    return (kt_triple){{a, b, kt_find_block(self->layouts[KT_C], sectors)}};
}

static void match_legs(const kt_block_list lists[KT_SIDES], matching *self) {
    for (int32_t i = 0; i < lists[KT_A].term.count; i++) {
        self->summed[KT_A][self->count] = i;
        self->summed[KT_B][self->count] =
            kt_find_label(lists[KT_B].term, lists[KT_A].term.labels[i]);
        self->count += self->summed[KT_B][self->count] >= 0;
    }
    for (int32_t i = 0; i < lists[KT_C].term.count; i++) {
        int32_t place = kt_find_label(lists[KT_A].term, lists[KT_C].term.labels[i]);
        self->sources[i] =
            place >= 0 ? place : ~kt_find_label(lists[KT_B].term, lists[KT_C].term.labels[i]);
    }
}

const kt_triple *kt_find_triples(kt_lane *lane,
                                 const ketla_block_tensor_layout *const layouts[KT_SIDES],
                                 const kt_block_list lists[KT_SIDES], int64_t *count,
                                 double *multiplications) {
    matching self = {layouts, .sorted = kt_host_scratch(lane, lists[KT_B].count, sizeof(int64_t))};
    *count = 0;
    if (self.sorted == NULL) {
        return NULL;
    }
    match_legs(lists, &self);
    for (int64_t i = 0; i < lists[KT_B].count; i++) {
        self.sorted[i] = i;
    }
    qsort_r(self.sorted, (size_t)lists[KT_B].count, sizeof *self.sorted, by_summed_sectors, &self);
    int64_t total = 0;
    for (int64_t a = 0; a < lists[KT_A].count; a++) {
        total += search(&self, a, 1) - search(&self, a, 0);
    }
    kt_triple *triples = kt_host_scratch(lane, total, sizeof *triples);
    for (int64_t a = 0; a < lists[KT_A].count && triples != NULL; a++) {
        double inner = 1;
        for (int32_t i = 0; i < self.count; i++) {
            inner *= (double)lists[KT_A].blocks[a].shape[self.summed[KT_A][i]];
        }
        for (int64_t i = search(&self, a, 0), end = search(&self, a, 1); i < end; i++) {
            kt_triple triple = triples[(*count)++] = complete(&self, a, self.sorted[i]);
            const int64_t *offsets = layouts[KT_C]->offsets + triple.blocks[KT_C];
            *multiplications += inner * (double)(offsets[1] - offsets[0]);
        }
    }
    if (triples != NULL) {
        qsort(triples, (size_t)total, sizeof *triples, by_target);
    }
    return triples;
}
