#include "tensor/contract/evaluate.h"

#include "core/primitives.h"
#include "tensor/permute/moves.h"

/* Each piece of scratch is padded to a multiple of at most so many entries. */
enum { PADDING_ENTRIES = 64 };

/* A long sum in single precision takes so many more copies of its result. */
enum { LONG_SUM_COPIES = 2 };

static const int64_t *count_entries(kt_lane *lane, const kt_steps *steps) {
    int32_t operands = steps->network->operands;
    int64_t *entries = kt_host_scratch(lane, operands, sizeof *entries);
    for (int32_t step = 0; step < operands - 1 && entries != NULL; step++) {
        entries[step] = kt_size_of(steps->network, steps->terms[operands + step]);
    }
    return entries;
}

kt_steps kt_dense_steps(kt_lane *lane, const kt_network *network, int64_t most_entries,
                        ketla_report *report) {
    kt_steps steps = kt_lay_out_steps(lane, network);
    report->algorithm = KETLA_ALGORITHM_VENDOR;
    kt_check_intermediates(lane, &steps, count_entries(lane, &steps), most_entries, report);
    for (int64_t i = 0; i < network->operands - 1 && kt_ok(lane); i++) {
        double own = kt_multiplications(&steps, network->order[2 * i], network->order[2 * i + 1]);
        report->products = kt_size_sum(report->products, own < 0x1p63 ? (int64_t)own : INT64_MAX);
    }
    return steps;
}

const ketla_matrix *kt_dense_intermediates(kt_lane *lane, const kt_steps *steps,
                                           ketla_dtype dtype) {
    return kt_place_intermediates(lane, steps, dtype, count_entries(lane, steps));
}

/* Returns a view with the wanted labels, each of which runs along all of a's modes that have it. */
static ketla_tensor select_modes(kt_lane *lane, const kt_network *network, ketla_tensor a,
                                 kt_term given, kt_term wanted) {
    int64_t *strides = kt_host_scratch(lane, wanted.count, sizeof *strides);
    for (int32_t i = 0; i < wanted.count && strides != NULL; i++) {
        strides[i] = 0;
        for (int32_t k = 0; k < given.count; k++) {
            strides[i] += given.labels[k] == wanted.labels[i] && a.shape[k] > 1 ? a.strides[k] : 0;
        }
    }
    a.modes = wanted.count;
    a.shape = kt_shape_of(lane, network, wanted);
    a.strides = strides;
    return a;
}

ketla_tensor kt_outline_term(kt_lane *lane, const kt_network *network, ketla_dtype dtype,
                             kt_term term) {
    const int64_t *shape = kt_shape_of(lane, network, term);
    return kt_with_strides(
        lane, ketla_tensor_view(dtype, NULL, shape != NULL ? term.count : 0, shape, NULL));
}

/* A walk goes through the steps. It runs them, or only adds up their price. */
typedef struct walk {
    const kt_steps *steps;
    const ketla_matrix *intermediates; /* null for the price */
    kt_price price;                    /* its scratch is that of the dearest step */
    int64_t sums;                      /* the entries of the operands that simplify() sums */
} walk;

static void take_pair(kt_lane *lane, walk *self, ketla_scalar alpha,
                      const kt_labelled sides[KT_SIDES], ketla_scalar beta) {
    if (self->intermediates != NULL) {
        kt_contract_pair(lane, alpha, sides, beta);
        return;
    }
    kt_price own = kt_price_pair(lane, sides);
    self->price = (kt_price){self->price.cost + own.cost, kt_max(self->price.scratch, own.scratch)};
}

/* Takes an operand's diagonals, and sums the labels that are its alone, as a product with ones. */
static ketla_tensor simplify(kt_lane *lane, walk *self, ketla_tensor a, kt_term given,
                             kt_term kept) {
    const kt_network *network = self->steps->network;
    int32_t labels[KETLA_MAX_MODES];
    kt_term all = {0, labels};
    for (int32_t i = 0; i < kept.count + given.count; i++) {
        int32_t label = i < kept.count ? kept.labels[i] : given.labels[i - kept.count];
        if (kt_find_label(all, label) < 0) {
            labels[all.count++] = label;
        }
    }
    kt_term summed = {all.count - kept.count, labels + kept.count};
    if (kt_size_of(network, summed) == 1) {
        return select_modes(lane, network, a, given, kept);
    }
    bool runs = self->intermediates != NULL;
    ketla_tensor whole = select_modes(lane, network, a, given, all);
    ketla_tensor sums =
        runs ? kt_tensor_scratch(lane, a.dtype, kt_ok(lane) ? kept.count : 0, whole.shape)
             : kt_outline_term(lane, network, a.dtype, kept);
    self->sums = kt_size_sum(self->sums, kt_size_sum(kt_size_of(network, kept), PADDING_ENTRIES));
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix one = runs ? kt_scratch(lane, a.dtype, 1, 1) : ketla_vector(a.dtype, NULL, 0);
    ketla_tensor ones =
        select_modes(lane, network, kt_tensor_over(lane, one, 0, NULL), (kt_term){0}, summed);
    kt_fill(lane, 1.0, one);
    take_pair(lane, self, ketla_real(1),
              (kt_labelled[]){{all, &whole}, {summed, &ones}, {kept, &sums}}, ketla_real(0));
    kt_scratch_release(lane, mark);
    return sums;
}

