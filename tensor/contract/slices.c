/* A contraction is linear in each label. So it is the sum, over a grid of ranges of some labels, of
 * the same network on windows of its tensors. */
#include "tensor/contract/slices.h"

#include "tensor/contract/evaluate.h"

/* The slices of summed labels are added one after another, and single precision keeps its accuracy
 * only for a few. */
enum { MOST_SLICES = 4096, MOST_SINGLE_TERMS = 64 };

/* The slices of a label of the output write apart, and do not each pass over the whole output. */
enum { OUTPUT_MERIT = 8 };

static bool is_kept(const kt_network *network, int32_t label) {
    return kt_find_label(kt_term_of(network, network->operands), label) >= 0;
}

/* Returns the best label to cut among those of the largest term, or -1. */
static int32_t choose_label(const kt_steps *steps) {
    const kt_network *network = steps->network;
    kt_term largest = kt_term_of(network, network->operands);
    for (int32_t t = 0; t < steps->count; t++) {
        kt_term term = t < network->operands ? kt_term_of(network, t) : steps->terms[t];
        largest = kt_size_of(network, term) > kt_size_of(network, largest) ? term : largest;
    }
    int32_t best = -1;
    double most = 0;
    for (int32_t i = 0; i < largest.count; i++) {
        int32_t label = largest.labels[i];
        double merit =
            (double)(network->extents[label] - 1) * (is_kept(network, label) ? OUTPUT_MERIT : 1);
        best = merit > most ? label : best;
        most = merit > most ? merit : most;
    }
    return best;
}

static int64_t ranges_of(const kt_network *whole, const int64_t *widths, int32_t label) {
    return (whole->extents[label] - 1) / widths[label] + 1;
}

/* Halves labels of the slice until it fits. Returns the number of slices, or 0 if too many. */
static int64_t narrow(kt_lane *lane, const kt_network *whole, const kt_network *slice,
                      ketla_dtype dtype, int64_t room) {
    int64_t counts[2] = {1, 1}; /* along the summed labels, and along the kept ones */
    int64_t most_terms = kt_is_single(dtype) ? MOST_SINGLE_TERMS : MOST_SLICES;
    while (kt_ok(lane) && counts[0] <= most_terms && counts[0] * counts[1] <= MOST_SLICES) {
        kt_mark mark = kt_scratch_mark(lane);
        kt_steps steps = kt_lay_out_steps(lane, slice);
        bool fits = kt_most_scratch(lane, &steps, dtype) <= room;
        int32_t label = kt_ok(lane) && !fits ? choose_label(&steps) : -1;
        kt_scratch_release(lane, mark);
        if (label < 0) {
            return fits && kt_ok(lane) ? counts[0] * counts[1] : 0;
        }
        int64_t *count = &counts[is_kept(whole, label)];
        *count /= ranges_of(whole, slice->extents, label);
        slice->extents[label] = (slice->extents[label] + 1) / 2;
        *count *= ranges_of(whole, slice->extents, label);
    }
    return 0;
}

static ketla_tensor window_of(kt_lane *lane, const kt_network *slice, const int64_t *firsts,
                              int32_t number, ketla_tensor a) {
    kt_term term = kt_term_of(slice, number);
    for (int32_t i = 0; i < term.count; i++) {
        a.data = kt_element(a.dtype, a.data, firsts[term.labels[i]] * a.strides[i]);
    }
    a.shape = kt_shape_of(lane, slice, term);
    return a;
}

static void add_slice(kt_lane *lane, const kt_dense_call *call, const int64_t *widths,
                      int64_t number, ketla_report *report) {
    const kt_network *whole = call->network;
    kt_network slice = *whole;
    slice.extents = kt_host_scratch(lane, whole->label_count, sizeof *slice.extents);
    int64_t *firsts = kt_host_scratch(lane, whole->label_count, sizeof *firsts);
    ketla_tensor *windows = kt_host_scratch(lane, whole->operands + 1, sizeof *windows);
    if (!kt_ok(lane)) {
        return;
    }
    kt_dense_call part = {&slice, call->alpha, windows, call->beta, windows + whole->operands};
    for (int32_t label = 0; label < whole->label_count; label++) {
        firsts[label] = number % ranges_of(whole, widths, label) * widths[label];
        number /= ranges_of(whole, widths, label);
        slice.extents[label] = kt_min(widths[label], whole->extents[label] - firsts[label]);
        part.beta = firsts[label] > 0 && !is_kept(whole, label) ? ketla_real(1) : part.beta;
    }
    for (int32_t t = 0; t <= whole->operands; t++) {
        windows[t] =
            window_of(lane, &slice, firsts, t, t < whole->operands ? call->tensors[t] : *call->c);
    }
    int64_t largest = report->entries;
    kt_steps steps = kt_dense_steps(lane, &slice, 0, report);
    kt_evaluate(lane, &steps, kt_dense_intermediates(lane, &steps, call->c->dtype), &part);
    report->entries = kt_max(report->entries, largest);
}

bool kt_evaluate_in_slices(kt_lane *lane, const kt_dense_call *call, int64_t room,
                           ketla_report *report) {
    const kt_network *whole = call->network;
    kt_network slice = *whole;
    slice.extents = kt_host_scratch(lane, whole->label_count, sizeof *slice.extents);
    for (int32_t label = 0; label < whole->label_count; label++) {
        if (slice.extents == NULL || whole->extents[label] == 0) {
            return false;
        }
        slice.extents[label] = whole->extents[label];
    }
    int64_t slices = narrow(lane, whole, &slice, call->c->dtype, room);
    if (slices > 0) {
        report->products = report->entries = 0;
    }
    for (int64_t number = 0; number < slices && kt_ok(lane); number++) {
        kt_mark mark = kt_scratch_mark(lane);
        add_slice(lane, call, slice.extents, number, report);
        kt_scratch_release(lane, mark);
    }
    return slices > 0;
}
