/* An ordinary solver finds only the large eigenpairs of a graded matrix B accurately. So a level
 * takes those, and splits them off by a step of subspace iteration:
 *
 *   sort_rows    permutes B so that its rows shrink
 *   find_large   B V = V diag(w) for the large values, and Y = B V diag(w)^-1
 *   split_off    Y = Q R by reflectors, and Q^H B Q = diag(w, B')
 *
 * Y equals V but for rounding. Its errors in a row are small beside that row of B, however, and
 * reflectors keep them so if the rows are sorted (Cox and Higham, 1998). B' thus gets no errors of
 * the size of w, and the next level solves it. The last level is the first that is not graded.
 *
 * All levels' reflectors lie under the diagonal of system->work, as those of one QR would.
 * An arrow matrix is made graded before the first level (arrow.c). */
#include "dense/eigh/levels.h"

#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/staging.h"
#include "dense/common/graded.h"
#include "dense/common/packing.h"
#include "dense/common/reflectors.h"
#include "dense/eigh/eigensystem.h"
#include "dense/eigh/ordering.h"
#include "dense/eigh/standard_form.h"
#include "dense/tridiagonal/grading.h"

enum { APPLIED_GROUP = 256 /* reflectors */ };

/* Huge entries are scaled down only to this size, so that tiny ones do not underflow. */
static const double headroom = 0x1p400;

/* A level takes the values down to this share of its largest. The work is in double precision, so
 * a single-precision result can spare more digits, and needs fewer levels. */
static double share_of_level(ketla_dtype result) {
    return kt_is_single(result) ? 0x1p-24 : kt_small_share(result);
}

static ketla_matrix remaining_block(const kt_eigensystem *system) {
    int64_t done = system->levels.split;
    int64_t left = system->work.rows - done;
    return ketla_block(system->work, done, done, left, left);
}

/* Returns how many of the sorted rows are not lost in the rounding errors of the first. */
static int64_t sort_rows(kt_lane *lane, const double *sizes, const kt_eigensystem *system) {
    ketla_matrix block = remaining_block(system);
    int64_t *rows = system->levels.rows + system->levels.split;
    int64_t *order = kt_order_by(lane, -1, sizes, block.rows);
    if (order == NULL) {
        return 0;
    }
    kt_permute_columns(lane, order, block);
    kt_permute_columns(lane, order,
                       ketla_transpose(kt_rows(system->work, system->levels.split, block.rows)));
    int64_t leading = 0;
    double least = DBL_EPSILON * sizes[order[0]];
    for (int64_t i = 0; i < block.rows; i++) {
        leading += sizes[order[i]] > least;
        order[i] = rows[order[i]];
    }
    for (int64_t i = 0; i < block.rows; i++) {
        rows[i] = order[i];
    }
    return leading;
}

/* Finds all values of a block to the rounding of the largest, and perhaps all vectors. */
static kt_eigensystem solve_plainly(kt_lane *lane, ketla_algorithm algorithm, bool vectors,
                                    ketla_matrix block, ketla_report *report) {
    ketla_eigh_options options = {.algorithm = algorithm};
    kt_selection wanted = {.count = vectors ? block.rows : 0};
    kt_eigenproblem problem = {&block, NULL, &options, wanted, wanted.count, .dominant = true};
    kt_eigensystem system;
    kt_solve_eigenproblem(lane, &problem, &system, report);
    if (vectors && kt_ok(lane)) {
        kt_find_eigenvectors(lane, &system, wanted, report);
    }
    return system;
}

/* Writes the large values by descending modulus, and returns their Y. */
static ketla_matrix find_large(kt_lane *lane, ketla_matrix block, int64_t leading, double share,
                               double *values, ketla_report *report) {
    ketla_matrix y = kt_scratch(lane, block.dtype, block.rows, leading);
    kt_mark mark = kt_scratch_mark(lane);
    kt_eigensystem top = solve_plainly(lane, KETLA_ALGORITHM_AUTO, true,
                                       ketla_block(block, 0, 0, leading, leading), report);
    double *factors = kt_host_scratch(lane, leading, sizeof *factors);
    for (int64_t j = 0; j < leading && kt_ok(lane); j++) {
        factors[j] = fabs(top.values[j]);
    }
    const int64_t *order = kt_order_by(lane, -1, factors, leading);
    int64_t count = 0;
    while (order != NULL && count < leading &&
           fabs(top.values[order[count]]) >= share * fabs(top.values[order[0]])) {
        values[count] = top.values[order[count]] / top.scale;
        factors[count] = 1 / top.values[order[count]];
        count++;
    }
    y.cols = count;
    ketla_matrix v = kt_scratch(lane, block.dtype, leading, count);
    kt_gather_columns(lane, order, top.work, v);
    kt_scale_columns(lane, kt_stage_values(lane, factors, count), v);
    kt_gemm(lane, ketla_real(top.scale), kt_columns(block, 0, leading), v, ketla_real(0), y);
    kt_scratch_release(lane, mark);
    return y;
}

