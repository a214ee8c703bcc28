#include "tensor/network/subsets.h"

#include <string.h>

#include "tensor/network/steps.h"

kt_subsets kt_new_subsets(kt_lane *lane, const kt_network *network, const kt_cost_model *model,
                          int32_t count) {
    int64_t bundles = kt_min(network->label_count, (int64_t)count * KETLA_MAX_MODES);
    kt_subsets self = {.model = model,
                       .sets = kt_host_scratch(lane, INT64_C(1) << count, sizeof(kt_subset)),
                       .bundles = kt_host_scratch(lane, bundles, sizeof(kt_bundle)),
                       .holders = kt_host_scratch(lane, network->label_count, sizeof(uint32_t))};
    if (kt_ok(lane)) {
        memset(self.holders, 0, (size_t)network->label_count * sizeof *self.holders);
    }
    return self;
}

/* Returns the number of bundles. */
static int32_t bundle_labels(const kt_subsets *self, int32_t count, const kt_term *terms) {
    int32_t bundles = 0;
    for (int32_t t = 0; t <= count; t++) {
        for (int32_t i = 0; i < terms[t].count; i++) {
            self->holders[terms[t].labels[i]] |= 1U << t;
        }
    }
    for (int32_t t = 0; t <= count; t++) {
        int32_t first = bundles;
        for (int32_t i = 0; i < terms[t].count; i++) {
            uint32_t *holders = &self->holders[terms[t].labels[i]];
            int32_t k = first;
            while (k < bundles && self->bundles[k].holders != *holders) {
                k++;
            }
            if (*holders != 0 && t < count) {
                if (k == bundles) {
                    self->bundles[bundles++] = (kt_bundle){kt_scalar_bulk(), *holders};
                }
                kt_add_labels(&self->bundles[k].bulk, &self->model->labels[terms[t].labels[i]]);
            }
            *holders = 0;
        }
    }
    return bundles;
}

/* A label belongs to a set's result if something outside the set has it too, and else is summed. */
void kt_measure_subsets(kt_subsets *self, int32_t count, const kt_term *terms,
                        const kt_bulk *bulks) {
    const kt_bundle *end = self->bundles + bundle_labels(self, count, terms);
    self->all = (1U << count) - 1;
    for (uint32_t set = 1; set <= self->all; set++) {
        uint32_t rest = set & (set - 1);
        kt_subset whole = {rest != 0 ? kt_scalar_bulk() : bulks[__builtin_ctz(set)], 1, 0, 0};
        for (const kt_bundle *bundle = self->bundles; bundle < end && rest != 0; bundle++) {
            if ((bundle->holders & ~set) == 0) {
                whole.closed = kt_capped(whole.closed * bundle->bulk.volume);
            } else if ((bundle->holders & set) != 0) {
                kt_add_labels(&whole.bulk, &bundle->bulk);
            }
        }
        if (rest != 0 && self->model->in_blocks) {
            const kt_subset *a = &self->sets[set ^ rest];
            const kt_subset *b = &self->sets[rest];
            kt_estimate_fill(&a->bulk, &b->bulk, kt_summed_volume(a, b, &whole), &whole.bulk);
        }
        self->sets[set] = whole;
    }
}

kt_subsets kt_measure_operands(kt_lane *lane, const kt_network *network,
                               const kt_cost_model *model) {
    kt_steps steps = kt_start_steps(lane, network);
    kt_subsets self = kt_new_subsets(lane, network, model, network->operands);
    if (kt_ok(lane)) {
        steps.terms[network->operands] = kt_term_of(network, network->operands);
        kt_measure_subsets(&self, network->operands, steps.terms, model->operands);
    }
    return self;
}

int32_t kt_split_number(uint32_t set, uint32_t part) {
    int32_t number = 0;
    for (int32_t digit = 1; set != 0; set >>= 1, part >>= 1, digit *= 3) {
        number += digit * (int32_t)((set & 1U) + (part & 1U));
    }
    return number;
}

static inline double step_cost(const kt_subsets *self, uint32_t set, uint32_t part) {
    const kt_subset *a = &self->sets[part];
    const kt_subset *b = &self->sets[set ^ part];
    const kt_subset *c = &self->sets[set];
    double counted = self->products != NULL ? self->products[kt_split_number(set, part)] : -1;
    double products = counted >= 0 ? counted
                                   : kt_estimate_products(&a->bulk, &b->bulk,
                                                          kt_summed_volume(a, b, c), &c->bulk);
    double cost = kt_step_cost(self->model, &a->bulk, &b->bulk, &c->bulk, products);
    return self->products != NULL && counted < 0 ? self->discount * cost : cost;
}

static double penalty_of(const kt_subsets *self, uint32_t set) {
    return set != self->all ? kt_penalty(self->model, &self->sets[set].bulk) : 0;
}

double kt_last_step_cost(const kt_subsets *self, uint32_t set) {
    return step_cost(self, set, self->sets[set].part) + penalty_of(self, set);
}

double kt_split_subsets(const kt_subsets *self, double enough) {
    kt_subset *sets = self->sets;
    for (uint32_t set = 1; set <= self->all; set++) {
        uint32_t rest = set & (set - 1);
        double least = rest != 0 ? enough : 0;
        /* No step costs less than the entries that it writes. */
        bool hopeless = sets[set].bulk.volume * sets[set].bulk.fill >= enough;
        for (uint32_t right = hopeless ? 0 : rest; right != 0; right = (right - 1) & rest) {
            double cost = sets[set ^ right].cost + sets[right].cost;
            if (cost < least && (cost += step_cost(self, set, set ^ right)) < least) {
                least = cost;
                sets[set].part = set ^ right;
            }
        }
        sets[set].cost = least + (rest != 0 ? penalty_of(self, set) : 0);
    }
    return sets[self->all].cost;
}

/* Writes the steps that contract a set, and returns the number of its term. */
static int32_t write_set(const kt_network *network, const kt_subset *sets, uint32_t set,
                         int32_t *done) {
    if ((set & (set - 1)) == 0) {
        return __builtin_ctz(set);
    }
    int32_t a = write_set(network, sets, sets[set].part, done);
    int32_t b = write_set(network, sets, set ^ sets[set].part, done);
    network->order[2 * (int64_t)*done] = a;
    network->order[2 * (int64_t)*done + 1] = b;
    return network->operands + (*done)++;
}

void kt_write_splits(const kt_subsets *self, const kt_network *network) {
    int32_t done = 0;
    write_set(network, self->sets, self->all, &done);
}
