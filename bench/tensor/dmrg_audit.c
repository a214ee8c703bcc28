#include "bench/tensor/dmrg_audit.h"

#include <math.h>

/* A relative error of 1e-8 scores the limit. */
static const double unit = 1e-8 / BOUND_FACTOR;

/* So does a discarded weight of 1.1 times the best, unless that is near rounding. */
static const double excess_unit = 0.1 / BOUND_FACTOR;
static const double least_weight = 1e-22;

static void check(bench_rig *rig, ketla_context *context, ketla_status status) {
    if (status != KETLA_OK) {
        rig_fail(rig, "%s", ketla_error_message(context));
    }
}

static void copy_to_cpu(bench_rig *rig, dmrg_audit *audit, audited_tensor which,
                        const ketla_block_tensor *a) {
    ketla_block_tensor *copy = &audit->tensors[which];
    ketla_block_tensor_info info = KETLA_BLOCK_TENSOR_INFO_INIT;
    rig_check(rig, ketla_block_tensor_describe(rig->context, a, &info));
    check(rig, audit->cpu, ketla_block_tensor_free(audit->cpu, copy));
    check(rig, audit->cpu,
          ketla_block_tensor_alloc(audit->cpu, a->values.dtype, info.symmetry, a->modes, info.legs,
                                   info.total, copy));
    rig_check(rig, ketla_copy(rig->context, &a->values, &copy->values));
}

void audit_inputs(bench_rig *rig, dmrg_audit *audit, chain *state, int64_t site) {
    if (audit->cpu == NULL) {
        ketla_context_options options = KETLA_CONTEXT_OPTIONS_INIT;
        options.threads = rig->info.space == KETLA_HOST ? rig->info.threads : 0;
        check(rig, NULL, ketla_context_create("cpu", &options, &audit->cpu));
    }
    copy_to_cpu(rig, audit, AUDITED_LEFT, &state->sites[site].left);
    copy_to_cpu(rig, audit, AUDITED_RIGHT, &state->sites[site + 1].right);
    /* The chain keeps the largest weight, which is then this update's. */
    state->discarded = 0;
}

void audit_outputs(bench_rig *rig, dmrg_audit *audit, const chain *state, int64_t site,
                   bool rightwards) {
    const chain_site *first = &state->sites[site];
    copy_to_cpu(rig, audit, AUDITED_THETA, &state->theta);
    copy_to_cpu(rig, audit, AUDITED_FIRST, &first[0].state);
    copy_to_cpu(rig, audit, AUDITED_SECOND, &first[1].state);
    copy_to_cpu(rig, audit, AUDITED_ENVIRONMENT, rightwards ? &first[1].left : &first[0].right);
    audit->mpo = &state->mpo[site];
    audit->rightwards = rightwards;
    audit->energy = state->energy;
    audit->discarded = state->discarded;
    audit->approximate_rank = state->warm_steps > 0 ? state->max_bond : 0;
}

typedef struct contraction {
    ketla_context *cpu;
    ketla_block_plan *plan;
    ketla_block_tensor result;
} contraction;

static void free_contraction(bench_rig *rig, void *object) {
    (void)rig;
    contraction *own = object;
    ketla_block_plan_free(own->cpu, own->plan);
    ketla_block_tensor_free(own->cpu, &own->result);
}

/* The operands from number `first_mpo` on are the MPO's. Binding them saves much time, but when the
 * CPU backend checks itself they stay unbound, so that the check takes another path. */
static ketla_block_tensor *contracted(bench_rig *rig, const dmrg_audit *audit, const char *equation,
                                      int64_t count, const ketla_block_tensor *tensors,
                                      int64_t first_mpo, int64_t modes) {
    contraction *own = rig_object(rig, sizeof *own, free_contraction);
    *own = (contraction){audit->cpu, NULL, ketla_block_tensor_new(modes)};
    int32_t bound[5] = {0};
    for (int64_t i = first_mpo; i < count; i++) {
        bound[i] = rig->info.space != KETLA_HOST;
    }
    ketla_contract_options options = {sizeof options, .bound = bound};
    check(rig, own->cpu,
          ketla_plan_block_einsum(own->cpu, equation, count, tensors, &own->plan, &options, NULL));
    check(rig, own->cpu,
          ketla_block_plan_run(own->cpu, own->plan, ketla_real(1), tensors, ketla_real(0),
                               &own->result, NULL));
    return &own->result;
}

