#include "tensor/contract/pairs.h"

#include <math.h>

#include "core/primitives.h"
#include "tensor/contract/products.h"
#include "tensor/permute/moves.h"

enum { ALL_SIDES = (1 << KT_SIDES) - 1 };

static bool has(unsigned sides, int side) {
    return (sides >> side & 1U) != 0;
}

/* Returns how far apart the entries along a mode are. */
static int64_t distance(const kt_pairing *job, int side, int32_t place) {
    return kt_abs(job->sides[side].tensor->strides[place]);
}

/* Returns the operand whose order the labels of one kind take: the largest that is not copied, or
 * else the largest. */
static int guide_of(const kt_pairing *job, kt_label_kind kind) {
    int guide = -1;
    for (int side = 0; side < KT_SIDES; side++) {
        if (side != (int)kind && (guide < 0 || (has(job->packed, side) != has(job->packed, guide)
                                                    ? !has(job->packed, side)
                                                    : job->entries[side] > job->entries[guide]))) {
            guide = side;
        }
    }
    return guide;
}

static void sort_labels(kt_pairing *job) {
    job->label_count = 0;
    for (kt_label_kind kind = 0; kind < KT_LABEL_KINDS; kind++) {
        int guide = guide_of(job, kind);
        kt_term term = job->sides[guide].term;
        int32_t first = job->label_count;
        for (int32_t i = 0; i < term.count; i++) {
            kt_label_modes places;
            kt_label_kind own = KT_BATCH;
            for (int side = 0; side < KT_SIDES; side++) {
                places.in[side] = kt_find_label(job->sides[side].term, term.labels[i]);
                own = places.in[side] < 0 ? (kt_label_kind)side : own;
            }
            if (own != kind) {
                continue;
            }
            int32_t k = job->label_count++;
            job->kinds[k] = kind;
            for (; k > first &&
                   distance(job, guide, job->places[k - 1].in[guide]) >= distance(job, guide, i);
                 k--) {
                job->places[k] = job->places[k - 1];
            }
            job->places[k] = places;
        }
    }
}

/* Orders a copy's modes. The kind of the original's fastest mode stays first, which makes the copy
 * cheaper, and the batch comes last. */
static void order_copy(kt_pairing *job, int side) {
    int32_t fastest = -1;
    for (int32_t i = 0; i < job->label_count; i++) {
        int32_t place = job->places[i].in[side];
        if (place >= 0 && job->kinds[i] != KT_BATCH && job->sides[side].tensor->shape[place] > 1 &&
            (fastest < 0 ||
             distance(job, side, place) < distance(job, side, job->places[fastest].in[side]))) {
            fastest = i;
        }
    }
    int32_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t i = 0; i < job->label_count; i++) {
            bool leads = fastest >= 0 && job->kinds[i] == job->kinds[fastest];
            if (job->places[i].in[side] >= 0 && leads == (pass == 0)) {
                job->orders[side][count++] = i;
            }
        }
    }
}

static void arrange(kt_pairing *job, unsigned packed) {
    job->packed = packed;
    sort_labels(job);
    for (int side = 0; side < KT_SIDES; side++) {
        if (has(packed, side)) {
            order_copy(job, side);
        }
    }
}

/* Tries each choice of copies, the fewest first, for as long as it might be cheaper than the best.
 * Arranges the job for that one, and returns its cost. */
static double choose_copies(kt_lane *lane, kt_pairing *job) {
    static const unsigned choices[] = {0, 1, 2, 4, 3, 5, 6, ALL_SIDES};
    const kt_tuning *tuning = kt_tuning_of(lane);
    unsigned misaligned = 0;
    for (int side = 0; side < KT_SIDES; side++) {
        misaligned |= (unsigned)!kt_is_ready(ketla_vector(job->sides[side].tensor->dtype,
                                                          job->sides[side].tensor->data, 1))
                      << side;
    }
    unsigned best = ALL_SIDES;
    double least = INFINITY;
    double cheapest = 0; /* of the products alone */
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        double cost = 0;
        for (int side = 0; side < KT_SIDES; side++) {
            cost += has(choices[i], side)
                        ? 2 * (double)tuning->entry_cost * (double)job->entries[side] +
                              (double)tuning->call_cost
                        : 0;
        }
        if ((misaligned & ~choices[i]) == 0 && cost + cheapest < least) {
            double bound = 0;
            arrange(job, choices[i]);
            cost += kt_products_cost(lane, job, &bound);
            cheapest = fmax(cheapest, bound);
            best = cost < least ? choices[i] : best;
            least = fmin(least, cost);
        }
    }
    arrange(job, best);
    return least;
}

