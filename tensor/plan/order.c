/* Chooses the order of a block-sparse network by the costs of network/cost.h. Those rest on
 * estimates of what each term stores. For a few operands, census.c then counts the steps of the
 * best order exactly, and the search is repeated, with a discount on the steps that it has yet to
 * count, until the best order has none. So only the serious candidates are counted. */
#include "tensor/plan/order.h"

#include "tensor/network/order.h"
#include "tensor/network/steps.h"
#include "tensor/network/subsets.h"
#include "tensor/plan/census.h"

enum { MOST_COUNTING_ROUNDS = 24, MOST_TIGHTENINGS = 6 };

static kt_cost_model model_blocks(kt_lane *lane, const kt_network *network,
                                  const kt_operand_costs *operands, int64_t most) {
    kt_bulk *labels = kt_host_scratch(lane, network->label_count, sizeof *labels);
    kt_bulk *bulks = kt_host_scratch(lane, network->operands, sizeof *bulks);
    for (int32_t label = 0; label < network->label_count && kt_ok(lane); label++) {
        labels[label] = kt_scalar_bulk();
    }
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        const kt_structure *structure = operands[t].structure;
        kt_term term = kt_term_of(network, t);
        for (int32_t i = 0; i < term.count; i++) {
            kt_bulk *own = &labels[term.labels[i]];
            if (own->modes == 0) {
                own->modes = 1;
                own->volume = (double)kt_max(network->extents[term.labels[i]], 1);
                own->sectors = (double)kt_max(structure->legs[i].sectors, 1);
                own->spread = kt_leg_spread(lane, structure->symmetry, &structure->legs[i]);
            }
        }
        bulks[t] = kt_bulk_of(labels, term);
        bulks[t].fill = (double)operands[t].entries / bulks[t].volume;
        bulks[t].sparse = operands[t].sparse;
        bulks[t].bound = operands[t].bound;
    }
    return (kt_cost_model){labels, bulks, true, most > 0 ? (double)most : INFINITY};
}

typedef struct counting {
    kt_census *census;
    kt_subsets subsets;
    double *products;
    bool counted[1 << KT_MOST_CENSUS_OPERANDS]; /* by set: whether its entries are */
} counting;

/* Of several counts for one set, the least holds. */
static void correct_entries(counting *self, uint32_t set, double entries) {
    kt_bulk *bulk = &self->subsets.sets[set].bulk;
    if (entries >= 0) {
        /* Rounding must not push a term that just keeps to the limit over it. */
        double spread = bulk->volume / fmax(entries * (1 - 0x1p-48), 0.5);
        bulk->spread = self->counted[set] ? fmax(bulk->spread, spread) : spread;
        bulk->fill = bulk->sparse ? fmin(bulk->fill, 1 / bulk->spread) : 1 / bulk->spread;
        self->counted[set] = true;
    }
}

static void count_entries(kt_lane *lane, counting *self, uint32_t set) {
    if (!self->counted[set]) {
        correct_entries(self, set, kt_count_entries(lane, self->census, set));
    }
}

/* Returns the part of a product that is left if a term lacks some of its structure's entries. The
 * product shrinks only where whole rows or columns are missing, so by less than the term does. */
static double kept_part(const kt_bulk *bulk, double entries) {
    return sqrt(fmin(bulk->volume * bulk->fill / fmax(entries, 1), 1));
}

/* A step with a sparse term keeps its estimated multiplications, since the structure does not say
 * where the nonzeros are. */
static double count_step(kt_lane *lane, counting *self, uint32_t set, uint32_t part) {
    const kt_subset *a = &self->subsets.sets[part];
    const kt_subset *b = &self->subsets.sets[set ^ part];
    const kt_subset *c = &self->subsets.sets[set];
    if (!a->bulk.sparse && !b->bulk.sparse) {
        kt_step_counts counts = kt_count_step(lane, self->census, part, set ^ part);
        if (counts.products >= 0) {
            bool is_pair = __builtin_popcount(set) == 2;
            correct_entries(self, set, is_pair ? counts.reached : counts.entries[KT_C]);
            return counts.products * kept_part(&a->bulk, counts.entries[KT_A]) *
                   kept_part(&b->bulk, counts.entries[KT_B]);
        }
    }
    if (!c->bulk.sparse) {
        count_entries(lane, self, set);
    }
    return kt_estimate_products(&a->bulk, &b->bulk, kt_summed_volume(a, b, c), &c->bulk);
}

/* Counts the steps of a set's best order, and returns whether any of them was new. */
static bool count_best_order(kt_lane *lane, counting *self, uint32_t set) {
    if ((set & (set - 1)) == 0) {
        return false;
    }
    uint32_t part = self->subsets.sets[set].part;
    bool fresh = count_best_order(lane, self, part);
    fresh = count_best_order(lane, self, set ^ part) || fresh;
    double *products = &self->products[kt_split_number(set, part)];
    if (*products >= 0) {
        return fresh;
    }
    *products = count_step(lane, self, set, part);
    return true;
}

/* An estimate is seldom more than twice the count. But an operand that stores far less than its
 * legs suggest has charges that hardly meet, and then so may the intermediates. */
static double discount_for(const kt_network *network, const kt_cost_model *model) {
    double discount = 0.5;
    for (const kt_bulk *a = model->operands; a < model->operands + network->operands; a++) {
        discount *= a->sparse ? 1 : fmin(2 * a->fill * a->spread, 1);
    }
    return discount;
}

