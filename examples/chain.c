#include "chain.h"

#include <stdlib.h>

#include "try.h"

/* Frees a tensor, for a call to put a new one in its place. */
static ketla_block_tensor *renewed(const chain *self, ketla_block_tensor *a, int64_t modes) {
    ketla_block_tensor_free(self->context, a);
    *a = ketla_block_tensor_new(modes);
    return a;
}

ketla_status chain_join(chain *self, int64_t site) {
    const ketla_block_tensor pair[] = {self->sites[site].state, self->sites[site + 1].state};
    return ketla_block_tensor_einsum(self->context, "asm,mtb->astb", 2, pair,
                                     renewed(self, &self->theta, 4), NULL, NULL);
}

/* With all but theta bound, the plan packs the environments once for all Lanczos steps, and skips
 * the zeros of the operator's tensors. */
ketla_status chain_plan(chain *self, int64_t site, ketla_operator *hamiltonian) {
    const ketla_block_tensor network[] = {self->sites[site].left, self->theta, self->mpo[site].w,
                                          self->mpo[site + 1].w, self->sites[site + 1].right};
    ketla_contract_options options = {sizeof options, .bound = (int32_t[]){1, 0, 1, 1, 1}};
    TRY(ketla_plan_block_einsum(self->context, "xwa,astb,wSsv,vTty,zyb->xSTz", 5, network,
                                &self->hamiltonian, &options, NULL));
    return ketla_block_plan_operator(self->context, self->hamiltonian, hamiltonian);
}

/* A few steps do, as the next sweep goes on from here. */
ketla_status chain_solve(chain *self, const ketla_operator *hamiltonian) {
    const ketla_matrix *vector = &self->theta.values;
    ketla_matrix energy = ketla_vector(KETLA_F64, &self->energy, 1);
    ketla_krylov_options options = {sizeof options, .start = vector,
                                    .fixed_steps = self->lanczos_steps};
    ketla_status status =
        ketla_lanczos(self->context, hamiltonian, &energy, vector, &options, NULL);
    ketla_block_plan_free(self->context, self->hamiltonian);
    self->hamiltonian = NULL;
    return status;
}

ketla_status chain_split(chain *self, int64_t site, bool rightwards) {
    chain_site *first = &self->sites[site];
    /* The sweep rebuilds the environment ahead before it reads it again. */
    TRY(ketla_block_tensor_free(self->context, rightwards ? &first[1].right : &first[0].left));
    ketla_truncation cut = {sizeof cut, .max_rank = self->max_bond,
                            .atol = self->keep_zeros ? 0 : 1e-14,
                            .renormalize = KETLA_RENORMALIZE_UNIT,
                            .absorb = rightwards ? KETLA_ABSORB_RIGHT : KETLA_ABSORB_LEFT};
    ketla_report report = KETLA_REPORT_INIT;
    /* The tensor ahead holds the singular vectors that the last pass found at this bond. */
    ketla_block_tensor ahead = first[rightwards].state;
    first[rightwards].state = ketla_block_tensor_new(3);
    ketla_bond_options bond = {sizeof bond, .start = &ahead,
                               .start_labels =
                                   rightwards ? KETLA_LABELS("mtb") : KETLA_LABELS("asm")};
    ketla_ragged_options warm = {sizeof warm, .bond = &bond,
                                 .approximate_steps = (int32_t)self->warm_steps};
    ketla_status status = ketla_block_tensor_svd(
        self->context, &self->theta, KETLA_LABELS("astb"), &cut, renewed(self, &first[0].state, 3),
        KETLA_LABELS("asm"), NULL, renewed(self, &first[1].state, 3), KETLA_LABELS("mtb"),
        self->warm_steps > 0 ? &warm : NULL, &report);
    ketla_block_tensor_free(self->context, &ahead);
    self->discarded =
        report.discarded_weight > self->discarded ? report.discarded_weight : self->discarded;
    self->bond = report.rank > self->bond ? report.rank : self->bond;
    return status;
}

