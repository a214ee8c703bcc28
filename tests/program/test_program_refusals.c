/* A program with a bad record, or with records that clash, is refused when it is made, and no other
 * is. So is a run on the wrong buffers. */
#include <stdio.h>

#include "tests/program/drafts.h"

static ketla_status status_of(const draft *own) {
    ketla_program *program = NULL;
    return try_draft(own, &program);
}

/* The second stage copies a 3 x 4 matrix from buffer 0 to buffer 1, and multiplies it too. */
static draft *valid_draft(void) {
    draft *own = new_draft(KETLA_F64, 2, 3);
    own->lengths[0] = 12;
    own->lengths[1] = 21;
    begin_stage(own, false);
    begin_stage(own, false);
    add_move(own, (ketla_program_move){2, NUMBERS(3, 4), .target = {.buffer = 1},
                                       .coefficient = ketla_real(1)});
    add_product(own,
                (ketla_program_product){
                    3, 3, 4, {0, 0, 0, 4, 1}, {0, 0, 0, 1, 4}, {1, 0, 12, 3, 1}, {1, 0}, 0, 0});
    return own;
}

#define REFUSES_AS(change, status, text)                                                           \
    do {                                                                                           \
        draft *own = valid_draft();                                                                \
        ketla_program_move *move = own->next_move - 1;                                             \
        ketla_program_product *product = own->next_product - 1;                                    \
        (void)move, (void)product, (void)(change);                                                 \
        CHECK_ERROR(status_of(own), status, text);                                                 \
    } while (0)
#define REFUSES(change, text) REFUSES_AS(change, KETLA_ERROR_ARGUMENT, text)

TEST(a_bad_move_is_refused_by_its_number) {
    check_draft(valid_draft());
    REFUSES(move->source.offset = 1, "stage 1: move 0: the source leaves buffer 0");
    REFUSES(move->target.offset = 10, "the target leaves buffer 1");
    REFUSES(move->source.offset = -1, "negative");
    REFUSES(move->source.strides = NUMBERS(INT64_MIN, 1), "negative");
    REFUSES(move->target.strides = NUMBERS(INT64_MIN, 1), "negative");
    REFUSES(move->source.buffer = 2, "names buffer 2");
    REFUSES(move->target.buffer = -1, "names buffer -1");
    REFUSES(move->target.strides = NUMBERS(3, 1), "overlaps itself");
    REFUSES(move->target.strides = NUMBERS(0, 1), "overlaps itself");
    REFUSES(move->target.flags = KETLA_FLAG_CONJUGATE, "flags");
    REFUSES(move->shape = NUMBERS(3, -4), "negative extent");
    REFUSES(move->shape = NULL, "shape is null");
    REFUSES(move->modes = KETLA_MAX_MODES + 1, "65 modes");
    REFUSES(move->order = ((const int32_t *)(const void *)NUMBERS(0)), "order[1]");
    REFUSES(move->coefficient.im = 1, "imaginary");
    REFUSES(move->reserved = 1, "reserved");
    REFUSES_AS(move->source.offset = INT64_MAX - 3, KETLA_ERROR_OVERFLOW, "overflows");
    REFUSES_AS(move->source.strides = NUMBERS(INT64_MAX, 1), KETLA_ERROR_OVERFLOW, "overflows");
    REFUSES_AS(move->shape = NUMBERS(INT64_MAX, 2), KETLA_ERROR_OVERFLOW, "overflows");
}

TEST(a_bad_product_is_refused_by_its_number) {
    REFUSES(product->c.offset = 13, "stage 1: product 0: c leaves buffer 1");
    REFUSES(product->inner = 5, "a leaves buffer 0");
    REFUSES(product->b.offset = 1, "b leaves buffer 0");
    REFUSES(product->a.row_stride = 3, "neither by rows nor by columns");
    REFUSES(product->b.col_stride = -4, "negative");
    REFUSES(product->c.row_stride = 1, "overlaps itself");
    REFUSES(product->c.flags = KETLA_FLAG_CONJUGATE, "flags");
    REFUSES(product->rows = -1, "rows is -1");
    REFUSES(product->coefficient.im = 1, "imaginary");
    REFUSES_AS(product->rows = INT64_MAX, KETLA_ERROR_OVERFLOW, "overflows");
}

