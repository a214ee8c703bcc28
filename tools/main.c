/* The ketla command. */
#include "tools/commands/commands.h"
#include "tools/factorizations/factorization.h"

static const command commands[] = {
    {.name = "svd",
     .operands = "A",
     .operand_count = 1,
     .flags = TRUNCATION_FLAGS | FLAG_BIT(FLAG_OUTPUT),
     .purpose = "Print the kept singular values; the factors are u, s and vh.",
     .run = run_factorize,
     .factorization = &svd_factorization},
    {.name = "qr",
     .operands = "A",
     .operand_count = 1,
     .flags = FLAG_BIT(FLAG_OUTPUT),
     .purpose = "Print the diagonal of R; the factors are q and r.",
     .run = run_factorize,
     .factorization = &qr_factorization},
    {.name = "eigh",
     .operands = "A",
     .operand_count = 1,
     .flags = SUBSET_FLAGS | FLAG_BIT(FLAG_OUTPUT),
     .purpose = "Print a Hermitian matrix's eigenvalues; the factors are w and v.",
     .run = run_factorize,
     .factorization = &eigh_factorization},
    {.name = "convert",
     .operands = "IN OUT",
     .operand_count = 2,
     .purpose = "Rewrite a matrix as .npy, .mtx, .mtx.gz, .txt, .csv or .tsv.",
     .run = run_convert},
    {.name = "compare",
     .operands = "COMMAND ...",
     .flags = TRUNCATION_FLAGS | SUBSET_FLAGS,
     .purpose = "Run svd, qr or eigh on every backend and check that they agree.",
     .run = run_compare,
     .wraps = true},
    {.name = "info",
     .operands = "",
     .purpose = "List the backends, their devices and their libraries.",
     .run = run_info},
    {.name = "demo",
     .operands = "",
     .flags = FLAG_BIT(FLAG_ORDER) | FLAG_BIT(FLAG_MAX_RANK),
     .purpose = "Time a truncated SVD against the vendor's on every backend.",
     .run = run_demo},
};

int main(int argc, char **argv) {
    const program ketla = {"ketla", "Linear algebra for tensor networks, on the CPU or a GPU.",
                           commands, sizeof commands / sizeof *commands};
    return program_run(&ketla, argc, argv);
}