/* Writes Y's reflectors over the block's first columns, and B' behind them. Here Q = I - V U. */
static void split_off(kt_lane *lane, ketla_matrix y, ketla_matrix tau, ketla_matrix block) {
    int64_t count = y.cols;
    int64_t left = y.rows - count;
    kt_vendor_reflect(lane, y, tau);
    kt_reflector_group group = kt_make_reflector_group(lane, y, tau, y);
    ketla_matrix u = kt_scratch(lane, y.dtype, count, left);
    kt_copy(lane, ketla_adjoint(kt_rows(y, count, left)), u);
    kt_weigh_by_group(lane, &group, u);

    ketla_matrix columns = kt_columns(block, count, left);
    ketla_matrix product = kt_scratch(lane, y.dtype, y.rows, count);
    kt_multiply(lane, block, y, product);
    kt_subtract_product(lane, product, u, columns);

    ketla_matrix rest = kt_rows(columns, count, left);
    ketla_matrix projected = kt_scratch(lane, y.dtype, count, left);
    kt_multiply(lane, ketla_adjoint(y), columns, projected);
    kt_subtract_product(lane, ketla_adjoint(u), projected, rest);
    kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, rest, rest);
    kt_copy(lane, y, kt_columns(block, 0, count));
}

/* Returns false, having done nothing, if what remains is not graded. */
static bool take_level(kt_lane *lane, kt_eigensystem *system, double share, double *values,
                       ketla_report *report) {
    kt_levels *levels = &system->levels;
    ketla_matrix block = remaining_block(system);
    kt_mark mark = kt_scratch_mark(lane);
    const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, block);
    bool graded = kt_progress(lane, "eigh", 0.0) && kt_is_graded(block.dtype, sizes, block.cols);
    if (graded) {
        int64_t leading = sort_rows(lane, sizes, system);
        ketla_matrix y = find_large(lane, block, leading, share, values + levels->split, report);
        split_off(lane, y, kt_rows(levels->tau, levels->split, y.cols), block);
        levels->split += y.cols;
    }
    kt_scratch_release(lane, mark);
    return graded && kt_ok(lane);
}

/* The block's vectors take its place. */
static void take_last_level(kt_lane *lane, const kt_eigenproblem *problem,
                            const kt_eigensystem *system, double *values, ketla_report *report) {
    ketla_matrix block = remaining_block(system);
    kt_mark mark = kt_scratch_mark(lane);
    kt_eigensystem last =
        solve_plainly(lane, problem->options->algorithm, problem->most > 0, block, report);
    for (int64_t j = 0; j < block.cols && kt_ok(lane); j++) {
        values[system->levels.split + j] = last.values[j] / last.scale;
    }
    if (problem->most > 0) {
        kt_copy(lane, last.work, block);
    }
    kt_scratch_release(lane, mark);
}

/* The entries of a tridiagonal matrix can determine values far below its smallest row, and Sturm
 * counts find those. Returns all its values, with NaN for any that underflow, or else null. */
static const double *bisect_if_tridiagonal(kt_lane *lane, ketla_matrix a) {
    int64_t n = a.rows;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix under = kt_scratch(lane, a.dtype, n - 1, n - 1);
    kt_copy_part(lane, KT_STRICT_LOWER, 1.0, ketla_block(a, 1, 0, n - 1, n - 1), under);
    bool is_tridiagonal = kt_reduce(lane, KT_MAX_PART, 1.0, under) == 0;
    kt_scratch_release(lane, mark);
    if (!is_tridiagonal) {
        return NULL;
    }
    kt_tridiagonal matrix = kt_new_tridiagonal(lane, n);
    const ketla_scalar *d = kt_fetch_complex(lane, ketla_diagonal(a));
    const ketla_scalar *e = kt_fetch_complex(lane, ketla_diagonal(kt_rows(a, 1, n - 1)));
    for (int64_t i = 0; i < n && kt_ok(lane); i++) {
        matrix.entries[i] = d[i].re;
        matrix.entries[n + i] = i + 1 < n ? hypot(e[i].re, e[i].im) : 0;
    }
    kt_complete_tridiagonal(lane, &matrix);
    double *values = kt_bisect(lane, &matrix, KETLA_F64, 0, 0, n, (const double[]){0, 0});
    kt_refine_values(lane, &matrix, KETLA_F64, 0, 0, n, values);
    for (int64_t i = 0; i < n && kt_ok(lane); i++) {
        bool underflows = fabs(values[i]) < DBL_MIN / DBL_EPSILON;
        values[i] = underflows ? NAN : ldexp(values[i], matrix.exponent);
    }
    return values;
}

