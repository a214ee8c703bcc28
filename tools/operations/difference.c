#include "tools/operations/difference.h"

#include <math.h>

#include "tools/formats/cursor.h"

const char *answer_problem(const answer *found) {
    /* Negated, so that NaN fails. */
    bool misses = found->has_residual && !(found->residual <= found->residual_bound);
    return misses ? "the residual is beyond its bound" : NULL;
}

/* A conversion passes NaN and Inf through, so they may match. */
static double gap(double first, double second) {
    return first == second || (isnan(first) && isnan(second)) ? 0 : first - second;
}

static void widen(agreement *found, ketla_scalar first, ketla_scalar second) {
    double difference = hypot(gap(first.re, second.re), gap(first.im, second.im));
    if (difference > found->difference || isnan(difference)) {
        found->difference = difference;
    }
}

static void compare_dense(const array first, const array second, agreement *found) {
    for (int64_t col = 0; col < first.matrix.cols; col++) {
        for (int64_t row = 0; row < first.matrix.rows; row++) {
            widen(found, array_get(&first, row, col), array_get(&second, row, col));
        }
    }
}

static bool precedes(const cursor *first, const cursor *second) {
    return first->row < second->row || (first->row == second->row && first->col < second->col);
}

static void compare_sparse(const ketla_sparse *first, const ketla_sparse *second,
                           agreement *found) {
    cursor left = {.matrix = first};
    cursor right = {.matrix = second};
    bool has_left = cursor_next(&left);
    bool has_right = cursor_next(&right);
    while (has_left || has_right) {
        bool take_left = has_left && !(has_right && precedes(&right, &left));
        bool take_right = has_right && !(has_left && precedes(&left, &right));
        widen(found, take_left ? left.value : ketla_real(0),
              take_right ? right.value : ketla_real(0));
        if (take_left != take_right) {
            found->problem = "the patterns differ";
        }
        has_left = take_left ? cursor_next(&left) : has_left;
        has_right = take_right ? cursor_next(&right) : has_right;
    }
}

agreement answers_compare(const answer *first, const answer *second) {
    agreement found = {0, first->entry_bound + second->entry_bound, NULL};
    if (operand_is_sparse(&first->result)) {
        compare_sparse(&first->result.sparse, &second->result.sparse, &found);
    } else {
        compare_dense(array_adopt(first->result.dense), array_adopt(second->result.dense), &found);
    }
    return found;
}
