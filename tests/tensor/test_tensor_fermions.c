/* Fermionic block tensors: conversions, scalar products and fusing, and a two-dimensional network
 * against creation operators on a state vector. */
#include "tests/tensor/block_networks.h"

static void check_conjugate(setting at, const leg_set *set, int trial) {
    host_blocks a = sample_blocks(at.dtype, set, some_letters(trial % 6));
    host_blocks expected = conjugated_blocks(a);
    ketla_block_tensor view = ketla_block_tensor_conjugate(*block_input(at, a));
    ketla_tensor *dense = tensor_output(at, a.dense.modes, a.dense.shape);
    REQUIRE_OK(ketla_block_tensor_to_dense(suite_context(), &view, dense));
    check_tensor(at.dtype, fetch_tensor(dense), expected.dense);
    ketla_block_tensor *b = block_output(at, a);
    view = ketla_block_tensor_conjugate(*b);
    REQUIRE_OK(
        ketla_block_tensor_from_dense(suite_context(), tensor_input(at, expected.dense), 0, &view));
    check_blocks(b, a);
}

TEST(a_conjugate_view_has_the_signs_of_reversing_its_legs) {
    run_block_trials(36, check_conjugate);
}

static void check_dot(setting at, const leg_set *set, int trial) {
    static const char *const equations[] = {",->", "a,a->", "ab,ab->", "abc,abc->", "abcd,abcd->"};
    host_blocks x = sample_blocks(at.dtype, set, some_letters(trial % 5));
    host_blocks y = blocks_with_total(at.dtype, set, some_letters(trial % 5), x.total);
    ketla_scalar dot = ketla_real(NAN);
    REQUIRE_OK(
        ketla_block_tensor_dot(suite_context(), block_input(at, x), block_input(at, y), &dot));
    for (int64_t i = 0; i < y.dense.modes; i++) {
        y = y.legs[i].direction == KETLA_LEG_OUT ? twisted_blocks(y, i) : y;
    }
    host_blocks sum =
        host_contraction(equations[trial % 5], (const host_blocks[]){conjugated_blocks(x), y});
    check_close("the product", host_constant(1, 1, complex_of(dot.re, dot.im)), sum.dense.values,
                residual_bound(at.dtype, 1) * sum.dense.bulk);
}

TEST(the_dot_product_is_the_contraction_with_outgoing_legs_twisted) {
    run_block_trials(50, check_dot);
}

static host_blocks fused(setting at, host_blocks a, int64_t first, int64_t count) {
    ketla_block_tensor *b = new_blocks(a.dense.modes - count + 1);
    REQUIRE_OK(ketla_block_tensor_fuse(suite_context(), block_input(at, a), first, count, b));
    host_blocks result = fetch_blocks(b);
    b = block_output(at, result);
    REQUIRE_OK(ketla_block_tensor_fuse(suite_context(), block_input(at, a), first, count, b));
    check_blocks(b, result);
    ketla_block_tensor *back = new_or_given(at, a);
    REQUIRE_OK(ketla_block_tensor_unfuse(suite_context(), b, first, count, a.legs + first, back));
    check_blocks(back, a);
    return result;
}

static void check_fusing(setting at, const leg_set *set, int trial) {
    bool three = trial % 3 == 0;
    const host_blocks apart[] = {sample_blocks(at.dtype, set, "abcd"),
                                 sample_blocks(at.dtype, set, three ? "BCDe" : "eBC")};
    const host_blocks together[] = {fused(at, apart[0], 1, 2 + three),
                                    fused(at, apart[1], !three, 2 + three)};
    check_tensor(at.dtype, host_contraction(three ? "ax,xe->ae" : "axd,ex->ade", together).dense,
                 host_contraction(three ? "abcd,bcde->ae" : "abcd,ebc->ade", apart).dense);
}

TEST(fused_legs_contract_as_their_parts_do_and_part_again) {
    run_block_trials(30, check_fusing);
}

/* The lattice has two rows of three sites, whose physical legs are a to f. Each of the bonds g to m
 * has a mode at either end. */
enum { SITES = 6, BONDS = 7 };
static const char *const lattice[SITES] = {"agk", "Gbhl", "Hcm", "Kdi", "ILej", "JMf"};

static int mode_of(char letter) {
    return letter >= 'a' ? letter - 'a' : letter - 'A' + BONDS;
}

/* A state vector lists its terms, whose modes are created in ascending order from the left. */
typedef struct fock_state {
    int64_t count;
    uint32_t *occupied;
    double complex *amplitudes;
} fock_state;

/* The Jordan-Wigner string of a mode counts the occupied ones before it. */
static double string_of(uint32_t occupied, int mode) {
    return __builtin_parity(occupied & ((1U << mode) - 1)) != 0 ? -1 : 1;
}

