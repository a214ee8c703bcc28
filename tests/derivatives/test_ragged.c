/* The derivatives of a ragged batch are those of the matrix that has its blocks on the diagonal. */
#include <math.h>

#include "tests/derivatives/rules.h"

enum { BLOCKS = 4 };

static const int64_t ROWS[BLOCKS] = {5, 0, 3, 2};
static const int64_t COLS[BLOCKS] = {4, 0, 5, 2};

/* Two values that differ are a factor 0.8 or more apart. */
static const double DISTINCT[BLOCKS][5] = {{3, 1.5, 0.7, 0.2, 0.05}, {0}, {2, 1, 0.3}, {0.4, 0.1}};
static const double SHARED[BLOCKS][5] = {{3, 1.5, 0.7, 0.2, 0.05}, {0}, {2, 1, 0.3}, {0.7, 0.1}};

typedef struct batch {
    setting at;
    operation what;
    ketla_truncation rule;
    host_matrix blocks[BLOCKS];
    ketla_matrix a[BLOCKS], factors[PARTS][BLOCKS];
    parts outputs[BLOCKS];
} batch;

static setting setting_of(const batch *b, int part) {
    return part == VALUES ? with_real_type(b->at) : b->at;
}

static void factor(batch *b) {
    ketla_context *c = suite_context();
    for (int i = 0; i < BLOCKS; i++) {
        b->a[i] = *input(b->at, b->blocks[i]);
    }
    ketla_ragged_plan *plan = NULL;
    int64_t ranks[BLOCKS];
    REQUIRE_OK((b->what == SVD ? ketla_plan_ragged_svd : ketla_plan_ragged_eigh)(
        c, BLOCKS, b->a, &b->rule, &plan, ranks, NULL, NULL));
    const ketla_matrix *made[PARTS][BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        made[LEFT][i] = output(b->at, b->a[i].rows, ranks[i]);
        made[RIGHT][i] = input_output(b->at, host_zeros(ranks[i], b->a[i].cols));
        made[VALUES][i] = output(setting_of(b, VALUES), ranks[i], 1);
        for (int k = 0; k < PARTS; k++) {
            b->factors[k][i] = *made[k][i];
        }
    }
    REQUIRE_OK(ketla_ragged_plan_extract(c, plan, b->factors[LEFT], b->factors[VALUES],
                                         b->what == SVD ? b->factors[RIGHT] : NULL));
    REQUIRE_OK(ketla_ragged_plan_free(c, plan));
    for (int i = 0; i < BLOCKS * PARTS; i++) {
        b->outputs[i / PARTS].of[i % PARTS] = fetch(made[i % PARTS][i / PARTS]);
    }
}

static batch batch_of(setting at, operation what, const double (*values)[5],
                      ketla_truncation rule) {
    batch b = {at, what, .rule = rule};
    for (int i = 0; i < BLOCKS; i++) {
        host_matrix own = host_zeros(what == SVD ? smaller(ROWS[i], COLS[i]) : ROWS[i], 1);
        for (int64_t j = 0; j < own.rows; j++) {
            own.data[j] = values[i][j];
        }
        b.blocks[i] = what == SVD ? sample_with_singular_values(at.dtype, ROWS[i], COLS[i], own)
                                  : sample_with_eigenvalues(at.dtype, own);
    }
    factor(&b);
    return b;
}

/* The operands of both derivatives. */
typedef struct changes {
    host_matrix da[BLOCKS];
    parts cotangents[BLOCKS];
    ketla_matrix tangent[BLOCKS], bar[PARTS][BLOCKS], a_bar[BLOCKS], tangents[PARTS][BLOCKS];
    const ketla_matrix *results[BLOCKS][PARTS + 1];
} changes;

static changes changes_of(const batch *b) {
    changes x;
    for (int i = 0; i < BLOCKS; i++) {
        x.da[i] = sample_direction(b->at.dtype, &(problem){b->what, .a = b->blocks[i]});
        x.cotangents[i] = sample_cotangents(b->at.dtype, b->outputs[i]);
        x.tangent[i] = *input(b->at, x.da[i]);
        x.a_bar[i] = *(x.results[i][PARTS] = output(b->at, x.da[i].rows, x.da[i].cols));
        for (int k = 0; k < PARTS; k++) {
            host_matrix part = x.cotangents[i].of[k];
            x.bar[k][i] = *input(setting_of(b, k), part);
            x.results[i][k] = input_output(setting_of(b, k), host_zeros(part.rows, part.cols));
            x.tangents[k][i] = *x.results[i][k];
        }
    }
    return x;
}

static ketla_status pull_batch(const batch *b, const changes *x) {
    const ketla_matrix(*y)[BLOCKS] = b->factors;
    return b->what == SVD
               ? ketla_ragged_svd_pullback(suite_context(), BLOCKS, b->a, &b->rule, y[LEFT],
                                           y[VALUES], y[RIGHT], x->bar[LEFT], x->bar[VALUES],
                                           x->bar[RIGHT], x->a_bar, NULL, NULL)
               : ketla_ragged_eigh_pullback(suite_context(), BLOCKS, b->a, &b->rule, y[VALUES],
                                            y[LEFT], x->bar[VALUES], x->bar[LEFT], x->a_bar, NULL,
                                            NULL);
}

