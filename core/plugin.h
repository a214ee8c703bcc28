/* Finding and loading backend plugins. */
#ifndef KETLA_CORE_PLUGIN_H
#define KETLA_CORE_PLUGIN_H

#include "core/backend.h"
#include "core/suitesparse.h"

/* The table of ketla-backend-NAME.so, from the first absolute folder of KETLA_PLUGIN_PATH that has
 * it, or else from beside libketla. Gives null after failing the lane with the reason. */
const kt_backend *kt_load_plugin(kt_lane *lane, const char *name);

/* The same for ketla-suitesparse.so, which the context then remembers. */
const kt_suitesparse *kt_load_suitesparse(kt_lane *lane);

#endif
