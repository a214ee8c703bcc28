/* The ketla command. */
#include "tools/commands/commands.h"
#include "tools/factorizations/factorization.h"
#include "tools/operations/operation.h"

static const command commands[] = {
    SVD_COMMAND(run_factorize),
    QR_COMMAND(run_factorize),
    EIGH_COMMAND(run_factorize),
    {.name = "eigsh",
     .operands = "A",
     .operand_count = 1,
     .flags = FLAG_BIT(FLAG_PAIRS) | FLAG_BIT(FLAG_OUTPUT),
     .purpose = "Print the -k lowest eigenvalues of a sparse or dense Hermitian matrix.",
     .run = run_factorize,
     .factorization = &eigsh_factorization},
    {.name = "tridiag",
     .operands = "D E",
     .operand_count = 2,
     .flags = SUBSET_FLAGS | FLAG_BIT(FLAG_TOLERANCE) | FLAG_BIT(FLAG_OUTPUT),
     .purpose = "Print the eigenvalues for diagonal D and off-diagonal E; factors as eigh.",
     .run = run_factorize,
     .factorization = &tridiagonal_factorization},
    {.name = "matmul",
     .operands = "A B",
     .operand_count = 2,
     .flags = FLAG_BIT(FLAG_REPEATABLE) | FLAG_BIT(FLAG_OUTPUT),
     .purpose = "Multiply two matrices, each dense or sparse.",
     .run = run_calculate,
     .operation = &matmul_operation},
    {.name = "solve",
     .operands = "A B",
     .operand_count = 2,
     .flags = FLAG_BIT(FLAG_OUTPUT),
     .purpose = "Solve A X = B for a square A, dense or sparse.",
     .run = run_calculate,
     .operation = &solve_operation},
    {.name = "convert",
     .operands = "IN OUT",
     .operand_count = 2,
     .flags = FORM_FLAGS,
     .purpose = "Rewrite a matrix as .npy, .mtx, .mtx.gz, .txt, .csv or .tsv.",
     .run = run_calculate,
     .operation = &convert_operation,
     .ends_in_output = true},
    {.name = "compare",
     .operands = "COMMAND ...",
     .flags = TRUNCATION_FLAGS | SUBSET_FLAGS | FLAG_BIT(FLAG_PAIRS) | FLAG_BIT(FLAG_TOLERANCE) |
              FORM_FLAGS | FLAG_BIT(FLAG_REPEATABLE),
     .purpose = "Run a command above on every backend and check that they agree.",
     .run = run_compare,
     .wraps = true},
    {.name = "info",
     .operands = "",
     .purpose = "List the backends, their devices and their libraries.",
     .run = run_info},
    {.name = "demo",
     .operands = "",
     .flags = FLAG_BIT(FLAG_ORDER) | FLAG_BIT(FLAG_MAX_RANK),
     .purpose = "Time an SVD and a sparse product against the vendor's routines.",
     .run = run_demo},
};

int main(int argc, char **argv) {
    const program ketla = {"ketla", "Linear algebra for tensor networks, on the CPU or a GPU.",
                           commands, sizeof commands / sizeof *commands, NULL};
    return program_run(&ketla, argc, argv);
}
