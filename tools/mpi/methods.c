#include "tools/mpi/methods.h"

#include <string.h>

#include "interchange/entry.h"
#include "tools/factorizations/spectrum.h"

/* Allocates *scaled and fills it with the columns times their values. */
static ketla_status scale_columns(ketla_mpi_grid *grid, const spread_factors *held,
                                  ketla_mpi_matrix *scaled) {
    const ketla_mpi_matrix *columns = &held->columns;
    ketla_status status =
        ketla_mpi_matrix_alloc(grid, columns->dtype, columns->rows, columns->cols, scaled);
    status = status != KETLA_OK ? status : ketla_mpi_copy(grid, columns, scaled);
    return status != KETLA_OK ? status
                              : ketla_mpi_scale_diagonal(grid, NULL, &held->values, scaled);
}

static ketla_mpi_task svd_task(const options *call, bool values_only) {
    (void)values_only;
    return call->algorithm == KETLA_ALGORITHM_VENDOR ? KETLA_MPI_TASK_VENDOR_SVD
                                                     : KETLA_MPI_TASK_SVD;
}

static ketla_status run_svd(ketla_mpi_grid *grid, const options *call, const spread_factors *held,
                            ketla_report *report) {
    ketla_svd_options settings = KETLA_SVD_OPTIONS_INIT;
    settings.algorithm = call->algorithm;
    return ketla_mpi_svd_truncated(grid, &held->a, &call->truncation, &held->columns, &held->values,
                                   &held->rows, &settings, report);
}

/* A - U S Vh, whose norm includes what was discarded. */
static ketla_status measure_svd(ketla_mpi_grid *grid, const spread_factors *held, double *norm) {
    ketla_mpi_matrix scaled = {0};
    ketla_status status = scale_columns(grid, held, &scaled);
    if (status == KETLA_OK) {
        status =
            ketla_mpi_gemm(grid, ketla_real(-1), &scaled, &held->rows, ketla_real(1), &held->a);
    }
    ketla_mpi_matrix_free(&scaled);
    return status != KETLA_OK ? status
                              : ketla_mpi_norm(grid, svd_factorization.norm, &held->a, norm);
}

static ketla_mpi_task qr_task(const options *call, bool values_only) {
    (void)call;
    (void)values_only;
    return KETLA_MPI_TASK_STORAGE;
}

/* Each entry of the diagonal has one holder, so the sum of the ranks' vectors is exact. */
static void collect_diagonal(const ketla_mpi_grid *grid, const ketla_mpi_matrix *r,
                             const ketla_matrix *values) {
    ketla_matrix own = ketla_mpi_local(grid, r);
    memset(values->data, 0, (size_t)(values->rows * ketla_dtype_size(values->dtype)));
    for (int64_t i = 0, j = 0; i < own.rows && j < own.cols;) {
        int64_t row = ketla_mpi_global_row(grid, r, i), col = ketla_mpi_global_col(grid, r, j);
        if (row == col) {
            set_value(values->dtype, values->data, row,
                      value_at(own.dtype, own.data, i + j * own.col_stride));
        }
        i += row <= col;
        j += col <= row;
    }
    MPI_Allreduce(MPI_IN_PLACE, values->data, (int)values->rows,
                  values->dtype == KETLA_F32 ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static ketla_status run_qr(ketla_mpi_grid *grid, const options *call, const spread_factors *held,
                           ketla_report *report) {
    ketla_qr_options settings = KETLA_QR_OPTIONS_INIT;
    settings.algorithm = call->algorithm;
    ketla_status status =
        ketla_mpi_qr(grid, &held->a, &held->columns, &held->rows, &settings, report);
    if (status == KETLA_OK) {
        collect_diagonal(grid, &held->rows, &held->values);
    }
    return status;
}

/* A - Q R. */
static ketla_status measure_qr(ketla_mpi_grid *grid, const spread_factors *held, double *norm) {
    ketla_status status =
        ketla_mpi_gemm(grid, ketla_real(-1), &held->columns, &held->rows, ketla_real(1), &held->a);
    return status != KETLA_OK ? status
                              : ketla_mpi_norm(grid, qr_factorization.norm, &held->a, norm);
}

static ketla_mpi_task eigh_task(const options *call, bool values_only) {
    (void)call;
    return values_only ? KETLA_MPI_TASK_STORAGE : KETLA_MPI_TASK_EIGH;
}

static ketla_status run_eigh(ketla_mpi_grid *grid, const options *call, const spread_factors *held,
                             ketla_report *report) {
    ketla_eigh_options settings = subset_settings(call, held->a.rows);
    settings.overwrite = held->columns.dtype == 0;
    return ketla_mpi_eigh(grid, &held->a, &held->values, settings.overwrite ? NULL : &held->columns,
                          &settings, report);
}

/* A V - V diag(w). */
static ketla_status measure_eigh(ketla_mpi_grid *grid, const spread_factors *held, double *norm) {
    ketla_mpi_matrix difference = {0};
    ketla_status status = scale_columns(grid, held, &difference);
    if (status == KETLA_OK) {
        status = ketla_mpi_gemm(grid, ketla_real(1), &held->a, &held->columns, ketla_real(-1),
                                &difference);
    }
    if (status == KETLA_OK) {
        status = ketla_mpi_norm(grid, eigh_factorization.norm, &difference, norm);
    }
    ketla_mpi_matrix_free(&difference);
    return status;
}

static const spread_method methods[] = {
    {&svd_factorization, false, KETLA_ALGORITHM_GRAM, svd_task, run_svd, measure_svd},
    {&qr_factorization, false, KETLA_ALGORITHM_HOUSEHOLDER, qr_task, run_qr, measure_qr},
    {&eigh_factorization, true, KETLA_ALGORITHM_VENDOR, eigh_task, run_eigh, measure_eigh},
};

const spread_method *spread_method_of(const factorization *base) {
    const spread_method *method = methods;
    while (method->base != base) {
        method++;
    }
    return method;
}