void kt_solve_by_levels(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                        ketla_report *report) {
    int64_t n = problem->a->rows;
    ketla_dtype wide = kt_double_of(problem->a->dtype);
    *system = (kt_eigensystem){.work = kt_scratch(lane, wide, n, n),
                               .headroom = problem->b == NULL ? headroom : 1};
    kt_load_problem(lane, problem, system);
    kt_levels *levels = &system->levels;
    levels->tau = kt_scratch(lane, wide, n, 1);
    levels->rows = kt_host_scratch(lane, n, sizeof *levels->rows);
    system->values = kt_host_scratch(lane, n, sizeof *system->values);
    double *values = kt_host_scratch(lane, n, sizeof *values);
    for (int64_t i = 0; i < n && kt_ok(lane); i++) {
        levels->rows[i] = i;
    }
    kt_hold_progress(lane, true);
    const double *bisected = bisect_if_tridiagonal(lane, system->work);
    levels->fold = kt_fold_arrow(lane, system->work);
    bool graded = kt_ok(lane);
    while (graded) {
        graded = take_level(lane, system, share_of_level(problem->a->dtype), values, report);
    }
    if (levels->split < n && kt_ok(lane)) {
        take_last_level(lane, problem, system, values, report);
    } else if (problem->options->algorithm != KETLA_ALGORITHM_AUTO &&
               problem->options->algorithm != report->algorithm) {
        kt_fall_back(lane, report, "the levels of a graded matrix have left nothing to solve");
    }
    kt_hold_progress(lane, false);
    levels->columns = kt_order_by(lane, 1, values, n);
    for (int64_t i = 0; i < n && kt_ok(lane); i++) {
        double value =
            bisected != NULL && !isnan(bisected[i]) ? bisected[i] : values[levels->columns[i]];
        system->values[i] = i > 0 ? fmax(value, system->values[i - 1]) : value;
    }
}

/* Writes the wanted columns of diag(I, the last level's vectors). The reflectors' leading ones
 * serve as the identity's. */
static void start_vectors(kt_lane *lane, const kt_eigensystem *system, kt_selection wanted,
                          ketla_matrix z) {
    int64_t split = system->levels.split;
    kt_block_copy *copies = kt_host_scratch(lane, z.cols, sizeof *copies);
    for (int64_t j = 0; j < z.cols && kt_ok(lane); j++) {
        int64_t column =
            system->levels.columns[j < wanted.lowest ? j : wanted.first + j - wanted.lowest];
        int64_t row = kt_min(column, split);
        int64_t rows = column < split ? 1 : z.rows - split;
        copies[j] = (kt_block_copy){ketla_block(system->work, row, column, rows, 1),
                                    ketla_block(z, row, j, rows, 1), NULL};
    }
    kt_fill(lane, 0.0, z);
    kt_deliver(lane, copies, z.cols);
}

void kt_find_vectors_by_levels(kt_lane *lane, const kt_eigensystem *system, kt_selection wanted) {
    const kt_levels *levels = &system->levels;
    int64_t n = system->work.rows;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix z = kt_scratch(lane, system->work.dtype, n, wanted.lowest + wanted.count);
    start_vectors(lane, system, wanted, z);
    for (int64_t end = levels->split; end > 0 && z.cols > 0; end -= APPLIED_GROUP) {
        int64_t j = kt_max(end - APPLIED_GROUP, 0);
        kt_apply_reflectors(lane, ketla_block(system->work, j, j, n - j, end - j),
                            kt_rows(levels->tau, j, end - j), kt_rows(z, j, n - j));
    }
    int64_t *places = kt_host_scratch(lane, n, sizeof *places);
    for (int64_t i = 0; i < n && kt_ok(lane); i++) {
        places[levels->rows[i]] = i;
    }
    if (z.cols > 0) {
        kt_permute_columns(lane, places, ketla_transpose(z));
        kt_unfold_vectors(lane, levels->fold, z);
    }
    kt_place_vectors(lane, wanted, z, system->work);
    kt_scratch_release(lane, mark);
}
