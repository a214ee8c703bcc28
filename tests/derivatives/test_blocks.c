/* The derivatives of block-sparse tensors, against differences of their stored entries. */
#include <math.h>

#include "ketla/block_derivatives.h"
#include "tests/derivatives/rules.h"
#include "tests/support/faults.h"
#include "tests/tensor/block_operands.h"

/* The operator's rows are its legs 0 and 2, and the factors have their bonds in the middle. */
static const int32_t A_LABELS[] = {0, 1, 2, 3};
static const int32_t LEFT_LABELS[] = {2, 9, 0};
static const int32_t RIGHT_LABELS[] = {1, 9, 3};
static const int32_t ORDER[] = {0, 2, 1, 3};
static const int32_t COLUMNS[] = {3, 1};
static const ketla_scalar TIME = {-0.25, 0};

typedef struct job {
    operation what;
    const ketla_block_tensor *a;
    const ketla_truncation *rule;
    ketla_bond_options bond;
} job;

/* The outputs, or their changes. */
typedef struct results {
    ketla_block_tensor *of[2];
    const ketla_matrix *values;
} results;

static results new_results(const job *j) {
    bool has_bond = j->what != POLAR && j->what != EXPM;
    return (results){.of = {new_blocks(has_bond ? 3 : 4), j->what == EIGH || j->what == EXPM
                                                              ? NULL
                                                              : new_blocks(has_bond ? 3 : 4)}};
}

static host_matrix host_of(ketla_matrix vector) {
    host_matrix values = host_zeros(vector.rows, 1);
    ketla_matrix view = ketla_vector(KETLA_C128, values.data, values.rows);
    REQUIRE_OK(ketla_copy(suite_context(), &vector, &view));
    return values;
}

static parts parts_of(results y) {
    parts all = {0};
    for (int k = LEFT; k <= RIGHT; k++) {
        all.of[k] = y.of[k] != NULL ? host_of(y.of[k]->values) : all.of[k];
    }
    all.of[VALUES] = y.values != NULL ? host_of(*y.values) : all.of[VALUES];
    return all;
}

static ketla_block_tensor *with_values(setting at, const ketla_block_tensor *like,
                                       host_matrix values) {
    ketla_block_tensor *view = case_allocate(1, sizeof *view);
    *view = ketla_block_tensor_over(*like, *input(at, values));
    return view;
}

static results compute(const job *j, const ketla_block_tensor *a) {
    ketla_context *c = suite_context();
    results y = new_results(j);
    ketla_tensor s = ketla_tensor_new(1);
    ketla_ragged_options options = {sizeof options, .bond = &j->bond};
    if (j->what == SVD) {
        REQUIRE_OK(ketla_block_tensor_svd(c, a, A_LABELS, j->rule, y.of[0], LEFT_LABELS, &s,
                                          y.of[1], RIGHT_LABELS, &options, NULL));
    } else if (j->what == EIGH) {
        REQUIRE_OK(ketla_block_tensor_eigh(c, a, A_LABELS, j->rule, &s, y.of[0], LEFT_LABELS,
                                           &options, NULL));
    } else if (j->what == POLAR) {
        REQUIRE_OK(ketla_block_tensor_polar(c, a, 2, COLUMNS, y.of[0], y.of[1], NULL, NULL));
    } else if (j->what == EXPM) {
        REQUIRE_OK(ketla_block_tensor_expm(c, TIME, a, ORDER, y.of[0], NULL));
    } else {
        REQUIRE_OK((j->what == QR ? ketla_block_tensor_qr : ketla_block_tensor_lq)(
            c, a, A_LABELS, y.of[0], LEFT_LABELS, y.of[1], RIGHT_LABELS, &options, NULL));
    }
    if (j->what <= EIGH) {
        y.values = input(plain_setting(s.dtype), host_of(ketla_tensor_values(s)));
        REQUIRE_OK(ketla_tensor_free(c, &s));
    }
    return y;
}

