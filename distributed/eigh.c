/* The public Hermitian eigenproblem, A = V diag(w) V^H. A call goes through these stages:
 *
 *   read_job  checks the arguments on all ranks
 *   load      puts the scaled lower triangle into the grid's layout
 *   solve     diagonalises it (eigensystem.h), picks the subset, and writes the outputs
 *
 * A graded matrix whose small values prove to be lost is then solved again (graded.h). */
#include "dense/common/graded.h"
#include "dense/common/subset.h"
#include "dense/common/truncation.h"
#include "distributed/conventions.h"
#include "distributed/eigensystem.h"
#include "distributed/entries.h"
#include "distributed/graded.h"
#include "distributed/limits.h"
#include "distributed/operands.h"
#include "distributed/reductions.h"

/* Beside the large matrices, the scratch holds buffers, so many panels, and so many bytes for each
 * row. */
enum { SPARE_PANELS = 2, BYTES_PER_ROW = 160, SPARE_BYTES = 2 * KT_BUFFER_BYTES + (1 << 16) };

typedef struct eigh_job {
    const ketla_mpi_matrix *a, *v;
    const ketla_matrix *w;
    ketla_eigh_options options;
    int64_t capacity;
} eigh_job;

static bool read_job(kt_lane *lane, const ketla_eigh_options *given, eigh_job *job) {
    ketla_eigh_options *options = &job->options;
    kt_read_struct(lane, "options", given, options, sizeof *options);
    kt_check_algorithm(lane, options->algorithm, 0);
    kt_check_range(lane, "triangle", options->triangle, KETLA_LOWER, KETLA_UPPER);
    ketla_eigh_options common = *options;
    common.size = 0;
    common.spectrum = NULL;
    common.start = NULL;
    kt_check_same(lane, "options", &common, sizeof common);
    if (!KT_CHECK_COLLECTIVE(lane, {"a", options->overwrite ? KT_OUTPUT : KT_INPUT, job->a, NULL},
                             {"w", KT_OPTIONAL_OUTPUT, NULL, job->w},
                             {"v", KT_OPTIONAL_OUTPUT, job->v, NULL},
                             {"spectrum", KT_OPTIONAL_OUTPUT, NULL, options->spectrum})) {
        return false;
    }
    ketla_matrix shape = ketla_col_major(job->a->dtype, NULL, job->a->rows, job->a->cols);
    if (!kt_check_square(lane, "a", &shape) ||
        !kt_check_subset(lane, KT_SUBSET_OF(*options), shape.rows)) {
        return false;
    }
    ketla_matrix vectors = {.cols = job->v != NULL ? job->v->cols : 0};
    ketla_dtype real = ketla_dtype_real(shape.dtype);
    job->capacity = kt_subset_capacity(KT_SUBSET_OF(*options), shape.rows, job->w,
                                       job->v != NULL ? &vectors : NULL);
    return kt_check_spread_shape(lane, "v", job->v, shape.dtype, shape.rows, job->capacity) &&
           kt_check_vector(lane, "w", job->w, real, job->capacity) &&
           kt_check_vector(lane, "spectrum", options->spectrum, real, shape.rows) &&
           kt_check_integers(lane, job->v != NULL ? KETLA_MPI_TASK_EIGH : KETLA_MPI_TASK_STORAGE,
                             shape.dtype, shape.rows, shape.cols);
}

/* Nothing is overwritten before the memory is known to be there, and a graded matrix never is, as
 * it may be read again. Returns whether a is overwritten. */
static bool load(kt_lane *lane, const eigh_job *job, double scale, kt_spread_eigensystem *system) {
    const ketla_mpi_grid *grid = kt_grid(lane);
    kt_spread a = kt_spread_of(grid, job->a);
    int64_t order = job->a->rows;
    bool upper = job->options.triangle == KETLA_UPPER;
    bool in_place = job->options.overwrite && !upper && kt_serves_as_work(lane, job->a) &&
                    !kt_spread_is_graded(lane, KETLA_LOWER, a);
    system->a = in_place ? a : kt_spread_clone(lane, upper ? kt_spread_adjoint(a) : a);
    kt_try_scratch(lane,
                   kt_diagonalizing_bytes(lane, system) + BYTES_PER_ROW * order + SPARE_BYTES +
                       SPARE_PANELS * kt_bytes(job->a->dtype,
                                               kt_panel_workspace(&grid->info, order, order), 1));
    kt_agree(lane);
    /* ScaLAPACK multiplies parts of the other triangle by zero, which does not remove a NaN. */
    kt_keep_lower(lane, system->a, 0);
    kt_spread_scale(lane, ketla_real(scale), system->a);
    ketla_matrix local = kt_local(system->a);
    for (int64_t i = 0; i < order && kt_ok(lane); i++) {
        if (kt_holds(system->a, i, i)) {
            ketla_scalar entry = kt_entry(&local, kt_held_before(system->a.rows, i),
                                          kt_held_before(system->a.cols, i));
            kt_put(lane, system->a, i, i, ketla_real(entry.re));
        }
    }
    return in_place;
}