TEST(bad_lists_are_refused) {
    REFUSES(own->dtype = 0, "type");
    REFUSES(own->buffer_count = KETLA_MAX_BUFFERS + 1, "buffer_count");
    REFUSES(own->lengths[1] = -1, "buffer 1");
    REFUSES_AS(own->lengths[0] = INT64_MAX, KETLA_ERROR_OVERFLOW, "buffer 0");
    REFUSES(own->lengths = NULL, "lengths is null");
    REFUSES(own->scratch_buffers = 3, "scratch_buffers");
    REFUSES(own->stage_count = -1, "count");
    REFUSES(own->stages[1].moves = NULL, "stage 1: moves is null");
    REFUSES(own->stages[1].product_count = -1, "stage 1");
    CHECK_ERROR(ketla_prepare_program(suite_context(), KETLA_F64, 0, NULL, 0, NULL, NULL, NULL),
                KETLA_ERROR_ARGUMENT, "program is null");
    CHECK_EQUAL(ketla_program_free(suite_context(), NULL), KETLA_OK);
}

TEST(a_clash_names_both_records) {
    REFUSES(product->c.offset = 11,
            "move 0 writes an entry of buffer 1 that product 0 also writes");
    REFUSES(product->b.buffer = 1, "move 0 writes an entry of buffer 1 that product 0 reads");
    REFUSES(move->source.buffer = 1, "move 0 writes an entry of buffer 1 that move 0 reads");
    REFUSES(add_move(own, *move)->shape = NUMBERS(4, 3), "also writes, in another window");
    REFUSES((move->shape = NUMBERS(3, 3), move->target.offset = 12), "that product 0 also writes");
}

/* A box in a tensor of this shape, in buffer 1, is a move's target or its source. */
typedef struct box {
    int64_t first[3], extents[3], steps[3];
    bool written;
} box;

static ketla_program_move *add_box(draft *own, const int64_t shape[3], box at) {
    const int64_t strides[] = {shape[1] * shape[2] * at.steps[0], shape[2] * at.steps[1],
                               at.steps[2]};
    ketla_tensor_window window = {1, 0,
                                  (at.first[0] * shape[1] + at.first[1]) * shape[2] + at.first[2],
                                  keep_numbers(3, strides)};
    ketla_tensor_window other = {.offset = own->lengths[0]};
    own->lengths[0] += at.extents[0] * at.extents[1] * at.extents[2];
    other.buffer = at.written ? 2 : 0;
    own->lengths[2] = own->lengths[0];
    return add_move(own, (ketla_program_move){3, keep_numbers(3, at.extents), NULL,
                                              at.written ? other : window,
                                              at.written ? window : other, ketla_real(1), 0, 0});
}

static box sample_box(const int64_t shape[3]) {
    box at = {.written = sample_below(3) > 0};
    for (int i = 0; i < 3; i++) {
        at.first[i] = sample_below(shape[i]);
        at.steps[i] = sample_below(4) == 0 ? 2 + sample_below(2) : 1;
        at.extents[i] =
            1 + sample_below(smaller(4, (shape[i] - 1 - at.first[i]) / at.steps[i] + 1));
    }
    return at;
}

/* Returns how many entries of the box clash. A mark is -1 for an entry that is read, and else the
 * number of the box that writes it, from 1. */
static int64_t visit_box(const int64_t shape[3], box at, int64_t *marks, int64_t mark,
                         int64_t *owner) {
    int64_t clashes = 0;
    for (int64_t k = 0; k < at.extents[0] * at.extents[1] * at.extents[2]; k++) {
        int64_t place = 0;
        for (int64_t i = 0, rest = k; i < 3; rest /= at.extents[i++]) {
            place = place * shape[i] + at.first[i] + rest % at.extents[i] * at.steps[i];
        }
        clashes += marks[place] > 0 || (marks[place] < 0 && at.written);
        *owner = marks[place] > 0 ? marks[place] : *owner;
        marks[place] = mark != 0 ? mark : marks[place];
    }
    return clashes;
}

static bool is_same_box(const box *x, const box *y) {
    bool same = x->written && y->written;
    for (int i = 0; i < 3; i++) {
        same = same && x->first[i] == y->first[i] && x->extents[i] == y->extents[i] &&
               (x->extents[i] == 1 || x->steps[i] == y->steps[i]);
    }
    return same;
}

