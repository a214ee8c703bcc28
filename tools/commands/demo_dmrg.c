#include "tools/commands/demo_dmrg.h"

#include <inttypes.h>
#include <math.h>

#include "examples/chain.h"
#include "tools/progress.h"
#include "tools/summary.h"

enum { SITES = 20, MAX_BOND = 24, LANCZOS_STEPS = 8 };

static double exact_energy(void) {
    return 1 - 1 / sin(M_PI / (4 * SITES + 2));
}

bool sweeps_run(const backend *where, demo_sweep sweeps[DEMO_SWEEPS], failure *why) {
    chain state = {where->context, .max_bond = MAX_BOND, .lanczos_steps = LANCZOS_STEPS};
    model ising;
    ketla_status status = model_make(model_named("ising"), SITES, 1, &ising);
    status = status == KETLA_OK ? chain_start(&state, &ising) : status;
    model_free(&ising);
    for (int i = 0; i < DEMO_SWEEPS && status == KETLA_OK; i++) {
        double start = seconds_now();
        status = chain_sweep(&state);
        sweeps[i] = (demo_sweep){state.energy, state.discarded, seconds_now() - start, state.bond};
    }
    bool done = backend_check(where, status, why);
    chain_free(&state);
    return done;
}

void sweeps_introduce(void) {
    printf("\nTwo-site DMRG, on block-sparse tensors, for the critical Ising chain of %d spins.\n"
           "Its exact energy is %.12f.\n",
           SITES, exact_energy());
}

void sweeps_print(const backend *where, const demo_sweep sweeps[DEMO_SWEEPS]) {
    printf("\n%s (%s)\n  %5s %17s %9s %10s %5s %9s\n", where->name, where->info.device_name,
           "sweep", "energy", "error", "discarded", "bond", "time");
    for (int i = 0; i < DEMO_SWEEPS; i++) {
        printf("  %5d %17.12f %9.1e %10.1e %5" PRId64 " %9s\n", i + 1, sweeps[i].energy,
               fabs(sweeps[i].energy - exact_energy()), sweeps[i].discarded, sweeps[i].bond,
               format_duration(sweeps[i].seconds).text);
    }
}

void sweeps_json(json *writer, const demo_sweep sweeps[DEMO_SWEEPS]) {
    const demo_sweep *last = &sweeps[DEMO_SWEEPS - 1];
    json_open(writer, "dmrg", '{');
    json_real(writer, "energy", last->energy, KETLA_F64);
    json_real(writer, "exact_energy", exact_energy(), KETLA_F64);
    json_real(writer, "discarded", last->discarded, KETLA_F64);
    json_integer(writer, "bond", last->bond);
    json_real(writer, "sweep_seconds", last->seconds, KETLA_F64);
    json_close(writer, '}');
}
