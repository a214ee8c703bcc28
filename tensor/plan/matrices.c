#include "tensor/plan/matrices.h"

#include <string.h>

#include "tensor/blocks/charges.h"

/* Rows of at least so many entries are padded, so that each starts at a multiple of so many bytes.
 */
enum { SHORTEST_PADDED_ROW = 8, ALIGNED_BYTES = 16 };

/* The buffer of a matrix that has no place, and of one that is laid out but not yet moved. */
enum { NOWHERE = -1, LAID_OUT = -2 };

static int32_t root_of(int32_t *parents, int32_t tuple) {
    while (parents[tuple] != tuple) {
        tuple = parents[tuple] = parents[parents[tuple]];
    }
    return tuple;
}

/* Joins the inner tuples that share a tuple of a free axis. That axis gets, in place of each
 * tuple's product, one of those inner tuples. */
static void connect(int64_t blocks, const int32_t *inner, const int32_t *own, int32_t *parents,
                    int32_t *links) {
    for (int64_t block = 0; block < blocks; block++) {
        if (own[block] >= 0 && links[own[block]] < 0) {
            links[own[block]] = inner[block];
        } else if (own[block] >= 0) {
            parents[root_of(parents, inner[block])] = root_of(parents, links[own[block]]);
        }
    }
}

/* Numbers the tuples of a and b. Blocks whose inner tuple the other term lacks get -1. */
static void number_tuples(kt_lane *lane, const kt_pair *pair, kt_product_step *step) {
    const kt_pattern *const *terms = pair->terms;
    int few = terms[1]->count < terms[0]->count;
    kt_axis *inner = &step->axes[KT_INNER_AXIS];
    int32_t *numbers[2];
    inner->tuples = kt_new_tuples(lane, pair->inner[0].count, terms[few]->count);
    numbers[few] = kt_number_keys(lane, &inner->tuples, terms[few], &pair->inner[few], NULL, true);
    numbers[!few] =
        kt_number_keys(lane, &inner->tuples, terms[!few], &pair->inner[!few], NULL, false);
    inner->product = kt_unnumbered(lane, inner->tuples.count);
    for (int64_t block = 0; block < terms[!few]->count && kt_ok(lane); block++) {
        if (numbers[!few][block] >= 0) {
            inner->product[numbers[!few][block]] = numbers[!few][block];
        }
    }
    for (int64_t block = 0; block < terms[few]->count && kt_ok(lane); block++) {
        numbers[few][block] = inner->product[numbers[few][block]];
    }
    for (int side = KT_A; side <= KT_B; side++) {
        kt_axis *own = &step->axes[side == KT_A ? KT_ROW_AXIS : KT_COLUMN_AXIS];
        kt_face *face = &step->faces[side];
        own->tuples = kt_new_tuples(lane, pair->free[side].count, terms[side]->count);
        face->pattern = terms[side];
        face->axes[side] = own;
        face->axes[!side] = inner;
        face->modes[side] = pair->free[side];
        face->modes[!side] = pair->inner[side];
        face->tuples[side] =
            kt_number_keys(lane, &own->tuples, terms[side], &pair->free[side], numbers[side], true);
        face->tuples[!side] = numbers[side];
        own->product = kt_unnumbered(lane, own->tuples.count);
    }
}

static void find_products(kt_lane *lane, kt_product_step *step) {
    kt_axis *inner = &step->axes[KT_INNER_AXIS];
    kt_axis *const outer[] = {&step->axes[KT_ROW_AXIS], &step->axes[KT_COLUMN_AXIS]};
    int32_t *parents = inner->product;
    inner->product = kt_unnumbered(lane, inner->tuples.count);
    if (!kt_ok(lane)) {
        return;
    }
    for (int side = KT_A; side <= KT_B; side++) {
        const kt_face *face = &step->faces[side];
        connect(face->pattern->count, face->tuples[!side], face->tuples[side], parents,
                outer[side]->product);
    }
    for (int32_t tuple = 0; tuple < inner->tuples.count; tuple++) {
        if (parents[tuple] >= 0) {
            int32_t *product = &inner->product[root_of(parents, tuple)];
            *product = *product < 0 ? step->count++ : *product;
            inner->product[tuple] = *product;
        }
    }
    for (int side = KT_A; side <= KT_B; side++) {
        for (int32_t tuple = 0; tuple < outer[side]->tuples.count; tuple++) {
            outer[side]->product[tuple] = inner->product[outer[side]->product[tuple]];
        }
    }
}

