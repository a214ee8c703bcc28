#include "tools/commands/demo_dmrg.h"

#include <inttypes.h>
#include <math.h>

#include "examples/chain.h"
#include "tools/progress.h"
#include "tools/summary.h"

enum { RUNGS = 5, LEGS = 2, SITES = RUNGS * LEGS, LANCZOS_STEPS = 8 };

static const int64_t max_bonds[DEMO_SWEEPS] = {16, 64, 256, 512, 512};

/* The lowest eigenvalue of the Hamiltonian on the 44,100 states with four electrons of each spin,
 * by exact diagonalisation with ARPACK. The cut at the last bond dimension costs 2e-12. */
static const double exact_energy = -6.8285645284435, tolerance = 1e-9;

bool sweeps_run(const backend *where, demo_sweep sweeps[DEMO_SWEEPS], failure *why) {
    chain state = {where->context, .lanczos_steps = LANCZOS_STEPS};
    model ladder;
    ketla_status status = model_make(model_named("hubbard"), SITES, LEGS, &ladder);
    status = status == KETLA_OK ? chain_start(&state, &ladder) : status;
    model_free(&ladder);
    for (int i = 0; i < DEMO_SWEEPS && status == KETLA_OK; i++) {
        state.max_bond = max_bonds[i];
        double start = seconds_now();
        status = chain_sweep(&state);
        sweeps[i] = (demo_sweep){state.energy, state.discarded, seconds_now() - start, state.bond};
    }
    bool done = backend_check(where, status, why);
    chain_free(&state);
    return done &&
           (fabs(state.energy - exact_energy) <= tolerance ||
            FAIL(why, "on %s: the DMRG ends at the energy %.12f, but the exact one is %.12f",
                 where->name, state.energy, exact_energy));
}

void sweeps_introduce(void) {
    printf("\nTwo-site DMRG, on block-sparse tensors, for a Hubbard ladder of %d x %d sites.\n"
           "It has U = 8t and %d electrons, and the blocks conserve their number and spin.\n"
           "Exact diagonalisation gives the energy %.12f.\n",
           RUNGS, LEGS, SITES - 2, exact_energy);
}

void sweeps_print(const backend *where, const demo_sweep sweeps[DEMO_SWEEPS]) {
    printf("\n%s (%s)\n  %5s %17s %9s %10s %5s %9s\n", where->name, where->info.device_name,
           "sweep", "energy", "error", "discarded", "bond", "time");
    for (int i = 0; i < DEMO_SWEEPS; i++) {
        printf("  %5d %17.12f %9.1e %10.1e %5" PRId64 " %9s\n", i + 1, sweeps[i].energy,
               fabs(sweeps[i].energy - exact_energy), sweeps[i].discarded, sweeps[i].bond,
               format_duration(sweeps[i].seconds).text);
    }
}

void sweeps_json(json *writer, const demo_sweep sweeps[DEMO_SWEEPS]) {
    const demo_sweep *last = &sweeps[DEMO_SWEEPS - 1];
    json_open(writer, "dmrg", '{');
    json_real(writer, "energy", last->energy, KETLA_F64);
    json_real(writer, "exact_energy", exact_energy, KETLA_F64);
    json_real(writer, "discarded", last->discarded, KETLA_F64);
    json_integer(writer, "bond", last->bond);
    json_real(writer, "sweep_seconds", last->seconds, KETLA_F64);
    json_close(writer, '}');
}
