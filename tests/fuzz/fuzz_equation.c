/* An einsum equation over tensors of ones is refused, or its result counts the indices. The first
 * byte chooses the extents, and the modes under each "...". */
#include <ctype.h>
#include <math.h>
#include <stdbool.h>

#include "ketla/ketla.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_OPERANDS = 16, MOST_MODES = KETLA_MAX_MODES + 8, MOST_WORK = 4096 };

typedef struct network {
    int64_t count;
    ketla_tensor tensors[MOST_OPERANDS];
    int64_t shapes[MOST_OPERANDS][MOST_MODES];
    double indices; /* the product of the labels' extents */
} network;

static void shape_operands(const char *equation, int choice, network *all) {
    static const double one = 1;
    static const int64_t no_strides[MOST_MODES];
    bool seen[128] = {false};
    int64_t modes = 0;
    for (const char *next = equation; all->count < MOST_OPERANDS; next++) {
        int64_t *shape = all->shapes[all->count];
        int letter = (unsigned char)*next;
        if (letter == '\0' || letter == '-' || letter == ',') {
            all->tensors[all->count++] =
                ketla_tensor_view(KETLA_F64, &one, modes, shape, no_strides);
            modes = 0;
            if (letter != ',') {
                return;
            }
        } else if (letter == '.' && modes < MOST_MODES && (next - equation) % 3 < choice % 4) {
            shape[modes++] = 1;
        } else if (isalpha(letter) && modes < MOST_MODES) {
            shape[modes] = 1 + (letter + choice / 4) % 3;
            all->indices *= seen[letter] ? 1 : (double)shape[modes];
            seen[letter] = true;
            modes++;
        }
    }
}

static void check_count(ketla_context *context, const ketla_contract_plan *plan,
                        const network *all) {
    ketla_tensor c = ketla_tensor_new(ketla_contract_plan_shape(plan, NULL));
    DEMAND(ketla_contract_plan_run(context, plan, ketla_real(1), all->tensors, ketla_real(0), &c,
                                   NULL) == KETLA_OK);
    ketla_matrix values = ketla_tensor_values(c);
    double sum = 0;
    DEMAND(ketla_norm(context, KETLA_NORM_ONE, &values, &sum) == KETLA_OK);
    DEMAND(fabs(sum - all->indices) <= 1e-9 * sum);
    DEMAND(ketla_tensor_free(context, &c) == KETLA_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static ketla_context *context;
    DEMAND(context != NULL || ketla_context_create("cpu", NULL, &context) == KETLA_OK);
    if (size == 0) {
        return 0;
    }
    char *equation = as_text(data + 1, size - 1);
    network all = {.indices = 1};
    shape_operands(equation, data[0], &all);
    ketla_contract_plan *plan = NULL;
    ketla_status status =
        ketla_plan_einsum(context, equation, all.count, all.tensors, &plan, NULL, NULL);
    DEMAND((status == KETLA_OK) == (plan != NULL));
    DEMAND(status == KETLA_OK || status == KETLA_ERROR_ARGUMENT || status == KETLA_ERROR_OVERFLOW);
    if (status == KETLA_OK && all.indices <= MOST_WORK) {
        check_count(context, plan, &all);
    }
    DEMAND(ketla_contract_plan_free(context, plan) == KETLA_OK);
    free(equation);
    return 0;
}
