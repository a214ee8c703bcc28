#include "tests/tensor/operands.h"

static const double GAP = -3333.5;

typedef struct stored_tensor {
    ketla_tensor view; /* first, so that its address is the operand's */
    const ketla_matrix *storage;
    const int64_t *places; /* of the entries in it */
    int64_t strides[KETLA_MAX_MODES];
} stored_tensor;

setting scattered(setting at) {
    at.mixed = true;
    return at;
}

setting sample_storage(setting at) {
    if (at.mixed) {
        at.layout = sample_below(8) == 0 ? MISALIGNED : COLUMN_MAJOR;
        at.space = sample_below(4) == 0 ? KETLA_HOST : at.space;
        at.mixed = false;
    }
    return at;
}

static bool repeats_along(host_tensor a, int64_t mode) {
    int64_t stride = 1;
    for (int64_t i = mode + 1; i < a.modes; i++) {
        stride *= a.shape[i];
    }
    for (int64_t i = 0; i < a.values.rows; i++) {
        if (i / stride % a.shape[mode] > 0 && a.values.data[i] != a.values.data[i - stride]) {
            return false;
        }
    }
    return true;
}

/* Gives the length of the storage. */
static int64_t choose_strides(host_tensor a, bool mixed, bool writable, int64_t *strides,
                              int64_t *origin) {
    const int32_t *order = mixed && sample_below(4) > 0 ? sample_order(a.modes) : NULL;
    bool rough = mixed && sample_below(2) == 0;
    int64_t gaps = rough ? 2 : 0;
    int64_t length = 1;
    for (int64_t k = a.modes - 1; k >= 0; k--) {
        int64_t i = order != NULL ? order[k] : k;
        if (mixed && !writable && repeats_along(a, i)) {
            continue;
        }
        length += sample_below(3) == 0 && gaps-- > 0;
        strides[i] = rough && sample_below(4) == 0 ? -length : length;
        *origin += strides[i] < 0 ? length * larger(a.shape[i] - 1, 0) : 0;
        length *= larger(a.shape[i], 1);
    }
    return length;
}

static ketla_tensor *make_operand(setting at, host_tensor a, bool writable) {
    stored_tensor *operand = case_allocate(1, sizeof *operand);
    int64_t origin = 0;
    int64_t length = choose_strides(a, at.mixed, writable, operand->strides, &origin);
    bool conjugated = at.mixed && sample_below(3) == 0;
    host_matrix stored = host_constant(length, 1, writable ? GAP : (double)NAN);
    int64_t *places = offsets_of(a, operand->strides);
    for (int64_t i = 0; i < a.values.rows; i++) {
        places[i] += origin;
        stored.data[places[i]] = conjugated ? conj(a.values.data[i]) : a.values.data[i];
    }
    operand->places = places;
    operand->storage = (writable ? input_output : input)(sample_storage(at), stored);
    operand->view =
        ketla_tensor_view(at.dtype, ketla_block(*operand->storage, origin, 0, 1, 1).data, a.modes,
                          a.shape, at.mixed ? operand->strides : NULL);
    operand->view.space = operand->storage->space;
    operand->view.device = operand->storage->device;
    operand->view.flags = conjugated ? KETLA_FLAG_CONJUGATE : 0;
    return &operand->view;
}

const ketla_tensor *tensor_input(setting at, host_tensor values) {
    return make_operand(at, values, false);
}

ketla_tensor *tensor_input_output(setting at, host_tensor values) {
    return make_operand(at, values, true);
}

ketla_tensor *tensor_output(setting at, int64_t modes, const int64_t *shape) {
    return make_operand(at, constant_tensor(complex_of(NAN, NAN), modes, shape), true);
}

ketla_tensor *tensor_inputs(setting at, int64_t count, const host_tensor *values) {
    ketla_tensor *tensors = case_allocate(count, sizeof *tensors);
    for (int64_t i = 0; i < count; i++) {
        tensors[i] = *tensor_input(at, values[i]);
    }
    return tensors;
}

host_tensor spoiled_if_unread(ketla_scalar factor, host_tensor values) {
    return factor.re == 0 && factor.im == 0 ? constant_tensor(NAN, values.modes, values.shape)
                                            : values;
}

static void free_tensor(void *tensor) {
    CHECK_EQUAL(ketla_tensor_free(suite_context(), tensor), KETLA_OK);
}

ketla_tensor *new_tensor(int64_t modes) {
    ketla_tensor *tensor = case_allocate(1, sizeof *tensor);
    *tensor = ketla_tensor_new(modes);
    at_end_of_case(free_tensor, tensor);
    return tensor;
}

ketla_tensor outline(int64_t modes, const int64_t *shape) {
    return ketla_tensor_view(KETLA_F64, NULL, modes, shape, NULL);
}

host_matrix download(ketla_matrix vector) {
    const ketla_matrix *copy = output((setting){.dtype = vector.dtype}, vector.rows, vector.cols);
    REQUIRE_OK(ketla_copy(suite_context(), &vector, copy));
    return fetch(copy);
}

host_tensor fetch_tensor(const ketla_tensor *operand) {
    if (operand->flags == KETLA_FLAG_NEW) {
        STOP("the tensor is still new");
    }
    host_tensor a = constant_tensor(0, operand->modes, operand->shape);
    if (operand->flags == KETLA_FLAG_ALLOCATED) {
        CHECK_EQUAL(operand->space, suite_space());
        a.values = download(ketla_tensor_values(*operand));
        return a;
    }
    const stored_tensor *own = (const stored_tensor *)operand;
    host_matrix stored = fetch(own->storage);
    for (int64_t i = 0; i < a.values.rows; i++) {
        a.values.data[i] = stored.data[own->places[i]];
        stored.data[own->places[i]] = GAP;
    }
    CHECK_THAT(host_equal(stored, host_constant(stored.rows, 1, GAP)), "a gap has been written");
    return operand->flags == KETLA_FLAG_CONJUGATE ? conjugated_tensor(a) : a;
}
