/* Improves a tree piece by piece. A piece is a step with a few of those that lead to it, and is
 * replaced by the best order of the terms that enter it. This is the subtree reconfiguration of
 * Huang and others, "Classical simulation of quantum supremacy circuits" (2020). */
#include <string.h>

#include "tensor/network/subsets.h"
#include "tensor/network/tree.h"

enum { PIECE_TERMS = 8, MOST_PASSES = 8 };

/* A pass that saves less than this part of the cost is the last. It skips the pieces that cost less
 * than this part of an average step. */
static const double least_gain = 0.01;

typedef struct piece {
    int32_t steps[PIECE_TERMS - 1]; /* from the last backwards */
    int32_t leaves[PIECE_TERMS];
    int32_t count; /* of the leaves */
    double cost;
} piece;

/* Grows a piece from its last step, always by the dearest step that enters it. */
static piece find_piece(const kt_tree *tree, int32_t last) {
    piece self = {.leaves = {last}, .count = 1};
    while (self.count < PIECE_TERMS) {
        int32_t *dearest = NULL;
        for (int32_t *leaf = self.leaves; leaf < self.leaves + self.count; leaf++) {
            if (*leaf >= tree->graph->operands &&
                (dearest == NULL || tree->nodes[*leaf].cost > tree->nodes[*dearest].cost)) {
                dearest = leaf;
            }
        }
        if (dearest == NULL) {
            break;
        }
        const kt_node *node = &tree->nodes[*dearest];
        self.steps[self.count - 1] = *dearest;
        self.cost += node->cost;
        *dearest = node->parts[0];
        self.leaves[self.count++] = node->parts[1];
    }
    return self;
}

/* Writes the labels that a set of the piece's leaves shares with the others or with its result. */
static void write_labels(const kt_tree *tree, const kt_term *terms, int32_t count, uint32_t set,
                         kt_node *node) {
    int32_t written = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t t = 0; t <= count; t++) {
            bool inside = (set >> t & 1U) != 0;
            for (int32_t i = 0; i < terms[t].count && inside == (pass == 0); i++) {
                int32_t label = terms[t].labels[i];
                if (!inside && tree->marks[label] && written < KETLA_MAX_MODES) {
                    node->labels[written++] = label;
                }
                tree->marks[label] = inside;
            }
        }
    }
    for (int32_t t = 0; t < count; t++) {
        for (int32_t i = 0; i < terms[t].count; i++) {
            tree->marks[terms[t].labels[i]] = false;
        }
    }
}

/* Rebuilds a set's steps in the nodes of the old ones, and returns its node. */
static int32_t rebuild(kt_tree *tree, const kt_subsets *subsets, const piece *old,
                       const kt_term *terms, uint32_t set, int32_t *used) {
    if ((set & (set - 1)) == 0) {
        return old->leaves[__builtin_ctz(set)];
    }
    const kt_subset *own = &subsets->sets[set];
    int32_t number = old->steps[(*used)++];
    kt_node *node = &tree->nodes[number];
    node->cost = kt_last_step_cost(subsets, set);
    if (set != subsets->all) {
        node->bulk = own->bulk;
        write_labels(tree, terms, old->count, set, node);
    } else if (number != tree->count - 1) {
        node->cost += kt_penalty(subsets->model, &node->bulk);
    }
    node->parts[0] = rebuild(tree, subsets, old, terms, own->part, used);
    node->parts[1] = rebuild(tree, subsets, old, terms, set ^ own->part, used);
    return number;
}

/* Returns whether it found a cheaper order. */
static bool improve_piece(kt_tree *tree, kt_subsets *subsets, const piece *old) {
    kt_term terms[PIECE_TERMS + 1];
    kt_bulk bulks[PIECE_TERMS];
    const kt_node *last = &tree->nodes[old->steps[0]];
    bool listed = last->bulk.modes <= KETLA_MAX_MODES;
    for (int32_t t = 0; t < old->count; t++) {
        terms[t] = kt_node_term(&tree->nodes[old->leaves[t]]);
        bulks[t] = tree->nodes[old->leaves[t]].bulk;
        listed = listed && bulks[t].modes <= KETLA_MAX_MODES;
    }
    terms[old->count] = kt_node_term(last);
    /* The last step's penalty stays whatever the order is. */
    double fixed = old->steps[0] != tree->count - 1 ? kt_penalty(subsets->model, &last->bulk) : 0;
    double enough = old->cost * (1 - 1e-6) - fixed;
    if (!listed || enough <= 0) {
        return false;
    }
    kt_measure_subsets(subsets, old->count, terms, bulks);
    if (kt_split_subsets(subsets, enough) >= enough) {
        return false;
    }
    rebuild(tree, subsets, old, terms, subsets->all, &(int32_t){0});
    return true;
}

/* `changed` has, by node, the last pass that changed its step. A piece that has not changed since
 * the pass before this one has been tried as it is. */
static void refine_once(kt_lane *lane, kt_tree *tree, kt_subsets *subsets, int8_t pass,
                        int8_t *changed) {
    kt_mark mark = kt_scratch_mark(lane);
    const int32_t *steps = kt_list_steps(lane, tree);
    int32_t count = tree->graph->operands - 1;
    double total = kt_tree_cost(tree);
    double negligible = total < KT_LEAST_PENALTY ? least_gain * total / count : 0;
    for (int32_t k = 0; k < count && steps != NULL; k++) {
        piece old = find_piece(tree, steps[k]);
        bool fresh = false;
        for (int32_t i = 0; i < old.count - 1; i++) {
            fresh = fresh || changed[old.steps[i]] >= pass - 1;
        }
        if (fresh && old.count > 2 && old.cost > negligible && improve_piece(tree, subsets, &old)) {
            for (int32_t i = 0; i < old.count - 1; i++) {
                changed[old.steps[i]] = pass;
            }
        }
    }
    kt_scratch_release(lane, mark);
}

void kt_refine_tree(kt_lane *lane, kt_tree *tree) {
    const kt_graph *graph = tree->graph;
    kt_subsets subsets = kt_new_subsets(lane, graph->steps.network, graph->model, PIECE_TERMS);
    int8_t *changed = kt_host_scratch(lane, tree->count, sizeof *changed);
    if (!kt_ok(lane)) {
        return;
    }
    memset(changed, 0, (size_t)tree->count * sizeof *changed);
    /* A tree with too many modes has lost some of its labels, and is left as it is. */
    double before = KT_MODES_PENALTY;
    for (int8_t pass = 1; pass <= MOST_PASSES && kt_tree_cost(tree) < (1 - least_gain) * before;
         pass++) {
        before = kt_tree_cost(tree);
        refine_once(lane, tree, &subsets, pass, changed);
    }
}