static void take_steps(kt_lane *lane, walk *self, const kt_dense_call *call) {
    const kt_network *network = call->network;
    const kt_term *terms = self->steps->terms;
    int32_t operands = network->operands;
    ketla_tensor *values = kt_host_scratch(lane, 2 * (int64_t)operands, sizeof *values);
    for (int32_t t = 0; t < operands && kt_ok(lane); t++) {
        values[t] = simplify(lane, self, call->tensors[t], kt_term_of(network, t),
                             operands > 1 ? terms[t] : kt_term_of(network, 1));
    }
    if (operands == 1 && self->intermediates != NULL && kt_ok(lane)) {
        kt_move_tensor(lane, call->alpha, values, call->beta, call->c);
    }
    for (int32_t t = operands; t < 2 * operands - 1 && kt_ok(lane); t++) {
        const int32_t *pair = network->order + 2 * (int64_t)(t - operands);
        bool last = t == 2 * operands - 2;
        values[t] = last ? *call->c
                    : self->intermediates == NULL
                        ? kt_outline_term(lane, network, call->c->dtype, terms[t])
                        : kt_tensor_over(lane, self->intermediates[t - operands], terms[t].count,
                                         kt_shape_of(lane, network, terms[t]));
        const kt_labelled sides[] = {{terms[pair[0]], &values[pair[0]]},
                                     {terms[pair[1]], &values[pair[1]]},
                                     {terms[t], &values[t]}};
        take_pair(lane, self, last ? call->alpha : ketla_real(1), sides,
                  last ? call->beta : ketla_real(0));
    }
}

void kt_evaluate(kt_lane *lane, const kt_steps *steps, const ketla_matrix *intermediates,
                 const kt_dense_call *call) {
    if (kt_is_zero(call->alpha)) {
        kt_move_tensor(lane, call->alpha, call->c, call->beta, call->c);
    } else {
        take_steps(lane, &(walk){steps, .intermediates = intermediates}, call);
    }
}

/* Returns the scratch of the intermediates, together with so many entries in a few more pieces. */
static int64_t with_intermediates(kt_lane *lane, const kt_steps *steps, int64_t entries) {
    int64_t total =
        kt_size_sum(kt_span_intermediates(lane, steps, count_entries(lane, steps)), entries);
    return total > 0 ? kt_size_sum(total, (int64_t)(KT_SIDES + 1) * PADDING_ENTRIES) : 0;
}

kt_price kt_price_steps(kt_lane *lane, const kt_dense_call *call) {
    kt_steps steps = kt_lay_out_steps(lane, call->network);
    walk self = {.steps = &steps};
    take_steps(lane, &self, call);
    return (kt_price){self.price.cost,
                      with_intermediates(lane, &steps, kt_size_sum(self.price.scratch, self.sums))};
}

int64_t kt_most_scratch(kt_lane *lane, const kt_steps *steps, ketla_dtype dtype) {
    const kt_network *network = steps->network;
    int64_t results = 1 + (kt_is_single(dtype) ? LONG_SUM_COPIES : 0);
    int64_t sums = 0;
    int64_t copies = 0;
    for (int32_t t = 0; t < steps->count && kt_ok(lane); t++) {
        int64_t entries = kt_size_of(network, steps->terms[t]);
        int64_t read = 0;
        if (t >= network->operands) {
            const int32_t *pair = network->order + 2 * (int64_t)(t - network->operands);
            read = kt_size_sum(kt_size_of(network, steps->terms[pair[0]]),
                               kt_size_of(network, steps->terms[pair[1]]));
        } else if (steps->terms[t].count < kt_term_of(network, t).count) {
            read = kt_size_product(2, kt_size_of(network, kt_term_of(network, t)));
            sums = kt_size_sum(sums, kt_size_sum(entries, PADDING_ENTRIES));
        }
        copies = kt_max(copies, kt_size_sum(read, kt_size_product(results, entries)));
    }
    return with_intermediates(lane, steps, kt_size_sum(sums, copies));
}
