#include "tensor/contract/products.h"

#include "core/long_sums.h"
#include "tensor/permute/moves.h"

static bool is_copied(const kt_pairing *job, int side) {
    return (job->packed >> side & 1U) != 0;
}

static bool is_conjugated(const kt_pairing *job, int side) {
    return !is_copied(job, side) && kt_is_conjugated_tensor(job->sides[side].tensor);
}

void kt_modes_of(const kt_pairing *job, kt_mode *modes) {
    for (int32_t i = 0; i < job->label_count; i++) {
        int side = job->kinds[i] == KT_COLS ? KT_B : KT_A;
        modes[i] = (kt_mode){.extent = job->sides[side].tensor->shape[job->places[i].in[side]]};
        for (side = 0; side < KT_SIDES; side++) {
            int32_t place = job->places[i].in[side];
            modes[i].strides[side] = place >= 0 ? job->sides[side].tensor->strides[place] : 0;
        }
    }
    for (int side = 0; side < KT_SIDES; side++) {
        int64_t stride = 1;
        for (int32_t k = 0; k < job->sides[side].term.count && is_copied(job, side); k++) {
            kt_mode *mode = &modes[job->orders[side][k]];
            mode->strides[side] = stride;
            stride = kt_size_product(stride, mode->extent);
        }
    }
}

typedef struct pair_fit {
    kt_mode modes[KT_PAIR_LABELS];
    kt_fit_request request;
    kt_fit fit;
} pair_fit;

static void fit_pair(kt_lane *lane, const kt_pairing *job, pair_fit *self) {
    /* Conjugating the whole equation spares a copy of c. */
    self->request = (kt_fit_request){job->label_count,
                                     job->kinds,
                                     self->modes,
                                     job->sides[KT_C].tensor->dtype,
                                     {is_conjugated(job, KT_A) != is_conjugated(job, KT_C),
                                      is_conjugated(job, KT_B) != is_conjugated(job, KT_C)}};
    kt_modes_of(job, self->modes);
    kt_fit_gemm(lane, &self->request, &self->fit);
}

/* The loops are the runs that have no role in the product: those of c first, and then those that
 * are summed. */
typedef struct loops {
    kt_mode modes[KT_PAIR_LABELS];
    int32_t count;
    int64_t targets, terms; /* the products of their extents */
} loops;

static void find_loops(const pair_fit *self, loops *found) {
    const kt_fit *fit = &self->fit;
    found->count = 0;
    found->targets = found->terms = 1;
    for (int summed = 0; summed < 2; summed++) {
        for (int32_t run = 0; run < fit->runs; run++) {
            kt_label_kind kind = self->request.kinds[fit->firsts[run]];
            if ((kind == KT_INNER) == (summed == 1) && run != fit->chosen[kind] &&
                run != fit->chosen[KT_BATCH]) {
                kt_mode mode = found->modes[found->count++] = kt_run_mode(fit, run, self->modes);
                *(summed == 1 ? &found->terms : &found->targets) *= mode.extent;
            }
        }
    }
}

double kt_products_cost(kt_lane *lane, const kt_pairing *job, double *least) {
    pair_fit self;
    fit_pair(lane, job, &self);
    *least = self.fit.least_cost;
    return self.fit.cost;
}

/* Finds the matrices of product number `index`, which counts through the targets first. */
static void locate(const kt_pairing *job, const loops *outer, int64_t index,
                   ketla_matrix matrices[KT_SIDES]) {
    int64_t offsets[KT_SIDES] = {0};
    for (int32_t i = 0; i < outer->count; i++) {
        for (int side = 0; side < KT_SIDES; side++) {
            offsets[side] += index % outer->modes[i].extent * outer->modes[i].strides[side];
        }
        index /= outer->modes[i].extent;
    }
    for (int side = 0; side < KT_SIDES; side++) {
        const ketla_tensor *tensor = job->sides[side].tensor;
        matrices[side].data = kt_element(tensor->dtype, tensor->data, offsets[side]);
        matrices[side].space = tensor->space;
        matrices[side].device = tensor->device;
    }
}

/* A target is one matrix of c, or one strided batch of them, with the products that add into it. */
typedef struct target_sum {
    const kt_pairing *job;
    const pair_fit *fit;
    const loops *outer;
    ketla_scalar alpha;
    int64_t number;
} target_sum;

static void find_stacks(const target_sum *self, int64_t term, kt_stack stacks[KT_SIDES]) {
    const kt_fit *fit = &self->fit->fit;
    kt_mode batch = kt_run_mode(fit, fit->chosen[KT_BATCH], self->fit->modes);
    ketla_matrix m[KT_SIDES];
    kt_fit_matrices(&self->fit->request, fit, m);
    locate(self->job, self->outer, self->number + term * self->outer->targets, m);
    bool swapped = kt_orient_for_blas(m);
    stacks[KT_A] = (kt_stack){m[KT_A], batch.extent, batch.strides[swapped ? KT_B : KT_A]};
    stacks[KT_B] = (kt_stack){m[KT_B], batch.extent, batch.strides[swapped ? KT_A : KT_B]};
    stacks[KT_C] = (kt_stack){m[KT_C], batch.extent, batch.strides[KT_C]};
}

static void add_product(kt_lane *lane, const void *job, int64_t term, ketla_scalar beta,
                        kt_stack c) {
    const target_sum *self = job;
    kt_stack stacks[KT_SIDES];
    find_stacks(self, term, stacks);
    kt_multiply_stacks(lane, self->alpha, stacks[KT_A], stacks[KT_B], beta, c);
}

void kt_run_products(kt_lane *lane, const kt_pairing *job, ketla_scalar alpha, ketla_scalar beta) {
    if (is_conjugated(job, KT_C)) {
        alpha = kt_conjugate_scalar(alpha);
        beta = kt_conjugate_scalar(beta);
    }
    pair_fit fit;
    loops outer;
    fit_pair(lane, job, &fit);
    find_loops(&fit, &outer);
    for (int64_t number = 0; number < outer.targets && kt_ok(lane); number++) {
        target_sum self = {job, &fit, &outer, alpha, number};
        kt_stack stacks[KT_SIDES];
        find_stacks(&self, 0, stacks);
        kt_add_terms(lane, add_product, &self, outer.terms, beta, stacks[KT_C]);
    }
}
