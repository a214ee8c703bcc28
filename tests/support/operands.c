#include "tests/support/operands.h"

#include <inttypes.h>
#include <math.h>

#include "tests/support/cases.h"
#include "tests/support/suite.h"

/* Real numbers at each end of an operand's storage. */
enum { GUARD_COUNT = 16, TYPE_COUNT = 4 };

/* Around an input the guards are NaN instead, so that reading one spoils the result. */
static const double OUTPUT_GUARD = -7777.25;

typedef struct stored_operand {
    ketla_matrix view;    /* first, so that its address is the operand's */
    ketla_matrix storage; /* a real vector, in the view's space */
    ketla_matrix initial; /* a host copy of the storage as it was made */
    int64_t origin;       /* where entry (0, 0) is in the storage */
    bool writable;
} stored_operand;

static const char *const layout_names[LAYOUT_COUNT] = {"column-major", "row-major", "padded",
                                                       "transposed",   "sliced",    "reversed",
                                                       "conjugated",   "adjoint",   "misaligned"};

static int mixed_count;

setting plain_setting(ketla_dtype dtype) {
    return (setting){.dtype = dtype, .layout = COLUMN_MAJOR, .space = suite_space()};
}

setting with_type(setting at, ketla_dtype dtype) {
    at.dtype = dtype;
    return at;
}

setting with_real_type(setting at) {
    return with_type(at, ketla_dtype_real(at.dtype));
}

static bool advance(setting *at, int step_count) {
    int step = at->step;
    if (step > 0) {
        end_case();
    }
    if (step == step_count) {
        return false;
    }
    int round = step / (TYPE_COUNT * LAYOUT_COUNT);
    *at = (setting){.dtype = KETLA_F32 + step % TYPE_COUNT,
                    .layout = (operand_layout)(step / TYPE_COUNT % LAYOUT_COUNT),
                    .space = round == 2 ? KETLA_HOST : suite_space(),
                    .mixed = round == 1,
                    .step = step + 1};
    mixed_count = 0;
    begin_case("%s, %s%s on the %s", ketla_dtype_name(at->dtype), at->mixed ? "mixed from " : "",
               layout_names[at->layout], at->space == KETLA_HOST ? "host" : "device");
    return true;
}

bool each_type(setting *at) {
    return advance(at, TYPE_COUNT);
}

bool each_setting(setting *at) {
    return advance(at, TYPE_COUNT * LAYOUT_COUNT * (suite_space() == KETLA_DEVICE ? 3 : 2));
}

static ketla_matrix describe(setting at, int64_t rows, int64_t cols) {
    const int64_t strides[LAYOUT_COUNT][2] = {
        [COLUMN_MAJOR] = {1, rows},   [ROW_MAJOR] = {cols, 1},      [PADDED] = {1, rows + 3},
        [TRANSPOSED] = {cols + 2, 1}, [SLICED] = {2, 2 * rows + 5}, [REVERSED] = {-1, -rows - 1},
        [CONJUGATED] = {1, rows},     [ADJOINT] = {cols, 1},        [MISALIGNED] = {1, rows}};
    ketla_matrix view =
        ketla_strided(at.dtype, NULL, rows, cols, strides[at.layout][0], strides[at.layout][1]);
    return at.layout == CONJUGATED || at.layout == ADJOINT ? ketla_conjugate(view) : view;
}

static int64_t part_count(ketla_dtype dtype) {
    return ketla_dtype_is_complex(dtype) ? 2 : 1;
}

static int64_t position(const stored_operand *operand, int64_t i, int64_t j) {
    ketla_matrix view = operand->view;
    return operand->origin + (i * view.row_stride + j * view.col_stride) * part_count(view.dtype);
}

static double read_real(const ketla_matrix *vector, int64_t index) {
    return vector->dtype == KETLA_F32 ? (double)((const float *)vector->data)[index]
                                      : ((const double *)vector->data)[index];
}

static void write_real(const ketla_matrix *vector, int64_t index, double value) {
    if (vector->dtype == KETLA_F32) {
        ((float *)vector->data)[index] = (float)value;
    } else {
        ((double *)vector->data)[index] = value;
    }
}

static ketla_matrix host_vector(ketla_dtype dtype, int64_t length) {
    return ketla_vector(dtype, case_allocate(length, (size_t)ketla_dtype_size(dtype)), length);
}

static double imaginary_sign(ketla_matrix view) {
    return (view.flags & KETLA_FLAG_CONJUGATE) != 0 ? -1 : 1;
}

static void store(const stored_operand *operand, const ketla_matrix *vector, host_matrix values) {
    for (int64_t i = 0; i < vector->rows; i++) {
        write_real(vector, i, operand->writable ? OUTPUT_GUARD : (double)NAN);
    }
    for (int64_t j = 0; j < values.cols; j++) {
        for (int64_t i = 0; i < values.rows; i++) {
            int64_t index = position(operand, i, j);
            write_real(vector, index, creal(AT(values, i, j)));
            if (ketla_dtype_is_complex(operand->view.dtype)) {
                double im = imaginary_sign(operand->view) * cimag(AT(values, i, j));
                write_real(vector, index + 1, im);
            }
        }
    }
}

