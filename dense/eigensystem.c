#include "dense/eigensystem.h"

#include <inttypes.h>
#include <math.h>

#include "core/overlap.h"
#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "core/staging.h"
#include "dense/cholesky.h"
#include "dense/one_stage.h"
#include "dense/orthonormality.h"
#include "dense/small.h"

enum {
    SMALLEST_BUDGETED = 256,  /* below this order, asking for sizes costs too much of a call */
    SMALLEST_IN_PLACE = 2000, /* from here on, permission to overwrite is taken as a wish */
    ORDER_PER_IN_PLACE_VECTOR = 50,
    INSPECTED_STRIP = 256
};

/* The caller's memory as a plain matrix, if it may be used so; else empty. */
static ketla_matrix own_storage(kt_lane *lane, const kt_eigenproblem *problem) {
    ketla_matrix a = *problem->a;
    a = kt_has_dense_columns(a) ? a : ketla_transpose(a);
    a.flags = 0;
    bool usable = problem->options->overwrite != 0 && kt_is_resident(lane, a) && kt_is_ready(a) &&
                  kt_eigen_slots(lane)->chase != NULL &&
                  (problem->b == NULL || !kt_overlap(a, *problem->b));
    return usable ? a : kt_columns(a, 0, 0);
}

static int64_t needed_bytes(kt_lane *lane, const kt_eigenproblem *problem,
                            ketla_algorithm algorithm) {
    ketla_matrix a = *problem->a;
    bool two_stage = algorithm == KETLA_ALGORITHM_TWO_STAGE;
    bool in_place = two_stage && !kt_is_empty(own_storage(lane, problem));
    if (a.rows < SMALLEST_BUDGETED && !in_place) {
        return 0;
    }
    int64_t work = 0;
    if (two_stage) {
        work = kt_two_stage_bytes(lane, a.dtype, a.rows, problem->most);
    } else if (algorithm == KETLA_ALGORITHM_ONE_STAGE) {
        work = kt_one_stage_bytes(lane, a.dtype, a.rows, problem->span);
    } else if (problem->most > 0 || kt_device_of(lane)->space != KETLA_HOST) {
        work = kt_factor_slots(lane)->eigh_workspace(lane, a.dtype, a.rows);
        work = work > 0 ? work : INT64_MAX; /* the vendor refuses the order */
    }
    return kt_size_sum(
        work,
        kt_size_product((problem->b != NULL) + !in_place,
                        kt_bytes(a.dtype, two_stage ? kt_aligned_rows(a.rows) : a.rows, a.rows)));
}

/* The fastest, unless it would not fit and two stages take less. */
static ketla_algorithm choose_freely(kt_lane *lane, const kt_eigenproblem *problem) {
    ketla_matrix a = *problem->a;
    if (kt_small_wins(lane, KT_BLOCK_EIGH, a, problem->most > 0)) {
        return KETLA_ALGORITHM_RAGGED;
    }
    ketla_algorithm direct = kt_one_stage_wins(lane, a.dtype, a.rows) ? KETLA_ALGORITHM_ONE_STAGE
                                                                      : KETLA_ALGORITHM_VENDOR;
    if (!kt_has_two_stage(lane, problem->most)) {
        return direct;
    }
    if ((direct == KETLA_ALGORITHM_VENDOR &&
         kt_two_stage_wins(lane, a.dtype, a.rows, problem->most)) ||
        (a.rows >= SMALLEST_IN_PLACE && problem->most <= a.rows / ORDER_PER_IN_PLACE_VECTOR &&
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
    if (asked == KETLA_ALGORITHM_ONE_STAGE && kt_eigen_slots(lane)->reflect_hermitian == NULL) {
        kt_fall_back(lane, report, "this backend has no one-stage reduction of its own");
        return KETLA_ALGORITHM_VENDOR;
    }
    return asked == KETLA_ALGORITHM_AUTO ? choose_freely(lane, problem) : asked;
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

/* Refuses NaN and Inf in a's triangle without writing to a, and gives the safe scale. */
static double inspect_triangle(kt_lane *lane, ketla_triangle triangle, ketla_matrix a) {
    ketla_matrix lower = triangle == KETLA_LOWER ? a : ketla_transpose(a);
    kt_mark mark = kt_scratch_mark(lane);
    int64_t widest = kt_min(INSPECTED_STRIP, kt_max(1, a.cols / 8));
    ketla_matrix buffer = kt_scratch(lane, a.dtype, a.rows, widest);
    double largest = 0;
    for (int64_t j = 0; j < a.cols && kt_ok(lane); j += widest) {
        int64_t width = kt_min(widest, a.cols - j);
        ketla_matrix strip = ketla_block(buffer, 0, 0, a.rows - j, width);
        ketla_matrix corner = kt_rows(strip, 0, width);
        kt_copy_part(lane, KT_STRICT_LOWER, 1.0, ketla_block(lower, j, j, a.rows - j, width),
                     strip);
        kt_copy(lane, kt_real_parts(ketla_diagonal(ketla_block(lower, j, j, width, width))),
                ketla_diagonal(corner));
        double size = kt_reduce(lane, KT_MAX_PART, 1.0, strip);
        if (!isfinite(size)) {
            kt_refuse_nonfinite(lane, "a", triangle == KETLA_LOWER ? strip : ketla_transpose(strip),
                                j);
        }
        largest = fmax(largest, size);
    }
    kt_scratch_release(lane, mark);
    return kt_safe_scale(a.dtype, largest);
}

static double load_in_place(kt_lane *lane, ketla_triangle triangle, ketla_matrix a,
                            ketla_matrix work) {
    double scale = inspect_triangle(lane, triangle, a);
    kt_copy_part(lane, triangle == KETLA_LOWER ? KT_HERMITIAN_LOWER : KT_HERMITIAN_UPPER, 1.0, a,
                 a);
    /* The transpose of a Hermitian matrix is its conjugate. */
    if (ketla_dtype_is_complex(a.dtype) && kt_has_dense_columns(a) == kt_is_conjugated(a)) {
        kt_copy(lane, ketla_conjugate(work), work);
    }
    return scale;
}

/* a, or L^-1 a L^-H for b = L L^H. */
static void load_standard_form(kt_lane *lane, const kt_eigenproblem *problem,
                               kt_eigensystem *system) {
    ketla_matrix work = system->work;
    ketla_triangle triangle = problem->options->triangle;
    bool in_place = !kt_is_empty(work) && work.data == problem->a->data;
    system->scale = in_place ? load_in_place(lane, triangle, *problem->a, work)
                             : kt_load_hermitian(lane, "a", triangle, *problem->a, work);
    kt_apply_scale(lane, system->scale, work);
    if (problem->b != NULL) {
        kt_solve_triangular(lane, KT_LEFT, KETLA_LOWER, system->factor, work);
        kt_solve_triangular(lane, KT_RIGHT, KETLA_UPPER, ketla_adjoint(system->factor), work);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, work, work);
        kt_unscale(lane, "w", 1.0, 1.0, work);
        system->scale *= kt_scale_safely(lane, "a", work) / system->b_scale;
    }
}

/* In epsilon of the norm, of the 30 sqrt(n) that a value may be off. */
enum { LARGEST_DISORDER = 16 };

/* Within a cluster, cuSOLVER's Xsyevd can leave a value a rounding error under the one before it.
 * Gives false for more than that, and for NaN or Inf. */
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
    load_standard_form(lane, problem, system);
    if (attempt == KT_DITHERED) {
        kt_dither(lane, work);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, work, work);
    }
    if (!kt_vendor_eigh(lane, kt_routine_for(attempt), work, w, problem->first, problem->span)) {
        return KT_DIVERGED;
    }
    system->values = kt_fetch_real(lane, w);
    if (!kt_ok(lane) || !settle_order(w.dtype, system->values, w.rows)) {
        return KT_DIVERGED;
    }
    return kt_seems_orthonormal(lane, kt_columns(work, problem->first, problem->span), w.rows)
               ? KT_SOLVED
               : KT_SPOILED;
}

