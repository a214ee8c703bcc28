/* kt_solve_eigenproblem() has these stages:
 *
 *   choose        picks the ragged kernel, one stage, two stages, or the vendor's routine
 *   check_memory  refuses a problem that cannot fit, before a is overwritten
 *   load          writes the standard form, and judges its grading (standard_form.c)
 *   the solver    finds the values, with the vendor's routine as the fallback
 *
 * Only the two-stage algorithm waits for kt_find_eigenvectors(). The others find all possible
 * vectors along with the values. */
#include "dense/eigh/eigensystem.h"

#include <inttypes.h>
#include <math.h>

#include "core/overlap.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/common/orthonormality.h"
#include "dense/common/small.h"
#include "dense/eigh/one_stage.h"
#include "dense/eigh/standard_form.h"

/* Below this order, asking for the sizes of workspaces would take too much of a call's time. */
enum { SMALLEST_BUDGETED = 256 };

/* Returns the caller's a as a plain matrix if it may be overwritten, and an empty matrix
 * otherwise. */
static ketla_matrix own_storage(kt_lane *lane, const kt_eigenproblem *problem) {
    ketla_matrix a = *problem->a;
    a = kt_has_dense_columns(a) ? a : ketla_transpose(a);
    a.flags = 0;
    bool usable = problem->options->overwrite != 0 && kt_is_resident(lane, a) && kt_is_ready(a) &&
                  kt_eigen_slots(lane)->chase != NULL &&
                  (problem->b == NULL || !kt_overlap(a, *problem->b));
    return usable ? a : kt_columns(a, 0, 0);
}

static int64_t scratch_bytes(kt_lane *lane, const kt_eigenproblem *problem,
                             ketla_algorithm algorithm, bool in_place) {
    ketla_matrix a = *problem->a;
    bool two_stage = algorithm == KETLA_ALGORITHM_TWO_STAGE;
    int64_t work = 0;
    if (two_stage) {
        work = kt_two_stage_bytes(lane, a.dtype, a.rows, problem->most);
    } else if (algorithm == KETLA_ALGORITHM_ONE_STAGE) {
        work = kt_one_stage_bytes(lane, a.dtype, a.rows,
                                  problem->possible.lowest + problem->possible.count);
    } else if (problem->most > 0 || kt_device_of(lane)->space != KETLA_HOST) {
        work = kt_factor_slots(lane)->eigh_workspace(lane, a.dtype, a.rows);
        work =
            work > 0 ? work : INT64_MAX; /* A size of 0 means that the vendor refuses the order. */
    }
    return kt_size_sum(
        work,
        kt_size_product((problem->b != NULL) + !in_place,
                        kt_bytes(a.dtype, two_stage ? kt_aligned_rows(a.rows) : a.rows, a.rows)));
}

static int64_t needed_bytes(kt_lane *lane, const kt_eigenproblem *problem,
                            ketla_algorithm algorithm) {
    bool in_place =
        algorithm == KETLA_ALGORITHM_TWO_STAGE && !kt_is_empty(own_storage(lane, problem));
    return problem->a->rows < SMALLEST_BUDGETED && !in_place
               ? 0
               : scratch_bytes(lane, problem, algorithm, in_place);
}

/* Returns the fastest algorithm, unless that would not fit and two stages take less memory. */
static ketla_algorithm choose_freely(kt_lane *lane, const kt_eigenproblem *problem) {
    const kt_tuning *tuning = kt_tuning_of(lane);
    ketla_matrix a = *problem->a;
    if (kt_small_wins(lane, KT_BLOCK_EIGH, a, problem->most > 0)) {
        return KETLA_ALGORITHM_RAGGED;
    }
    bool one_stage = kt_one_stage_wins(lane, a.dtype, a.rows) ||
                     (problem->possible.lowest > 0 && tuning->one_stage_takes_both_ends);
    ketla_algorithm direct = one_stage ? KETLA_ALGORITHM_ONE_STAGE : KETLA_ALGORITHM_VENDOR;
    if (!kt_has_two_stage(lane, problem->most)) {
        return direct;
    }
    if ((direct == KETLA_ALGORITHM_VENDOR &&
         kt_two_stage_wins(lane, a.dtype, a.rows, problem->most)) ||
        (a.rows >= tuning->in_place_min_order &&
         problem->most <= a.rows / tuning->in_place_min_order_per_vector &&
         !kt_is_empty(own_storage(lane, problem)))) {
        return KETLA_ALGORITHM_TWO_STAGE;
    }
    int64_t bytes = needed_bytes(lane, problem, direct);
    return bytes > kt_scratch_available(lane, bytes) &&
                   needed_bytes(lane, problem, KETLA_ALGORITHM_TWO_STAGE) < bytes
               ? KETLA_ALGORITHM_TWO_STAGE
               : direct;
}

