/* Making, describing and destroying grids. */
#include <math.h>
#include <stdlib.h>

#include "distributed/call.h"
#include "distributed/limits.h"
#include "distributed/prototypes.h"
#include "system/blas.h"

enum { DEFAULT_TILE = 64, LARGEST_TILE = 4096 };

static void choose_shape(kt_lane *lane, const ketla_mpi_grid_options *options,
                         ketla_mpi_grid_info *info) {
    info->rows = options->rows;
    if (options->rows == 0) {
        info->rows = options->cols > 0
                         ? info->ranks / options->cols
                         : kt_grid_rows(info->ranks, options->aspect > 0 ? options->aspect : 1);
    }
    info->cols = options->cols > 0 ? options->cols : info->ranks / info->rows;
    if ((int64_t)info->rows * info->cols != info->ranks) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT,
                "options has %d rows and %d cols, which make no grid of %d ranks", options->rows,
                options->cols, info->ranks);
        return;
    }
    info->row = options->column_major ? info->rank % info->rows : info->rank / info->cols;
    info->col = options->column_major ? info->rank / info->rows : info->rank % info->cols;
    info->block = options->block > 0 ? options->block : DEFAULT_TILE;
}

static void read_options(kt_lane *lane, const ketla_mpi_grid_options *given) {
    ketla_mpi_grid *grid = kt_grid(lane);
    ketla_mpi_grid_options options;
    kt_read_struct(lane, "options", given, &options, sizeof options);
    kt_check_range(lane, "rows", options.rows, 0, INT64_MAX);
    kt_check_range(lane, "cols", options.cols, 0, INT64_MAX);
    if (!(options.aspect >= 0 && isfinite(options.aspect))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "aspect is %g, and must be finite and not negative",
                options.aspect);
    }
    if (kt_check_range(lane, "block", options.block, 0, LARGEST_TILE) &&
        kt_read_struct(lane, "resources", options.resources, &grid->resources,
                       sizeof grid->resources)) {
        choose_shape(lane, &options, &grid->info);
    }
    grid->column_major = options.column_major != 0;
    KT_CHECK_SAME(lane, "the grid's shape, order and block", grid->info.rows, grid->column_major,
                  grid->info.block);
}

/* Opening the host's context checks the resources too. That context's work is a small part of any
 * call, so it takes one thread. */
static void open_host(kt_lane *lane) {
    ketla_mpi_grid *grid = kt_grid(lane);
    ketla_context_options options = grid->resources;
    options.size = sizeof options;
    options.threads = options.threads == 0 ? 1 : options.threads;
    options.log = NULL;
    options.progress = NULL;
    if (kt_ok(lane)) {
        kt_adopt(lane, NULL, ketla_context_create("cpu", &options, &grid->host));
    }
}

static void connect(ketla_mpi_grid *grid) {
    ketla_mpi_grid_info *info = &grid->info;
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(grid->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &info->local_rank);
    MPI_Comm_size(machine, &info->local_ranks);
    MPI_Comm_free(&machine);
    MPI_Comm_split(grid->all, info->col, info->row, &grid->down);
    MPI_Comm_split(grid->all, info->row, info->col, &grid->across);
    info->blacs_context = grid->blacs_handle = Csys2blacs_handle(grid->all);
    Cblacs_gridinit(&info->blacs_context, grid->column_major ? "C" : "R", info->rows, info->cols);
}

/* Returns why the ranks cannot talk, or null if they can. */
static const char *obstacle(MPI_Comm communicator) {
    int started = 0, ended = 0, joins_two = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (!started || ended) {
        return "MPI is not running: call MPI_Init() first, and MPI_Finalize() last";
    }
    if (communicator == MPI_COMM_NULL) {
        return "communicator is MPI_COMM_NULL";
    }
    MPI_Comm_test_inter(communicator, &joins_two);
    return joins_two ? "communicator is an intercommunicator" : NULL;
}

ketla_status ketla_mpi_grid_create(MPI_Comm communicator, const ketla_mpi_grid_options *options,
                                   ketla_mpi_grid **grid) {
    if (grid != NULL) {
        *grid = NULL;
    }
    const char *problem = obstacle(communicator);
    if (problem != NULL) {
        return kt_fail_without_grid(KETLA_ERROR_ARGUMENT, __func__, problem);
    }
    /* The grid is drafted on the stack, so that a rank without memory can still say so. */
    ketla_mpi_grid draft = {.info = KETLA_MPI_GRID_INFO_INIT};
    MPI_Comm_dup(communicator, &draft.all);
    /* The BLACS inherit this, and look at no status of MPI's. */
    MPI_Comm_set_errhandler(draft.all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(draft.all, &draft.info.rank);
    MPI_Comm_size(draft.all, &draft.info.ranks);
    kt_lane *lane = kt_collective_begin(&draft, __func__);
    ketla_mpi_grid *made = malloc(sizeof *made);
    if (made == NULL) {
        kt_fail(lane, KETLA_ERROR_MEMORY, "out of memory for a grid");
    }
    if (kt_blas_has_bits(64)) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE,
                "ScaLAPACK needs 32-bit integers, but the process has loaded a BLAS or LAPACK with "
                "64-bit integers");
    }
    kt_check_pointer(lane, "grid", grid);
    read_options(lane, options);
    open_host(lane);
    if (kt_collective_end(lane) != KETLA_OK || made == NULL || grid == NULL) {
        ketla_context_destroy(draft.host);
        MPI_Comm_free(&draft.all);
        free(made);
        return kt_fail_without_grid(lane->status, __func__, draft.state.cause);
    }
    *made = draft;
    kt_grid_lane_init(made);
    connect(made);
    *grid = made;
    return KETLA_OK;
}

void ketla_mpi_grid_destroy(ketla_mpi_grid *grid) {
    if (grid == NULL) {
        return;
    }
    /* A destructor of C++ may come too late, when MPI has freed all that it had. */
    if (obstacle(grid->all) == NULL) {
        Cblacs_gridexit(grid->info.blacs_context);
        Cfree_blacs_system_handle(grid->blacs_handle);
        MPI_Comm_free(&grid->down);
        MPI_Comm_free(&grid->across);
        MPI_Comm_free(&grid->all);
    }
    kt_arena_clear(&grid->state.host_scratch);
    ketla_context_destroy(grid->host);
    free(grid);
}

ketla_status ketla_mpi_grid_describe(const ketla_mpi_grid *grid, ketla_mpi_grid_info *info) {
    kt_lane_state alone = {0};
    kt_lane *lane = &alone.lane;
    if (!kt_check_pointer(lane, "grid", grid) || !kt_check_pointer(lane, "info", info) ||
        !kt_check_struct(lane, "info", info)) {
        return kt_fail_without_grid(lane->status, __func__, alone.cause);
    }
    kt_write_struct(&grid->info, sizeof grid->info, info);
    return KETLA_OK;
}
