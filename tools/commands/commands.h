/* The subcommands. Each fits command.run. */
#ifndef KETLA_TOOLS_COMMANDS_COMMANDS_H
#define KETLA_TOOLS_COMMANDS_COMMANDS_H

#include "tools/program.h"

/* Serves every command that has a factorization. */
bool run_factorize(const command *self, const options *call, failure *why);

/* Serves every command that has an operation. */
bool run_calculate(const command *self, const options *call, failure *why);

bool run_compare(const command *self, const options *call, failure *why);
bool run_demo(const command *self, const options *call, failure *why);
bool run_info(const command *self, const options *call, failure *why);

#endif
