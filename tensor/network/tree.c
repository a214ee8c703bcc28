#include "tensor/network/tree.h"

#include <stdlib.h>
#include <string.h>

/* A label on more terms is a batch that says nothing of their order, and gets no links. */
enum { MOST_LINKED_USES = 64 };

static void add_end(kt_graph *graph, int32_t end, int32_t operand) {
    graph->holders[end] = operand;
    graph->next[end] = graph->first[operand];
    graph->first[operand] = end;
}

kt_graph kt_make_graph(kt_lane *lane, const kt_network *network, const kt_cost_model *model) {
    int64_t most_links = network->starts[network->operands];
    kt_graph graph = {.model = model,
                      .steps = kt_start_steps(lane, network),
                      .operands = network->operands,
                      .labels = kt_host_scratch(lane, most_links, sizeof(int32_t)),
                      .holders = kt_host_scratch(lane, 2 * most_links, sizeof(int32_t)),
                      .first = kt_host_scratch(lane, network->operands, sizeof(int32_t)),
                      .next = kt_host_scratch(lane, 2 * most_links, sizeof(int32_t))};
    int32_t *latest = kt_host_scratch(lane, network->label_count, sizeof *latest);
    if (!kt_ok(lane)) {
        return graph;
    }
    memset(latest, -1, (size_t)network->label_count * sizeof *latest);
    for (int32_t t = 0; t < network->operands; t++) {
        kt_term term = graph.steps.terms[t];
        graph.first[t] = -1;
        for (int32_t i = 0; i < term.count; i++) {
            int32_t label = term.labels[i];
            if (latest[label] >= 0 && graph.steps.uses[label] <= MOST_LINKED_USES) {
                add_end(&graph, 2 * graph.links, latest[label]);
                add_end(&graph, 2 * graph.links + 1, t);
                graph.labels[graph.links++] = label;
            }
            latest[label] = t;
        }
    }
    return graph;
}

kt_tree kt_new_tree(kt_lane *lane, const kt_graph *graph) {
    int64_t nodes = 2 * (int64_t)graph->operands;
    int64_t label_count = graph->steps.network->label_count;
    int64_t room = kt_min(label_count, KETLA_MAX_MODES);
    kt_tree tree = {.graph = graph,
                    .nodes = kt_host_scratch(lane, nodes, sizeof(kt_node)),
                    .uses = kt_host_scratch(lane, label_count, sizeof(int32_t)),
                    .marks = kt_host_scratch(lane, label_count, sizeof(bool)),
                    .joined = kt_host_scratch(lane, nodes, sizeof(bool)),
                    .holders = kt_host_scratch(lane, 2 * (int64_t)graph->links, sizeof(int32_t)),
                    .first = kt_host_scratch(lane, nodes, sizeof(int32_t)),
                    .next = kt_host_scratch(lane, 2 * (int64_t)graph->links, sizeof(int32_t))};
    int32_t *labels = kt_host_scratch(lane, graph->operands * room, sizeof *labels);
    if (!kt_ok(lane)) {
        return tree;
    }
    memset(tree.marks, 0, (size_t)label_count * sizeof *tree.marks);
    for (int32_t t = 0; t < graph->operands; t++) {
        int32_t *own = (int32_t *)(uintptr_t)graph->steps.terms[t].labels;
        tree.nodes[t] = (kt_node){graph->model->operands[t], 0, {-1, -1}, own};
        tree.nodes[graph->operands + t].labels = labels + t * room;
    }
    return tree;
}

void kt_clear_tree(kt_tree *tree) {
    const kt_graph *graph = tree->graph;
    tree->count = graph->operands;
    memcpy(tree->uses, graph->steps.uses,
           (size_t)graph->steps.network->label_count * sizeof *tree->uses);
    memset(tree->joined, 0, 2 * (size_t)graph->operands * sizeof *tree->joined);
    memcpy(tree->holders, graph->holders, 2 * (size_t)graph->links * sizeof *tree->holders);
    memcpy(tree->first, graph->first, (size_t)graph->operands * sizeof *tree->first);
    memcpy(tree->next, graph->next, 2 * (size_t)graph->links * sizeof *tree->next);
}

static void mark_labels(const kt_tree *tree, kt_term term, bool mark) {
    for (int32_t i = 0; i < term.count; i++) {
        tree->marks[term.labels[i]] = mark;
    }
}

static void add_label(const kt_cost_model *model, kt_node *node, int32_t label) {
    if (node->bulk.modes < KETLA_MAX_MODES) {
        node->labels[node->bulk.modes] = label;
    }
    kt_add_labels(&node->bulk, &model->labels[label]);
}

const kt_node *kt_try_join(const kt_tree *tree, int32_t a, int32_t b) {
    const kt_cost_model *model = tree->graph->model;
    kt_term left = kt_node_term(&tree->nodes[a]);
    kt_term right = kt_node_term(&tree->nodes[b]);
    kt_node c = {kt_scalar_bulk(), 0, {a, b}, tree->nodes[tree->count].labels};
    double summed = 1;
    mark_labels(tree, right, true);
    for (int32_t i = 0; i < left.count; i++) {
        int32_t label = left.labels[i];
        if (tree->marks[label] && tree->uses[label] == 2) {
            summed = kt_capped(summed * model->labels[label].volume);
        } else {
            add_label(model, &c, label);
        }
        tree->marks[label] = false;
    }
    for (int32_t i = 0; i < right.count; i++) {
        if (tree->marks[right.labels[i]]) {
            add_label(model, &c, right.labels[i]);
        }
        tree->marks[right.labels[i]] = false;
    }
    const kt_bulk *x = &tree->nodes[a].bulk;
    const kt_bulk *y = &tree->nodes[b].bulk;
    kt_estimate_fill(x, y, summed, &c.bulk);
    c.cost = kt_step_cost(model, x, y, &c.bulk, kt_estimate_products(x, y, summed, &c.bulk));
    c.cost += tree->count < 2 * tree->graph->operands - 2 ? kt_penalty(model, &c.bulk) : 0;
    tree->nodes[tree->count] = c;
    return &tree->nodes[tree->count];
}