/* Gives whether one_stage or the kernel for small matrices has solved it. */
static bool try_own(kt_lane *lane, const kt_eigenproblem *problem, ketla_algorithm algorithm,
                    kt_eigensystem *system) {
    ketla_matrix work = system->work;
    load_standard_form(lane, problem, system);
    if (algorithm == KETLA_ALGORITHM_ONE_STAGE) {
        system->values = kt_one_stage(lane, work, problem->first, problem->span);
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

void kt_solve_eigenproblem(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system,
                           ketla_report *report) {
    ketla_matrix a = *problem->a;
    report->algorithm = choose(lane, problem, report);
    check_memory(lane, problem, report->algorithm);
    bool two_stage = report->algorithm == KETLA_ALGORITHM_TWO_STAGE;
    *system = (kt_eigensystem){.work = own_storage(lane, problem)};
    if (!two_stage || kt_is_empty(system->work)) {
        system->work = (two_stage ? kt_aligned_scratch : kt_scratch)(lane, a.dtype, a.rows, a.rows);
    }
    if (problem->b != NULL) {
        system->factor = kt_scratch(lane, a.dtype, a.rows, a.rows);
        system->b_scale =
            kt_load_cholesky(lane, "b", problem->options->triangle, *problem->b, system->factor);
    }
    if (two_stage) {
        load_standard_form(lane, problem, system);
        system->values = kt_two_stage_values(lane, system->work, problem->most, &system->stages);
        return;
    }
    if (report->algorithm != KETLA_ALGORITHM_VENDOR) {
        if (try_own(lane, problem, report->algorithm, system)) {
            return;
        }
        kt_fall_back(lane, report, "there is no kernel for this matrix, or it did not converge");
        report->algorithm = KETLA_ALGORITHM_VENDOR;
    }
    kt_attempt attempt = KT_PLAIN;
    kt_outcome outcome = KT_SOLVED;
    do {
        outcome = try_vendor(lane, problem, attempt, system);
    } while (kt_try_again(lane, outcome, &attempt, report));
}

ketla_matrix kt_eigenvectors(kt_lane *lane, const kt_eigensystem *system, int64_t first,
                             int64_t count, ketla_report *report) {
    ketla_matrix vectors = kt_columns(system->work, first, count);
    if (report->algorithm == KETLA_ALGORITHM_TWO_STAGE) {
        /* The reflectors have been used, and their place is free. */
        kt_mark mark = kt_scratch_mark(lane);
        kt_copy(lane, kt_two_stage_vectors(lane, &system->stages, first, count, report), vectors);
        kt_scratch_release(lane, mark);
    }
    if (!kt_is_empty(system->factor)) {
        kt_solve_triangular(lane, KT_LEFT, KETLA_UPPER, ketla_adjoint(system->factor), vectors);
        kt_unscale(lane, "v", sqrt(system->b_scale), 1.0, vectors);
    }
    return vectors;
}
