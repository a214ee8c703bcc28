/* With B = L L^H, the problem A v = w B v becomes C y = w y, for C = L^-1 A L^-H and y = L^H v.
 * Without B, C is A with its triangle mirrored. */
#include "dense/eigh/standard_form.h"

#include <math.h>

#include "core/primitives.h"
#include "core/reductions.h"
#include "core/scaling.h"
#include "dense/common/graded.h"
#include "dense/solve/cholesky.h"

enum { INSPECTED_STRIP = 256 };

/* Refuses NaN and Inf in a's triangle without writing to a, and returns the safe scale. */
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

/* Returns the sizes of the columns, which serve both the safe scale and the grading. */
static const double *load_copy(kt_lane *lane, const kt_eigenproblem *problem,
                               kt_eigensystem *system) {
    ketla_matrix work = system->work;
    kt_load_mirrored(lane, problem->options->triangle, *problem->a, work);
    const double *sizes = kt_reduce_columns(lane, KT_MAX_PART, work);
    double largest = 0;
    for (int64_t j = 0; j < work.cols && kt_ok(lane); j++) {
        if (!isfinite(sizes[j])) {
            /* This fails, and names the entry. */
            kt_load_hermitian(lane, "a", problem->options->triangle, *problem->a, work);
        }
        largest = sizes[j] > largest ? sizes[j] : largest;
    }
    double safe = kt_safe_scale(work.dtype, largest);
    system->scale = safe < 1 ? fmin(safe * system->headroom, 1) : safe;
    return sizes;
}

bool kt_load_standard_form(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system) {
    ketla_matrix work = system->work;
    ketla_triangle triangle = problem->options->triangle;
    kt_mark mark = kt_scratch_mark(lane);
    const double *sizes = NULL;
    if (!kt_is_empty(work) && work.data == problem->a->data) {
        system->scale = load_in_place(lane, triangle, *problem->a, work);
    } else {
        sizes = load_copy(lane, problem, system);
    }
    kt_apply_scale(lane, system->scale, work);
    if (problem->b != NULL) {
        kt_solve_triangular(lane, KT_LEFT, KETLA_LOWER, system->factor, work);
        kt_solve_triangular(lane, KT_RIGHT, KETLA_UPPER, ketla_adjoint(system->factor), work);
        kt_copy_part(lane, KT_HERMITIAN_LOWER, 1.0, work, work);
        kt_unscale(lane, "w", 1.0, 1.0, work);
        system->scale *= kt_scale_safely(lane, "a", work) / system->b_scale;
    }
    if (sizes == NULL || problem->b != NULL) {
        sizes = kt_reduce_columns(lane, KT_MAX_PART, work);
    }
    bool graded = kt_ok(lane) && kt_is_graded(problem->a->dtype, sizes, work.cols);
    kt_scratch_release(lane, mark);
    return graded;
}

bool kt_load_problem(kt_lane *lane, const kt_eigenproblem *problem, kt_eigensystem *system) {
    ketla_matrix work = system->work;
    if (problem->b != NULL) {
        system->factor = kt_scratch(lane, work.dtype, work.rows, work.cols);
        system->b_scale =
            kt_load_cholesky(lane, "b", problem->options->triangle, *problem->b, system->factor);
    }
    return kt_load_standard_form(lane, problem, system);
}

void kt_leave_standard_form(kt_lane *lane, const kt_eigensystem *system, ketla_matrix vectors) {
    if (!kt_is_empty(system->factor)) {
        kt_solve_triangular(lane, KT_LEFT, KETLA_UPPER, ketla_adjoint(system->factor), vectors);
        kt_unscale(lane, "v", sqrt(system->b_scale), 1.0, vectors);
    }
}
