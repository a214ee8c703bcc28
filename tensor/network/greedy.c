/* A greedy order always joins the linked pair with the least score:
 *
 *   the entries of its result - relief * the entries of the two. */
#include "tensor/network/tree.h"

/* A tournament is a binary heap whose leaves are the links. Each place above them holds the better
 * of the two below it, so place 1 has the best. Of equal scores, that of the older nodes wins. */
typedef struct entrant {
    double score;
    int32_t newer_node, link;
} entrant;

typedef struct greedy {
    kt_tree *tree;
    double relief;
    entrant *tournament;
} greedy;

static void enter(const greedy *self, entrant own) {
    entrant *places = self->tournament;
    int32_t place = self->tree->graph->links + own.link;
    for (places[place] = own; place > 1; place /= 2) {
        const entrant *x = &places[place & ~1];
        const entrant *y = &places[place | 1];
        bool second = x->score != y->score ? y->score < x->score : y->newer_node < x->newer_node;
        places[place / 2] = second ? *y : *x;
    }
}

static void score_link(const greedy *self, int32_t link) {
    const kt_tree *tree = self->tree;
    const int32_t *pair = tree->holders + 2 * (int64_t)link;
    const kt_node *result = kt_try_join(tree, pair[0], pair[1]);
    double penalty = kt_penalty(tree->graph->model, &result->bulk);
    double freed = kt_node_entries(&tree->nodes[pair[0]]) + kt_node_entries(&tree->nodes[pair[1]]);
    enter(self, (entrant){penalty + kt_node_entries(result) - self->relief * freed,
                          (int32_t)kt_max(pair[0], pair[1]), link});
}

static void join_linked_pairs(const greedy *self) {
    kt_tree *tree = self->tree;
    int32_t links = tree->graph->links;
    for (int32_t place = 0; place < 2 * links; place++) {
        self->tournament[place] = (entrant){INFINITY, 0, 0};
    }
    for (int32_t link = 0; link < links; link++) {
        score_link(self, link);
    }
    while (links > 0 && self->tournament[1].score < INFINITY) {
        int32_t link = self->tournament[1].link;
        const int32_t *pair = tree->holders + 2 * (int64_t)link;
        if (pair[0] >= 0) {
            int32_t node = kt_join_nodes(tree, pair[0], pair[1]);
            for (int32_t end = tree->first[node]; end >= 0; end = tree->next[end]) {
                score_link(self, end / 2);
            }
        }
        enter(self, (entrant){INFINITY, 0, link});
    }
}

void kt_draft_greedily(kt_lane *lane, kt_contest *contest) {
    static const double reliefs[] = {1, 0, 0.5, 2, 4};
    int64_t links = contest->draft.graph->links;
    entrant *tournament = kt_host_scratch(lane, 2 * links, sizeof *tournament);
    for (size_t i = 0; i < sizeof reliefs / sizeof *reliefs && kt_ok(lane); i++) {
        kt_clear_tree(&contest->draft);
        join_linked_pairs(&(greedy){&contest->draft, reliefs[i], tournament});
        kt_submit_draft(lane, contest);
    }
}
