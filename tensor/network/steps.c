#include "tensor/network/steps.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/primitives.h"

enum { ALIGNED_ENTRIES = 64, LISTED_LABELS = 12 };

kt_steps kt_start_steps(kt_lane *lane, const kt_network *network) {
    int32_t count = network->operands;
    kt_steps steps = {network, count, kt_host_scratch(lane, 2 * (int64_t)count, sizeof(kt_term)),
                      kt_host_scratch(lane, network->label_count, sizeof(int32_t))};
    int32_t *kept = kt_host_scratch(lane, network->starts[count], sizeof *kept);
    if (kept == NULL) {
        return steps;
    }
    for (int32_t label = 0; label < network->label_count; label++) {
        steps.uses[label] = 0;
    }
    for (int32_t t = 0; t <= count; t++) {
        kt_term term = kt_term_of(network, t);
        for (int32_t i = 0; i < term.count; i++) {
            steps.uses[term.labels[i]] += kt_find_label(term, term.labels[i]) == i;
        }
    }
    for (int32_t t = 0; t < count; t++) {
        kt_term term = kt_term_of(network, t);
        steps.terms[t] = (kt_term){0, kept};
        for (int32_t i = 0; i < term.count; i++) {
            if (steps.uses[term.labels[i]] > 1 && kt_find_label(term, term.labels[i]) == i) {
                *kept++ = term.labels[i];
                steps.terms[t].count++;
            }
        }
    }
    return steps;
}

/* The larger term keeps its order, and the other's labels go where its first summed one was. */
static kt_term join(const kt_steps *steps, kt_term large, kt_term small, int32_t *room) {
    int32_t count = 0;
    bool inserted = false;
    for (int32_t i = 0; i <= large.count; i++) {
        bool summed = i < large.count && steps->uses[large.labels[i]] == 2 &&
                      kt_find_label(small, large.labels[i]) >= 0;
        if (i < large.count && !summed) {
            room[count++] = large.labels[i];
            continue;
        }
        for (int32_t k = 0; k < small.count && !inserted; k++) {
            if (kt_find_label(large, small.labels[k]) < 0) {
                room[count++] = small.labels[k];
            }
        }
        inserted = true;
    }
    return (kt_term){count, room};
}

void kt_take_step(kt_lane *lane, kt_steps *steps, int32_t a, int32_t b) {
    kt_term left = steps->terms[a];
    kt_term right = steps->terms[b];
    int32_t *room = kt_host_scratch(lane, left.count + right.count, sizeof *room);
    if (room != NULL) {
        bool first = kt_size_of(steps->network, left) >= kt_size_of(steps->network, right);
        steps->terms[steps->count++] =
            join(steps, first ? left : right, first ? right : left, room);
        for (int32_t i = 0; i < left.count; i++) {
            steps->uses[left.labels[i]] -= kt_find_label(right, left.labels[i]) >= 0;
        }
    }
}

double kt_multiplications(const kt_steps *steps, int32_t a, int32_t b) {
    const int64_t *extents = steps->network->extents;
    kt_term right = steps->terms[b];
    double product = (double)kt_size_of(steps->network, steps->terms[a]);
    for (int32_t i = 0; i < right.count; i++) {
        product *= kt_find_label(steps->terms[a], right.labels[i]) < 0
                       ? (double)extents[right.labels[i]]
                       : 1;
    }
    return product;
}

static void refuse_intermediate(kt_lane *lane, const kt_steps *steps, int32_t step,
                                ketla_status status, const char *cause) {
    kt_term term = steps->terms[steps->network->operands + step];
    char list[LISTED_LABELS * 64] = "";
    int length = 0;
    for (int32_t i = 0; i < kt_min(term.count, LISTED_LABELS); i++) {
        length += snprintf(list + length, sizeof list - (size_t)length, "%s%s of extent %" PRId64,
                           i > 0 ? ", " : "", kt_label_name(steps->network, term.labels[i]).text,
                           steps->network->extents[term.labels[i]]);
    }
    kt_fail(lane, status, "the intermediate of step %d, with the labels %s%s, %s", step, list,
            term.count > LISTED_LABELS ? " and more" : "", cause);
}

/* The few entries that the next step sums must be side by side, or it would have to copy them. */
static void gather_summed(kt_lane *lane, const kt_steps *steps, kt_term other, kt_term *term) {
    int32_t *labels = kt_host_scratch(lane, term->count, sizeof *labels);
    int32_t count = 0;
    int32_t first = term->count;
    int32_t last = 0;
    for (int32_t i = 0; i < term->count && labels != NULL; i++) {
        if (steps->uses[term->labels[i]] == 2 && kt_find_label(other, term->labels[i]) >= 0) {
            labels[count++] = term->labels[i];
            first = (int32_t)kt_min(first, i);
            last = i;
        }
    }
    kt_term summed = {count, labels};
    if (count == 0 ||
        kt_size_of(steps->network, summed) > kt_tuning_of(lane)->thin_step_max_inner ||
        last - first < count) {
        return;
    }
    for (int32_t i = 0; i < term->count; i++) {
        if (kt_find_label(summed, term->labels[i]) < 0) {
            labels[count++] = term->labels[i];
        }
    }
    term->labels = labels;
}

