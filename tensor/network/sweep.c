/* A sweep gives each operand a height, which is its distance from a root, and sums the links from
 * the highest down. So it eats a chain or a ladder from one end, and a tree from its leaves. After
 * each step, the result also absorbs those neighbours that do not make it larger. */
#include <string.h>

#include "tensor/network/tree.h"

enum { MOST_GUIDING_USES = 8, SMOOTHING_PASSES = 24 };

typedef struct sweep {
    const kt_graph *graph;
    bool *guides;           /* by link: whether distances are measured along it */
    int32_t *seeds, *queue; /* of operands */
    double *heights, *spare;
    kt_ranked *ranks; /* of links */
} sweep;

/* Searches breadth first from each seed that is still unreached, starting with `root` if that is an
 * operand. The next seeds are the operands from the last reached back, which puts each connected
 * part's farthest first. */
static void measure_heights(const sweep *self, int32_t root) {
    const kt_graph *graph = self->graph;
    int32_t count = 0;
    for (int32_t t = 0; t < graph->operands; t++) {
        self->heights[t] = -1;
    }
    for (int32_t k = root >= 0 ? -1 : 0, done = 0; k < graph->operands; k++) {
        int32_t seed = k >= 0 ? self->seeds[k] : root;
        if (self->heights[seed] < 0) {
            self->heights[seed] = 0;
            self->queue[count++] = seed;
        }
        for (; done < count; done++) {
            int32_t t = self->queue[done];
            for (int32_t end = graph->first[t]; end >= 0; end = graph->next[end]) {
                int32_t other = graph->holders[end ^ 1];
                if (self->guides[end / 2] && self->heights[other] < 0) {
                    self->heights[other] = self->heights[t] + 1;
                    self->queue[count++] = other;
                }
            }
        }
    }
    for (int32_t k = 0; k < count; k++) {
        self->seeds[k] = self->queue[count - 1 - k];
    }
}

/* Equal distances from a ladder's corner lie on diagonals, which cut many more links than its
 * columns do. Averaging over neighbours straightens them. */
static void smooth_heights(const sweep *self) {
    const kt_graph *graph = self->graph;
    for (int pass = 0; pass < SMOOTHING_PASSES; pass++) {
        memcpy(self->spare, self->heights, (size_t)graph->operands * sizeof *self->spare);
        for (int32_t t = 0; t < graph->operands; t++) {
            double sum = self->spare[t];
            int32_t count = 1;
            for (int32_t end = graph->first[t]; end >= 0; end = graph->next[end]) {
                sum += self->guides[end / 2] ? self->spare[graph->holders[end ^ 1]] : 0;
                count += self->guides[end / 2];
            }
            self->heights[t] = self->spare[t] > 0 ? sum / count : 0;
        }
    }
}

/* Returns the neighbour that leaves a node the smallest, or -1 if each makes it larger. */
static int32_t find_shrinking(const kt_tree *tree, int32_t node) {
    int32_t best = -1;
    double least = kt_node_entries(&tree->nodes[node]);
    for (int32_t end = tree->first[node]; end >= 0; end = tree->next[end]) {
        const kt_node *result = kt_try_join(tree, node, tree->holders[end ^ 1]);
        if (kt_node_entries(result) <= least && result->bulk.modes <= KETLA_MAX_MODES) {
            least = kt_node_entries(result);
            best = tree->holders[end ^ 1];
        }
    }
    return best;
}

static void rank_links(const sweep *self) {
    const kt_graph *graph = self->graph;
    for (int32_t link = 0; link < graph->links; link++) {
        const int32_t *pair = graph->holders + 2 * (int64_t)link;
        double x = self->heights[pair[0]];
        double y = self->heights[pair[1]];
        /* The lower end decides, and the higher breaks ties. */
        double height = fmin(x, y) + fabs(x - y) / 1024;
        self->ranks[link] = (kt_ranked){self->guides[link] ? -height : 1, link};
    }
    kt_sort_ranked(self->ranks, graph->links);
}

static void draft_sweep(kt_lane *lane, const sweep *self, bool absorbs, kt_contest *contest) {
    kt_tree *tree = &contest->draft;
    double cost = 0;
    kt_clear_tree(tree);
    for (int32_t k = 0; k < self->graph->links && cost < contest->least; k++) {
        const int32_t *pair = tree->holders + 2 * (int64_t)self->ranks[k].number;
        for (int32_t node = pair[0], other = pair[1]; other >= 0;) {
            node = kt_join_nodes(tree, node, other);
            cost += tree->nodes[node].cost;
            other = absorbs ? find_shrinking(tree, node) : -1;
        }
    }
    if (cost < contest->least) {
        kt_submit_draft(lane, contest);
    }
}

/* Returns the operand with the most of the output's volume, or -1 if none has any. */
static int32_t find_outlet(const kt_graph *graph) {
    const kt_network *network = graph->steps.network;
    kt_term output = kt_term_of(network, network->operands);
    int32_t outlet = -1;
    double most = 1;
    for (int32_t t = 0; t < graph->operands; t++) {
        kt_term term = graph->steps.terms[t];
        double volume = 1;
        for (int32_t i = 0; i < term.count; i++) {
            int32_t label = term.labels[i];
            bool own = graph->steps.uses[label] == 2 && kt_find_label(output, label) >= 0;
            volume *= own ? graph->model->labels[label].volume : 1;
        }
        outlet = volume > most ? t : outlet;
        most = fmax(most, volume);
    }
    return outlet;
}

