/* The ground state of an open spin chain by two-site DMRG, on the backend that KETLA_BACKEND names.
 * chain.c has the algorithm. */
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "arguments.h"
#include "chain.h"

static const char usage[] =
    "usage: dmrg [--model heisenberg|spin1|ising] [--dense] [--sites 100] [--bond 256]\n"
    "            [--steps 4] [--sweeps N]\n"
    "--steps are those of Lanczos at each bond. Without --sweeps, it stops once the energy has.\n";

enum { MOST_SWEEPS = 100 };

/* Of the energy, from one sweep to the next. */
static const double settled = 1e-13;

static double seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static ketla_status find_ground_state(chain *state, const model *m, int64_t sweeps) {
    ketla_status status = chain_start(state, m);
    printf("%5s %20s %10s %6s %9s\n", "sweep", "energy", "discarded", "bond", "seconds");
    for (int64_t sweep = 1; sweep <= (sweeps > 0 ? sweeps : MOST_SWEEPS) && status == KETLA_OK;
         sweep++) {
        double start = seconds();
        double before = state->energy;
        status = chain_sweep(state);
        if (status == KETLA_OK) {
            printf("%5" PRId64 " %20.12f %10.2e %6" PRId64 " %9.3f\n", sweep, state->energy,
                   state->discarded, state->bond, seconds() - start);
            fflush(stdout);
        }
        if (sweeps == 0 && fabs(state->energy - before) <= settled * fabs(before)) {
            break;
        }
    }
    return status;
}

static bool read_arguments(int argc, char **argv, chain *state, model *m, int64_t *sweeps) {
    static const struct option names[] = {{"sites", 1, NULL, 0},   {"bond", 1, NULL, 0},
                                          {"steps", 1, NULL, 0},   {"sweeps", 1, NULL, 0},
                                          {"dense", 0, NULL, 'd'}, {"model", 1, NULL, 'm'},
                                          {"help", 0, NULL, 'h'},  {NULL, 0, NULL, 0}};
    int64_t *numbers[] = {&state->length, &state->max_bond, &state->lanczos_steps, sweeps};
    const int least[] = {3, 1, 2, 1};
    const char *name = "heisenberg";
    for (int code = 0, i = 0; (code = getopt_long(argc, argv, "", names, &i)) != -1;) {
        if (code == '?') {
            return false;
        }
        if (code == 'h') {
            exit(fputs(usage, stdout) == EOF);
        }
        if (code == 0) {
            *numbers[i] = whole_number(names[i].name, optarg, least[i]);
        }
        state->dense = state->dense || code == 'd';
        name = code == 'm' ? optarg : name;
    }
    bool ising = strcmp(name, "ising") == 0;
    bool spin1 = strcmp(name, "spin1") == 0;
    *m = ising ? ising_model() : heisenberg_model(spin1 ? 3 : 2);
    return optind == argc && (ising || spin1 || strcmp(name, "heisenberg") == 0);
}

int main(int argc, char **argv) {
    chain state = {.length = 100, .max_bond = 256, .lanczos_steps = 4};
    model m;
    int64_t sweeps = 0;
    if (!read_arguments(argc, argv, &state, &m, &sweeps)) {
        fputs(usage, stderr);
        return 2;
    }
    state.sites = calloc((size_t)state.length, sizeof *state.sites);
    if (state.sites == NULL) {
        perror("dmrg");
        return 1;
    }
    bool done = ketla_context_create(NULL, NULL, &state.context) == KETLA_OK &&
                find_ground_state(&state, &m, sweeps) == KETLA_OK;
    if (done) {
        printf("energy %.12f\n", state.energy);
    } else {
        fprintf(stderr, "%s\n", ketla_error_message(state.context));
    }
    chain_free(&state);
    free(state.sites);
    ketla_context_destroy(state.context);
    return !done;
}