/* Operands move on the shared context, so that they cost the one under test nothing. */
static bool move(const ketla_matrix *source, const ketla_matrix *target) {
    ketla_context *context = suite_shared_context();
    bool moved = ketla_context_wait(suite_context()) == KETLA_OK &&
                 ketla_copy(context, source, target) == KETLA_OK &&
                 ketla_context_wait(context) == KETLA_OK;
    return CHECK_THAT(moved, "an operand cannot be moved: %s", ketla_error_message(context));
}

static ketla_matrix present_storage(const stored_operand *operand) {
    if (operand->storage.space == KETLA_HOST) {
        return operand->storage;
    }
    ketla_matrix copy = host_vector(operand->storage.dtype, operand->storage.rows);
    move(&operand->storage, &copy);
    return copy;
}

static void check_unchanged(const stored_operand *operand) {
    ketla_matrix view = operand->view;
    ketla_matrix present = present_storage(operand);
    bool *may_change = case_allocate(present.rows, sizeof(bool));
    for (int64_t j = 0; operand->writable && j < view.cols; j++) {
        for (int64_t i = 0; i < view.rows; i++) {
            may_change[position(operand, i, j)] = true;
            may_change[position(operand, i, j) + part_count(view.dtype) - 1] = true;
        }
    }
    for (int64_t i = 0; i < present.rows; i++) {
        double before = read_real(&operand->initial, i);
        double after = read_real(&present, i);
        if (!may_change[i] && before != after && !(isnan(before) && isnan(after))) {
            CHECK_THAT(false, "%s %" PRId64 "x%" PRId64 " %s changed at real offset %" PRId64,
                       operand->writable ? "a guard of the" : "the", view.rows, view.cols,
                       operand->writable ? "output" : "input", i - operand->origin);
            return;
        }
    }
}

static void retire(void *subject) {
    stored_operand *operand = subject;
    check_unchanged(operand);
    if (operand->storage.space == KETLA_DEVICE) {
        CHECK_EQUAL(ketla_matrix_free(suite_shared_context(), &operand->storage), KETLA_OK);
    }
}

static setting resolve(setting at) {
    if (at.mixed) {
        at.layout = (operand_layout)((at.layout + 2 * mixed_count) % LAYOUT_COUNT);
        at.space = (mixed_count + at.layout / 2) % 2 == 0 ? at.space : KETLA_HOST;
        mixed_count++;
    }
    return at;
}

static const ketla_matrix *make_operand(setting at, host_matrix values, bool writable) {
    at = resolve(at);
    stored_operand *operand = case_allocate(1, sizeof *operand);
    operand->view = describe(at, values.rows, values.cols);
    operand->writable = writable;
    int64_t last = position(operand, larger(values.rows, 1) - 1, larger(values.cols, 1) - 1);
    operand->origin = GUARD_COUNT + larger(0, -last) + (at.layout == MISALIGNED);
    int64_t length = operand->origin + larger(0, last) + part_count(at.dtype) + GUARD_COUNT;

    ketla_dtype real = ketla_dtype_real(at.dtype);
    operand->initial = host_vector(real, length);
    store(operand, &operand->initial, values);
    if (at.space == KETLA_HOST) {
        operand->storage = host_vector(real, length);
        store(operand, &operand->storage, values);
    } else {
        REQUIRE_OK(ketla_matrix_alloc(suite_shared_context(), real, length, 1, &operand->storage));
        move(&operand->initial, &operand->storage);
    }
    operand->view.data = (char *)operand->storage.data + operand->origin * ketla_dtype_size(real);
    operand->view.space = at.space;
    operand->view.device = operand->storage.device;
    at_end_of_case(retire, operand);
    return &operand->view;
}

const ketla_matrix *input(setting at, host_matrix values) {
    return make_operand(at, values, false);
}

const ketla_matrix *input_output(setting at, host_matrix values) {
    return make_operand(at, values, true);
}

const ketla_matrix *output(setting at, int64_t rows, int64_t cols) {
    return make_operand(at, host_constant(rows, cols, complex_of(NAN, NAN)), true);
}

host_matrix fetch(const ketla_matrix *operand) {
    const stored_operand *stored = (const stored_operand *)operand;
    ketla_matrix present = present_storage(stored);
    host_matrix values = host_zeros(operand->rows, operand->cols);
    bool has_imaginary = ketla_dtype_is_complex(operand->dtype);
    for (int64_t j = 0; j < values.cols; j++) {
        for (int64_t i = 0; i < values.rows; i++) {
            int64_t index = position(stored, i, j);
            double im = has_imaginary ? read_real(&present, index + 1) : 0;
            AT(values, i, j) =
                complex_of(read_real(&present, index), imaginary_sign(*operand) * im);
        }
    }
    return values;
}
