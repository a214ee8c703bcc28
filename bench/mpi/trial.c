#include "bench/mpi/trial.h"

#include "bench/baseline.h"
#include "bench/dense/scores.h"
#include "bench/eigen/scores.h"
#include "bench/mpi/scalapack.h"

enum { ROUNDS = 5 };

typedef struct spread_trial {
    const spread_rig *ranks;
    const bench_case *task;
    spread_operands held;
    ketla_report *report;
} spread_trial;

spread_kind spread_kind_of(const bench_case *task) {
    const bench_operation *operation = task->operation;
    if (operation->values_only || operation->lowest != 0 || task->input.kind == INPUT_THETA) {
        return SPREAD_KIND_COUNT;
    }
    return operation->measure == measure_eigh   ? SPREAD_EIGH
           : operation->measure == measure_svd  ? SPREAD_SVD
           : operation->measure == measure_qr   ? SPREAD_QR
           : operation->measure == measure_gemm ? SPREAD_GEMM
                                                : SPREAD_KIND_COUNT;
}

void spread_check(const spread_rig *ranks, ketla_status status) {
    if (status != KETLA_OK) {
        rig_fail(ranks->rig, "%s", ketla_mpi_error_message(ranks->grid));
    }
}

static void release_matrix(bench_rig *rig, void *matrix) {
    (void)rig;
    ketla_mpi_matrix_free(matrix);
}

static ketla_mpi_matrix make_matrix(const spread_rig *ranks, int64_t rows, int64_t cols) {
    ketla_mpi_matrix *a = rig_object(ranks->rig, sizeof *a, release_matrix);
    spread_check(ranks, ketla_mpi_matrix_alloc(ranks->grid, KETLA_F64, rows, cols, a));
    return *a;
}

spread_operands spread_room(const spread_rig *ranks, spread_kind kind, int64_t rows, int64_t cols,
                            int64_t rank) {
    rank = kind == SPREAD_GEMM ? cols : rank;
    spread_operands room = {kind, make_matrix(ranks, rows, cols),
                            .values = rig_output(ranks->rig, KETLA_F64, rank, 1)};
    room.left = make_matrix(ranks, rows, rank);
    room.right = make_matrix(ranks, kind == SPREAD_EIGH ? 0 : rank, cols);
    return room;
}

static void call_ketla(bench_rig *rig, void *state) {
    (void)rig;
    const spread_trial *trial = state;
    const spread_operands *held = &trial->held;
    ketla_mpi_grid *grid = trial->ranks->grid;
    ketla_truncation rule = {sizeof rule, .max_rank = held->values.rows};
    ketla_svd_options options = {sizeof options, .algorithm = trial->task->algorithm};
    ketla_status status = KETLA_OK;
    switch (held->kind) {
    case SPREAD_EIGH:
        status = ketla_mpi_eigh(grid, &held->a, &held->values, &held->left, NULL, trial->report);
        break;
    case SPREAD_SVD:
        status = ketla_mpi_svd_truncated(grid, &held->a, &rule, &held->left, &held->values,
                                         &held->right, &options, trial->report);
        break;
    case SPREAD_QR:
        status = ketla_mpi_qr(grid, &held->a, &held->left, &held->right, NULL, trial->report);
        break;
    default:
        status =
            ketla_mpi_gemm(grid, ketla_real(1), &held->a, &held->right, ketla_real(0), &held->left);
    }
    spread_check(trial->ranks, status);
}