static ketla_status push_batch(const batch *b, const changes *x) {
    const ketla_matrix(*y)[BLOCKS] = b->factors;
    const ketla_matrix(*dy)[BLOCKS] = x->tangents;
    return b->what == SVD
               ? ketla_ragged_svd_pushforward(suite_context(), BLOCKS, b->a, &b->rule, y[LEFT],
                                              y[VALUES], y[RIGHT], x->tangent, dy[LEFT], dy[VALUES],
                                              dy[RIGHT], NULL, NULL)
               : ketla_ragged_eigh_pushforward(suite_context(), BLOCKS, b->a, &b->rule, y[VALUES],
                                               y[LEFT], x->tangent, dy[VALUES], dy[LEFT], NULL,
                                               NULL);
}

static double loss_at(const batch *b, const changes *x, double step) {
    batch moved = *b;
    moved.at = plain_setting(ketla_dtype_is_complex(b->at.dtype) ? KETLA_C128 : KETLA_F64);
    for (int i = 0; i < BLOCKS; i++) {
        moved.blocks[i] = host_sum(1, b->blocks[i], step, x->da[i]);
    }
    factor(&moved);
    double loss = 0;
    for (int i = 0; i < BLOCKS; i++) {
        loss += pairing(moved.outputs[i], x->cotangents[i]);
    }
    return loss;
}

TEST(a_cut_across_blocks_matches_differences) {
    for (setting at = {0}; each_type(&at);) {
        for (int i = 0; i < 15; i++) {
            begin_case("form %d", i);
            ketla_truncation rule = {sizeof rule, 5, .renormalize = i % 3, .absorb = i / 3 % 4};
            batch b = batch_of(at, i < 12 ? SVD : EIGH, DISTINCT, rule);
            changes x = changes_of(&b);
            REQUIRE_OK(pull_batch(&b, &x));
            REQUIRE_OK(push_batch(&b, &x));
            double backward = 0;
            double forward = 0;
            for (int j = 0; j < BLOCKS; j++) {
                const ketla_matrix *const *r = x.results[j];
                backward += pairing((parts){{fetch(r[PARTS])}}, (parts){{x.da[j]}});
                forward +=
                    pairing((parts){{fetch(r[0]), fetch(r[1]), fetch(r[2])}}, x.cotangents[j]);
            }
            double expected = (loss_at(&b, &x, 1e-6) - loss_at(&b, &x, -1e-6)) / 2e-6;
            CHECK_BOUND("the pullback's error", fabs(backward - expected),
                        10 * usual_error(at.dtype));
            CHECK_BOUND("the pushforward's error", fabs(forward - expected),
                        10 * usual_error(at.dtype));
            end_case();
        }
    }
}

TEST(a_multiplet_may_span_blocks_but_the_cut_may_not_part_it) {
    for (setting at = {0}; each_type(&at);) {
        for (operation what = SVD; what <= EIGH; what++) {
            batch b = batch_of(at, what, SHARED, (ketla_truncation){sizeof b.rule, .max_rank = 5});
            changes x = changes_of(&b);
            CHECK_ERROR(pull_batch(&b, &x), KETLA_ERROR_NO_DERIVATIVE,
                        "block 3: the cut goes through");
            CHECK_ERROR(push_batch(&b, &x), KETLA_ERROR_NO_DERIVATIVE,
                        "block 3: the cut goes through");
            b.rule.max_rank = 6;
            factor(&b);
            x = changes_of(&b);
            REQUIRE_OK(pull_batch(&b, &x));
            x.a_bar[2] = x.a_bar[0];
            CHECK_ERROR(pull_batch(&b, &x), KETLA_ERROR_ARGUMENT, "overlap");
        }
    }
}

TEST(each_block_of_a_qr_or_lq_has_its_own_derivatives) {
    setting at = plain_setting(KETLA_C128);
    ketla_context *c = suite_context();
    for (operation what = QR; what <= LQ; what++) {
        batch b = {at, .what = what};
        problem alone[BLOCKS];
        for (int i = 0; i < BLOCKS; i++) {
            alone[i] = problem_of(what, b.blocks[i] = sample_gaussian(at.dtype, ROWS[i], COLS[i]));
            b.outputs[i] = evaluate(at, &alone[i]);
            b.outputs[i].of[VALUES] = host_zeros(0, 0);
            b.factors[LEFT][i] = *input(at, b.outputs[i].of[LEFT]);
            b.factors[RIGHT][i] = *input(at, b.outputs[i].of[RIGHT]);
        }
        changes x = changes_of(&b);
        REQUIRE_OK((what == QR ? ketla_ragged_qr_pullback : ketla_ragged_lq_pullback)(
            c, BLOCKS, b.factors[LEFT], b.factors[RIGHT], x.bar[LEFT], x.bar[RIGHT], x.a_bar,
            NULL));
        REQUIRE_OK((what == QR ? ketla_ragged_qr_pushforward : ketla_ragged_lq_pushforward)(
            c, BLOCKS, b.factors[LEFT], b.factors[RIGHT], x.tangent, x.tangents[LEFT],
            x.tangents[RIGHT], NULL));
        for (int i = 2; i < BLOCKS; i++) {
            parts expected = differences(at.dtype, &alone[i], x.da[i]);
            check_near("the left tangent", fetch(x.results[i][LEFT]), expected.of[LEFT], 1e-7);
            check_near("the right tangent", fetch(x.results[i][RIGHT]), expected.of[RIGHT], 1e-7);
            double slope = pairing((parts){{fetch(x.results[i][PARTS])}}, (parts){{x.da[i]}});
            CHECK_BOUND("the pullback's error", fabs(slope - pairing(expected, x.cotangents[i])),
                        1e-6);
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_across_blocks_matches_differences),
        cmocka_unit_test(a_multiplet_may_span_blocks_but_the_cut_may_not_part_it),
        cmocka_unit_test(each_block_of_a_qr_or_lq_has_its_own_derivatives),
    };
    return RUN_SUITE(argc, argv, tests);
}
