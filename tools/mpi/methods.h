/* The three factorisations on a grid. Their names, shapes and norms are those of the ketla
 * command's. */
#ifndef KETLA_TOOLS_MPI_METHODS_H
#define KETLA_TOOLS_MPI_METHODS_H

#include "ketla/mpi.h"
#include "tools/factorizations/factorization.h"

/* A matrix that is not wanted, or not one of the method's, is zeroed. */
typedef struct spread_factors {
    ketla_mpi_matrix a;
    ketla_mpi_matrix columns, rows; /* see factor_shape */
    ketla_matrix values;            /* whole on each rank: those that the command prints */
} spread_factors;

typedef struct spread_method {
    const factorization *base;
    bool is_hermitian;
    ketla_algorithm own_algorithm; /* beside auto and vendor */
    ketla_mpi_task (*task)(const options *call, bool values_only);
    /* Without vectors it may overwrite a. */
    ketla_status (*run)(ketla_mpi_grid *grid, const options *call, const spread_factors *held,
                        ketla_report *report);
    /* The norm of the residual, for factors that are cut to the rank. It may overwrite a. */
    ketla_status (*measure)(ketla_mpi_grid *grid, const spread_factors *held, double *norm);
} spread_method;

const spread_method *spread_method_of(const factorization *base);

#endif