/* Returns a tensor of the same shape in scratch, with its modes in the chosen order. */
static ketla_tensor make_copy(kt_lane *lane, const kt_pairing *job, int side) {
    const ketla_tensor *tensor = job->sides[side].tensor;
    int64_t *strides = kt_host_scratch(lane, tensor->modes, sizeof *strides);
    ketla_matrix run = kt_scratch(lane, tensor->dtype, job->entries[side], 1);
    for (int64_t k = 0, entries = 1; k < tensor->modes && kt_ok(lane); k++) {
        int32_t place = job->places[job->orders[side][k]].in[side];
        strides[place] = entries;
        entries *= tensor->shape[place];
    }
    return (ketla_tensor){run.data,  tensor->shape,       strides, tensor->modes, run.dtype,
                          run.space, .device = run.device};
}

/* Where nothing is summed, GEMM would take the entries one by one, so they are multiplied
 * directly. An outer product is left to GEMM, which does it well. */
static bool goes_by_entries(kt_pairing *job, kt_mode *modes) {
    int64_t sizes[KT_LABEL_KINDS] = {1, 1, 1, 1};
    arrange(job, 0);
    kt_modes_of(job, modes);
    for (int32_t i = 0; i < job->label_count; i++) {
        sizes[job->kinds[i]] = kt_size_product(sizes[job->kinds[i]], modes[i].extent);
    }
    return sizes[KT_INNER] == 1 &&
           (sizes[KT_BATCH] > 1 || sizes[KT_ROWS] == 1 || sizes[KT_COLS] == 1);
}

static void multiply_entries(kt_lane *lane, const kt_pairing *job, const kt_mode *modes,
                             ketla_scalar alpha, ketla_scalar beta) {
    kt_moves moves = kt_new_moves(lane, job->sides[KT_C].tensor->dtype, alpha, beta, 1);
    void *data[KT_SIDES];
    for (int side = 0; side < KT_SIDES; side++) {
        data[side] = job->sides[side].tensor->data;
        moves.conjugated[side] = kt_is_conjugated_tensor(job->sides[side].tensor);
    }
    moves.multiplies = true;
    kt_add_move(lane, &moves, data, modes, job->label_count);
    kt_run_moves(lane, moves);
}

static void multiply_by_gemm(kt_lane *lane, kt_pairing *job, ketla_tensor copies[KT_SIDES],
                             ketla_scalar alpha, ketla_scalar beta) {
    const ketla_tensor *result = job->sides[KT_C].tensor;
    choose_copies(lane, job);
    for (int side = 0; side < KT_SIDES; side++) {
        if (!has(job->packed, side)) {
            continue;
        }
        copies[side] = make_copy(lane, job, side);
        if (side != KT_C) {
            kt_move_tensor(lane, ketla_real(1), job->sides[side].tensor, ketla_real(0),
                           &copies[side]);
        }
        job->sides[side].tensor = &copies[side];
    }
    if (kt_ok(lane)) {
        kt_run_products(lane, job, alpha, has(job->packed, KT_C) ? ketla_real(0) : beta);
    }
    if (has(job->packed, KT_C)) {
        kt_move_tensor(lane, ketla_real(1), &copies[KT_C], beta, result);
    }
}

/* Returns whether there is anything to multiply. */
static bool start_pairing(const kt_labelled sides[KT_SIDES], kt_pairing *job) {
    for (int side = 0; side < KT_SIDES; side++) {
        job->sides[side] = sides[side];
        job->entries[side] = kt_entries(sides[side].term.count, sides[side].tensor->shape);
    }
    return job->entries[KT_A] > 0 && job->entries[KT_B] > 0;
}

void kt_contract_pair(kt_lane *lane, ketla_scalar alpha, const kt_labelled sides[KT_SIDES],
                      ketla_scalar beta) {
    if (!kt_ok(lane)) {
        return;
    }
    kt_pairing job;
    kt_mode modes[KT_PAIR_LABELS];
    ketla_tensor copies[KT_SIDES];
    kt_mark mark = kt_scratch_mark(lane);
    if (!start_pairing(sides, &job) || kt_is_zero(alpha)) {
        kt_move_tensor(lane, ketla_real(0), sides[KT_C].tensor, beta, sides[KT_C].tensor);
    } else if (goes_by_entries(&job, modes)) {
        multiply_entries(lane, &job, modes, alpha, beta);
    } else {
        multiply_by_gemm(lane, &job, copies, alpha, beta);
    }
    kt_scratch_release(lane, mark);
}

kt_price kt_price_pair(kt_lane *lane, const kt_labelled sides[KT_SIDES]) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    kt_pairing job;
    kt_mode modes[KT_PAIR_LABELS];
    kt_price price = {(double)tuning->call_cost, 0};
    if (!kt_ok(lane) || !start_pairing(sides, &job)) {
        return price;
    }
    if (goes_by_entries(&job, modes)) {
        price.cost += KT_SIDES * (double)tuning->entry_cost * (double)job.entries[KT_C];
        return price;
    }
    price.cost = choose_copies(lane, &job);
    for (int side = 0; side < KT_SIDES; side++) {
        price.scratch = kt_size_sum(price.scratch, has(job.packed, side) ? job.entries[side] : 0);
    }
    return price;
}
