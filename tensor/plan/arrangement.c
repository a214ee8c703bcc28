#include "tensor/plan/arrangement.h"

#include <math.h>

/* Returns the mean extent of a label's sectors. */
static double width_of(const kt_wire *wires, int32_t label) {
    return (double)wires[label].length / (double)kt_max(wires[label].sectors, 1);
}

/* Returns the label that is the fastest in memory, or -1. */
static int32_t fastest_label(const kt_wire *wires, const kt_pattern *pattern) {
    int32_t mode = pattern->modes - 1;
    while (mode > 0 && width_of(wires, pattern->labels[mode]) <= 1) {
        mode--;
    }
    return mode >= 0 ? pattern->labels[mode] : -1;
}

/* Scaled moves run along rows, which should be long. So a much wider mode becomes the faster. */
static void put_widest_last(const kt_wire *wires, const kt_pattern *pattern, kt_choice *modes) {
    for (int32_t i = 1; i < modes->count; i++) {
        int32_t earlier = modes->of[i - 1];
        if (width_of(wires, pattern->labels[earlier]) >
            2 * width_of(wires, pattern->labels[modes->of[i]])) {
            modes->of[i - 1] = modes->of[i];
            modes->of[i] = earlier;
        }
    }
}

/* Returns how well a term's free modes would serve as the columns, which are adjacent in the
 * result. They should be long, come from a term that is packed in each run, and have the output's
 * fastest mode. In the last step, only that counts. */
static double merit_as_columns(const kt_recipe *recipe, const kt_product_facts *facts, int side) {
    const kt_pattern *term = facts->terms[side];
    double merit = 0;
    for (int32_t i = 0; i < term->modes; i++) {
        if (kt_mode_of(facts->terms[!side], term->labels[i]) < 0) {
            merit = fmax(merit, width_of(recipe->wires, term->labels[i]));
        }
    }
    if (kt_mode_of(term, fastest_label(recipe->wires, &recipe->output.pattern)) >= 0) {
        merit = facts->is_last ? (double)INFINITY : 2 * merit;
    }
    return facts->packed_once[side] ? merit : 4 * merit;
}

kt_pair kt_arrange_product(const kt_recipe *recipe, const kt_product_facts *facts) {
    int first = merit_as_columns(recipe, facts, 0) > merit_as_columns(recipe, facts, 1);
    double packed[2]; /* in each run, as if the terms were dense */
    for (int side = 0; side < 2; side++) {
        packed[side] = !facts->packed_once[side];
        for (int32_t i = 0; i < facts->terms[side]->modes; i++) {
            packed[side] *= (double)recipe->wires[facts->terms[side]->labels[i]].length;
        }
    }
    kt_pair pair =
        kt_pair_terms(facts->terms[first], facts->terms[!first], packed[!first] > packed[first]);
    for (int side = 0; side < 2 && facts->feeds_moves; side++) {
        put_widest_last(recipe->wires, pair.terms[side], &pair.free[side]);
    }
    return pair;
}

bool kt_is_row_major(const kt_wire *wires, const kt_pair *pair, int side) {
    bool inner_is_fastest =
        kt_mode_of(pair->terms[!side], fastest_label(wires, pair->terms[side])) >= 0;
    return inner_is_fastest == (side == 0);
}
