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
bool run_selftest(const command *self, const options *call, failure *why);

/* The rows that ketla and ketla-mpi both have in their tables. */
#define SVD_COMMAND(runner)                                                                        \
    {                                                                                              \
        .name = "svd", .operands = "A", .operand_count = 1,                                        \
        .flags = TRUNCATION_FLAGS | FLAG_BIT(FLAG_OUTPUT),                                         \
        .purpose = "Print the kept singular values; the factors are u, s and vh.",                 \
        .run = (runner), .factorization = &svd_factorization                                       \
    }
#define QR_COMMAND(runner)                                                                         \
    {                                                                                              \
        .name = "qr", .operands = "A", .operand_count = 1, .flags = FLAG_BIT(FLAG_OUTPUT),         \
        .purpose = "Print the diagonal of R; the factors are q and r.", .run = (runner),           \
        .factorization = &qr_factorization                                                         \
    }
#define EIGH_COMMAND(runner)                                                                       \
    {                                                                                              \
        .name = "eigh", .operands = "A", .operand_count = 1,                                       \
        .flags = SUBSET_FLAGS | FLAG_BIT(FLAG_OUTPUT),                                             \
        .purpose = "Print a Hermitian matrix's eigenvalues; the factors are w and v.",             \
        .run = (runner), .factorization = &eigh_factorization                                      \
    }

#endif