static void measure_axis(kt_lane *lane, const kt_wire *wires, const kt_pattern *term,
                         const kt_choice *modes, int32_t products, kt_axis *axis) {
    int32_t count = axis->tuples.count;
    axis->members = kt_group_by(lane, axis->product, count, products);
    axis->start = kt_host_scratch(lane, count, sizeof *axis->start);
    axis->extent = kt_host_scratch(lane, count, sizeof *axis->extent);
    axis->rank = kt_host_scratch(lane, count, sizeof *axis->rank);
    axis->length = kt_host_scratch(lane, products, sizeof *axis->length);
    for (int32_t p = 0; p < products && kt_ok(lane); p++) {
        axis->length[p] = 0;
        for (int32_t k = axis->members.starts[p]; k < axis->members.starts[p + 1]; k++) {
            int32_t tuple = axis->members.members[k];
            int64_t extent = 1;
            for (int32_t i = 0; i < modes->count; i++) {
                extent *=
                    wires[term->labels[modes->of[i]]].extents[kt_tuple(&axis->tuples, tuple)[i]];
            }
            axis->start[tuple] = axis->length[p];
            axis->extent[tuple] = extent;
            axis->rank[tuple] = k - axis->members.starts[p];
            axis->length[p] += extent;
        }
    }
}

static int64_t members_of(const kt_axis *axis, int32_t product) {
    return axis->members.starts[product + 1] - axis->members.starts[product];
}

static void list_results(kt_lane *lane, kt_holding *holding, kt_product_step *step) {
    const kt_axis *rows = &step->axes[KT_ROW_AXIS];
    const kt_axis *cols = &step->axes[KT_COLUMN_AXIS];
    kt_face *face = &step->faces[KT_C];
    *face = (kt_face){&step->result,
                      {rows, cols},
                      .modes = {{.count = rows->tuples.width}, {.count = cols->tuples.width}}};
    for (int32_t i = 0; i < step->result.modes; i++) {
        int axis = i >= rows->tuples.width;
        face->modes[axis].of[i - axis * rows->tuples.width] = i;
    }
    int64_t count = 0;
    for (int32_t p = 0; p < step->count && kt_ok(lane); p++) {
        count += members_of(rows, p) * members_of(cols, p);
    }
    if (count > KT_MOST_BLOCKS) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "an intermediate would have more than 2^24 blocks");
    }
    int32_t *key = step->result.keys =
        kt_hold(lane, holding, count * step->result.width, sizeof *key);
    face->tuples[0] = kt_host_scratch(lane, count, sizeof(int32_t));
    face->tuples[1] = kt_host_scratch(lane, count, sizeof(int32_t));
    for (int32_t p = 0; p < step->count && kt_ok(lane); p++) {
        for (int32_t r = rows->members.starts[p]; r < rows->members.starts[p + 1]; r++) {
            for (int32_t c = cols->members.starts[p]; c < cols->members.starts[p + 1]; c++) {
                int32_t row = face->tuples[0][step->result.count] = rows->members.members[r];
                int32_t col = face->tuples[1][step->result.count++] = cols->members.members[c];
                for (int32_t i = 0; i < step->result.width; i++) {
                    *key++ = i < rows->tuples.width
                                 ? kt_tuple(&rows->tuples, row)[i]
                                 : kt_tuple(&cols->tuples, col)[i - rows->tuples.width];
                }
            }
        }
    }
}

void kt_start_products(kt_lane *lane, const kt_wire *wires, const kt_pair *pair,
                       kt_holding *holding, kt_product_step *step) {
    *step = (kt_product_step){.result = kt_pattern_of_result(lane, pair)};
    number_tuples(lane, pair, step);
    find_products(lane, step);
    measure_axis(lane, wires, pair->terms[0], &pair->free[0], step->count,
                 &step->axes[KT_ROW_AXIS]);
    measure_axis(lane, wires, pair->terms[0], &pair->inner[0], step->count,
                 &step->axes[KT_INNER_AXIS]);
    measure_axis(lane, wires, pair->terms[1], &pair->free[1], step->count,
                 &step->axes[KT_COLUMN_AXIS]);
    list_results(lane, holding, step);
    for (int side = 0; side < KT_SIDES; side++) {
        step->faces[side].factors = kt_host_scratch(lane, step->count, sizeof(kt_factor));
    }
    step->updates = kt_host_scratch(lane, step->count, sizeof *step->updates);
    step->negative = kt_host_scratch(lane, step->count, sizeof *step->negative);
    for (int32_t p = 0; p < step->count && kt_ok(lane); p++) {
        for (int side = 0; side < KT_SIDES; side++) {
            step->faces[side].factors[p] = (kt_factor){.buffer = NOWHERE};
        }
        step->updates[p] = 0;
        step->negative[p] = false;
    }
}