/* The roots are the network's two far ends, and the place where its open labels are. */
static void draft_from_each_root(kt_lane *lane, const sweep *self, kt_contest *contest) {
    const int32_t roots[] = {-1, -1, find_outlet(self->graph)};
    measure_heights(self, -1);
    for (int i = 0; i < (roots[2] >= 0 ? 3 : 2); i++) {
        measure_heights(self, roots[i]);
        for (int smooth = 0; smooth < 2 && kt_ok(lane); smooth++) {
            if (smooth == 1) {
                smooth_heights(self);
            }
            rank_links(self);
            draft_sweep(lane, self, true, contest);
            draft_sweep(lane, self, false, contest);
        }
    }
}

static int32_t find_class(int32_t *classes, int32_t link) {
    while (classes[link] != link) {
        link = classes[link] = classes[classes[link]];
    }
    return link;
}

static void unite(int32_t *classes, int32_t x, int32_t y) {
    classes[find_class(classes, x)] = find_class(classes, y);
}

/* A path is two links from `start`, which are named by the ends that they leave from. */
typedef struct path {
    int32_t start, ends[2];
} path;

/* Unites the opposite links of each square with this corner, and the links that run side by side.
 */
static void unite_parallels(const sweep *self, int32_t corner, path *paths, int32_t *classes) {
    const kt_graph *graph = self->graph;
    for (int32_t x = graph->first[corner]; x >= 0; x = graph->next[x]) {
        int32_t middle = graph->holders[x ^ 1];
        for (int32_t y = graph->first[middle]; y >= 0 && self->guides[x / 2]; y = graph->next[y]) {
            path *known = &paths[graph->holders[y ^ 1]];
            if (!self->guides[y / 2]) {
                continue;
            }
            if (known == &paths[corner]) {
                unite(classes, x / 2, y / 2);
            } else if (known->start != corner) {
                *known = (path){corner, {x, y}};
            } else if (graph->holders[known->ends[1]] != middle) {
                unite(classes, x / 2, known->ends[1] / 2);
                unite(classes, y / 2, known->ends[0] / 2);
            }
        }
    }
}

/* A sweep round a ring carries one cut all the way, so that should be the thinnest. The straight
 * cuts of a ladder are its classes of parallel links. This takes the thinnest from the guides. */
static void open_thinnest_cut(kt_lane *lane, const sweep *self) {
    const kt_graph *graph = self->graph;
    int32_t *classes = kt_host_scratch(lane, graph->links, sizeof *classes);
    double *volumes = kt_host_scratch(lane, graph->links, sizeof *volumes);
    path *paths = kt_host_scratch(lane, graph->operands, sizeof *paths);
    if (!kt_ok(lane)) {
        return;
    }
    memset(paths, -1, (size_t)graph->operands * sizeof *paths);
    for (int32_t link = 0; link < graph->links; link++) {
        classes[link] = link;
        volumes[link] = 1;
    }
    for (int32_t t = 0; t < graph->operands; t++) {
        unite_parallels(self, t, paths, classes);
    }
    for (int32_t link = 0; link < graph->links; link++) {
        volumes[find_class(classes, link)] *= graph->model->labels[graph->labels[link]].volume;
    }
    int32_t thinnest = -1;
    for (int32_t link = 0; link < graph->links; link++) {
        if (self->guides[link] && classes[link] == link &&
            (thinnest < 0 || volumes[link] < volumes[thinnest])) {
            thinnest = link;
        }
    }
    for (int32_t link = 0; link < graph->links; link++) {
        self->guides[link] = self->guides[link] && find_class(classes, link) != thinnest;
    }
}

/* Takes the links of extent 1 from the guides, and returns whether there were any. */
static bool open_trivial_links(const sweep *self) {
    bool any = false;
    for (int32_t link = 0; link < self->graph->links; link++) {
        if (self->guides[link] &&
            self->graph->model->labels[self->graph->labels[link]].volume == 1) {
            self->guides[link] = false;
            any = true;
        }
    }
    return any;
}

void kt_draft_sweeps(kt_lane *lane, kt_contest *contest) {
    const kt_graph *graph = contest->draft.graph;
    kt_term output = kt_term_of(graph->steps.network, graph->operands);
    sweep self = {graph,
                  kt_host_scratch(lane, graph->links, sizeof(bool)),
                  kt_host_scratch(lane, graph->operands, sizeof(int32_t)),
                  kt_host_scratch(lane, graph->operands, sizeof(int32_t)),
                  kt_host_scratch(lane, graph->operands, sizeof(double)),
                  kt_host_scratch(lane, graph->operands, sizeof(double)),
                  kt_host_scratch(lane, graph->links, sizeof(kt_ranked))};
    if (!kt_ok(lane)) {
        return;
    }
    for (int32_t t = 0; t < graph->operands; t++) {
        self.seeds[t] = t;
    }
    for (int32_t link = 0; link < graph->links; link++) {
        int32_t label = graph->labels[link];
        self.guides[link] =
            graph->steps.uses[label] <= MOST_GUIDING_USES && kt_find_label(output, label) < 0;
    }
    draft_from_each_root(lane, &self, contest);
    if (open_trivial_links(&self)) {
        draft_from_each_root(lane, &self, contest);
    }
    open_thinnest_cut(lane, &self);
    draft_from_each_root(lane, &self, contest);
}
