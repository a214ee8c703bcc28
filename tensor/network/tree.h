/* The search for the order of a long network builds trees of steps, two terms at a time. */
#ifndef KETLA_TENSOR_NETWORK_TREE_H
#define KETLA_TENSOR_NETWORK_TREE_H

#include "tensor/network/cost.h"
#include "tensor/network/steps.h"

/* A link joins two operands that share a label; a label on more operands gives a path of links.
 * Link k has the ends 2k and 2k + 1. */
typedef struct kt_graph {
    const kt_cost_model *model;
    kt_steps steps; /* with the operands' terms alone */
    int32_t operands, links;
    int32_t *labels;  /* by link */
    int32_t *holders; /* by end: its operand */
    int32_t *first;   /* by operand: the first of its ends, or -1 */
    int32_t *next;    /* by end: the next of its operand's, or -1 */
} kt_graph;

kt_graph kt_make_graph(kt_lane *lane, const kt_network *network, const kt_cost_model *model);

/* A node is an operand, or the result of a step. One with too many modes lists only the first. */
typedef struct kt_node {
    kt_bulk bulk;
    double cost; /* of its own step, with its penalty */
    int32_t parts[2];
    int32_t *labels;
} kt_node;

/* The last three arrays are the graph's, for the nodes that have yet to be joined. Both ends of a
 * link within one node have the holder -1. */
typedef struct kt_tree {
    const kt_graph *graph;
    kt_node *nodes;
    int32_t count;
    int32_t *uses; /* as kt_steps has them */
    bool *marks;   /* by label; all false between calls */
    bool *joined;  /* by node */
    int32_t *holders, *first, *next;
} kt_tree;

static inline kt_term kt_node_term(const kt_node *node) {
    return (kt_term){(int32_t)kt_min(node->bulk.modes, KETLA_MAX_MODES), node->labels};
}

static inline double kt_node_entries(const kt_node *node) {
    return node->bulk.volume * node->bulk.fill;
}

/* Takes host scratch for a tree, which kt_clear_tree() leaves with its operands alone. */
kt_tree kt_new_tree(kt_lane *lane, const kt_graph *graph);
void kt_clear_tree(kt_tree *tree);

/* Returns the node that joining two others would give. It lasts until the tree's next call. */
const kt_node *kt_try_join(const kt_tree *tree, int32_t a, int32_t b);

/* Returns the new node's number. */
int32_t kt_join_nodes(kt_tree *tree, int32_t a, int32_t b);

/* Completes the tree, by joining the nodes that are left from the smallest up. */
void kt_join_the_rest(kt_lane *lane, kt_tree *tree);

double kt_tree_cost(const kt_tree *tree);

/* Returns a complete tree's steps in host scratch, each after those of its parts. */
int32_t *kt_list_steps(kt_lane *lane, const kt_tree *tree);

/* An item is sorted by its key, and then by its number. */
typedef struct kt_ranked {
    double key;
    int32_t number;
} kt_ranked;

void kt_sort_ranked(kt_ranked *items, int32_t count);

/* The cheapest complete tree so far, and the one that is being built. */
typedef struct kt_contest {
    kt_tree best, draft;
    double least;
} kt_contest;

/* Completes the draft, and keeps it if it is the cheapest. */
void kt_submit_draft(kt_lane *lane, kt_contest *contest);

/* Each of these submits a few drafts. They are in greedy.c and sweep.c. */
void kt_draft_greedily(kt_lane *lane, kt_contest *contest);
void kt_draft_sweeps(kt_lane *lane, kt_contest *contest);

/* Makes a complete tree cheaper. It is in refine.c. */
void kt_refine_tree(kt_lane *lane, kt_tree *tree);

#endif