kt_steps kt_lay_out_steps(kt_lane *lane, const kt_network *network) {
    kt_steps steps = kt_start_steps(lane, network);
    for (int32_t step = 0; step < network->operands - 1 && kt_ok(lane); step++) {
        const int32_t *pair = network->order + 2 * (int64_t)step;
        for (int k = 0; k < 2; k++) {
            if (pair[k] >= network->operands) {
                gather_summed(lane, &steps, steps.terms[pair[1 - k]], &steps.terms[pair[k]]);
            }
        }
        kt_take_step(lane, &steps, pair[0], pair[1]);
        if (kt_ok(lane) && steps.terms[steps.count - 1].count > KETLA_MAX_MODES) {
            refuse_intermediate(lane, &steps, step, KETLA_ERROR_OVERFLOW, "has more than 64 modes");
        }
    }
    if (kt_ok(lane) && network->operands > 1) {
        steps.terms[steps.count - 1] = kt_term_of(network, network->operands);
    }
    return steps;
}

static int32_t largest_intermediate(const kt_steps *steps, const int64_t *entries) {
    int32_t largest = 0;
    for (int32_t step = 1; step < steps->network->operands - 2; step++) {
        largest = entries[step] > entries[largest] ? step : largest;
    }
    return largest;
}

bool kt_check_intermediates(kt_lane *lane, const kt_steps *steps, const int64_t *entries,
                            int64_t most, ketla_report *report) {
    if (kt_ok(lane) && steps->network->operands > 2) {
        int32_t step = largest_intermediate(steps, entries);
        report->entries = entries[step];
        if (most > 0 && entries[step] > most) {
            char cause[KT_TEXT_SIZE];
            snprintf(cause, sizeof cause,
                     "has %" PRId64 " entries, over the max_entries of %" PRId64, entries[step],
                     most);
            refuse_intermediate(lane, steps, step, KETLA_ERROR_MEMORY, cause);
        }
    }
    return kt_ok(lane);
}

typedef struct place {
    int64_t first, end;
    int32_t term;
} place;

/* Takes the first gap that fits among the places in use, which ascend. */
static int64_t take_place(place *places, int32_t *count, int32_t term, int64_t entries) {
    int64_t first = 0;
    int32_t k = 0;
    for (; k < *count && places[k].first - first < entries; k++) {
        first = places[k].end;
    }
    for (int32_t i = (*count)++; i > k; i--) {
        places[i] = places[i - 1];
    }
    places[k] = (place){first, kt_size_sum(first, entries), term};
    return first;
}

static void leave_places(place *places, int32_t *count, const int32_t *pair) {
    int32_t kept = 0;
    for (int32_t k = 0; k < *count; k++) {
        places[kept] = places[k];
        kept += places[k].term != pair[0] && places[k].term != pair[1];
    }
    *count = kept;
}

/* Writes where each intermediate starts, and returns the entries that they span. */
static int64_t find_places(kt_lane *lane, const kt_network *network, const int64_t *entries,
                           int64_t *firsts) {
    place *places = kt_host_scratch(lane, network->operands, sizeof *places);
    int32_t used = 0;
    int64_t total = 0;
    for (int32_t step = 0; step < network->operands - 2 && kt_ok(lane); step++) {
        int64_t padded = kt_size_product(entries[step] / ALIGNED_ENTRIES + 1, ALIGNED_ENTRIES);
        firsts[step] = take_place(places, &used, network->operands + step, padded);
        total = kt_max(total, kt_size_sum(firsts[step], padded));
        leave_places(places, &used, network->order + 2 * (int64_t)step);
    }
    return total;
}

int64_t kt_span_intermediates(kt_lane *lane, const kt_steps *steps, const int64_t *entries) {
    return find_places(lane, steps->network, entries,
                       kt_host_scratch(lane, steps->network->operands, sizeof(int64_t)));
}

ketla_matrix *kt_place_intermediates(kt_lane *lane, const kt_steps *steps, ketla_dtype dtype,
                                     const int64_t *entries) {
    int32_t count = (int32_t)kt_max(steps->network->operands - 2, 0);
    ketla_matrix *runs = kt_host_scratch(lane, count, sizeof *runs);
    int64_t *firsts = kt_host_scratch(lane, count, sizeof *firsts);
    int64_t total = find_places(lane, steps->network, entries, firsts);
    int64_t bytes = kt_bytes(dtype, total, 1);
    int64_t available = kt_scratch_available(lane, bytes);
    if (kt_ok(lane) && total > 0 && (bytes > available || bytes == INT64_MAX)) {
        char cause[KT_TEXT_SIZE];
        snprintf(cause, sizeof cause,
                 "is too large: with the others it needs %s%" PRId64 " bytes, and %" PRId64
                 " are free",
                 bytes == INT64_MAX ? "more than " : "", bytes, available);
        refuse_intermediate(lane, steps, largest_intermediate(steps, entries), KETLA_ERROR_MEMORY,
                            cause);
    }
    ketla_matrix all = kt_scratch(lane, dtype, total, 1);
    for (int32_t step = 0; step < count && kt_ok(lane); step++) {
        runs[step] = kt_rows(all, firsts[step], entries[step]);
    }
    return runs;
}
