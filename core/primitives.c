#include "core/primitives.h"

#include <inttypes.h>

#include "core/long_sums.h"
#include "core/state.h"
#include "core/table.h"

#define CALL_SLOT(matrix, statement) KT_CALL_SLOT(lane, !kt_is_empty(matrix), statement)

static const kt_element_table *elements(kt_lane *lane) {
    return kt_table(lane)->elements;
}

static const kt_blas_table *blas(kt_lane *lane) {
    return kt_table(lane)->blas;
}

const kt_factor_table *kt_factor_slots(kt_lane *lane) {
    return kt_table(lane)->factors;
}

const kt_eigen_table *kt_eigen_slots(kt_lane *lane) {
    return kt_table(lane)->eigen;
}

const kt_ragged_table *kt_ragged_slots(kt_lane *lane) {
    return kt_table(lane)->ragged;
}

void kt_require_sparse(kt_lane *lane) {
    if (!kt_has_sparse(kt_table(lane))) {
        kt_fail(lane, KETLA_ERROR_UNAVAILABLE, "backend \"%s\" has no sparse operations",
                kt_state(lane)->context->backend_name);
    }
}

const kt_sparse_table *kt_sparse_slots(kt_lane *lane) {
    return kt_table(lane)->sparse;
}

const kt_program_table *kt_program_slots(kt_lane *lane) {
    return kt_table(lane)->program;
}

const kt_tensor_table *kt_tensor_slots(kt_lane *lane) {
    return kt_table(lane)->tensor;
}

void kt_wait(kt_lane *lane) {
    kt_refuse_capture(lane, "waits for the device");
    if (kt_ok(lane) && kt_table(lane)->lanes->wait != NULL) {
        kt_table(lane)->lanes->wait(lane);
    }
}

bool kt_run_on_team(kt_lane *lane, int32_t count, void (*work)(void *job, int32_t i), void *job) {
    const kt_lane_table *lanes = kt_table(lane)->lanes;
    if (lanes->run_on_team != NULL) {
        lanes->run_on_team(lane, count, work, job);
    }
    return lanes->run_on_team != NULL;
}

ketla_matrix kt_allocate(kt_lane *lane, ketla_dtype dtype, int64_t rows, int64_t cols) {
    ketla_matrix a = ketla_col_major(dtype, NULL, rows, cols);
    a.space = kt_device_of(lane)->space;
    a.device = kt_device_of(lane)->ordinal;
    kt_refuse_capture(lane, "allocates its output");
    if (kt_ok(lane) && !kt_is_empty(a)) {
        int64_t bytes = kt_bytes(dtype, rows, cols);
        a.data = kt_table(lane)->memory->allocate(lane, bytes);
        if (a.data == NULL) {
            kt_fail(lane, KETLA_ERROR_MEMORY,
                    "out of %s memory: could not allocate %" PRId64 " bytes",
                    a.space == KETLA_HOST ? "host" : "device", bytes);
        }
    }
    return a;
}

void kt_deallocate(kt_lane *lane, ketla_matrix a) {
    if (a.data != NULL) {
        kt_table(lane)->memory->release(lane, a.data);
    }
}

int64_t kt_available_bytes(kt_lane *lane) {
    const kt_memory_table *memory = kt_table(lane)->memory;
    return memory->available != NULL ? memory->available(lane) : kt_device_of(lane)->memory_bytes;
}

int64_t kt_scratch_available(kt_lane *lane, int64_t wanted) {
    enum { NOT_WORTH_ASKING = 64 << 20 };
    kt_arena *arena = &kt_state(lane)->scratch;
    int64_t room = kt_scratch_room(lane);
    if (wanted <= kt_max(NOT_WORTH_ASKING, kt_arena_capacity(arena) - arena->used) ||
        !kt_ok(lane)) {
        return room;
    }
    /* What a host program's pool holds in reserve, only it knows. */
    if (kt_state(lane)->context->options.allocate != NULL) {
        return kt_min(room, kt_device_of(lane)->memory_bytes);
    }
    if (kt_available_bytes(lane) < wanted && arena->used == 0) {
        kt_arena_clear(arena);
        kt_wait(lane);
    }
    return kt_min(room, kt_available_bytes(lane));
}

static bool is_aligned(ketla_matrix a) {
    return ((uintptr_t)a.data & (uintptr_t)(ketla_dtype_size(a.dtype) - 1)) == 0;
}

bool kt_is_ready(ketla_matrix a) {
    return kt_is_plain(a) && is_aligned(a);
}

ketla_matrix kt_make_ready(kt_lane *lane, ketla_matrix a) {
    if (kt_is_ready(a)) {
        return a;
    }
    ketla_matrix copy = kt_scratch(lane, a.dtype, a.rows, a.cols);
    kt_copy(lane, a, copy);
    return copy;
}