/* Counts the values up to the bound. They are rounded to the caller's type first, so that each
 * value that is returned lies in the range. */
static int64_t count_up_to(const double *values, int64_t count, double scale, bool single,
                           double bound) {
    while (count > 0 &&
           (single ? (float)(values[count - 1] / scale) : values[count - 1] / scale) > bound) {
        count--;
    }
    return count;
}

/* Returns whether a is graded, and has a value that may be wanted and has lost many digits. */
static bool has_lost_values(kt_lane *lane, const eigh_job *job, const double *values) {
    const ketla_eigh_options *options = &job->options;
    int64_t order = job->a->rows;
    bool some = options->subset == KETLA_SUBSET_INDEX && options->spectrum == NULL;
    double small = kt_small_share(job->a->dtype);
    for (int64_t i = some ? options->index_begin : 0; i < (some ? options->index_end : order);
         i++) {
        if (fabs(values[i]) < small * small * fmax(-values[0], values[order - 1])) {
            return kt_spread_is_graded(lane, options->triangle,
                                       kt_spread_of(kt_grid(lane), job->a));
        }
    }
    return false;
}

/* Returns false, having delivered nothing, if a is graded and has lost values that are wanted. */
static bool solve(kt_lane *lane, const eigh_job *job, ketla_report *report) {
    const ketla_eigh_options *options = &job->options;
    const ketla_mpi_grid *grid = kt_grid(lane);
    int64_t order = job->a->rows;
    kt_progress(lane, "eigh", 0.0);
    double scale = kt_inspect_triangle(lane, "a", options->triangle, kt_spread_of(grid, job->a));
    kt_spread v = kt_spread_of(grid, job->v != NULL ? job->v : job->a);
    bool is_complex = ketla_dtype_is_complex(job->a->dtype);
    bool in_v = job->v != NULL && (is_complex || options->subset == KETLA_SUBSET_ALL) &&
                kt_serves_as_work(lane, job->v);
    kt_spread_eigensystem system = {.vectors = job->v != NULL,
                                    .tells_progress = true,
                                    .bisects = true,
                                    .has_z = in_v && !is_complex,
                                    .z = v};
    bool overwritten = load(lane, job, scale, &system);
    if (!kt_spread_diagonalize(lane, &system, report)) {
        kt_fail(lane, KETLA_ERROR_NO_CONVERGENCE, "no routine could converge on a");
        return true;
    }
    if (!overwritten && has_lost_values(lane, job, system.values)) {
        return false;
    }
    int64_t first = options->subset == KETLA_SUBSET_INDEX ? options->index_begin : 0;
    report->rank = job->capacity;
    if (options->subset == KETLA_SUBSET_RANGE) {
        bool single = kt_is_single(job->a->dtype);
        first = count_up_to(system.values, order, scale, single, options->range_low);
        report->rank =
            count_up_to(system.values, order, scale, single, options->range_high) - first;
    }
    kt_check_capacity(lane, report->rank, job->capacity);
    kt_deliver_values(lane, "w", system.values + first, report->rank, scale, job->w);
    kt_deliver_values(lane, "spectrum", system.values, order, scale, options->spectrum);
    if (job->v != NULL && kt_ok(lane)) {
        kt_spread vectors =
            kt_spread_eigenvectors(lane, &system, first, report->rank, in_v ? &v : NULL);
        kt_spread_fix_phases(lane, vectors, NULL);
        kt_deliver_columns(lane, vectors, in_v, v);
    }
    return true;
}

static void run_job(kt_lane *lane, const eigh_job *job, ketla_report *report) {
    const ketla_mpi_grid *grid = kt_grid(lane);
    kt_mark start = kt_scratch_mark(lane);
    if (!solve(lane, job, report)) {
        kt_scratch_release(lane, start);
        kt_fall_back(lane, report, "the grid has lost a graded matrix's small values");
        kt_spread v = kt_spread_of(grid, job->v != NULL ? job->v : job->a);
        kt_eigh_on_one_rank(lane, kt_spread_of(grid, job->a), job->options, job->capacity, job->w,
                            job->v != NULL ? &v : NULL, report);
    }
    kt_progress(lane, "eigh", 1.0);
}

ketla_status ketla_mpi_eigh(ketla_mpi_grid *grid, const ketla_mpi_matrix *a, const ketla_matrix *w,
                            const ketla_mpi_matrix *v, const ketla_eigh_options *options,
                            ketla_report *report) {
    kt_lane *lane = kt_collective_begin(grid, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    eigh_job job = {.a = a, .v = v, .w = w};
    ketla_report result = {.algorithm = KETLA_ALGORITHM_VENDOR};
    if (kt_check_struct(lane, "report", report) && read_job(lane, options, &job)) {
        run_job(lane, &job, &result);
    }
    return kt_collective_end_reporting(lane, &result, report);
}