/* Random boxes are packed until few more fit. Then each that does not fit is tried by itself. */
static void check_packing(const int64_t shape[3]) {
    enum { TRIES = 400, CLASHES = 12 };
    draft *own = new_draft(KETLA_F32, 3, TRIES + 1);
    own->lengths[1] = shape[0] * shape[1] * shape[2];
    int64_t *marks = case_allocate(own->lengths[1], sizeof *marks), count = 0, owner = 0;
    box *boxes = case_allocate(TRIES + 1, sizeof *boxes);
    begin_stage(own, false);
    for (int i = 0; i < TRIES; i++) {
        box at = sample_box(shape);
        if (visit_box(shape, at, marks, 0, &owner) == 0) {
            boxes[++count] = at;
            visit_box(shape, at, marks, at.written ? count : -1, &owner);
            add_box(own, shape, at);
        }
    }
    CHECK_EQUAL(status_of(own), KETLA_OK);
    char culprit[32];
    (void)snprintf(culprit, sizeof culprit, "move %d ", (int)count);
    for (int i = 0; i < CLASHES; i++) {
        box at = sample_box(shape);
        if (visit_box(shape, at, marks, 0, &owner) > 0 && !is_same_box(&at, &boxes[owner])) {
            add_box(own, shape, at);
            CHECK_ERROR(status_of(own), KETLA_ERROR_ARGUMENT, culprit);
            own->next_move--;
            own->stages[0].move_count--;
        }
    }
}

TEST(interleaved_windows_clash_just_if_they_share_an_entry) {
    for (int draw = 0; draw < 150; draw++) {
        begin_case("draw %d", draw);
        int64_t depth = draw % 3 == 0 ? 1 : 2 + sample_below(12);
        int64_t rows = 2 + sample_below(40);
        check_packing((const int64_t[]){depth, rows, 2 + sample_below(40)});
        end_case();
    }
}

/* The blocks lie like bricks, so that no straight line separates them. They are so large that the
 * buffer could not exist, and neither its entries nor its rows could be counted through. */
TEST(a_hundred_thousand_blocks_of_one_huge_matrix_are_told_apart) {
    enum { ACROSS = 330, SIDE = 100000 };
    const int64_t width = (ACROSS + 1) * (int64_t)SIDE;
    const int64_t *shape = NUMBERS(SIDE, SIDE), *strides = NUMBERS(width, 1);
    draft *own = new_draft(KETLA_F32, 1, ACROSS * ACROSS + 1);
    own->lengths[0] = width * width;
    begin_stage(own, false);
    for (int64_t i = 0; i < ACROSS * ACROSS; i++) {
        int64_t row = i / ACROSS * SIDE, col = i % ACROSS * SIDE + i / ACROSS * 7919 % SIDE;
        add_move(own, (ketla_program_move){2, shape, .target = {0, 0, row * width + col, strides},
                                           .accumulates = 1});
    }
    CHECK_EQUAL(status_of(own), KETLA_OK);
    add_move(own, (ketla_program_move){.target = {.offset = 77 * SIDE * width + 200 * SIDE - 1}});
    CHECK_ERROR(status_of(own), KETLA_ERROR_ARGUMENT, "move 108900");
}

static ketla_status run_on(const ketla_program *program, int64_t count, ketla_matrix first,
                           ketla_matrix second) {
    return ketla_program_run(suite_context(), program, ketla_real(1), ketla_real(0), count,
                             (const ketla_matrix[]){first, second});
}