void kt_copy_part(kt_lane *lane, kt_part part, double scale, ketla_matrix source,
                  ketla_matrix target) {
    static const kt_part transposed[] = {[KT_ALL] = KT_ALL,
                                         [KT_UPPER] = KT_LOWER,
                                         [KT_LOWER] = KT_UPPER,
                                         [KT_STRICT_UPPER] = KT_STRICT_LOWER,
                                         [KT_STRICT_LOWER] = KT_STRICT_UPPER,
                                         [KT_HERMITIAN_UPPER] = KT_HERMITIAN_LOWER,
                                         [KT_HERMITIAN_LOWER] = KT_HERMITIAN_UPPER};
    /* Slots are fastest down columns. */
    if (kt_prefers_rows(target)) {
        part = transposed[part];
        source = ketla_transpose(source);
        target = ketla_transpose(target);
    }
    CALL_SLOT(target, elements(lane)->copy(lane, part, scale, source, target));
}

void kt_copy(kt_lane *lane, ketla_matrix source, ketla_matrix target) {
    kt_copy_part(lane, KT_ALL, 1.0, source, target);
}

void kt_axpby(kt_lane *lane, ketla_scalar alpha, ketla_matrix x, ketla_scalar beta,
              ketla_matrix y) {
    if (kt_prefers_rows(y)) {
        x = ketla_transpose(x);
        y = ketla_transpose(y);
    }
    CALL_SLOT(y, elements(lane)->axpby(lane, alpha, x, beta, y));
}

void kt_fill_complex(kt_lane *lane, ketla_scalar value, ketla_matrix a) {
    CALL_SLOT(a, elements(lane)->fill(lane, value, kt_prefers_rows(a) ? ketla_transpose(a) : a));
}

void kt_fill(kt_lane *lane, double value, ketla_matrix a) {
    kt_fill_complex(lane, ketla_real(value), a);
}

void kt_identity(kt_lane *lane, ketla_matrix a) {
    kt_fill(lane, 0.0, a);
    kt_fill(lane, 1.0, ketla_diagonal(a));
}

void kt_random(kt_lane *lane, ketla_distribution distribution, uint64_t seed, ketla_matrix a) {
    CALL_SLOT(a, elements(lane)->random(lane, distribution, seed, a));
}

void kt_align_columns(kt_lane *lane, double share, ketla_matrix a, ketla_matrix phases) {
    CALL_SLOT(a, elements(lane)->align_columns(lane, share, a, phases));
}

void kt_keep_leading(kt_lane *lane, double share, ketla_matrix a) {
    CALL_SLOT(a, elements(lane)->keep_leading(lane, share, a));
}

void kt_divide_by_differences(kt_lane *lane, kt_differences by, ketla_matrix a) {
    CALL_SLOT(a, elements(lane)->divide_by_differences(lane, by, a));
}

void kt_scale_columns(kt_lane *lane, ketla_matrix factors, ketla_matrix a) {
    kt_mark mark = kt_scratch_mark(lane);
    if (factors.dtype != a.dtype && !kt_is_empty(a)) {
        ketla_matrix converted = kt_scratch(lane, a.dtype, a.cols, 1);
        kt_copy(lane, factors, converted);
        factors = converted;
    }
    CALL_SLOT(a, elements(lane)->scale_columns(lane, factors, a));
    kt_scratch_release(lane, mark);
}

bool kt_suits_blas(ketla_matrix a) {
    return kt_is_blas_operand(a) && is_aligned(a);
}

ketla_matrix kt_as_blas_operand(kt_lane *lane, ketla_matrix a) {
    return kt_suits_blas(a) ? a : kt_make_ready(lane, a);
}

static ketla_scalar conjugate(ketla_scalar value) {
    return ketla_complex(value.re, -value.im);
}

void kt_gemm(kt_lane *lane, ketla_scalar alpha, ketla_matrix a, ketla_matrix b, ketla_scalar beta,
             ketla_matrix c) {
    if (a.cols == 0 || kt_is_zero(alpha) || kt_is_empty(c)) {
        kt_axpby(lane, ketla_real(0), c, beta, c);
        return;
    }
    /* Transposing or conjugating the whole equation spares a copy of c. */
    if (!kt_has_dense_columns(c) && kt_has_dense_columns(ketla_transpose(c))) {
        ketla_matrix left = ketla_transpose(b);
        b = ketla_transpose(a);
        a = left;
        c = ketla_transpose(c);
    }
    if (kt_is_conjugated(c)) {
        a = ketla_conjugate(a);
        b = ketla_conjugate(b);
        c = ketla_conjugate(c);
        alpha = conjugate(alpha);
        beta = conjugate(beta);
    }
    kt_mark mark = kt_scratch_mark(lane);
    a = kt_as_blas_operand(lane, a);
    b = kt_as_blas_operand(lane, b);
    bool in_place = kt_is_ready(c);
    ketla_matrix product = in_place ? c : kt_scratch(lane, c.dtype, c.rows, c.cols);
    kt_multiply_stacks(lane, alpha, kt_stack_of_one(a), kt_stack_of_one(b),
                       in_place ? beta : ketla_real(0), kt_stack_of_one(product));
    if (!in_place) {
        kt_axpby(lane, ketla_real(1), product, beta, c);
    }
    kt_scratch_release(lane, mark);
}