static ketla_algorithm choose(kt_lane *lane, const kt_eigenproblem *problem, ketla_report *report) {
    ketla_algorithm asked = problem->options->algorithm;
    if (asked == KETLA_ALGORITHM_TWO_STAGE && !kt_has_two_stage(lane, problem->most)) {
        kt_fall_back(lane, report, "this backend's two-stage reduction gives no vectors");
        return KETLA_ALGORITHM_VENDOR;
    }
    bool is_open = asked == KETLA_ALGORITHM_AUTO || asked == KETLA_ALGORITHM_SUBSPACE;
    return is_open ? choose_freely(lane, problem) : asked;
}

static void check_memory(kt_lane *lane, const kt_eigenproblem *problem, ketla_algorithm algorithm) {
    bool two_stage = algorithm == KETLA_ALGORITHM_TWO_STAGE;
    int64_t bytes = needed_bytes(lane, problem, algorithm);
    int64_t available = kt_scratch_available(lane, bytes);
    if (bytes == INT64_MAX && algorithm == KETLA_ALGORITHM_VENDOR) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE, "the vendor's routine refuses the order %" PRId64,
                problem->a->rows);
    } else if (bytes > available) {
        kt_fail(lane, KETLA_ERROR_MEMORY,
                "needs %" PRId64 " bytes of scratch memory, but only %" PRId64 " are free%s", bytes,
                available, available == kt_scratch_room(lane) ? " under the scratch_limit" : "");
    } else if (two_stage && !kt_is_empty(own_storage(lane, problem))) {
        /* Once a has been overwritten, it is too late to refuse. */
        kt_scratch_reserve(lane, bytes, kt_two_stage_host_bytes(problem->a->rows));
    }
}

/* Values may be out of order by so many epsilon of the norm. The bound on their error is 30
 * sqrt(n). */
enum { LARGEST_DISORDER = 16 };

/* Within a cluster, cuSOLVER's Xsyevd can leave a value a rounding error under the one before it.
 * Returns false for more than that, and for NaN or Inf. */
static bool settle_order(ketla_dtype dtype, double *values, int64_t count) {
    double norm = count > 0 ? fmax(fabs(values[0]), fabs(values[count - 1])) : 0;
    for (int64_t i = 0; i < count; i++) {
        double before = values[kt_max(i - 1, 0)];
        if (!isfinite(values[i]) ||
            before - values[i] > LARGEST_DISORDER * kt_epsilon(dtype) * norm) {
            return false;
        }
        values[i] = fmax(values[i], before);
    }
    return true;
}

static kt_outcome try_vendor(kt_lane *lane, const kt_eigenproblem *problem, kt_attempt attempt,
                             kt_eigensystem *system) {
    ketla_matrix work = system->work;
    ketla_matrix w = kt_scratch(lane, ketla_dtype_real(work.dtype), work.rows, 1);
    kt_selection run =
        problem->possible.lowest > 0 ? (kt_selection){.count = work.cols} : problem->possible;
    if (attempt == KT_DITHERED) {
        kt_dither(lane, work);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, work, work);
    }
    if (!kt_vendor_eigh(lane, kt_routine_for(attempt), work, w, run.first, run.count)) {
        return KT_DIVERGED;
    }
    system->values = kt_fetch_real(lane, w);
    if (!kt_ok(lane) || !settle_order(w.dtype, system->values, w.rows)) {
        return KT_DIVERGED;
    }
    return kt_seems_orthonormal(lane, kt_columns(work, run.first, run.count), w.rows) ? KT_SOLVED
                                                                                      : KT_SPOILED;
}

/* Returns whether the one-stage algorithm or the ragged kernel has solved the problem. */
static bool try_own(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                    ketla_report *report) {
    ketla_matrix work = system->work;
    if (report->algorithm == KETLA_ALGORITHM_ONE_STAGE) {
        system->values = kt_one_stage(lane, work, problem->possible);
        return system->values != NULL;
    }
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix vectors = kt_scratch(lane, work.dtype, work.rows, work.cols);
    system->values = kt_factor_small(lane, KT_BLOCK_EIGH, work, vectors, vectors);
    if (system->values == NULL) {
        kt_scratch_release(lane, mark);
        return false;
    }
    system->work = vectors;
    return true;
}

/* Loads the problem into `storage`, or into scratch if that has no columns. Returns whether it is
 * graded. */