TEST(a_run_refuses_the_wrong_buffers) {
    const ketla_program *program = prepare_draft(valid_draft());
    setting at = plain_setting(KETLA_F64);
    ketla_matrix both = *input_output(at, host_zeros(33, 1));
    ketla_matrix in = ketla_block(both, 0, 0, 12, 1), out = ketla_block(both, 12, 0, 21, 1);
    REQUIRE_OK(run_on(program, 2, in, out));
    CHECK_ERROR(run_on(NULL, 2, in, out), KETLA_ERROR_ARGUMENT, "program is null");
    CHECK_ERROR(run_on(program, 1, in, out), KETLA_ERROR_ARGUMENT, "count is 1, and must be 2");
    CHECK_ERROR(run_on(program, 2, in, ketla_block(out, 0, 0, 20, 1)), KETLA_ERROR_ARGUMENT,
                "buffer 1: it is 20 x 1, and must be a vector of 21");
    CHECK_ERROR(run_on(program, 2, *input(at, host_zeros(3, 4)), out), KETLA_ERROR_ARGUMENT,
                "buffer 0");
    CHECK_ERROR(run_on(program, 2, *input(with_type(at, KETLA_F32), host_zeros(12, 1)), out),
                KETLA_ERROR_ARGUMENT, "must have type f64");
    CHECK_ERROR(run_on(program, 2, ketla_vector(KETLA_F64, NULL, 12), out), KETLA_ERROR_ARGUMENT,
                "null");
    CHECK_ERROR(run_on(program, 2, ketla_block(both, 1, 0, 12, 1), out), KETLA_ERROR_ARGUMENT,
                "of buffer 1 overlaps the vector of buffer 0");
    CHECK_ERROR(ketla_program_run(suite_context(), program, ketla_complex(0, 1), ketla_real(0), 2,
                                  (const ketla_matrix[]){in, out}),
                KETLA_ERROR_ARGUMENT, "alpha");
    if (!suite_backend_is("cpu")) {
        use_context("cpu", NULL);
        CHECK_ERROR(run_on(program, 2, in, out), KETLA_ERROR_ARGUMENT, "another backend");
    }
}

TEST(factors_that_no_stage_takes_are_refused) {
    draft *own = new_draft(KETLA_C128, 2, 1);
    own->lengths[0] = own->lengths[1] = 1;
    begin_stage(own, false);
    add_move(own, (ketla_program_move){.target = {.buffer = 1}, .coefficient = {1, 0}});
    const ketla_program *program = prepare_draft(own);
    setting at = plain_setting(own->dtype);
    const ketla_matrix buffers[] = {*input(at, host_constant(1, 1, 2)),
                                    *input_output(at, host_constant(1, 1, 3))};
    const ketla_scalar factors[][2] = {{{2, 0}, {0, 0}}, {{1, 1}, {0, 0}}, {{1, 0}, {1, 0}}};
    for (int i = 0; i < COUNT_OF(factors); i++) {
        CHECK_ERROR(
            ketla_program_run(suite_context(), program, factors[i][0], factors[i][1], 2, buffers),
            KETLA_ERROR_ARGUMENT, "takes_factors");
    }
    REQUIRE_OK(run_on(program, 2, buffers[0], buffers[1]));
}

TEST(buffers_that_are_only_read_may_be_the_same) {
    draft *own = new_draft(KETLA_F64, 3, 1);
    memcpy(own->lengths, (int64_t[]){5, 5, 1}, 3 * sizeof(int64_t));
    begin_stage(own, false);
    add_product(own, (ketla_program_product){
                         1, 1, 5, {0, 0, 0, 0, 1}, {1, 0, 0, 1, 0}, {2, 0, 0, 0, 0}, {1, 0}, 0, 0});
    setting at = plain_setting(KETLA_F64);
    const ketla_matrix *x = input(at, host_constant(5, 1, 2)), *dot = output(at, 1, 1);
    REQUIRE_OK(ketla_program_run(suite_context(), prepare_draft(own), ketla_real(1), ketla_real(0),
                                 3, (const ketla_matrix[]){*x, *x, *dot}));
    check_close("the dot product", fetch(dot), host_constant(1, 1, 20), 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_move_is_refused_by_its_number),
        cmocka_unit_test(a_bad_product_is_refused_by_its_number),
        cmocka_unit_test(bad_lists_are_refused),
        cmocka_unit_test(a_clash_names_both_records),
        cmocka_unit_test(interleaved_windows_clash_just_if_they_share_an_entry),
        cmocka_unit_test(a_hundred_thousand_blocks_of_one_huge_matrix_are_told_apart),
        cmocka_unit_test(a_run_refuses_the_wrong_buffers),
        cmocka_unit_test(factors_that_no_stage_takes_are_refused),
        cmocka_unit_test(buffers_that_are_only_read_may_be_the_same),
    };
    return RUN_SUITE(argc, argv, tests);
}
