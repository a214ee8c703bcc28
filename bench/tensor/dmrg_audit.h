/* Checks one bond's update of a DMRG on the CPU backend, from copies of the tensors that the update
 * read and wrote. That takes one product with the Hamiltonian, so it suits any bond dimension. */
#ifndef KETLA_BENCH_TENSOR_DMRG_AUDIT_H
#define KETLA_BENCH_TENSOR_DMRG_AUDIT_H

#include "bench/accuracy.h"
#include "examples/chain.h"

typedef enum audited_tensor {
    AUDITED_LEFT,
    AUDITED_RIGHT,
    AUDITED_THETA,
    AUDITED_FIRST,
    AUDITED_SECOND,
    AUDITED_ENVIRONMENT,
    AUDITED_COUNT
} audited_tensor;

/* It starts as zeros. */
typedef struct dmrg_audit {
    ketla_context *cpu;
    ketla_block_tensor tensors[AUDITED_COUNT];
    const mpo_site *mpo; /* the chain's, of the two sites */
    bool rightwards;
    double energy, discarded;
    int64_t approximate_rank; /* the largest bond of an approximate truncation, or else 0 */
} dmrg_audit;

/* Call these before and after the update. */
void audit_inputs(bench_rig *rig, dmrg_audit *audit, chain *state, int64_t site);
void audit_outputs(bench_rig *rig, dmrg_audit *audit, const chain *state, int64_t site,
                   bool rightwards);

/* Scores the truncation, an approximate one against the best too, and, if `thorough`, the energy
 * and the new environment. It frees the copies.
 */
accuracy_score audit_score(bench_rig *rig, dmrg_audit *audit, bool thorough);

void audit_free(dmrg_audit *audit);

#endif
