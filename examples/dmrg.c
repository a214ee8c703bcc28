/* The ground state of a chain or a cylinder by two-site DMRG, on the backend that KETLA_BACKEND
 * names. chain.c has the algorithm. */
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "arguments.h"
#include "chain.h"
#include "try.h"

static const char usage[] =
    "usage: dmrg [--model heisenberg|spin1|ising|hubbard] [--width 1] [--sites N] [--dense]\n"
    "            [--bond 256] [--steps 4] [--sweeps N] [--warm 0]\n"
    "A --width above 1 gives a cylinder. The default --sites are 100, or 6 rings of a cylinder.\n"
    "--bond may be a list such as 16,64,256, with one bond for each sweep; the last one stays.\n"
    "--steps are those of Lanczos at each bond. Without --sweeps, it stops once the energy has.\n"
    "--warm 1 or more makes each truncation approximate, with so many steps from a warm start.\n";

enum { MOST_SWEEPS = 100, CHAIN_SITES = 100, CYLINDER_RINGS = 6 };

/* The energy has stopped once a sweep changes it by no more than this share. */
static const double settled = 1e-13;

typedef struct request {
    const model_kind *kind;
    int64_t sites, width, sweeps;
    int64_t bond_count, bonds[MOST_SWEEPS];
} request;

static double seconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static ketla_status find_ground_state(const request *call, model *m, chain *state) {
    TRY(ketla_context_create(NULL, NULL, &state->context));
    TRY(model_make(call->kind, call->sites, call->width, m));
    TRY(chain_start(state, m));
    printf("%5s %20s %10s %6s %9s\n", "sweep", "energy", "discarded", "bond", "seconds");
    for (int64_t sweep = 1; sweep <= (call->sweeps > 0 ? call->sweeps : MOST_SWEEPS); sweep++) {
        bool growing = sweep < call->bond_count;
        state->max_bond = call->bonds[(growing ? sweep : call->bond_count) - 1];
        double start = seconds();
        double before = state->energy;
        TRY(chain_sweep(state));
        printf("%5" PRId64 " %20.12f %10.2e %6" PRId64 " %9.3f\n", sweep, state->energy,
               state->discarded, state->bond, seconds() - start);
        fflush(stdout);
        if (call->sweeps == 0 && !growing &&
            fabs(state->energy - before) <= settled * fabs(before)) {
            if (state->keep_zeros) {
                break;
            }
            state->keep_zeros = true;
        }
    }
    printf("energy %.12f\n", state->energy);
    return KETLA_OK;
}

static bool read_bonds(char *list, request *call) {
    for (call->bond_count = 0; list != NULL && call->bond_count < MOST_SWEEPS;) {
        char *comma = strchr(list, ',');
        if (comma != NULL) {
            *comma++ = '\0';
        }
        call->bonds[call->bond_count++] = whole_number("bond", list, 1);
        list = comma;
    }
    return list == NULL;
}

static bool read_arguments(int argc, char **argv, request *call, chain *state) {
    static const struct option names[] = {{"sites", 1, NULL, 0},   {"width", 1, NULL, 0},
                                          {"steps", 1, NULL, 0},   {"sweeps", 1, NULL, 0},
                                          {"warm", 1, NULL, 0},    {"bond", 1, NULL, 'b'},
                                          {"dense", 0, NULL, 'd'}, {"model", 1, NULL, 'm'},
                                          {"help", 0, NULL, 'h'},  {NULL, 0, NULL, 0}};
    int64_t *numbers[] = {&call->sites, &call->width, &state->lanczos_steps, &call->sweeps,
                          &state->warm_steps};
    const int least[] = {3, 1, 2, 1, 0};
    for (int code = 0, i = 0; (code = getopt_long(argc, argv, "", names, &i)) != -1;) {
        if (code == '?' || (code == 'b' && !read_bonds(optarg, call))) {
            return false;
        }
        if (code == 'h') {
            exit(fputs(usage, stdout) == EOF);
        }
        if (code == 0) {
            *numbers[i] = whole_number(names[i].name, optarg, least[i]);
        }
        state->dense = state->dense || code == 'd';
        call->kind = code == 'm' ? model_named(optarg) : call->kind;
    }
    if (call->sites == 0) {
        call->sites = call->width == 1 ? CHAIN_SITES : CYLINDER_RINGS * call->width;
    }
    if (call->width > MOST_WIDTH || call->sites % call->width != 0) {
        fprintf(stderr, "--width must divide --sites, and be at most %d\n", MOST_WIDTH);
        return false;
    }
    return optind == argc && call->kind != NULL;
}

int main(int argc, char **argv) {
    request call = {model_named("heisenberg"), .width = 1, .bond_count = 1, .bonds = {256}};
    chain state = {.lanczos_steps = 4};
    if (!read_arguments(argc, argv, &call, &state)) {
        fputs(usage, stderr);
        return 2;
    }
    model m = {0};
    ketla_status status = find_ground_state(&call, &m, &state);
    if (status != KETLA_OK) {
        const char *message = ketla_error_message(state.context);
        fprintf(stderr, "%s\n", *message != '\0' ? message : ketla_status_name(status));
    }
    chain_free(&state);
    model_free(&m);
    ketla_context_destroy(state.context);
    return status != KETLA_OK;
}