/* Applies the sum of a tensor's entries times the creation operators of its legs, in their order.
 */
static fock_state create(fock_state state, const char *term, host_tensor a) {
    int64_t most = state.count * a.values.rows;
    fock_state next = {0, case_allocate(most, sizeof(uint32_t)),
                       case_allocate(most, sizeof(double complex))};
    for (int64_t k = 0; k < most; k++) {
        int64_t entry = k / state.count;
        uint32_t occupied = state.occupied[k % state.count];
        double complex amplitude = state.amplitudes[k % state.count] * a.values.data[entry];
        for (int64_t i = a.modes - 1; i >= 0; i--, entry /= 2) {
            amplitude *= entry % 2 != 0 ? string_of(occupied, mode_of(term[i])) : 1;
            occupied |= (uint32_t)(entry % 2) << mode_of(term[i]);
        }
        next.occupied[next.count] = occupied;
        next.amplitudes[next.count] = amplitude;
        next.count += amplitude != 0;
    }
    return next;
}

/* Projects each bond on the vacuum of (1 + c_in c_out), and returns the physical amplitudes. */
static host_tensor project_bonds(fock_state state, const leg_set *set) {
    host_tensor psi = constant_tensor(0, SHAPE(2, 2, 2, 2, 2, 2));
    for (int64_t k = 0; k < state.count; k++) {
        uint32_t occupied = state.occupied[k];
        double complex amplitude = state.amplitudes[k];
        for (int bond = SITES; bond < SITES + BONDS; bond++) {
            int out = bond + (set->legs[bond].direction == KETLA_LEG_OUT ? 0 : BONDS);
            const int ends[] = {out, 2 * bond + BONDS - out};
            bool paired = (occupied >> ends[0] & occupied >> ends[1] & 1U) != 0;
            for (int i = 0; i < 2 && paired; i++) {
                amplitude *= string_of(occupied, ends[i]);
                occupied ^= 1U << ends[i];
            }
        }
        int64_t place = 0;
        for (int site = 0; site < SITES; site++) {
            place = 2 * place + (occupied >> site & 1U);
        }
        psi.values.data[place] += occupied >> SITES == 0 ? amplitude : 0;
    }
    return psi;
}

static void check_lattice(setting at, const ketla_symmetry *symmetry) {
    static const int64_t occupations[] = {0, 1}, ones[] = {1, 1};
    leg_set set = {.symmetry = symmetry};
    for (int i = 0; i < SITES + BONDS; i++) {
        bool enters = i < SITES || sample_below(2) == 0;
        set.legs[i] = (ketla_leg){2, occupations, ones, enters ? KETLA_LEG_IN : KETLA_LEG_OUT, 0};
    }
    ketla_block_tensor tensors[SITES];
    fock_state state = {1, &(uint32_t){0}, &(double complex){1}};
    for (int site = SITES - 1; site >= 0; site--) {
        host_blocks a =
            blocks_with_total(at.dtype, &set, lattice[site], (charge){{sample_below(2)}});
        tensors[site] = *block_input(at, a);
        state = create(state, lattice[site], a.dense);
    }
    host_tensor expected = project_bonds(state, &set);
    CHECK(symmetry->moduli[0] == 0 || host_norm_max(expected.values) > 0);
    for (int trial = 0; trial < 5; trial++) {
        const ketla_contract_options options = {
            sizeof options, .order = trial > 0 ? sample_contraction_order(SITES) : NULL};
        ketla_block_tensor *psi = new_blocks(SITES);
        REQUIRE_OK(ketla_block_tensor_einsum(suite_context(), "agk,gbhl,hcm,kdi,ilej,jmf->abcdef",
                                             SITES, tensors, psi, &options, NULL));
        check_close("the state", fetch_blocks(psi).dense.values, expected.values,
                    residual_bound(at.dtype, 16) * host_norm_max(expected.values));
    }
}

TEST(a_lattice_in_any_order_equals_its_jordan_wigner_state) {
    static const ketla_symmetry parity = {1, {2}, .fermionic = 1}, number = {1, .fermionic = 1};
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < 4; trial++) {
            begin_case("trial %d", trial);
            check_lattice(scattered(at), trial % 2 == 0 ? &parity : &number);
            end_case();
        }
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_conjugate_view_has_the_signs_of_reversing_its_legs),
        cmocka_unit_test(the_dot_product_is_the_contraction_with_outgoing_legs_twisted),
        cmocka_unit_test(fused_legs_contract_as_their_parts_do_and_part_again),
        cmocka_unit_test(a_lattice_in_any_order_equals_its_jordan_wigner_state),
    };
    return RUN_SUITE(argc, argv, tests);
}