static double complex overlap(bench_rig *rig, const dmrg_audit *audit, const ketla_block_tensor *x,
                              const ketla_block_tensor *y) {
    ketla_scalar result;
    check(rig, audit->cpu, ketla_block_tensor_dot(audit->cpu, x, y, &result));
    return result.re + I * result.im;
}

/* The factors' product has norm 1, and misses just the discarded weight of theta. */
static double truncation_error(bench_rig *rig, const dmrg_audit *audit) {
    const ketla_block_tensor *kept =
        contracted(rig, audit, "asm,mtb->astb", 2, &audit->tensors[AUDITED_FIRST], 2, 4);
    return cabs(overlap(rig, audit, kept, kept) - 1) +
           cabs(overlap(rig, audit, &audit->tensors[AUDITED_THETA], kept) -
                sqrt(1 - audit->discarded));
}

/* Returns the share by which the discarded weight is above the least that the rank allows. */
static double excess_weight(bench_rig *rig, const dmrg_audit *audit) {
    contraction *own = rig_object(rig, sizeof *own, free_contraction);
    *own = (contraction){audit->cpu, NULL, ketla_block_tensor_new(3)};
    ketla_truncation cut = {sizeof cut, .max_rank = audit->approximate_rank};
    ketla_report best = KETLA_REPORT_INIT;
    check(rig, own->cpu,
          ketla_block_tensor_svd(own->cpu, &audit->tensors[AUDITED_THETA], KETLA_LABELS("astb"),
                                 &cut, &own->result, KETLA_LABELS("asm"), NULL, NULL, NULL, NULL,
                                 &best));
    return fabs(audit->discarded - best.discarded_weight) /
           fmax(best.discarded_weight, least_weight);
}

static double energy_error(bench_rig *rig, const dmrg_audit *audit) {
    const ketla_block_tensor *copies = audit->tensors;
    const ketla_block_tensor network[] = {copies[AUDITED_LEFT], copies[AUDITED_THETA],
                                          copies[AUDITED_RIGHT], audit->mpo[0].w, audit->mpo[1].w};
    const ketla_block_tensor *product =
        contracted(rig, audit, "xwa,astb,zyb,wSsv,vTty->xSTz", 5, network, 3, 4);
    return cabs(overlap(rig, audit, &copies[AUDITED_THETA], product) - audit->energy) /
           fmax(1, fabs(audit->energy));
}

static double environment_error(bench_rig *rig, const dmrg_audit *audit) {
    bool rightwards = audit->rightwards;
    const ketla_block_tensor *found = &audit->tensors[AUDITED_ENVIRONMENT];
    ketla_block_tensor site = audit->tensors[rightwards ? AUDITED_FIRST : AUDITED_SECOND];
    const ketla_block_tensor network[] = {audit->tensors[rightwards ? AUDITED_LEFT : AUDITED_RIGHT],
                                          site, ketla_block_tensor_conjugate(site),
                                          audit->mpo[rightwards ? 0 : 1].w};
    ketla_block_tensor *difference =
        contracted(rig, audit, rightwards ? "xwa,asb,xSz,wSsy->zyb" : "zyb,asb,xSz,wSsy->xwa", 4,
                   network, 3, 3);
    check(rig, audit->cpu,
          ketla_axpby(audit->cpu, ketla_real(-1), &found->values, ketla_real(1),
                      &difference->values));
    return sqrt(
        cabs(overlap(rig, audit, difference, difference) / overlap(rig, audit, found, found)));
}

accuracy_score audit_score(bench_rig *rig, dmrg_audit *audit, bool thorough) {
    accuracy_score score = {0};
    int mark = rig->allocation_count;
    score_error(&score, "truncation", truncation_error(rig, audit), unit);
    if (audit->approximate_rank > 0) {
        score_error(&score, "discarded weight", excess_weight(rig, audit), excess_unit);
    }
    if (thorough) {
        score_error(&score, "energy", energy_error(rig, audit), unit);
        score_error(&score, "environment", environment_error(rig, audit), unit);
    }
    rig_release(rig, mark);
    audit_free(audit);
    return score;
}

void audit_free(dmrg_audit *audit) {
    for (int i = 0; i < AUDITED_COUNT && audit->cpu != NULL; i++) {
        ketla_block_tensor_free(audit->cpu, &audit->tensors[i]);
    }
    ketla_context_destroy(audit->cpu);
    *audit = (dmrg_audit){0};
}