/* Returns the cost of the best order. The last round takes the estimates as they are. */
static double search_and_count(kt_lane *lane, counting *self, double discount) {
    double cost = 0;
    bool fresh = true;
    for (int round = 0; fresh; round++) {
        self->subsets.discount = round < MOST_COUNTING_ROUNDS ? discount : 1;
        cost = kt_split_subsets(&self->subsets, INFINITY);
        fresh = round < MOST_COUNTING_ROUNDS && count_best_order(lane, self, self->subsets.all);
    }
    return cost;
}

/* Counts the sets that might break the limit. Which of its blocks a set of more than two reaches
 * may depend on its order. So it is taken to store them all, unless the count is `hopeful`. */
static void count_large_sets(kt_lane *lane, counting *self, bool hopeful) {
    for (uint32_t set = 1; set < self->subsets.all; set++) {
        uint32_t rest = set & (set - 1);
        if (rest == 0 || self->subsets.sets[set].bulk.volume <= self->subsets.model->most) {
            continue;
        }
        count_entries(lane, self, set);
        bool by_splits = hopeful || __builtin_popcount(set) == 2;
        for (uint32_t part = by_splits ? rest : 0; part != 0; part = (part - 1) & rest) {
            kt_step_counts counts = kt_count_step(lane, self->census, set ^ part, part);
            correct_entries(self, set, counts.products >= 0 ? counts.reached : -1);
        }
    }
}

static void order_by_counts(kt_lane *lane, const kt_network *network, const kt_cost_model *model,
                            kt_census *census) {
    uint32_t all = (1U << network->operands) - 1;
    int32_t splits = kt_split_number(all, all);
    counting self = {census, kt_measure_operands(lane, network, model),
                     .products = kt_host_scratch(lane, splits, sizeof(double))};
    if (!kt_ok(lane)) {
        return;
    }
    for (int32_t i = 0; i < splits; i++) {
        self.products[i] = -1;
    }
    self.subsets.products = self.products;
    count_large_sets(lane, &self, false);
    if (search_and_count(lane, &self, discount_for(network, model)) >= KT_LEAST_PENALTY) {
        count_large_sets(lane, &self, true);
        search_and_count(lane, &self, discount_for(network, model));
    }
    kt_write_splits(&self.subsets, network);
}

static kt_structure join_structures(kt_lane *lane, const kt_steps *steps,
                                    const kt_structure *structures, const int32_t *pair) {
    kt_term term = steps->terms[steps->count - 1];
    const kt_structure *a = &structures[pair[0]];
    ketla_leg *legs = kt_host_scratch(lane, term.count, sizeof *legs);
    for (int32_t i = 0; i < term.count && legs != NULL; i++) {
        int32_t side = pair[kt_find_label(steps->terms[pair[0]], term.labels[i]) < 0];
        legs[i] = structures[side].legs[kt_find_label(steps->terms[side], term.labels[i])];
    }
    return (kt_structure){a->symmetry, term.count, legs,
                          kt_add_charge(a->symmetry, a->total, 1, structures[pair[1]].total.parts)};
}

/* Returns the least estimate among the intermediates that really store more than `most` entries. It
 * is infinite if there are none. */
static double least_misjudged(kt_lane *lane, const kt_network *network, const kt_cost_model *model,
                              const kt_operand_costs *operands, int64_t most) {
    kt_mark mark = kt_scratch_mark(lane);
    kt_steps steps = kt_start_steps(lane, network);
    kt_structure *structures = kt_host_scratch(lane, 2 * (int64_t)steps.count, sizeof *structures);
    double least = INFINITY;
    for (int32_t t = 0; t < network->operands && kt_ok(lane); t++) {
        structures[t] = *operands[t].structure;
    }
    for (int32_t t = network->operands; t < 2 * network->operands - 2 && kt_ok(lane); t++) {
        const int32_t *pair = network->order + 2 * (int64_t)(t - network->operands);
        kt_take_step(lane, &steps, pair[0], pair[1]);
        if (!kt_ok(lane) || steps.terms[t].count > KETLA_MAX_MODES) {
            break;
        }
        structures[t] = join_structures(lane, &steps, structures, pair);
        kt_bulk bulk = kt_bulk_of(model->labels, steps.terms[t]);
        if (kt_ok(lane) && bulk.volume > (double)most &&
            kt_stored_entries(lane, &structures[t]) > most) {
            least = fmin(least, bulk.volume / bulk.spread);
        }
    }
    kt_scratch_release(lane, mark);
    return least;
}

/* Where the estimates have let an intermediate past the limit, the search runs again with a limit
 * that shuts it out. */
static void order_by_estimates(kt_lane *lane, const kt_network *network, kt_cost_model model,
                               const kt_operand_costs *operands, int64_t most) {
    for (int round = 0; round <= MOST_TIGHTENINGS && kt_ok(lane); round++) {
        kt_search_order(lane, network, &model);
        double least = most > 0 ? least_misjudged(lane, network, &model, operands, most) : INFINITY;
        if (least > model.most || most == 0) {
            return;
        }
        model.most = 0.95 * least;
    }
}

int64_t kt_choose_block_order(kt_lane *lane, const kt_network *network,
                              const kt_operand_costs *operands,
                              const ketla_contract_options *options) {
    int64_t most = 0;
    if (kt_read_order_options(lane, network, options, &most)) {
        kt_mark mark = kt_scratch_mark(lane);
        kt_cost_model model = model_blocks(lane, network, operands, most);
        kt_census *census = kt_start_census(lane, network, operands);
        if (census != NULL) {
            order_by_counts(lane, network, &model, census);
        } else {
            order_by_estimates(lane, network, model, operands, most);
        }
        kt_scratch_release(lane, mark);
    }
    return most;
}
