/* The largest moduli lie at the two ends of an ascending spectrum, so their order is a merge from
 * both ends, and a value's sign tells from which end it came. */
#include "dense/eigh/modulus.h"

#include <math.h>

#include "core/primitives.h"
#include "dense/common/packing.h"

/* Two moduli tie if they agree within kt_modulus_tie(). That alone would make one tie of a whole
 * tail, so they must also agree to this share of their size. */
static const double widest_tie = 1e-3;

/* A tie may move a value by its whole width, so it stays far inside the bound of 30 sqrt(order)
 * epsilon at the large orders, where rounding does too. */
double kt_modulus_tie(ketla_dtype dtype, int64_t order) {
    return (16 + 2 * sqrt((double)order)) * kt_epsilon(dtype);
}

double *kt_order_by_modulus(kt_lane *lane, ketla_dtype dtype, int64_t order,
                            const double *ascending, int64_t count) {
    double *ordered = kt_host_scratch(lane, count, sizeof *ordered);
    if (ordered == NULL || count == 0) {
        return ordered;
    }
    const double *bottom = ascending;
    const double *top = ascending + count;
    double modulus = fmax(-bottom[0], top[-1]);
    double rounding = kt_modulus_tie(dtype, order) * modulus;
    for (int64_t i = 0; i < count; i++) {
        double tie = fmin(rounding, widest_tie * fabs(bottom[0]));
        double value = top[-1] >= 0 && top[-1] + tie >= -bottom[0] ? *--top : *bottom++;
        modulus = fmin(modulus, fabs(value));
        ordered[i] = value < 0 ? -modulus : modulus;
    }
    return ordered;
}

void kt_list_copies_by_modulus(const double *ordered, ketla_matrix source, ketla_matrix target,
                               kt_block_copy *copies) {
    int64_t bottom = 0;
    int64_t top = source.cols;
    for (int64_t j = 0; j < target.cols; j++) {
        int64_t column = ordered[j] < 0 ? bottom++ : --top;
        copies[j] = (kt_block_copy){kt_columns(source, column, 1), kt_columns(target, j, 1), NULL};
    }
}

ketla_matrix kt_gather_by_modulus(kt_lane *lane, const double *ordered, int64_t count,
                                  ketla_matrix vectors) {
    ketla_matrix gathered = kt_scratch(lane, vectors.dtype, vectors.rows, count);
    kt_block_copy *copies = kt_host_scratch(lane, count, sizeof *copies);
    if (kt_ok(lane)) {
        kt_list_copies_by_modulus(ordered, vectors, gathered, copies);
        kt_deliver(lane, copies, count);
    }
    return gathered;
}