void kt_multiply(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c) {
    kt_gemm(lane, ketla_real(1), a, b, ketla_real(0), c);
}

void kt_subtract_product(kt_lane *lane, ketla_matrix a, ketla_matrix b, ketla_matrix c) {
    kt_gemm(lane, ketla_real(-1), a, b, ketla_real(1), c);
}

void kt_gram(kt_lane *lane, double alpha, ketla_matrix a, ketla_matrix g) {
    CALL_SLOT(a, kt_long_gram(lane, alpha, a, g));
}

void kt_solve_triangular(kt_lane *lane, kt_side side, ketla_triangle triangle, ketla_matrix t,
                         ketla_matrix b) {
    CALL_SLOT(b, blas(lane)->solve_triangular(lane, side, triangle, t, b));
}

void kt_multiply_triangular(kt_lane *lane, ketla_matrix a, ketla_matrix t, ketla_matrix c) {
    CALL_SLOT(c, blas(lane)->multiply_triangular(lane, a, t, c));
}

int64_t kt_vendor_cholesky(kt_lane *lane, ketla_matrix a) {
    int64_t minor = 0;
    CALL_SLOT(a, minor = kt_factor_slots(lane)->cholesky(lane, a));
    return minor;
}

int64_t kt_vendor_solve(kt_lane *lane, ketla_matrix a, ketla_matrix b) {
    int64_t pivot = 0;
    CALL_SLOT(b, pivot = kt_factor_slots(lane)->solve(lane, a, b));
    return pivot;
}

bool kt_is_too_tall(kt_lane *lane, ketla_dtype dtype, int64_t rows) {
    return kt_is_single(dtype) && rows > kt_tuning_of(lane)->vendor_single_max_rows;
}

/* Returns the output itself, or room for it in double precision if the input is too tall. */
static ketla_matrix output_for(kt_lane *lane, ketla_matrix input, ketla_matrix output) {
    return kt_is_too_tall(lane, input.dtype, input.rows)
               ? kt_scratch(lane, kt_double_of(output.dtype), output.rows, output.cols)
               : output;
}

static void copy_unless_same(kt_lane *lane, ketla_matrix source, ketla_matrix target) {
    if (source.data != target.data) {
        kt_copy(lane, source, target);
    }
}

void kt_vendor_reflect(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix work = output_for(lane, a, a), factors = output_for(lane, a, tau);
    copy_unless_same(lane, a, work);
    CALL_SLOT(a, kt_factor_slots(lane)->reflect(lane, work, factors));
    copy_unless_same(lane, work, a);
    copy_unless_same(lane, factors, tau);
    kt_scratch_release(lane, mark);
}

bool kt_vendor_expand(kt_lane *lane, ketla_matrix a, ketla_matrix tau) {
    bool done = false;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix work = output_for(lane, a, a), factors = output_for(lane, a, tau);
    copy_unless_same(lane, a, work);
    copy_unless_same(lane, tau, factors);
    CALL_SLOT(tau, done = kt_factor_slots(lane)->expand_reflectors(lane, work, factors));
    copy_unless_same(lane, work, a);
    kt_scratch_release(lane, mark);
    return done;
}

bool kt_vendor_eigh(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix w,
                    int64_t first, int64_t count) {
    bool converged = true;
    CALL_SLOT(a, converged = kt_factor_slots(lane)->eigh(lane, routine, a, w, first, count));
    return converged && kt_ok(lane);
}

bool kt_vendor_svd(kt_lane *lane, kt_routine routine, ketla_matrix a, ketla_matrix u,
                   ketla_matrix s, ketla_matrix vh) {
    bool converged = true;
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix work = output_for(lane, a, a), left = output_for(lane, a, u);
    ketla_matrix values = output_for(lane, a, s), right = output_for(lane, a, vh);
    copy_unless_same(lane, a, work);
    CALL_SLOT(a, converged = kt_factor_slots(lane)->svd(lane, routine, work, left, values, right));
    copy_unless_same(lane, left, u);
    copy_unless_same(lane, values, s);
    copy_unless_same(lane, right, vh);
    kt_scratch_release(lane, mark);
    return converged && kt_ok(lane);
}

bool kt_bidiagonal_svd(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                       ketla_matrix s, ketla_matrix v) {
    bool converged = true;
    CALL_SLOT(form->left, converged = kt_factor_slots(lane)->bidiagonal_svd(lane, form, u, s, v));
    return converged && kt_ok(lane);
}

void kt_apply_bidiagonal(kt_lane *lane, const kt_bidiagonal_form *form, ketla_matrix u,
                         ketla_matrix v) {
    CALL_SLOT(u, kt_factor_slots(lane)->apply_bidiagonal(lane, form, u, v));
}

bool kt_vendor_eig(kt_lane *lane, ketla_matrix a, ketla_matrix w, ketla_matrix v) {
    bool converged = true;
    CALL_SLOT(a, converged = kt_factor_slots(lane)->eig(lane, a, w, v));
    return converged && kt_ok(lane);
}
