#include "tests/lapack/requests.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { GAP = 3 };

static int parts_of(ketla_dtype dtype) {
    return ketla_dtype_is_complex(dtype) ? 2 : 1;
}

static double part_at(array a, int64_t index) {
    return is_single(a.dtype) ? ((float *)a.data)[index] : ((double *)a.data)[index];
}

static void set_part(array a, int64_t index, double value) {
    if (is_single(a.dtype)) {
        ((float *)a.data)[index] = (float)value;
    } else {
        ((double *)a.data)[index] = value;
    }
}

array blank_array(ketla_dtype dtype, int64_t rows, int64_t cols) {
    int64_t count = (rows + GAP) * (cols + 1);
    array a = {dtype, rows, cols, rows + GAP, case_allocate(count, ketla_dtype_size(dtype))};
    for (int64_t i = 0; i < count * parts_of(dtype); i++) {
        set_part(a, i, NAN);
    }
    return a;
}

array array_of(ketla_dtype dtype, host_matrix values) {
    array a = blank_array(dtype, values.rows, values.cols);
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            int64_t at = (i + j * a.stride) * parts_of(dtype);
            set_part(a, at + parts_of(dtype) - 1, cimag(AT(values, i, j)));
            set_part(a, at, creal(AT(values, i, j)));
        }
    }
    return a;
}

host_matrix read_array(array a, int64_t rows, int64_t cols) {
    host_matrix block = host_zeros(rows, cols);
    int64_t strays = 0;
    for (int64_t j = 0; j <= a.cols; j++) {
        for (int64_t i = 0; i < a.stride; i++) {
            int64_t at = (i + j * a.stride) * parts_of(a.dtype);
            if (i < rows && j < cols) {
                AT(block, i, j) =
                    complex_of(part_at(a, at), parts_of(a.dtype) == 2 ? part_at(a, at + 1) : 0);
            } else {
                strays += !isnan(part_at(a, at));
            }
        }
    }
    CHECK_EQUAL(strays, 0);
    return block;
}

static void *add(request *call, void *argument) {
    return call->words[call->count++] = argument;
}

/* A 32-bit integer is followed by bits that a wider access would notice. */
static void *add_integer(request *call, int64_t value) {
    int32_t halves[2] = {(int32_t)value, -1};
    void *integer = case_allocate(1, sizeof value);
    return add(call, memcpy(integer, call->bits == 64 ? (void *)&value : halves, sizeof value));
}

static void add_real(request *call, double value) {
    add(call, array_of(ketla_dtype_real(call->a.dtype), host_constant(1, 1, value)).data);
}

static void add_array(request *call, array a) {
    add(call, a.data);
    add_integer(call, a.data != NULL ? a.stride : 1);
}

static bool is_driver(const request *call, const char *driver) {
    return strcmp(call->driver, driver) == 0;
}

static int64_t least_work(const request *call, bool real, bool vectors) {
    int64_t n = smaller(call->a.rows, call->a.cols), longer = larger(call->a.rows, call->a.cols);
    if (is_driver(call, "gesdd")) {
        int64_t reals[] = {3 * n + larger(longer, 7 * n), 3 * n + larger(longer, 5 * n * n + 4 * n),
                           4 * n * n + 7 * n, 4 * n * n + 6 * n + longer};
        int64_t others[] = {2 * n + longer, 2 * n * n + 2 * n + longer, n * n + 3 * n,
                            n * n + 2 * n + longer};
        return (real ? reals : others)[strcspn("NnOoSsA", (char[]){call->letters[0], 0}) / 2];
    }
    if (is_driver(call, "gesvd")) {
        return real ? larger(3 * n + longer, 5 * n) : 2 * n + longer;
    }
    if (is_driver(call, "evd")) {
        return real ? (vectors ? 1 + 6 * n + 2 * n * n : 2 * n + 1)
                    : (vectors ? 2 * n + n * n : n + 1);
    }
    return is_driver(call, "ev") ? (real ? 3 : 2) * n - 1 : (real ? 26 : 2) * n;
}

/* Ketla may write only the first element of each. */
static void add_workspace(request *call) {
    bool real = !ketla_dtype_is_complex(call->a.dtype),
         vectors = strchr("Nn", call->letters[0]) == NULL;
    bool subset = is_driver(call, "evr"), sized = subset || is_driver(call, "evd");
    int64_t n = call->a.rows;
    call->work = add(call, case_allocate(1, ketla_dtype_size(call->a.dtype)));
    call->lwork = add_integer(call, least_work(call, real, vectors) - call->shortfall[0]);
    if (!real) {
        add_real(call, 0);
    }
    if (!real && sized) {
        add_integer(call, (subset    ? 24 * n
                           : vectors ? 1 + 5 * n + 2 * n * n
                                     : n) -
                              call->shortfall[1]);
    }
    if (sized || is_driver(call, "gesdd")) {
        add_integer(call, 0);
    }
    if (sized) {
        add_integer(call, (subset ? 10 * n : vectors ? 3 + 5 * n : 1) - call->shortfall[2]);
    }
}

void prepare(request *call) {
    bool svd = call->driver[0] == 'g', subset = is_driver(call, "evr");
    char name[32];
    (void)snprintf(name, sizeof name, "%c%s%s%s", "sdcz"[call->a.dtype - KETLA_F32],
                   svd                                     ? ""
                   : ketla_dtype_is_complex(call->a.dtype) ? "he"
                                                           : "sy",
                   call->driver, call->bits == 64 ? "_64" : "");
    call->function = dlsym(RTLD_DEFAULT, name);
    call->values =
        blank_array(ketla_dtype_real(call->a.dtype), smaller(call->a.rows, call->a.cols), 1);
    call->count = 0;
    for (const char *letter = call->letters; *letter != '\0'; letter++) {
        add(call, (void *)letter);
    }
    if (svd) {
        add_integer(call, call->a.rows);
    }
    add_integer(call, call->a.cols);
    add_array(call, call->a);
    if (subset) {
        add_real(call, call->low);
        add_real(call, call->high);
        add_integer(call, call->first);
        add_integer(call, call->last);
        add_real(call, 0);
        call->found = add_integer(call, -1);
    }
    add(call, call->values.data);
    if (svd || subset) {
        add_array(call, call->u);
    }
    if (svd) {
        add_array(call, call->vt);
    } else if (subset) {
        call->support = add(call, case_allocate(2 * call->a.rows, call->bits / 8));
    }
    add_workspace(call);
    call->info = add_integer(call, -99);
}

int64_t integer_at(const request *call, const void *integers, int64_t index) {
    return call->bits == 64 ? ((const int64_t *)integers)[index]
                            : ((const int32_t *)integers)[index];
}

int64_t send_request(const request *call) {
    void (*routine)(void *, ...) = NULL;
    memcpy(&routine, &call->function, sizeof routine);
    void *const *w = call->words;
    routine(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13],
            w[14], w[15], w[16], w[17], w[18], w[19], w[20], w[21], w[22]);
    bool overran = call->bits == 32 && integer_at(call, call->info, 1) != -1;
    return overran ? INT64_MIN : integer_at(call, call->info, 0);
}

mock_record *host_record(const request *call) {
    return call->bits == 64 ? record_64() : record();
}

void take_all_calls(int argc, char **argv) {
    setenv("KETLA_BACKEND", argc > 1 ? argv[1] : "cpu", 1);
    setenv("KETLA_LAPACK_MIN_ORDER", "1", 1);
}