static ketla_status pull(const job *j, results y, results bar, ketla_block_tensor *a_bar) {
    ketla_context *c = suite_context();
    switch (j->what) {
    case SVD:
        return ketla_block_tensor_svd_pullback(c, j->a, A_LABELS, j->rule, y.of[0], LEFT_LABELS,
                                               y.values, y.of[1], RIGHT_LABELS, bar.of[0],
                                               bar.values, bar.of[1], a_bar, NULL, NULL);
    case EIGH:
        return ketla_block_tensor_eigh_pullback(c, j->a, A_LABELS, j->rule, y.values, y.of[0],
                                                LEFT_LABELS, bar.values, bar.of[0], a_bar, NULL,
                                                NULL);
    case POLAR:
        return ketla_block_tensor_polar_pullback(c, j->a, 2, COLUMNS, bar.of[0], bar.of[1], a_bar,
                                                 NULL);
    case EXPM:
        return ketla_block_tensor_expm_pullback(c, TIME, j->a, ORDER, bar.of[0], a_bar);
    default:
        return (j->what == QR ? ketla_block_tensor_qr_pullback : ketla_block_tensor_lq_pullback)(
            c, j->a, A_LABELS, y.of[0], LEFT_LABELS, y.of[1], RIGHT_LABELS, bar.of[0], bar.of[1],
            a_bar, NULL);
    }
}

static ketla_status push(const job *j, results y, const ketla_block_tensor *da, results dy) {
    ketla_context *c = suite_context();
    switch (j->what) {
    case SVD:
        return ketla_block_tensor_svd_pushforward(c, j->a, A_LABELS, j->rule, y.of[0], LEFT_LABELS,
                                                  y.values, y.of[1], RIGHT_LABELS, da, dy.of[0],
                                                  dy.values, dy.of[1], NULL, NULL);
    case EIGH:
        return ketla_block_tensor_eigh_pushforward(c, j->a, A_LABELS, j->rule, y.values, y.of[0],
                                                   LEFT_LABELS, da, dy.values, dy.of[0], NULL,
                                                   NULL);
    case POLAR:
        return ketla_block_tensor_polar_pushforward(c, j->a, 2, COLUMNS, da, dy.of[0], dy.of[1],
                                                    NULL);
    case EXPM:
        return ketla_block_tensor_expm_pushforward(c, TIME, j->a, ORDER, da, dy.of[0]);
    default:
        return (j->what == QR ? ketla_block_tensor_qr_pushforward
                              : ketla_block_tensor_lq_pushforward)(
            c, j->a, A_LABELS, y.of[0], LEFT_LABELS, y.of[1], RIGHT_LABELS, da, dy.of[0], dy.of[1],
            NULL);
    }
}

static const operation KINDS[] = {SVD, SVD, EIGH, EIGH, QR, LQ, POLAR, EXPM};

static job sample_job(setting at, const leg_set *set, int trial) {
    job j = {KINDS[trial % COUNT_OF(KINDS)], .bond = KETLA_BOND_OPTIONS_INIT};
    bool is_operator = j.what == EIGH || j.what == EXPM;
    j.a = block_input(at, is_operator ? blocks_with_total(at.dtype, set, "aABb", (charge){{0}})
                                      : sample_blocks(at.dtype, set, "aBcd"));
    j.bond.direction = sample_below(2) ? KETLA_LEG_IN : KETLA_LEG_OUT;
    j.bond.left_total = !is_operator && sample_below(2) ? describe_blocks(j.a).total : NULL;
    if (j.what <= EIGH && trial % 2 == 0) {
        ketla_truncation *rule = case_allocate(1, sizeof *rule);
        *rule =
            truncated(j.what, host_zeros(0, 0), 4, j.what == SVD ? (int)sample_below(4) : 0).rule;
        rule->renormalize = j.a->values.rows > 0 ? (int)sample_below(3) : 0;
        j.rule = rule;
    }
    return j;
}

static results sample_changes(setting at, results y) {
    parts drawn = sample_cotangents(at.dtype, parts_of(y));
    for (int k = LEFT; k <= RIGHT; k++) {
        y.of[k] = y.of[k] != NULL ? with_values(at, y.of[k], drawn.of[k]) : NULL;
    }
    y.values = y.values != NULL ? input(with_real_type(at), drawn.of[VALUES]) : NULL;
    return y;
}

static results new_tangents(setting at, const job *j, results y) {
    results dy = new_results(j);
    dy.values = y.values != NULL ? output(with_real_type(at), y.values->rows, 1) : NULL;
    return dy;
}

