/* The default for a list of moves. A move is cut into matrices along its two longest modes, and the
 * element slots take one matrix at a time. */
#include "core/defaults/defaults.h"
#include "core/primitives.h"

/* An entry-by-entry product goes through a row of scratch of at most this length. */
enum { LONGEST_ROW = 4096 };

/* c = alpha a b + beta c, entry by entry, for columns. */
static void multiply_columns(kt_lane *lane, const kt_moves *how, ketla_matrix a, ketla_matrix b,
                             ketla_matrix c) {
    kt_mark mark = kt_scratch_mark(lane);
    ketla_matrix room = kt_scratch(lane, c.dtype, kt_min(c.rows, LONGEST_ROW), 1);
    for (int64_t i = 0; i < c.rows && kt_ok(lane); i += LONGEST_ROW) {
        ketla_matrix product = kt_rows(room, 0, kt_min(LONGEST_ROW, c.rows - i));
        kt_copy(lane, kt_rows(a, i, product.rows), product);
        kt_scale_columns(lane, kt_rows(b, i, product.rows), ketla_transpose(product));
        kt_axpby(lane, how->alpha, product, how->beta, kt_rows(c, i, product.rows));
    }
    kt_scratch_release(lane, mark);
}

static void move_matrix(kt_lane *lane, const kt_moves *how, const ketla_matrix sides[KT_SIDES]) {
    ketla_matrix a = sides[KT_A], b = sides[KT_B], c = sides[KT_C];
    if (kt_is_zero(how->alpha)) {
        kt_axpby(lane, how->alpha, c, how->beta, c);
    } else if (!how->multiplies && how->alpha.re == 1 && how->alpha.im == 0 &&
               kt_is_zero(how->beta)) {
        /* A sum with zero would lose the sign of -0. */
        kt_copy(lane, a, c);
    } else if (!how->multiplies) {
        kt_axpby(lane, how->alpha, a, how->beta, c);
    } else {
        for (int64_t j = 0; j < c.cols; j++) {
            multiply_columns(lane, how, kt_columns(a, j, 1), kt_columns(b, j, 1),
                             kt_columns(c, j, 1));
        }
    }
}

/* Removes the longest of the modes and returns it, or one of extent 1 if there are none. */
static kt_mode take_longest(kt_mode *modes, int32_t *count) {
    if (*count == 0) {
        return (kt_mode){.extent = 1};
    }
    int32_t longest = 0;
    for (int32_t i = 1; i < *count; i++) {
        longest = modes[i].extent > modes[longest].extent ? i : longest;
    }
    kt_mode mode = modes[longest];
    modes[longest] = modes[--*count];
    return mode;
}

static void run_move(kt_lane *lane, const kt_moves *how, const kt_move *move) {
    kt_mode outer[KETLA_MAX_MODES];
    int32_t count = move->count;
    for (int32_t k = 0; k < count; k++) {
        outer[k] = move->modes[k];
    }
    kt_mode rows = take_longest(outer, &count);
    kt_mode cols = take_longest(outer, &count);
    int64_t matrices = kt_entries_of(move) / (rows.extent * cols.extent);
    for (int64_t i = 0; i < matrices && kt_ok(lane); i++) {
        ketla_matrix sides[KT_SIDES];
        for (int side = 0; side < KT_SIDES; side++) {
            int64_t offset = 0;
            for (int64_t k = 0, rest = i; k < count; rest /= outer[k++].extent) {
                offset += rest % outer[k].extent * outer[k].strides[side];
            }
            char *data = move->data[side];
            data = data != NULL ? data + offset * ketla_dtype_size(how->dtype) : NULL;
            ketla_matrix a = ketla_strided(how->dtype, data, rows.extent, cols.extent,
                                           rows.strides[side], cols.strides[side]);
            a.space = kt_device_of(lane)->space;
            a.device = kt_device_of(lane)->ordinal;
            sides[side] = how->conjugated[side] ? ketla_conjugate(a) : a;
        }
        move_matrix(lane, how, sides);
    }
}

void kt_default_move(kt_lane *lane, const kt_moves *moves) {
    for (int64_t i = 0; i < moves->count; i++) {
        run_move(lane, moves, &moves->list[i]);
    }
}
