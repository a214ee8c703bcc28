/* svd, qr and eigh: one factorisation across all ranks. */
#ifndef KETLA_TOOLS_MPI_FACTORIZE_H
#define KETLA_TOOLS_MPI_FACTORIZE_H

#include "tools/program.h"

/* Fits command.run. */
bool run_on_ranks(const command *self, const options *call, failure *why);

#endif