/* Hands the ends of one part's links to the newest node, but for those that lead to the other. A
 * node with too many modes gets none, since its tree is lost and should end quickly. */
static void hand_over_ends(kt_tree *tree, int32_t part, int32_t other) {
    bool lost = tree->nodes[tree->count].bulk.modes > KETLA_MAX_MODES;
    int32_t next = -1;
    for (int32_t end = tree->first[part]; end >= 0; end = next) {
        next = tree->next[end];
        if (lost || tree->holders[end] < 0 || tree->holders[end ^ 1] == other) {
            tree->holders[end] = tree->holders[end ^ 1] = -1;
        } else {
            tree->holders[end] = tree->count;
            tree->next[end] = tree->first[tree->count];
            tree->first[tree->count] = end;
        }
    }
    tree->joined[part] = true;
}

int32_t kt_join_nodes(kt_tree *tree, int32_t a, int32_t b) {
    kt_term left = kt_node_term(&tree->nodes[a]);
    kt_term right = kt_node_term(&tree->nodes[b]);
    kt_try_join(tree, a, b);
    mark_labels(tree, right, true);
    for (int32_t i = 0; i < left.count; i++) {
        tree->uses[left.labels[i]] -= tree->marks[left.labels[i]];
    }
    mark_labels(tree, right, false);
    tree->first[tree->count] = -1;
    hand_over_ends(tree, a, b);
    hand_over_ends(tree, b, a);
    return tree->count++;
}

static int by_key(const void *x, const void *y) {
    const kt_ranked *left = x;
    const kt_ranked *right = y;
    return left->key != right->key ? (left->key > right->key) - (left->key < right->key)
                                   : left->number - right->number;
}

void kt_sort_ranked(kt_ranked *items, int32_t count) {
    qsort(items, (size_t)count, sizeof *items, by_key);
}

void kt_join_the_rest(kt_lane *lane, kt_tree *tree) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_ranked *rest = kt_host_scratch(lane, tree->graph->operands, sizeof *rest);
    if (rest == NULL) {
        return;
    }
    int32_t count = 0;
    for (int32_t t = 0; t < tree->count; t++) {
        if (!tree->joined[t]) {
            rest[count++] = (kt_ranked){kt_node_entries(&tree->nodes[t]), t};
        }
    }
    kt_sort_ranked(rest, count);
    for (int32_t k = 1; k < count; k++) {
        rest[k].number = kt_join_nodes(tree, rest[k - 1].number, rest[k].number);
    }
    kt_scratch_release(lane, mark);
}

double kt_tree_cost(const kt_tree *tree) {
    double cost = 0;
    for (int32_t t = tree->graph->operands; t < tree->count; t++) {
        cost += tree->nodes[t].cost;
    }
    return cost;
}

/* Lists the steps backwards from the last, and the part with more steps after the other. */
static void list_backwards(const kt_tree *tree, const int32_t *sizes, int32_t *pending,
                           int32_t *steps) {
    int32_t operands = tree->graph->operands;
    int32_t count = 0;
    pending[count++] = tree->count - 1;
    for (int32_t k = operands - 2; k >= 0; k--) {
        steps[k] = pending[--count];
        const int32_t *parts = tree->nodes[steps[k]].parts;
        int larger = sizes[parts[1]] > sizes[parts[0]];
        for (int i = 0; i < 2; i++) {
            pending[count] = parts[larger ^ i];
            count += pending[count] >= operands;
        }
    }
}

/* The part with more steps goes first, so that few intermediates wait at any time. */
int32_t *kt_list_steps(kt_lane *lane, const kt_tree *tree) {
    int32_t operands = tree->graph->operands;
    int32_t *steps = kt_host_scratch(lane, operands, sizeof *steps);
    int32_t *pending = kt_host_scratch(lane, operands, sizeof *pending);
    int32_t *sizes = kt_host_scratch(lane, tree->count, sizeof *sizes);
    if (!kt_ok(lane)) {
        return NULL;
    }
    memset(sizes, 0, (size_t)tree->count * sizeof *sizes);
    list_backwards(tree, sizes, pending, steps);
    for (int32_t k = 0; k < operands - 1; k++) {
        const int32_t *parts = tree->nodes[steps[k]].parts;
        sizes[steps[k]] = 1 + sizes[parts[0]] + sizes[parts[1]];
    }
    list_backwards(tree, sizes, pending, steps);
    return steps;
}

void kt_submit_draft(kt_lane *lane, kt_contest *contest) {
    kt_join_the_rest(lane, &contest->draft);
    double cost = kt_tree_cost(&contest->draft);
    if (cost < contest->least) {
        *contest = (kt_contest){contest->draft, contest->best, cost};
    }
}
