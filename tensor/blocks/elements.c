/* The operations that change each entry by itself: converting, twisting, and scaling a leg. */
#include <complex.h>
#include <math.h>

#include "core/call.h"
#include "core/staging.h"
#include "tensor/blocks/copies.h"
#include "tensor/blocks/results.h"

static bool check_pair(kt_lane *lane, const ketla_block_tensor *a, const ketla_block_tensor *b) {
    return kt_check_blocks(lane, "a", a, KT_INPUT) && kt_check_blocks(lane, "b", b, KT_OUTPUT) &&
           kt_check_reused_blocks(lane, "b", b, "a", a);
}

static void copy(kt_lane *lane, const ketla_block_tensor *a, ketla_dtype dtype, uint64_t twisted,
                 ketla_block_tensor *b) {
    kt_block_result result = kt_open_like(lane, "b", b, a, dtype);
    ketla_block_tensor source = kt_stage_block_input(lane, a);
    if (kt_ok(lane)) {
        kt_copy_blocks(lane, &source, twisted, &result.work);
    }
    kt_close_results(lane, &result, 1);
}

ketla_status ketla_block_tensor_convert(ketla_context *context, const ketla_block_tensor *a,
                                        ketla_dtype dtype, ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_pair(lane, a, b) && kt_check_extents(lane, "b", dtype, 1, 1)) {
        if (ketla_dtype_is_complex(a->values.dtype) && !ketla_dtype_is_complex(dtype)) {
            kt_fail(lane, KETLA_ERROR_ARGUMENT, "a is complex, and cannot become %s",
                    ketla_dtype_name(dtype));
        }
        copy(lane, a, dtype, 0, b);
    }
    return kt_call_end(lane);
}

ketla_status ketla_block_tensor_twist(ketla_context *context, const ketla_block_tensor *a,
                                      int64_t count, const int32_t *legs, ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_pair(lane, a, b)) {
        copy(lane, a, a->values.dtype, kt_read_leg_list(lane, count, legs, a->modes), b);
    }
    return kt_call_end(lane);
}

/* The factors are a plain column of a's type, and all three are in the backend's memory. */
static void multiply(kt_lane *lane, const ketla_block_tensor *a, int64_t leg, ketla_matrix factors,
                     const ketla_block_tensor *b) {
    const ketla_block_tensor_layout *layout = a->layout;
    const int64_t *starts = kt_sector_starts(lane, &layout->forms->legs[leg]);
    kt_signed_moves moves = kt_new_signed_moves(lane, factors.dtype, layout->count);
    for (int k = 0; k < 2; k++) {
        moves.lists[k].multiplies = true;
        moves.lists[k].conjugated[KT_A] = kt_is_conjugated(a->values);
        moves.lists[k].conjugated[KT_C] = kt_is_conjugated(b->values);
    }
    for (int64_t block = 0; block < layout->count && kt_ok(lane); block++) {
        int64_t shape[KETLA_MAX_MODES];
        kt_window own;
        kt_window_of_block(layout, block, shape, &own);
        int64_t inner = own.strides[leg];
        int64_t slice = inner * shape[leg];
        const kt_mode modes[] = {
            {inner, {1, 0, 1}},
            {shape[leg], {inner, 1, inner}},
            {(layout->offsets[block + 1] - own.offset) / slice, {slice, 0, slice}}};
        void *const data[KT_SIDES] = {
            kt_element(factors.dtype, a->values.data, own.offset),
            kt_element(factors.dtype, factors.data, starts[kt_sectors_of(layout, block)[leg]]),
            kt_element(factors.dtype, b->values.data, own.offset)};
        kt_add_move(lane, &moves.lists[kt_is_negated(a, block) != kt_is_negated(b, block)], data,
                    modes, 3);
    }
    kt_run_signed_moves(lane, &moves);
}

static void scale(kt_lane *lane, const ketla_block_tensor *a, int64_t leg, ketla_matrix factors,
                  ketla_block_tensor *b) {
    kt_block_result result = kt_open_like(lane, "b", b, a, a->values.dtype);
    ketla_block_tensor source = kt_stage_block_input(lane, a);
    ketla_matrix staged = kt_stage_along_leg(lane, factors, a->values.dtype);
    if (kt_ok(lane)) {
        multiply(lane, &source, leg, staged, &result.work);
    }
    kt_close_results(lane, &result, 1);
}

static bool check_scaling(kt_lane *lane, const ketla_block_tensor *a, int64_t leg, const char *name,
                          const ketla_matrix *vector, const ketla_block_tensor *b) {
    return check_pair(lane, a, b) && kt_check_leg_number(lane, "leg", leg, a->modes) &&
           kt_check_along_leg(lane, name, vector, a, leg) &&
           KT_CHECK_OPERANDS(lane, {name, vector, KT_INPUT},
                             {"b", kt_is_new_blocks(b) ? NULL : &b->values, KT_OPTIONAL_OUTPUT});
}

ketla_status ketla_block_tensor_scale(ketla_context *context, const ketla_block_tensor *a,
                                      int64_t leg, const ketla_matrix *factors,
                                      ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin_replayable(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (check_scaling(lane, a, leg, "factors", factors, b)) {
        scale(lane, a, leg, *factors, b);
    }
    return kt_call_end(lane);
}

/* Halving keeps the modulus of every finite number finite. */
static double half_modulus(ketla_scalar x) {
    return hypot(x.re / 2, x.im / 2);
}

/* Returns the pseudo-inverse in host scratch, in double precision. */
static ketla_matrix invert(kt_lane *lane, ketla_matrix divisors, double rtol) {
    ketla_scalar *values = kt_fetch_complex(lane, kt_stage_input(lane, divisors));
    double largest = 0;
    for (int64_t i = 0; i < divisors.rows && values != NULL; i++) {
        if (!isfinite(values[i].re) || !isfinite(values[i].im)) {
            kt_fail(lane, KETLA_ERROR_NONFINITE, "divisors has NaN or Inf at index %" PRId64, i);
        }
        largest = fmax(largest, half_modulus(values[i]));
    }
    double smallest = kt_is_single(divisors.dtype) ? 1 / (double)FLT_MAX : 1 / DBL_MAX;
    for (int64_t i = 0; i < divisors.rows && values != NULL; i++) {
        bool kept = half_modulus(values[i]) > fmax(rtol * largest, smallest / 2);
        double complex inverse = kept ? 1 / (values[i].re + values[i].im * I) : 0;
        values[i] = ketla_complex(creal(inverse), cimag(inverse));
    }
    ketla_matrix inverses = ketla_vector(KETLA_C128, values, divisors.rows);
    return ketla_dtype_is_complex(divisors.dtype) ? inverses : kt_real_parts(inverses);
}

ketla_status ketla_block_tensor_divide(ketla_context *context, const ketla_block_tensor *a,
                                       int64_t leg, const ketla_matrix *divisors, double rtol,
                                       ketla_block_tensor *b) {
    kt_lane *lane = kt_call_begin(context, __func__);
    if (lane == NULL) {
        return KETLA_ERROR_ARGUMENT;
    }
    if (!(rtol >= 0 && isfinite(rtol))) {
        kt_fail(lane, KETLA_ERROR_ARGUMENT, "rtol is %g, and must be finite and not negative",
                rtol);
    }
    if (check_scaling(lane, a, leg, "divisors", divisors, b)) {
        scale(lane, a, leg, invert(lane, kt_stage_input(lane, kt_as_column(*divisors)), rtol), b);
    }
    return kt_call_end(lane);
}