/* From a barrier to the end of the slowest rank. */
static double time_on_ranks(bench_rig *rig, contender side) {
    if (side.before != NULL) {
        side.before(rig, side.state);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    double ms = time_once(rig, &(contender){.run = side.run, .state = side.state});
    MPI_Allreduce(MPI_IN_PLACE, &ms, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return ms;
}

/* The first round warms up, unless it is the only one. */
static void compare_on_ranks(spread_trial *trial, case_result *result) {
    const contender sides[] = {{.run = call_ketla, .state = trial},
                               scalapack_contender(trial->ranks, &trial->held)};
    double samples[2][ROUNDS];
    int rounds = trial->task->effort == EFFORT_QUICK ? 1 : ROUNDS;
    for (int round = rounds > 1 ? -1 : 0; round < rounds; round++) {
        for (int i = 0; i < 2; i++) {
            samples[i][larger(round, 0)] = time_on_ranks(trial->ranks->rig, sides[i]);
        }
    }
    result->ms = median(samples[0], rounds);
    result->baseline_ms = median(samples[1], rounds);
    result->baseline = scalapack_names[trial->held.kind];
}

static ketla_matrix gathered(const spread_rig *ranks, const ketla_mpi_matrix *a) {
    ketla_matrix whole = ranks->info.rank == 0 ? rig_output(ranks->rig, KETLA_F64, a->rows, a->cols)
                                               : (ketla_matrix){0};
    spread_check(ranks, ketla_mpi_gather(ranks->grid, 0, a, &whole));
    return whole;
}

static void score_truncation(bench_rig *rig, input_spec input, ketla_matrix a, svd_factors factors,
                             case_result *result) {
    const double *spectrum = known_spectrum(rig, input);
    spectrum = spectrum != NULL ? spectrum : baseline_values(rig, VENDOR_SVD, a);
    score_svd(rig, a, spectrum, factors, &result->accuracy);
    score_discarded_weight(units_for(a), result->report.discarded_weight,
                           tail_weight(a, spectrum, factors.s.rows) / tail_weight(a, spectrum, 0),
                           &result->accuracy);
}

static void score(const spread_trial *trial, ketla_matrix a, case_result *result) {
    bench_rig *rig = trial->ranks->rig;
    const spread_operands *held = &trial->held;
    ketla_matrix left = gathered(trial->ranks, &held->left);
    ketla_matrix right = gathered(trial->ranks, &held->right);
    if (trial->ranks->info.rank != 0) {
        return;
    }
    if (held->kind == SPREAD_EIGH) {
        const double *w = held->values.data, *expected = baseline_values(rig, VENDOR_EIGH, a);
        score_error(&result->accuracy, "values", largest_difference(w, expected, a.rows),
                    units_for(a).value * spectral_radius(expected, a.rows));
        score_eigenvectors(rig, a, w, left, &result->accuracy);
    } else if (held->kind == SPREAD_SVD) {
        score_truncation(rig, trial->task->input, a, (svd_factors){left, held->values, right},
                         result);
    } else if (held->kind == SPREAD_QR) {
        score_qr(rig, a, &left, right, &result->accuracy);
    } else {
        score_product(rig, a, right, left, &result->accuracy);
    }
}

void measure_on_ranks(const spread_rig *ranks, const bench_case *task, case_result *result) {
    bench_rig *rig = ranks->rig;
    input_spec input = task->input;
    spread_kind kind = spread_kind_of(task);
    int64_t rank =
        larger(smaller(input.rows, input.cols) / larger(task->operation->rank_divisor, 1), 1);
    spread_trial trial = {ranks, task, spread_room(ranks, kind, input.rows, input.cols, rank),
                          &result->report};
    ketla_matrix a = {0}, b = {0};
    if (ranks->info.rank == 0) {
        a = kind == SPREAD_EIGH ? make_hermitian_input(rig, input) : make_input(rig, input);
        b = kind == SPREAD_GEMM ? make_gaussian(rig, KETLA_F64, input.cols, input.cols, 2) : b;
    }
    spread_check(ranks, ketla_mpi_scatter(ranks->grid, 0, &a, &trial.held.a));
    if (kind == SPREAD_GEMM) {
        spread_check(ranks, ketla_mpi_scatter(ranks->grid, 0, &b, &trial.held.right));
    }
    result->input_bytes = matrix_bytes(a) / ranks->info.ranks;
    compare_on_ranks(&trial, result);
    score(&trial, a, result);
}
