#include "tests/program/random_records.h"

/* A stage writes the buffers whose number has its parity, and reads the others. */
static int32_t sample_buffer(const draft *own, bool is_target) {
    return (int32_t)(2 * sample_below(own->buffer_count / 2) + (own->stage_count + is_target) % 2);
}

/* Small extents are as likely as large ones, by order of magnitude. */
static int64_t sample_extent(int64_t largest) {
    return (int64_t)pow((double)largest + 1, sample_uniform());
}

void add_gather(draft *own, int64_t modes, const int64_t *shape, int64_t sources, bool permutes) {
    ketla_tensor_window target = place_tensor(own, sample_buffer(own, true), modes, shape, true,
                                              permutes && sample_below(2) == 0);
    bool accumulates = sample_below(3) == 0;
    for (int64_t k = 0; k < sources; k++) {
        const int32_t *order = permutes ? sample_order(modes) : NULL;
        int64_t *own_shape = case_allocate(modes + 1, sizeof *own_shape);
        for (int64_t i = 0; i < modes; i++) {
            own_shape[permutes ? order[i] : i] = shape[i];
        }
        ketla_tensor_window source = place_tensor(own, sample_buffer(own, false), modes, own_shape,
                                                  false, permutes && sample_below(2) == 0);
        add_move(own, (ketla_program_move){modes, own_shape, order, source, target,
                                           sample_coefficient(own->dtype),
                                           accumulates || (k > 0 && sample_below(2) == 0), 0});
    }
}

ketla_program_product *add_sum(draft *own, int64_t rows, int64_t cols, int64_t inner, int64_t terms,
                               int64_t orientation) {
    ketla_matrix_window c =
        place_matrix(own, sample_buffer(own, true), rows, cols, true, (orientation & 4) != 0);
    bool accumulates = sample_below(3) == 0;
    ketla_program_product *last = NULL;
    for (int64_t k = 0; k < terms; k++, orientation++, inner = sample_extent(inner + 1)) {
        ketla_program_product product = {rows, cols, inner, .c = c, .accumulates = accumulates};
        product.a =
            place_matrix(own, sample_buffer(own, false), rows, inner, false, orientation & 1);
        product.b =
            place_matrix(own, sample_buffer(own, false), inner, cols, false, orientation & 2);
        product.coefficient = sample_coefficient(own->dtype);
        last = add_product(own, product);
    }
    return last;
}

void add_random_gather(draft *own, int64_t entries) {
    int64_t modes = sample_below(2) == 0 ? 2 : sample_below(7);
    int64_t shape[6];
    for (int64_t i = 0; i < modes; i++) {
        int64_t largest = (int64_t)pow((double)entries, 1 / (double)modes);
        shape[i] = sample_below(60) == 0 ? 0 : sample_extent(largest + 1);
    }
    add_gather(own, modes, shape, sample_extent(12), sample_below(2) == 0);
}

void add_random_sum(draft *own, int64_t largest) {
    int64_t rows = sample_below(60) == 0 ? 0 : sample_extent(largest);
    int64_t cols = sample_extent(largest);
    int64_t inner = sample_below(30) == 0 ? 0 : sample_extent(largest);
    int64_t terms = sample_extent(3);
    add_sum(own, rows, cols, inner, terms, sample_below(8));
}

draft *sample_draft(ketla_dtype dtype, int64_t buffers, int64_t targets, int64_t largest) {
    int64_t stages = 1 + sample_below(4);
    draft *own = new_draft(dtype, buffers, 12 * stages * targets);
    own->scratch_buffers = sample_below(buffers / 2);
    for (int64_t s = 0; s < stages; s++) {
        begin_stage(own, sample_below(3) == 0);
        int64_t kinds = 1 + sample_below(3);
        for (int64_t i = sample_extent(targets); i > 0; i--) {
            if ((kinds & 1) != 0) {
                add_random_gather(own, largest * largest);
            }
            if ((kinds & 2) != 0) {
                add_random_sum(own, largest);
            }
        }
    }
    return own;
}
