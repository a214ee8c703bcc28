#include "distributed/graded.h"

#include "dense/common/graded.h"
#include "dense/common/truncation.h"
#include "distributed/entries.h"

static double join(MPI_Op operation, double x, double y) {
    return operation == MPI_SUM ? x + y : x > y ? x : y;
}

/* Returns the largest size or the sum of the sizes in each row, without the rows and columns that
 * are hubs. It returns null if the lane has failed. */
static double *measure_rows(kt_lane *lane, kt_spread lower, MPI_Op operation, const bool *is_hub) {
    ketla_matrix local = kt_local(lower);
    double *sizes = kt_zeroed_scratch(lane, lower.rows.extent, sizeof *sizes);
    int64_t *rows = kt_host_scratch(lane, local.rows, sizeof *rows);
    for (int64_t i = 0; i < local.rows && kt_ok(lane); i++) {
        rows[i] = kt_global_index(lower.rows, i);
    }
    for (int64_t j = 0; j < local.cols && kt_ok(lane); j++) {
        int64_t column = kt_global_index(lower.cols, j);
        int64_t under = kt_first_row_under(lower, j, 1);
        for (int64_t i = kt_first_row_under(lower, j, 0); i < local.rows && !is_hub[column]; i++) {
            ketla_scalar entry = kt_entry(&local, i, j);
            double size = join(MPI_MAX, fabs(entry.re), i < under ? 0 : fabs(entry.im));
            size = is_hub[rows[i]] ? 0 : size;
            sizes[rows[i]] = join(operation, sizes[rows[i]], size);
            sizes[column] = join(operation, sizes[column], size);
        }
    }
    return kt_combine(lane, kt_grid(lane)->all, operation, sizes, lower.rows.extent) ? sizes : NULL;
}

static int64_t index_of_largest(const double *sizes, int64_t count) {
    int64_t index = 0;
    for (int64_t i = 1; i < count; i++) {
        index = sizes[i] > sizes[index] ? i : index;
    }
    return index;
}

/* Returns whether the matrix is small but for its heaviest rows and columns. */
static bool is_arrow(kt_lane *lane, kt_spread lower, double largest, bool *is_hub) {
    int64_t order = lower.rows.extent;
    double *weights = measure_rows(lane, lower, MPI_SUM, is_hub);
    for (int64_t k = 0; k < kt_most_hubs(order) && weights != NULL; k++) {
        int64_t hub = index_of_largest(weights, order);
        is_hub[hub] = true;
        weights[hub] = -1;
    }
    const double *sizes = measure_rows(lane, lower, MPI_MAX, is_hub);
    double rest = sizes != NULL ? sizes[index_of_largest(sizes, order)] : 0;
    return rest > 0 && rest < kt_small_share(kt_type_of(lower)) * largest;
}

bool kt_spread_is_graded(kt_lane *lane, ketla_triangle triangle, kt_spread a) {
    kt_spread lower = triangle == KETLA_UPPER ? kt_spread_transpose(a) : a;
    int64_t order = a.rows.extent;
    kt_mark mark = kt_scratch_mark(lane);
    bool *is_hub = kt_zeroed_scratch(lane, order, sizeof *is_hub);
    const double *sizes = measure_rows(lane, lower, MPI_MAX, is_hub);
    bool graded = sizes != NULL && order > 0 &&
                  (kt_is_graded(kt_type_of(a), sizes, order) ||
                   is_arrow(lane, lower, sizes[index_of_largest(sizes, order)], is_hub));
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
