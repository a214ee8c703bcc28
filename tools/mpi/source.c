#include "tools/mpi/source.h"

#include <string.h>
#include <sys/stat.h>

#include "interchange/entry.h"
#include "interchange/npy.h"
#include "tools/load.h"

static bool is_plain_npy(const char *path) {
    struct stat status;
    bool is_regular = strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = is_regular ? fopen(path, "rb") : NULL;
    if (file == NULL) {
        return false;
    }
    bool is_npy = fgetc(file) == (unsigned char)NPY_MAGIC[0];
    (void)fclose(file);
    return is_npy;
}

bool source_open(const team *ranks, const options *call, source *self, failure *why) {
    self->path = call->operands[0];
    self->is_shared = is_first_rank() && is_plain_npy(self->path);
    bool done = !is_first_rank() || self->is_shared || load_array(call, 0, &self->whole, why);
    if (!all_done(done, why)) {
        return false;
    }
    const ketla_matrix *whole = &self->whole.matrix;
    int64_t known[] = {self->is_shared, whole->dtype, whole->rows, whole->cols,
                       self->whole.stored_dtype};
    MPI_Bcast(known, 5, MPI_INT64_T, 0, MPI_COMM_WORLD);
    self->is_shared = known[0] != 0;
    self->shape = ketla_col_major((ketla_dtype)known[1], NULL, known[2], known[3]);
    if (self->is_shared &&
        !team_check(ranks, ketla_mpi_npy_shape(ranks->grid, self->path, &self->shape), why)) {
        return false;
    }
    self->stored_dtype = self->is_shared ? self->shape.dtype : (ketla_dtype)known[4];
    self->shape.dtype = call->dtype != 0 ? call->dtype : self->shape.dtype;
    return true;
}

static bool check_finite(const team *ranks, const char *path, const ketla_mpi_matrix *a,
                         failure *why) {
    array own = {.matrix = ketla_mpi_local(ranks->grid, a)};
    for (int64_t j = 0; j < own.matrix.cols; j++) {
        for (int64_t i = 0; i < own.matrix.rows; i++) {
            if (!is_finite(array_get(&own, i, j))) {
                return refuse_non_finite(path, ketla_mpi_global_row(ranks->grid, a, i),
                                         ketla_mpi_global_col(ranks->grid, a, j), why);
            }
        }
    }
    return true;
}

bool source_read(const team *ranks, source *self, ketla_mpi_matrix *a, failure *why) {
    ketla_mpi_grid *grid = ranks->grid;
    ketla_status status =
        ketla_mpi_matrix_alloc(grid, self->shape.dtype, self->shape.rows, self->shape.cols, a);
    if (status == KETLA_OK) {
        status = self->is_shared ? ketla_mpi_npy_read(grid, self->path, a)
                                 : ketla_mpi_scatter(grid, 0, &self->whole.matrix, a);
    }
    array_free(&self->whole);
    if (!team_check(ranks, status, why)) {
        why->exit_code = 1; /* also for an entry that --dtype cannot hold */
        return false;
    }
    return all_done(check_finite(ranks, self->path, a, why), why);
}
