/* After deflation, a merge has three loops, which its crew shares:
 *
 *   find_roots       solves the secular equation, and packs the kept vectors without their zeros
 *   correct_weights  applies Löwner's formula, and moves the solved vectors to the last columns
 *   form_vectors     multiplies the packed vectors by each root's coefficients */
#include "backends/cpu/conquer/merge.h"

#include <math.h>
#include <string.h>

#include "backends/cpu/slots.h"

enum { LEAST_ROOTS = 16, ROOT_GRAIN = 8, WIDEST_PANEL = 512 };

typedef struct merging {
    const cpu_merge *merge;
    /* For each side, the kept vectors' upper rows and their lower rows. Both have the columns that
     * reach all rows, which end the first and begin the second. */
    ketla_matrix packed[2][2];
    char *panels;
    int64_t moves;  /* so many columns in the list `supports` go to those in the list `kept` */
    cpu_span roots; /* whose vectors are wanted */
} merging;

/* Each vector that reaches all rows has used up one of either half, so the packed vectors take half
 * a square. The coefficients take another half, as a part forms them in two panels or more. */
int64_t cpu_merge_elements(int64_t size, int sides) {
    return (sides == 1 ? size / 2 + 1 : 2 * (size / 2 + 4)) + kt_max(size / 2, ROOT_GRAIN / 2);
}

static void place_by_support(merging *job) {
    const cpu_merge *merge = job->merge;
    const cpu_lists *lists = &merge->lists;
    int64_t counts[3] = {0};
    for (int64_t i = 0; i < merge->count; i++) {
        counts[lists->supports[lists->kept[i]]]++;
    }
    int64_t next[] = {0, counts[CPU_UPPER_ROWS], merge->count - counts[CPU_LOWER_ROWS]};
    for (int64_t i = 0; i < merge->count; i++) {
        lists->places[i] = next[lists->supports[lists->kept[i]]]++;
    }
    job->panels = merge->work;
    for (int side = 0; side < merge->sides; side++) {
        ketla_matrix v = merge->vectors[side];
        for (int half = 0; half < 2; half++) {
            int64_t rows = half == 0 ? merge->upper : v.rows - merge->upper;
            int64_t cols = counts[half] + counts[half + 1];
            job->packed[side][half] = ketla_col_major(v.dtype, job->panels, rows, cols);
            job->panels += kt_bytes(v.dtype, rows, cols);
        }
    }
}

static char *address_in(ketla_matrix a, int64_t row, int64_t col) {
    return (char *)a.data + (row + col * a.col_stride) * ketla_dtype_size(a.dtype);
}

static void pack_vector(const merging *job, int side, int64_t pole) {
    const cpu_merge *merge = job->merge;
    for (int half = 0; half < 2; half++) {
        ketla_matrix packed = job->packed[side][half];
        int64_t col = merge->lists.places[pole] - half * (merge->count - packed.cols);
        if (col >= 0 && col < packed.cols) {
            memcpy(address_in(packed, 0, col),
                   address_in(merge->vectors[side], half * merge->upper, merge->lists.kept[pole]),
                   (size_t)kt_bytes(packed.dtype, packed.rows, 1));
        }
    }
}

static void find_roots(void *argument, int part, int parts) {
    const merging *job = argument;
    cpu_span own = cpu_span_of(job->merge->count, ROOT_GRAIN, part, parts);
    for (int64_t i = own.first; i < own.first + own.count; i++) {
        if (!cpu_find_root(job->merge, i)) {
            *job->merge->failed = true;
        }
        for (int side = 0; side < job->merge->sides; side++) {
            pack_vector(job, side, i);
        }
    }
}

/* The roots will take the first columns, so a solved column there moves to a kept one beyond. */
static void make_room(merging *job) {
    const cpu_merge *merge = job->merge;
    const cpu_lists *lists = &merge->lists;
    for (int64_t i = 0, k = 0; i < merge->size - merge->count; i++) {
        if (lists->solved[i] < merge->count) {
            while (lists->kept[k] < merge->count) {
                k++;
            }
            lists->values[lists->kept[k]] = lists->values[lists->solved[i]];
            lists->supports[job->moves] = lists->solved[i];
            lists->solved[i] = lists->kept[job->moves++] = lists->kept[k++];
        }
    }
}