/* Returns the product that a block belongs to, or -1. */
static int32_t product_of(const kt_face *face, int64_t block) {
    int32_t tuple = face->tuples[0][block];
    return tuple >= 0 ? face->axes[0]->product[tuple] : -1;
}

/* Returns the one stride with which a block's modes on an axis can be walked, or else 0. */
static int64_t stride_along(const kt_wire *wires, const kt_face *face, int axis, int64_t block,
                            const int64_t *strides) {
    int64_t stride = 1;
    int64_t entries = 1;
    for (int32_t i = face->modes[axis].count - 1; i >= 0; i--) {
        int32_t mode = face->modes[axis].of[i];
        int64_t extent = kt_extent_of(wires, face->pattern, kt_key_of(face->pattern, block), mode);
        stride = entries == 1 && extent > 1 ? strides[mode] : stride;
        if (extent > 1 && strides[mode] != stride * entries) {
            return 0;
        }
        entries *= extent;
    }
    return stride;
}

bool kt_use_in_place(const kt_wire *wires, kt_product_step *step, int side, const kt_places *places,
                     const bool *negated, int32_t update) {
    const kt_face *face = &step->faces[side];
    bool used = false;
    for (int64_t block = 0; block < face->pattern->count; block++) {
        int32_t p = product_of(face, block);
        if (p < 0 || members_of(face->axes[0], p) > 1 || members_of(face->axes[1], p) > 1) {
            continue;
        }
        const int64_t *strides = places->strides + block * face->pattern->modes;
        int64_t rows = face->axes[0]->length[p];
        int64_t cols = face->axes[1]->length[p];
        kt_factor factor = {places->offsets[block], stride_along(wires, face, 0, block, strides),
                            stride_along(wires, face, 1, block, strides), places->buffer,
                            places->conjugated};
        factor.row_stride = rows == 1 && factor.col_stride == 1 ? cols : factor.row_stride;
        if ((factor.col_stride == 1 && factor.row_stride >= cols) ||
            (factor.row_stride == 1 && factor.col_stride >= rows && side != KT_C)) {
            face->factors[p] = factor;
            step->negative[p] ^= places->negated[block] != (negated != NULL && negated[block]);
            step->updates[p] |= update;
            used = true;
        }
    }
    return used;
}

int64_t kt_lay_out_matrices(const kt_product_step *step, int side, ketla_dtype dtype,
                            bool row_major) {
    const kt_face *face = &step->faces[side];
    int64_t unit = ALIGNED_BYTES / kt_max(ketla_dtype_size(dtype), 1);
    int64_t entries = 0;
    for (int32_t p = 0; p < step->count; p++) {
        if (face->factors[p].buffer != NOWHERE) {
            continue;
        }
        int64_t leading = face->axes[row_major]->length[p];
        leading = leading >= SHORTEST_PADDED_ROW ? (leading + unit - 1) / unit * unit : leading;
        face->factors[p] =
            (kt_factor){entries, row_major ? leading : 1, row_major ? 1 : leading, LAID_OUT, 0};
        entries = kt_size_sum(entries, kt_size_product(leading, face->axes[!row_major]->length[p]));
        entries = kt_size_sum(entries, (unit - entries % unit) % unit);
    }
    return entries;
}

/* Returns where the window of a pair of tuples starts in its matrix. */
static int64_t window_at(const kt_face *face, const kt_factor *matrix, int32_t row, int32_t col) {
    return matrix->offset + face->axes[0]->start[row] * matrix->row_stride +
           face->axes[1]->start[col] * matrix->col_stride;
}

