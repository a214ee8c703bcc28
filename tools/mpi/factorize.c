#include "tools/mpi/factorize.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tools/factorizations/hermitian.h"
#include "tools/factorizations/results.h"
#include "tools/factorizations/spectrum.h"
#include "tools/formats/formats.h"
#include "tools/formats/memory.h"
#include "tools/formats/output.h"
#include "tools/mpi/hermitian.h"
#include "tools/mpi/methods.h"
#include "tools/progress.h"

typedef struct job {
    const options *call;
    const spread_method *method;
    team ranks;
    source from;
    factor_room room;
    spread_factors storage;
    spread_factors cut; /* to the rank */
    array values;       /* owns those of the storage */
    outcome result;
} job;

static bool check_algorithm(const job *self, const char *command_name, failure *why) {
    ketla_algorithm asked = self->call->algorithm;
    return asked == KETLA_ALGORITHM_AUTO || asked == KETLA_ALGORITHM_VENDOR ||
           asked == self->method->own_algorithm ||
           FAIL_CALL(why, "%s on several ranks has no --algorithm %s", command_name,
                     ketla_algorithm_name(asked));
}

static factor_room find_room(const job *self) {
    const ketla_matrix *shape = &self->from.shape;
    const factorization *base = self->method->base;
    factor_room room = {shape->rows < shape->cols ? shape->rows : shape->cols, false};
    room = base->room != NULL ? base->room(self->call, shape, false) : room;
    /* A second run would cost far more than room for all. */
    room.rank = self->call->subset.subset == KETLA_SUBSET_RANGE ? shape->rows : room.rank;
    return room;
}

/* The least that the job takes: the matrix, a copy, the factors and the eigensolver's workspace. */
static bool check_machine(const job *self, ketla_mpi_task task, failure *why) {
    const ketla_matrix *shape = &self->from.shape;
    const ketla_mpi_grid_info *info = &self->ranks.info;
    double rows = (double)shape->rows, cols = (double)shape->cols, order = fmin(rows, cols);
    double entries = 2 * rows * cols;
    if (!self->room.values_only) {
        entries += (double)self->room.rank * (self->method->is_hermitian ? rows : rows + cols);
    }
    double workspace = task == KETLA_MPI_TASK_STORAGE ? 0 : 2 * order * order;
    double bytes = entries * (double)ketla_dtype_size(shape->dtype) +
                   workspace * (double)ketla_dtype_size(ketla_dtype_real(shape->dtype));
    return check_memory(bytes * info->local_ranks / info->ranks, why,
                        "%s: the share of %d of %d ranks in a %" PRId64 " x %" PRId64 " matrix",
                        self->from.path, (int)info->local_ranks, (int)info->ranks, shape->rows,
                        shape->cols);
}

/* Refuses what it can from the shape alone, and arranges the ranks to suit it. */
static bool plan(job *self, const char *command_name, failure *why) {
    const ketla_matrix *shape = &self->from.shape;
    if (self->method->is_hermitian && !(check_square(command_name, self->from.path, shape, why) &&
                                        check_subset(self->call, shape->rows, why))) {
        return false;
    }
    self->room = find_room(self);
    ketla_mpi_task task = self->method->task(self->call, self->room.values_only);
    double aspect = fmax((double)shape->rows, 1) / fmax((double)shape->cols, 1);
    /* The SVD works on the adjoint of a wide matrix. */
    aspect = self->method->base->truncates ? fmax(aspect, 1 / aspect) : aspect;
    return team_arrange(&self->ranks, aspect, why) &&
           team_check(
               &self->ranks,
               ketla_mpi_check_size(self->ranks.grid, task, shape->dtype, shape->rows, shape->cols),
               why) &&
           all_done(check_machine(self, task, why), why);
}

static ketla_mpi_matrix *factor_of(spread_factors *held, factor_shape shape) {
    return shape == FACTOR_COLUMNS ? &held->columns : &held->rows;
}

static bool allocate_factors(job *self, failure *why) {
    const factorization *base = self->method->base;
    const ketla_matrix *a = &self->from.shape;
    bool done = all_done(array_create("the values", ketla_dtype_real(a->dtype), self->room.rank, 1,
                                      &self->values, why),
                         why);
    self->storage.values = self->values.matrix;
    for (int index = 0; index < base->factor_count && done && !self->room.values_only; index++) {
        factor_shape kind = base->factors[index].shape;
        ketla_matrix shape = describe_factor(kind, a, self->room.rank);
        done = kind == FACTOR_VALUES ||
               team_check(&self->ranks,
                          ketla_mpi_matrix_alloc(self->ranks.grid, shape.dtype, shape.rows,
                                                 shape.cols, factor_of(&self->storage, kind)),
                          why);
    }
    return done;
}