static void order_values(merging *job) {
    const cpu_merge *merge = job->merge;
    const cpu_lists *lists = &merge->lists;
    for (int64_t i = 0; i < merge->count; i++) {
        double origin = lists->origins[i], offset = lists->offsets[i];
        lists->values[i] =
            (merge->sides == 2 ? sqrt(origin * origin + offset) : origin + offset) / merge->scale;
    }
    for (int64_t i = 0, root = 0; i < merge->size; i++) {
        int64_t solved = i - root < merge->size - merge->count ? lists->solved[i - root] : -1;
        bool is_root =
            root < merge->count && (solved < 0 || lists->values[root] <= lists->values[solved]);
        lists->order[i] = is_root ? root++ : solved;
        job->roots.first += is_root && i < merge->wanted.first;
        job->roots.count +=
            is_root && i >= merge->wanted.first && i < merge->wanted.first + merge->wanted.count;
    }
}

static void correct_weights(void *argument, int part, int parts) {
    const merging *job = argument;
    const cpu_merge *merge = job->merge;
    cpu_span own = cpu_span_of(merge->count, ROOT_GRAIN, part, parts);
    for (int64_t i = own.first; i < own.first + own.count; i++) {
        cpu_correct_weight(merge, i);
    }
    for (int64_t i = part; i < job->moves; i += parts) {
        for (int side = 0; side < merge->sides; side++) {
            ketla_matrix v = merge->vectors[side];
            memcpy(address_in(v, 0, merge->lists.kept[i]),
                   address_in(v, 0, merge->lists.supports[i]),
                   (size_t)kt_bytes(v.dtype, v.rows, 1));
        }
    }
}

static void form_panel(const merging *job, int side, int64_t first, ketla_matrix panel) {
    const cpu_merge *merge = job->merge;
    for (int64_t j = 0; j < panel.cols; j++) {
        cpu_write_coefficients(merge, side, first + j, address_in(panel, 0, j));
    }
    for (int half = 0; half < 2; half++) {
        ketla_matrix packed = job->packed[side][half];
        ketla_matrix target =
            ketla_block(merge->vectors[side], half * merge->upper, first, packed.rows, panel.cols);
        if (!kt_is_empty(packed)) {
            cpu_multiply(ketla_real(1), packed,
                         kt_rows(panel, half * (panel.rows - packed.cols), packed.cols),
                         ketla_real(0), target);
        } else if (packed.rows > 0) {
            cpu_fill(merge->lane, ketla_real(0), target);
        }
    }
}

static void form_vectors(void *argument, int part, int parts) {
    const merging *job = argument;
    const cpu_merge *merge = job->merge;
    ketla_dtype dtype = merge->vectors[0].dtype;
    cpu_span own = cpu_span_of(job->roots.count, ROOT_GRAIN, part, parts);
    int64_t width = kt_min(merge->size / 2 / parts, WIDEST_PANEL);
    width = width < ROOT_GRAIN ? ROOT_GRAIN / 2 : width / ROOT_GRAIN * ROOT_GRAIN;
    char *room = job->panels + part * kt_bytes(dtype, merge->count, width);
    for (int side = 0; side < merge->sides; side++) {
        for (int64_t j = 0; j < own.count; j += width) {
            form_panel(job, side, job->roots.first + own.first + j,
                       ketla_col_major(dtype, room, merge->count, kt_min(width, own.count - j)));
        }
    }
}

void cpu_merge_halves(cpu_crew *crew, cpu_merge *merge) {
    cpu_deflate(merge);
    merging job = {.merge = merge};
    int parts = cpu_parts(crew, merge->count, LEAST_ROOTS);
    place_by_support(&job);
    cpu_share(crew, parts, find_roots, &job);
    make_room(&job);
    order_values(&job);
    cpu_share(crew, parts, correct_weights, &job);
    cpu_share(crew, cpu_parts(crew, job.roots.count, LEAST_ROOTS), form_vectors, &job);
}
