#include "tools/mpi/team.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int own_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

bool is_first_rank(void) {
    return own_rank() == 0;
}

bool all_done(bool done, failure *why) {
    int first = done ? INT32_MAX : own_rank();
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first != INT32_MAX) {
        MPI_Bcast(why, sizeof *why, MPI_BYTE, first, MPI_COMM_WORLD);
    }
    return done && first == INT32_MAX;
}

static bool check_backend(const options *call, failure *why) {
    const char *spec = call->backend != NULL ? call->backend : getenv("KETLA_BACKEND");
    char name[8], more = 0;
    int words = spec != NULL ? sscanf(spec, "%7s %c", name, &more) : 0;
    if (words < 1 ||
        (words == 1 && (strcasecmp(name, "cpu") == 0 || strcasecmp(name, "cpu:0") == 0 ||
                        strcasecmp(name, "auto") == 0))) {
        return true;
    }
    return FAIL_CALL(why, "%s is \"%s\", but ScaLAPACK runs on the processors: give --backend cpu",
                     call->backend != NULL ? "--backend" : "KETLA_BACKEND", spec);
}

/* Left alone, the OpenBLAS under ScaLAPACK would start a thread for every processor in each rank.
 */
static void set_blas_threads(int32_t *threads) {
    void (*set)(int) = NULL;
    int (*get)(void) = NULL;
    *(void **)&set = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    *(void **)&get = dlsym(RTLD_DEFAULT, "openblas_get_num_threads");
    if (set != NULL && get != NULL) {
        if (getenv("OPENBLAS_NUM_THREADS") == NULL) {
            set(*threads);
        }
        *threads = get();
    }
}

bool team_open(const options *call, team *self, failure *why) {
    backend *where = &self->where;
    *where = (backend){.name = "cpu", .info = KETLA_CONTEXT_INFO_INIT};
    if (!all_done(check_backend(call, why), why) || !team_arrange(self, 1, why) ||
        !team_check(self, ketla_mpi_context_create(self->grid, "cpu", NULL, &where->context),
                    why)) {
        return false;
    }
    ketla_context_describe(where->context, &where->info);
    set_blas_threads(&where->info.threads);
    return true;
}

void team_close(team *self) {
    backend_close(&self->where);
    ketla_mpi_grid_destroy(self->grid);
}

bool team_arrange(team *self, double aspect, failure *why) {
    ketla_mpi_grid_options settings = KETLA_MPI_GRID_OPTIONS_INIT;
    settings.aspect = aspect;
    ketla_mpi_grid_destroy(self->grid);
    if (!team_check(self, ketla_mpi_grid_create(MPI_COMM_WORLD, &settings, &self->grid), why)) {
        return false;
    }
    self->info = (ketla_mpi_grid_info)KETLA_MPI_GRID_INFO_INIT;
    ketla_mpi_grid_describe(self->grid, &self->info);
    self->where.grid_rows = self->info.rows;
    self->where.grid_cols = self->info.cols;
    return true;
}

bool team_check(const team *self, ketla_status status, failure *why) {
    if (status == KETLA_OK) {
        return true;
    }
    /* Without the name of the function. */
    const char *cause = strstr(ketla_mpi_error_message(self->grid), ": ") + 2;
    /* Files are checked before they are factorised, so a bad argument came from a flag. */
    return status == KETLA_ERROR_ARGUMENT ? FAIL_CALL(why, "%s", cause) : FAIL(why, "%s", cause);
}