static ketla_status run_and_measure(job *self) {
    const factorization *base = self->method->base;
    const spread_factors *held = &self->storage;
    ketla_mpi_grid *grid = self->ranks.grid;
    outcome *result = &self->result;
    *result = (outcome){.dtype = held->a.dtype,
                        .truncates = base->truncates,
                        .values_only = self->room.values_only,
                        .report = KETLA_REPORT_INIT};
    ketla_status status = ketla_mpi_norm(grid, base->norm, &held->a, &result->norm);
    double start = seconds_now();
    status =
        status != KETLA_OK ? status : self->method->run(grid, self->call, held, &result->report);
    result->seconds = seconds_now() - start;
    int64_t rank = result->report.rank;
    self->cut = (spread_factors){held->a, ketla_mpi_block(held->columns, 0, 0, held->a.rows, rank),
                                 ketla_mpi_block(held->rows, 0, 0, rank, held->a.cols),
                                 ketla_block(held->values, 0, 0, rank, 1)};
    self->values.matrix.rows = rank;
    self->values.dimensions = 1;
    if (status == KETLA_OK && !result->values_only) {
        status = self->method->measure(grid, &self->cut, &result->residual);
        result->residual /= result->norm > 0 ? result->norm : 1;
    }
    return status;
}

/* The first rank makes an empty temporary file, which all fill. */
static bool write_matrix(const team *ranks, const char *path, const ketla_mpi_matrix *a,
                         failure *why) {
    char temporary[PATH_MAX + 16] = "";
    output target = {.temporary = ""};
    if (!all_done(!is_first_rank() ||
                      (output_open(path, false, &target, why) && output_close(&target, why)),
                  why)) {
        return false;
    }
    (void)snprintf(temporary, sizeof temporary, "%s", target.temporary);
    MPI_Bcast(temporary, sizeof temporary, MPI_CHAR, 0, MPI_COMM_WORLD);
    ketla_status status = ketla_mpi_npy_write(ranks->grid, temporary, a);
    const char *cause = strstr(ketla_mpi_error_message(ranks->grid), ": cannot be written: ");
    return status == KETLA_ERROR_FILE && cause != NULL ? FAIL(why, "%s%s", path, cause)
                                                       : team_check(ranks, status, why);
}

static bool write_files(job *self, const factor_files *files, failure *why) {
    bool done = true;
    for (int index = 0; index < files->count && done; index++) {
        factor_shape kind = self->method->base->factors[index].shape;
        const char *path = files->paths[index];
        done = kind == FACTOR_VALUES
                   ? all_done(!is_first_rank() || write_array(path, &self->values, why), why)
                   : write_matrix(&self->ranks, path, factor_of(&self->cut, kind), why);
    }
    return done && all_done(output_commit(why), why);
}

bool run_on_ranks(const command *self, const options *call, failure *why) {
    job work = {.call = call, .method = spread_method_of(self->factorization)};
    team *ranks = &work.ranks;
    factor_files files = {0};
    bool done = all_done(check_algorithm(&work, self->name, why) &&
                             name_files(self->factorization, call, &files, why),
                         why) &&
                team_open(call, ranks, why) && source_open(ranks, call, &work.from, why) &&
                plan(&work, self->name, why) &&
                source_read(ranks, &work.from, &work.storage.a, why) &&
                (!work.method->is_hermitian ||
                 make_spread_hermitian(ranks, &work.from, &work.storage.a, why)) &&
                allocate_factors(&work, why) && team_check(ranks, run_and_measure(&work), why) &&
                write_files(&work, &files, why) &&
                all_done(array_convert("the values", KETLA_F64, &work.values, why), why);
    if (done) {
        work.result.values = work.values.matrix.data;
        print_results(self, call, &ranks->where, &work.from.shape, &work.result, &files);
    }
    ketla_mpi_matrix_free(&work.storage.a);
    ketla_mpi_matrix_free(&work.storage.columns);
    ketla_mpi_matrix_free(&work.storage.rows);
    array_free(&work.values);
    array_free(&work.from.whole);
    team_close(ranks);
    return done;
}
