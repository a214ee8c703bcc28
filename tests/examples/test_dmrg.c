/* The example's DMRG on lists of terms: its operators, its energies and its memory. */
#include "examples/chain.h"
#include "tests/support/support.h"

typedef struct trial {
    model m;
    chain state;
} trial;

static void free_trial(void *subject) {
    trial *own = subject;
    chain_free(&own->state);
    model_free(&own->m);
}

/* With a null name, the caller gives the model. */
static trial *new_trial(const char *name, int64_t sites, int64_t width) {
    trial *own = case_allocate(1, sizeof *own);
    at_end_of_case(free_trial, own);
    own->state = (chain){suite_context(), .max_bond = 16, .lanczos_steps = 4};
    if (name != NULL) {
        REQUIRE_OK(model_make(model_named(name), sites, width, &own->m));
        REQUIRE_OK(chain_start(&own->state, &own->m));
    }
    return own;
}

static void check_widest_bond(const chain *state, int64_t channels, int64_t sectors) {
    int64_t most_channels = 0, most_sectors = 0;
    for (int64_t site = 0; site < state->length; site++) {
        ketla_block_tensor_info info = KETLA_BLOCK_TENSOR_INFO_INIT;
        REQUIRE_OK(ketla_block_tensor_describe(suite_context(), &state->mpo[site].w, &info));
        CHECK_EQUAL(state->mpo[site].w.values.space, KETLA_HOST);
        most_channels = larger(most_channels, info.shape[3]);
        most_sectors = larger(most_sectors, info.legs[3].sectors);
    }
    CHECK_EQUAL(most_channels, channels);
    CHECK_EQUAL(most_sectors, sectors);
}

/* Beside the two outer channels, each site of a ring has one for each of its operators. */
TEST(a_cylinders_operator_has_a_sector_for_each_charge) {
    check_widest_bond(&new_trial("hubbard", 24, 4)->state, 2 + 4 * 4, 5);
    check_widest_bond(&new_trial("heisenberg", 36, 6)->state, 2 + 6 * 3, 3);
    check_widest_bond(&new_trial("hubbard", 2 * (int64_t)MOST_WIDTH, MOST_WIDTH)->state,
                      2 + MOST_WIDTH * 4, 5);
}

TEST(a_sweep_leaves_one_environment_for_each_bond) {
    chain *swept = &new_trial("spin1", 7, 1)->state;
    REQUIRE_OK(chain_sweep(swept));
    for (int64_t site = 0; site < swept->length; site++) {
        CHECK_EQUAL(swept->sites[site].left.layout != NULL, site == 0);
        CHECK_EQUAL(swept->sites[site].right.layout != NULL, site > 0);
    }
}

static const site_basis fermion = {{.count = 1}, 2, {{0}, {1}}, {false, true}};
static const site_operator add = {{{0}, {1}}}, take = {{{0, 1}}}, number = {{{0}, {0, 1}}};

/* The sum of h_ij c+_i c_j, with the odd sites filled. */
static model free_fermions(host_matrix h, ketla_dtype dtype) {
    model m = {&fermion, dtype,
               h.rows,   case_allocate(h.rows, sizeof *m.start),
               0,        case_allocate(h.rows * h.rows, sizeof *m.terms)};
    for (int64_t i = 0; i < h.rows; i++) {
        m.start[i] = i % 2;
        m.terms[m.term_count++] = (term){AT(h, i, i), &number, NULL, i, i};
        for (int64_t j = i + 1; j < h.rows; j++) {
            m.terms[m.term_count++] = (term){AT(h, i, j), &add, &take, i, j};
            m.terms[m.term_count++] = (term){-AT(h, j, i), &take, &add, i, j};
        }
    }
    return m;
}

TEST(fermions_that_hop_between_all_sites_fill_the_lowest_levels) {
    for (int is_complex = 0; is_complex < 2; is_complex++) {
        ketla_dtype dtype = is_complex ? KETLA_C128 : KETLA_F64;
        begin_case("%s", ketla_dtype_name(dtype));
        host_matrix h = sample_hermitian(dtype, 7), levels = host_eigenvalues(h);
        model m = free_fermions(h, dtype);
        chain *found = &new_trial(NULL, 0, 0)->state;
        found->lanczos_steps = 20;
        REQUIRE_OK(chain_start(found, &m));
        for (int sweep = 0; sweep < 4; sweep++) {
            REQUIRE_OK(chain_sweep(found));
        }
        double exact = creal(levels.data[0] + levels.data[1] + levels.data[2]);
        CHECK_BOUND("the error", fabs(found->energy - exact), 1e-11);
        end_case();
    }
}

static chain *swept_chain(const char *name, int64_t sites, int64_t width, int64_t warm_steps) {
    chain *found = &new_trial(name, sites, width)->state;
    found->max_bond = 80;
    found->warm_steps = warm_steps;
    for (int sweep = 0; sweep < 5; sweep++) {
        REQUIRE_OK(chain_sweep(found));
    }
    return found;
}

/* The energies differ by far less than what the cut at this bond costs either of them. */
TEST(warm_truncations_reach_the_energy_of_exact_ones) {
    const chain *exact = swept_chain("spin1", 12, 1, 0), *warm = swept_chain("spin1", 12, 1, 1);
    CHECK_EQUAL(warm->bond, exact->bond);
    CHECK(exact->discarded > 1e-13 && warm->discarded != exact->discarded);
    CHECK_BOUND("the weight above the exact one", warm->discarded / exact->discarded - 1, 0.1);
    CHECK_BOUND("the difference", fabs(warm->energy - exact->energy), exact->discarded);
}

TEST(too_many_channels_are_refused) {
    model m =
        free_fermions(host_constant(MOST_CHANNELS / 2 + 1, MOST_CHANNELS / 2 + 1, 1), KETLA_F64);
    CHECK_EQUAL(chain_start(&new_trial(NULL, 0, 0)->state, &m), KETLA_ERROR_OVERFLOW);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cylinders_operator_has_a_sector_for_each_charge),
        cmocka_unit_test(a_sweep_leaves_one_environment_for_each_bond),
        cmocka_unit_test(fermions_that_hop_between_all_sites_fill_the_lowest_levels),
        cmocka_unit_test(warm_truncations_reach_the_energy_of_exact_ones),
        cmocka_unit_test(too_many_channels_are_refused),
    };
    return RUN_SUITE(argc, argv, tests);
}
