#include "distributed/graded.h"

#include "dense/common/graded.h"
#include "dense/common/truncation.h"
#include "distributed/entries.h"

static double larger(double x, double y) {
    return x > y ? x : y;
}

bool kt_spread_is_graded(kt_lane *lane, ketla_triangle triangle, kt_spread a) {
    kt_spread lower = triangle == KETLA_UPPER ? kt_spread_transpose(a) : a;
    ketla_matrix local = kt_local(lower);
    kt_mark mark = kt_scratch_mark(lane);
    double *sizes = kt_zeroed_scratch(lane, a.rows.extent, sizeof *sizes);
    double *local_rows = kt_zeroed_scratch(lane, local.rows, sizeof *local_rows);
    for (int64_t j = 0; j < local.cols && kt_ok(lane); j++) {
        double *column = &sizes[kt_global_index(lower.cols, j)];
        int64_t under = kt_first_row_under(lower, j, 1);
        for (int64_t i = kt_first_row_under(lower, j, 0); i < local.rows; i++) {
            ketla_scalar entry = kt_entry(&local, i, j);
            double size = larger(fabs(entry.re), i < under ? 0 : fabs(entry.im));
            local_rows[i] = larger(local_rows[i], size);
            *column = larger(*column, size);
        }
    }
    for (int64_t i = 0; i < local.rows && kt_ok(lane); i++) {
        double *row = &sizes[kt_global_index(lower.rows, i)];
        *row = larger(*row, local_rows[i]);
    }
    bool graded = kt_combine(lane, kt_grid(lane)->all, MPI_MAX, sizes, a.rows.extent) &&
                  kt_is_graded(kt_type_of(a), sizes, a.rows.extent);
    kt_scratch_release(lane, mark);
    return graded;
}

static ketla_matrix host_matrix(kt_lane *lane, bool held, ketla_dtype dtype, int64_t rows,
                                int64_t cols) {
    void *data =
        kt_host_scratch(lane, held ? kt_size_product(rows, cols) : 0, ketla_dtype_size(dtype));
    return ketla_col_major(dtype, data, rows, cols);
}

/* Sends rank 0's values to every rank's vector, if there is one. */
static void deliver(kt_lane *lane, const char *name, ketla_matrix found,
                    const ketla_matrix *outside) {
    double *values = kt_host_scratch(lane, found.rows, sizeof *values);
    kt_broadcast(lane, found.data, found.rows * ketla_dtype_size(found.dtype));
    for (int64_t i = 0; i < found.rows && kt_ok(lane); i++) {
        values[i] = kt_entry(&found, i, 0).re;
    }
    kt_deliver_values(lane, name, values, found.rows, 1.0, outside);
}

void kt_eigh_on_one_rank(kt_lane *lane, kt_spread a, ketla_eigh_options options, int64_t capacity,
                         const ketla_matrix *w, const kt_spread *v, ketla_report *report) {
    const ketla_mpi_grid *grid = kt_grid(lane);
    bool solves = grid->info.rank == 0;
    int64_t order = a.rows.extent;
    ketla_dtype dtype = kt_type_of(a);
    ketla_matrix whole = host_matrix(lane, solves, dtype, order, order);
    ketla_matrix vectors = host_matrix(lane, solves && v != NULL, dtype, order, capacity);
    ketla_matrix values = host_matrix(lane, true, ketla_dtype_real(dtype), capacity, 1);
    ketla_matrix spectrum = host_matrix(lane, true, values.dtype, order, 1);
    const ketla_matrix *callers_spectrum = options.spectrum;
    options.size = sizeof options;
    options.algorithm = KETLA_ALGORITHM_AUTO;
    options.spectrum = &spectrum;
    kt_redistribute(lane, a, kt_whole_on(lane, 0, whole));
    ketla_report found = KETLA_REPORT_INIT;
    if (solves && kt_ok(lane)) {
        ketla_status status =
            ketla_eigh(grid->host, &whole, &values, v != NULL ? &vectors : NULL, &options, &found);
        /* All ranks must learn the rank before they refuse it. */
        kt_adopt(lane, grid->host, status == KETLA_ERROR_CAPACITY ? KETLA_OK : status);
        ketla_context_trim(grid->host);
    }
    kt_broadcast(lane, &found.rank, sizeof found.rank);
    report->rank = found.rank;
    kt_check_capacity(lane, report->rank, capacity);
    deliver(lane, "w", values, w);
    deliver(lane, "spectrum", spectrum, callers_spectrum);
    if (v != NULL) {
        kt_redistribute(lane, kt_whole_on(lane, 0, vectors), *v);
    }
}
