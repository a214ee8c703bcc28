/* The demonstration's DMRG: that of examples/, on a Hubbard ladder whose energy is known. */
#ifndef KETLA_TOOLS_COMMANDS_DEMO_DMRG_H
#define KETLA_TOOLS_COMMANDS_DEMO_DMRG_H

#include "tools/backends.h"
#include "tools/json.h"

enum { DEMO_SWEEPS = 5 };

typedef struct demo_sweep {
    double energy, discarded, seconds;
    int64_t bond;
} demo_sweep;

/* Fails unless the last sweep ends at the exact energy. */
bool sweeps_run(const backend *where, demo_sweep sweeps[DEMO_SWEEPS], failure *why);

void sweeps_introduce(void);
void sweeps_print(const backend *where, const demo_sweep sweeps[DEMO_SWEEPS]);
void sweeps_json(json *writer, const demo_sweep sweeps[DEMO_SWEEPS]);

#endif
