/* The ketla-mpi command. Every rank runs the same steps, and the first speaks for all. */
#include "tools/commands/commands.h"
#include "tools/factorizations/factorization.h"
#include "tools/mpi/factorize.h"
#include "tools/mpi/team.h"

static const command commands[] = {SVD_COMMAND(run_on_ranks), QR_COMMAND(run_on_ranks),
                                   EIGH_COMMAND(run_on_ranks)};

static const char *const flag_purposes[FLAG_COUNT] = {
    [FLAG_OUTPUT] = "write each factor to P.NAME.npy",
    [FLAG_BACKEND] = "cpu or auto, which are the same here",
    [FLAG_ALGORITHM] = "auto, vendor; householder (qr); gram (svd)"};

int main(int argc, char **argv) {
    const program ketla_mpi = {
        "ketla-mpi",
        "Factorisations across MPI ranks, as in: mpirun -n 4 ketla-mpi eigh A.npy -o P", commands,
        sizeof commands / sizeof *commands, flag_purposes};
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    /* The descriptors stay open, for what MPI or ScaLAPACK may have to say. */
    FILE *nowhere = is_first_rank() ? NULL : fopen("/dev/null", "w");
    if (nowhere != NULL) {
        stdout = stderr = nowhere;
    }
    int exit_code = program_run(&ketla_mpi, argc, argv);
    /* This waits for the first rank's message: mpirun ends all ranks once one has failed. */
    MPI_Finalize();
    return exit_code;
}