/* This plan runs once. It is worth making because it can bind the operator's tensor. */
ketla_status chain_extend(chain *self, int64_t site, bool rightwards) {
    int64_t added = rightwards ? site : site + 1;
    chain_site *own = &self->sites[added];
    const ketla_block_tensor network[] = {rightwards ? own->left : own->right, own->state,
                                          ketla_block_tensor_conjugate(own->state),
                                          self->mpo[added].w};
    ketla_contract_options options = {sizeof options, .bound = (int32_t[]){0, 0, 0, 1}};
    ketla_block_plan *plan = NULL;
    TRY(ketla_plan_block_einsum(self->context,
                                rightwards ? "xwa,asb,xSz,wSsy->zyb" : "zyb,asb,xSz,wSsy->xwa", 4,
                                network, &plan, &options, NULL));
    ketla_status status =
        ketla_block_plan_run(self->context, plan, ketla_real(1), network, ketla_real(0),
                             renewed(self, rightwards ? &own[1].left : &own[-1].right, 3), NULL);
    ketla_block_plan_free(self->context, plan);
    return status;
}

static ketla_status update(chain *self, int64_t site, bool rightwards) {
    ketla_operator hamiltonian;
    TRY(chain_join(self, site));
    TRY(chain_plan(self, site, &hamiltonian));
    TRY(chain_solve(self, &hamiltonian));
    TRY(chain_split(self, site, rightwards));
    return chain_extend(self, site, rightwards);
}

ketla_status chain_sweep(chain *self) {
    self->discarded = 0;
    self->bond = 0;
    for (int64_t site = 0; site < self->length - 2; site++) {
        TRY(update(self, site, true));
    }
    for (int64_t site = self->length - 2; site > 0; site--) {
        TRY(update(self, site, false));
    }
    return ketla_context_wait(self->context);
}

/* Makes a tensor with a single 1, at an index of its middle leg, which matches leg number `leg` of
 * a site's operator. The outer legs have extent 1 and the given charges. */
static ketla_status make_unit(const chain *self, int64_t site, int64_t leg, int64_t index,
                              const int64_t *before, const int64_t *after, int32_t direction,
                              ketla_block_tensor *a) {
    const ketla_block_tensor *w = &self->mpo[site].w;
    ketla_block_tensor_info info = KETLA_BLOCK_TENSOR_INFO_INIT;
    TRY(ketla_block_tensor_describe(self->context, w, &info));
    const int64_t shape[] = {1, info.shape[leg], 1};
    ketla_leg legs[] = {
        {1, before, shape, direction, 0}, info.legs[leg], {1, after, shape, -direction, 0}};
    legs[1].direction *= -1;
    TRY(ketla_block_tensor_alloc(self->context, w->values.dtype, info.symmetry, 3, legs, NULL, a));
    double entries[2 * MOST_STATES] = {0};
    entries[ketla_dtype_is_complex(w->values.dtype) ? 2 * index : index] = 1;
    ketla_tensor dense = ketla_tensor_view(w->values.dtype, entries, 3, shape, NULL);
    return ketla_block_tensor_from_dense(self->context, &dense, 0, a);
}

ketla_status chain_start(chain *self, const model *m) {
    self->sites = calloc((size_t)m->sites, sizeof *self->sites);
    self->mpo = calloc((size_t)m->sites, sizeof *self->mpo);
    if (self->sites == NULL || self->mpo == NULL) {
        return KETLA_ERROR_MEMORY;
    }
    self->length = m->sites;
    TRY(mpo_build(self->context, m, self->dense, self->mpo));

    int64_t last = m->sites - 1, before[MOST_CHARGES] = {0}, after[MOST_CHARGES] = {0};
    TRY(make_unit(self, 0, 0, 0, before, after, KETLA_LEG_IN, &self->sites[0].left));
    for (int64_t site = 0; site <= last; site++) {
        for (int i = 0; i < MOST_CHARGES; i++) {
            before[i] = after[i];
            after[i] += m->basis->charges[m->start[site]][i];
        }
        TRY(make_unit(self, site, 2, m->start[site], before, after, KETLA_LEG_IN,
                      &self->sites[site].state));
    }
    TRY(make_unit(self, last, 3, 0, after, after, KETLA_LEG_OUT, &self->sites[last].right));
    for (int64_t site = last - 1; site > 0; site--) {
        TRY(chain_extend(self, site, false));
    }
    return KETLA_OK;
}

void chain_free(chain *self) {
    for (int64_t site = 0; site < self->length; site++) {
        ketla_block_tensor_free(self->context, &self->sites[site].state);
        ketla_block_tensor_free(self->context, &self->sites[site].left);
        ketla_block_tensor_free(self->context, &self->sites[site].right);
        mpo_site_free(self->context, &self->mpo[site]);
    }
    ketla_block_tensor_free(self->context, &self->theta);
    ketla_block_plan_free(self->context, self->hamiltonian);
    free(self->sites);
    free(self->mpo);
}
