/* An equation over block tensors is refused, or a plan with a bound operand and the dense einsum
 * both agree with it. The first byte chooses the symmetry and the legs. */
#include <ctype.h>
#include <stdbool.h>

#include "ketla/ketla.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_OPERANDS = 6, MOST_MODES = 6, MOST_LEGS = 12 };

typedef struct network {
    int64_t count;
    ketla_block_tensor tensors[MOST_OPERANDS];
} network;

static ketla_context *context;

/* A letter's leg comes in, goes out, and so on by turns. Returns false if there are too many. */
static bool make_operands(const char *equation, int choice, network *all) {
    static const int64_t charges[] = {0, 1, -1, 0}, extents[] = {1, 2, 1, 1};
    const ketla_symmetry symmetry = {1, {choice & 2}, .fermionic = choice & 1};
    bool goes_out[128] = {false};
    ketla_leg legs[MOST_MODES];
    for (int modes = 0, leg_count = 0; all->count < MOST_OPERANDS; equation++) {
        int letter = (unsigned char)*equation;
        if (letter == '\0' || letter == '-' || letter == ',') {
            ketla_block_tensor *a = &all->tensors[all->count++];
            const int64_t total = (choice >> 2 & 1) * (all->count % 2);
            DEMAND(ketla_block_tensor_alloc(context, KETLA_F64, &symmetry, modes, legs, &total,
                                            a) == KETLA_OK);
            DEMAND(ketla_random(context, KETLA_RANDOM_NORMAL, all->count, &a->values) == KETLA_OK);
            modes = 0;
            if (letter != ',') {
                return true;
            }
        } else if (isalpha(letter)) {
            if (modes == MOST_MODES || leg_count++ == MOST_LEGS) {
                return false;
            }
            int first = (letter + choice / 8) % 3;
            legs[modes++] = (ketla_leg){1 + (letter % 4 > 0), charges + first, extents + first,
                                        goes_out[letter] ? KETLA_LEG_OUT : KETLA_LEG_IN, 0};
            goes_out[letter] = !goes_out[letter];
        }
    }
    return false;
}

/* Overwrites y. */
static void demand_equal(ketla_matrix x, ketla_matrix y) {
    double size = 0, error = 0;
    DEMAND(ketla_axpby(context, ketla_real(-1), &x, ketla_real(1), &y) == KETLA_OK);
    DEMAND(ketla_norm(context, KETLA_NORM_MAX, &x, &size) == KETLA_OK);
    DEMAND(ketla_norm(context, KETLA_NORM_MAX, &y, &error) == KETLA_OK);
    DEMAND(error <= 1e-10 * (1 + size));
}

static void compare_with_plan(const char *equation, const network *all,
                              const ketla_block_tensor *c) {
    const int32_t bound[MOST_OPERANDS] = {all->count > 1};
    const ketla_contract_options options = {sizeof options, .bound = bound};
    ketla_block_plan *plan = NULL;
    ketla_block_tensor again = ketla_block_tensor_new(c->modes);
    DEMAND(ketla_plan_block_einsum(context, equation, all->count, all->tensors, &plan, &options,
                                   NULL) == KETLA_OK);
    DEMAND(ketla_block_plan_run(context, plan, ketla_real(1), all->tensors + bound[0],
                                ketla_real(0), &again, NULL) == KETLA_OK);
    demand_equal(c->values, again.values);
    DEMAND(ketla_block_tensor_free(context, &again) == KETLA_OK);
    DEMAND(ketla_block_plan_free(context, plan) == KETLA_OK);
}

static void compare_with_dense(const char *equation, const network *all,
                               const ketla_block_tensor *c) {
    ketla_tensor dense[MOST_OPERANDS + 2], *result = &dense[all->count];
    for (int64_t i = 0; i <= all->count; i++) {
        const ketla_block_tensor *a = i < all->count ? &all->tensors[i] : c;
        dense[i] = ketla_tensor_new(a->modes);
        DEMAND(ketla_block_tensor_to_dense(context, a, &dense[i]) == KETLA_OK);
    }
    result[1] = ketla_tensor_new(c->modes);
    DEMAND(ketla_einsum(context, equation, all->count, dense, &result[1], NULL, NULL) == KETLA_OK);
    demand_equal(ketla_tensor_values(result[0]), ketla_tensor_values(result[1]));
    for (int64_t i = 0; i < all->count + 2; i++) {
        DEMAND(ketla_tensor_free(context, &dense[i]) == KETLA_OK);
    }
}

static void check_equation(const char *equation, const network *all, bool is_fermionic) {
    ketla_block_plan *plan = NULL;
    ketla_status status =
        ketla_plan_block_einsum(context, equation, all->count, all->tensors, &plan, NULL, NULL);
    if (status != KETLA_OK) {
        DEMAND(status == KETLA_ERROR_ARGUMENT && plan == NULL);
        return;
    }
    ketla_block_plan_info info = KETLA_BLOCK_PLAN_INFO_INIT;
    DEMAND(ketla_block_plan_describe(context, plan, &info) == KETLA_OK);
    ketla_block_tensor c = ketla_block_tensor_new(info.modes);
    DEMAND(ketla_block_plan_free(context, plan) == KETLA_OK);
    DEMAND(ketla_block_tensor_einsum(context, equation, all->count, all->tensors, &c, NULL, NULL) ==
           KETLA_OK);
    compare_with_plan(equation, all, &c);
    if (!is_fermionic) {
        compare_with_dense(equation, all, &c);
    }
    DEMAND(ketla_block_tensor_free(context, &c) == KETLA_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    DEMAND(context != NULL || ketla_context_create("cpu", NULL, &context) == KETLA_OK);
    if (size == 0) {
        return 0;
    }
    char *equation = as_text(data + 1, size - 1);
    network all = {0};
    if (make_operands(equation, data[0], &all)) {
        check_equation(equation, &all, data[0] & 1);
    }
    for (int64_t i = 0; i < all.count; i++) {
        DEMAND(ketla_block_tensor_free(context, &all.tensors[i]) == KETLA_OK);
    }
    free(equation);
    return 0;
}
