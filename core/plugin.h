/* Finding and loading backend plugins. */
#ifndef KETLA_CORE_PLUGIN_H
#define KETLA_CORE_PLUGIN_H

#include "core/backend.h"

/* The table of ketla-backend-NAME.so, from the first absolute folder of KETLA_PLUGIN_PATH that has
 * it, or else from beside libketla. Gives null after failing the lane with the reason. */
const kt_backend *kt_load_plugin(kt_lane *lane, const char *name);

#endif