static bool load(kt_lane *lane, const kt_eigenproblem *problem, ketla_algorithm algorithm,
                 ketla_matrix storage, kt_eigensystem *system) {
    int64_t n = problem->a->rows;
    *system = (kt_eigensystem){.work = storage, .headroom = 1};
    if (kt_is_empty(storage)) {
        system->work = (algorithm == KETLA_ALGORITHM_TWO_STAGE ? kt_aligned_scratch : kt_scratch)(
            lane, storage.dtype, n, n);
    }
    return kt_load_problem(lane, problem, system);
}

/* Every algorithm is exact on a diagonal matrix, unless scaling has lost its small entries. */
static bool is_safely_diagonal(kt_lane *lane, const kt_eigensystem *system) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix diagonal = ketla_diagonal(system->work);
    ketla_matrix held = kt_scratch(lane, diagonal.dtype, diagonal.rows, 1);
    kt_copy(lane, diagonal, held);
    kt_fill(lane, 0.0, diagonal);
    double beside = kt_reduce(lane, KT_MAX_PART, 1.0, system->work);
    kt_copy(lane, held, diagonal);
    kt_scratch_release(lane, mark);
    return beside == 0 && system->scale >= 1;
}

/* The levels take at most so many matrices of double precision, beside the vendor's workspace. */
enum { LEVEL_MATRICES = 6 };

/* Returns whether kt_solve_by_levels() can take over a graded matrix that has been loaded in its
 * own memory. It is too late to refuse that, so otherwise its values are only refined. */
static bool can_leave_place(kt_lane *lane, const kt_eigenproblem *problem, ketla_report *report) {
    int64_t n = problem->a->rows;
    ketla_dtype wide = kt_double_of(problem->a->dtype);
    if (problem->dominant || problem->b != NULL) {
        return false;
    }
    int64_t bytes = kt_size_sum(kt_bytes(wide, n, LEVEL_MATRICES * n) + KT_SMALL_WORKSPACE,
                                kt_factor_slots(lane)->eigh_workspace(lane, wide, n));
    if (bytes > kt_scratch_available(lane, bytes)) {
        kt_fall_back(lane, report,
                     "there is too little scratch to solve a graded matrix by levels");
        return false;
    }
    return true;
}

static void solve_by_vendor(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                            ketla_report *report) {
    kt_attempt attempt = KT_PLAIN;
    while (kt_try_again(lane, try_vendor(lane, problem, attempt, system), &attempt, report)) {
        kt_load_standard_form(lane, problem, system);
    }
}

void kt_solve_eigenproblem(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                           ketla_report *report) {
    report->algorithm = choose(lane, problem, report);
    check_memory(lane, problem, report->algorithm);
    ketla_matrix storage = own_storage(lane, problem);
    storage.cols = report->algorithm == KETLA_ALGORITHM_TWO_STAGE ? storage.cols : 0;
    bool graded = load(lane, problem, report->algorithm, storage, system) &&
                  problem->options->algorithm != KETLA_ALGORITHM_VENDOR;
    /* A matrix that is solved in its own memory cannot be looked at again. */
    graded = graded || (!kt_is_empty(storage) && kt_is_arrow(lane, system->work));
    system->unresolved = graded && (problem->dominant || !is_safely_diagonal(lane, system)) &&
                         (kt_is_empty(storage) || can_leave_place(lane, problem, report));
    if (system->unresolved && !problem->dominant) {
        return;
    }
    if (report->algorithm == KETLA_ALGORITHM_TWO_STAGE) {
        system->values = kt_two_stage_values(lane, system->work, problem->most,
                                             graded && !kt_is_empty(storage), &system->stages);
    } else if (report->algorithm == KETLA_ALGORITHM_VENDOR) {
        solve_by_vendor(lane, problem, system, report);
    } else if (!try_own(lane, problem, system, report)) {
        kt_fall_back(lane, report, "there is no kernel for this matrix, or it did not converge");
        report->algorithm = KETLA_ALGORITHM_VENDOR;
        kt_load_standard_form(lane, problem, system);
        solve_by_vendor(lane, problem, system, report);
    }
}

void kt_find_eigenvectors(kt_lane *lane, const kt_eigensystem *system, kt_selection wanted,
                          ketla_report *report) {
    if (report->algorithm == KETLA_ALGORITHM_TWO_STAGE) {
        /* The reflectors are not needed after this, so the vectors take their place. */
        kt_mark mark = kt_scratch_mark(lane);
        ketla_matrix z = kt_two_stage_vectors(lane, &system->stages, wanted, report);
        kt_place_vectors(lane, wanted, z, system->work);
        kt_scratch_release(lane, mark);
    }
}
