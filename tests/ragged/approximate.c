#include "tests/ragged/approximate.h"

void set_starts(batch *self, const host_matrix *vectors, ketla_start_side side, int32_t steps) {
    operand_list starts = make_list(self->count);
    bool in_rows = self->kind == SVD && side == KETLA_START_RIGHT;
    for (int64_t i = 0; i < self->count; i++) {
        set_operand(starts, i, input(self->at, in_rows ? host_adjoint(vectors[i]) : vectors[i]));
    }
    self->options.starts = starts.views;
    self->options.start_side = side;
    self->options.approximate_steps = steps;
}

typedef struct weights {
    double all, lost;
} weights;

static double square(double x) {
    return x * x;
}

static double trace_of(host_matrix a) {
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        sum += creal(AT(a, i, i));
    }
    return sum;
}

/* Returns the block's weights, at its unit scale. */
static weights check_part(const batch *self, const ketla_truncation *rule, int64_t i) {
    ketla_dtype dtype = self->at.dtype;
    double scale = host_unit_scale(self->blocks[i]);
    host_matrix a = host_scaled(scale, self->blocks[i]);
    host_matrix values = host_scaled(scale, fetch_part(self, VALUES, i));
    host_matrix u = fetch_part(self, LEFT, i);
    host_matrix v = self->kind == SVD ? host_adjoint(fetch_part(self, RIGHT, i)) : u;
    int64_t order = larger(a.rows, a.cols);
    double bound = residual_bound(dtype, order) * host_norm_frobenius(a);
    bool density = self->kind == EIGH && rule->by == KETLA_TRUNCATE_BY_VALUE;
    if (self->kind == SVD || density) {
        check_descending(values);
    }
    if (rule->absorb != KETLA_ABSORB_LEFT) {
        check_orthonormal("u", dtype, order, u);
        check_phases("u", dtype, u);
    }
    if (rule->absorb != KETLA_ABSORB_RIGHT) {
        check_orthonormal("v", dtype, order, v);
    }
    bool left = rule->absorb == KETLA_ABSORB_LEFT;
    host_matrix isometry = left ? v : u;
    host_matrix full = rule->absorb == KETLA_ABSORB_NONE ? host_scaled_columns(v, values)
                                                         : host_scaled(scale, left ? u : v);
    a = left ? host_adjoint(a) : a;
    host_matrix rest = host_difference(a, host_product(isometry, host_adjoint(full)));
    check_close("the factors' overlap with what they miss",
                host_product(host_adjoint(isometry), host_product(rest, full)),
                host_zeros(u.cols, u.cols), bound * host_norm_frobenius(a));
    for (int64_t j = 0; j < u.cols; j++) {
        double length = host_norm_frobenius(host_block(full, 0, j, full.rows, 1));
        CHECK_BOUND("a value beside its vector's length", fabs(length - cabs(values.data[j])),
                    bound);
    }
    return density ? (weights){trace_of(a), trace_of(rest)}
                   : (weights){square(host_norm_frobenius(a)), square(host_norm_frobenius(rest))};
}

void run_approximate(batch *self, const ketla_truncation *rule, int64_t *ranks) {
    ketla_ragged_plan *plan = NULL;
    REQUIRE_OK(plan_batch(self, rule, &plan, ranks));
    make_outputs(self, ranks);
    REQUIRE_OK(extract_batch(self, plan));
    bool density = self->kind == EIGH && rule->by == KETLA_TRUNCATE_BY_VALUE;
    double common = INFINITY;
    int64_t order = 1;
    int64_t rank = 0;
    for (int64_t i = 0; i < self->count; i++) {
        if (host_norm_max(self->blocks[i]) > 0) {
            common = fmin(common, host_unit_scale(self->blocks[i]));
        }
        order = larger(order, larger(self->blocks[i].rows, self->blocks[i].cols));
        rank += ranks[i];
    }
    weights sum = {0};
    for (int64_t i = 0; i < self->count; i++) {
        begin_case("block %d", (int)i);
        weights own = check_part(self, rule, i);
        double share = own.all > 0 ? common / host_unit_scale(self->blocks[i]) : 0;
        sum.all += own.all * (density ? share : square(share));
        sum.lost += own.lost * (density ? share : square(share));
        end_case();
    }
    double lost = sum.all > 0 ? sum.lost / sum.all : 0;
    CHECK_EQUAL(self->report.rank, rank);
    CHECK(rule->max_rank == 0 || rank <= rule->max_rank);
    CHECK_BOUND("the discarded weight's error", fabs(self->report.discarded_weight - lost),
                density ? residual_bound(self->at.dtype, order)
                        : weight_bound(self->at.dtype, order, lost));
}
