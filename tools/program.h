/* A program made of subcommands: dispatch, help, messages and exit codes. */
#ifndef KETLA_TOOLS_PROGRAM_H
#define KETLA_TOOLS_PROGRAM_H

#include "tools/options.h"

struct factorization;
struct operation;

typedef struct command command;
struct command {
    const char *name;
    const char *operands; /* their names in the help */
    int operand_count;
    unsigned flags; /* beside the common ones */
    const char *purpose;
    /* The call's operands are those after the subcommand's name. */
    bool (*run)(const command *self, const options *call, failure *why);
    const struct factorization *factorization;
    const struct operation *operation;
    bool ends_in_output; /* the last operand names the file to write */
    /* The first operand names a subcommand with a factorization or an operation. run() gets that
     * one as `self`, and takes its operands and flags, but for --output; an operand that names the
     * output may be left out. */
    bool wraps;
};

typedef struct program {
    const char *name;
    const char *purpose;
    const command *commands;
    size_t command_count;
    const char *const *flag_purposes; /* see options_print_help() */
} program;

/* Returns the exit code. */
int program_run(const program *self, int argc, char **argv);

#endif