static void clear_gaps(kt_lane *lane, const kt_product_step *step, const kt_face *face,
                       const kt_target *target) {
    const kt_axis *rows = face->axes[0];
    const kt_axis *cols = face->axes[1];
    int64_t *firsts = kt_host_scratch(lane, step->count, sizeof *firsts); /* of their windows */
    int64_t windows = 0;
    for (int32_t p = 0; p < step->count && firsts != NULL; p++) {
        firsts[p] = windows;
        windows += members_of(rows, p) * members_of(cols, p);
    }
    bool *filled = kt_host_scratch(lane, windows, sizeof *filled);
    if (filled == NULL) {
        return;
    }
    memset(filled, 0, (size_t)windows * sizeof *filled);
    for (int64_t block = 0; block < face->pattern->count; block++) {
        int32_t p = product_of(face, block);
        if (p >= 0) {
            filled[firsts[p] + rows->rank[face->tuples[0][block]] * members_of(cols, p) +
                   cols->rank[face->tuples[1][block]]] = true;
        }
    }
    for (int32_t p = 0; p < step->count; p++) {
        const kt_factor *matrix = &face->factors[p];
        for (int32_t r = rows->members.starts[p]; r < rows->members.starts[p + 1]; r++) {
            for (int32_t c = cols->members.starts[p]; c < cols->members.starts[p + 1]; c++) {
                int32_t row = rows->members.members[r];
                int32_t col = cols->members.members[c];
                if (!*filled++) {
                    kt_clear_window(lane, target, window_at(face, matrix, row, col), 2,
                                    (const int64_t[]){rows->extent[row], cols->extent[col]},
                                    (const int64_t[]){matrix->row_stride, matrix->col_stride});
                }
            }
        }
    }
}

void kt_settle_matrices(kt_lane *lane, const kt_wire *wires, const kt_product_step *step, int side,
                        int64_t offset, const kt_target *target) {
    const kt_face *face = &step->faces[side];
    const kt_pattern *pattern = face->pattern;
    if (!kt_ok(lane)) {
        return;
    }
    for (int64_t block = 0; block < pattern->count; block++) {
        int32_t p = product_of(face, block);
        if (p < 0 || face->factors[p].buffer != LAID_OUT) {
            continue;
        }
        const kt_factor *matrix = &face->factors[p];
        target->places.offsets[block] =
            offset + window_at(face, matrix, face->tuples[0][block], face->tuples[1][block]);
        for (int axis = 0; axis < 2; axis++) {
            int64_t stride = axis == 0 ? matrix->row_stride : matrix->col_stride;
            for (int32_t i = face->modes[axis].count - 1; i >= 0; i--) {
                int32_t mode = face->modes[axis].of[i];
                target->places.strides[block * pattern->modes + mode] = stride;
                stride *= kt_extent_of(wires, pattern, kt_key_of(pattern, block), mode);
            }
        }
    }
    for (int32_t p = 0; p < step->count; p++) {
        if (face->factors[p].buffer == LAID_OUT) {
            face->factors[p].offset += offset;
            face->factors[p].buffer = target->places.buffer;
        }
    }
    if (side != KT_C) {
        clear_gaps(lane, step, face, target);
    }
}

int64_t kt_entries_of_results(const kt_product_step *step) {
    int64_t entries = 0;
    for (int32_t p = 0; p < step->count; p++) {
        entries = kt_size_sum(entries, kt_size_product(step->axes[KT_ROW_AXIS].length[p],
                                                       step->axes[KT_COLUMN_AXIS].length[p]));
    }
    return entries;
}

double kt_write_products(kt_lane *lane, const kt_product_step *step, kt_builder *builder) {
    double multiplications = 0;
    kt_make_room(lane, builder, 0, 0, step->count, 0);
    for (int32_t p = 0; p < step->count && kt_ok(lane); p++) {
        kt_product product = {
            step->axes[KT_ROW_AXIS].length[p],      step->axes[KT_COLUMN_AXIS].length[p],
            step->axes[KT_INNER_AXIS].length[p],    step->faces[KT_A].factors[p],
            step->faces[KT_B].factors[p],           step->faces[KT_C].factors[p],
            ketla_real(step->negative[p] ? -1 : 1), step->updates[p]};
        builder->lists.products[builder->lists.product_count++] = product;
        multiplications += (double)product.rows * (double)product.cols * (double)product.inner;
    }
    kt_end_stage(lane, builder, true);
    return multiplications;
}