static void check_trial(setting at, const leg_set *set, int trial) {
    job j = sample_job(at, set, trial);
    results y = compute(&j, j.a);
    results bar = sample_changes(at, y);
    ketla_block_tensor *a_bar = new_blocks(4);
    REQUIRE_OK(pull(&j, y, bar, a_bar));
    /* Eigh reads one triangle, so its direction must be Hermitian, as a gradient is. */
    host_matrix da = sample_gaussian(at.dtype, j.a->values.rows, 1);
    if (j.what == EIGH) {
        ketla_block_tensor *hermitian = new_blocks(4);
        REQUIRE_OK(pull(&j, y, sample_changes(at, y), hermitian));
        da = host_of(hermitian->values);
        da = host_scaled(host_unit_scale(da), da);
    }
    results dy = new_tangents(at, &j, y);
    REQUIRE_OK(push(&j, y, with_values(at, j.a, da), dy));
    double expected = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        host_matrix moved = host_sum(1, host_of(j.a->values), sign * 1e-6, da);
        expected += sign *
                    pairing(parts_of(compute(&j, with_values(at, j.a, moved))), parts_of(bar)) /
                    2e-6;
    }
    double bound = 1e-6 * (1 + host_norm_frobenius(host_of(a_bar->values)));
    CHECK_BOUND("the pullback's error",
                fabs(pairing((parts){{host_of(a_bar->values)}}, (parts){{da}}) - expected), bound);
    CHECK_BOUND("the pushforward's error", fabs(pairing(parts_of(dy), parts_of(bar)) - expected),
                bound);
}

TEST(all_match_differences_in_any_group) {
    for (int trial = 0; trial < 20 * COUNT_OF(KINDS); trial++) {
        begin_case("trial %d", trial);
        int round = trial / COUNT_OF(KINDS);
        leg_set set = round % 2 ? sample_graded_legs(true, 3, 2) : sample_legs(round / 2, 3, 2);
        setting at = plain_setting(round % 3 ? KETLA_C128 : KETLA_F64);
        at.space = round % 4 == 0 ? KETLA_HOST : at.space;
        check_trial(at, &set, trial);
        end_case();
    }
}

TEST(factors_and_changes_must_have_the_right_legs) {
    setting at = plain_setting(KETLA_F64);
    leg_set set = spin_legs();
    job j = {SVD, block_input(at, blocks_with_total(at.dtype, &set, "aABb", (charge){{0}})),
             .bond = KETLA_BOND_OPTIONS_INIT};
    results y = compute(&j, j.a);
    results bar = sample_changes(at, y);
    ketla_block_tensor *a_bar = new_blocks(4);
    CHECK_ERROR(pull(&j, y, (results){.of = {bar.of[1]}}, a_bar), KETLA_ERROR_ARGUMENT, "u_bar");
    CHECK_ERROR(pull(&j, (results){{y.of[1], y.of[0]}, y.values}, bar, a_bar), KETLA_ERROR_ARGUMENT,
                "does not match");
    CHECK_ERROR(pull(&j, (results){{y.of[0], y.of[1]}, NULL}, bar, a_bar), KETLA_ERROR_ARGUMENT,
                "s is null");
    CHECK_ERROR(push(&j, y, j.a, (results){.of = {y.of[0]}}), KETLA_ERROR_ARGUMENT, "overlap");
    CHECK_ERROR(push(&j, y, j.a, (results){.of = {a_bar, a_bar}}), KETLA_ERROR_ARGUMENT,
                "same tensor");
    CHECK(a_bar->layout == NULL);
}

TEST(each_allocation_may_fail_without_a_leak) {
    require_strict();
    use_context(NULL, NULL);
    setting at = {.dtype = KETLA_C64, .space = KETLA_HOST};
    for (int trial = 0; trial < 2 * COUNT_OF(KINDS); trial++) {
        begin_case("trial %d", trial);
        leg_set set = sample_legs(1, 2, 2);
        job j = sample_job(at, &set, trial / 2);
        results y = compute(&j, j.a);
        results bar = sample_changes(at, y);
        for (fault f = {0}; each_fault(&f);) {
            results dy = new_tangents(at, &j, y);
            ketla_block_tensor *a_bar = new_blocks(4);
            arm_fault(&f);
            bool succeeded =
                survives(&f, trial % 2 ? push(&j, y, j.a, dy) : pull(&j, y, bar, a_bar));
            CHECK(succeeded == ((trial % 2 ? dy.of[0] : a_bar)->layout != NULL));
        }
        end_case();
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_match_differences_in_any_group),
        cmocka_unit_test(factors_and_changes_must_have_the_right_legs),
        cmocka_unit_test(each_allocation_may_fail_without_a_leak),
    };
    return RUN_SUITE(argc, argv, tests);
}
