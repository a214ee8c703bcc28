/* The example programs at small sizes, against exact results. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/support.h"

enum { LINE_SIZE = 256, SITES = 8 };

/* Gives the number that is the second word of the last line. */
static double run_example(const char *command) {
    char line[LINE_SIZE];
    char last[LINE_SIZE] = "";
    assert_int_equal(setenv("KETLA_BACKEND", suite_backend(), 1), 0);
    assert_int_equal(setenv("EXAMPLES", EXAMPLES, 1), 0);
    (void)snprintf(line, sizeof line, "\"$EXAMPLES\"/%s", command);
    FILE *program = popen(line, "r");
    assert_non_null(program);
    while (fgets(line, sizeof line, program) != NULL) {
        memcpy(last, line, sizeof last);
    }
    CHECK_THAT(pclose(program) == 0, "%s failed", command);
    const char *word = last + strspn(last, " ");
    return strtod(word + strcspn(word, " "), NULL);
}

/* The open spin-1/2 Heisenberg chain times each column. */
static host_matrix apply_chain(int sites, host_matrix x) {
    host_matrix y = host_zeros(x.rows, x.cols);
    for (int64_t entry = 0; entry < x.rows * x.cols; entry++) {
        for (int i = 0; i + 1 < sites; i++) {
            bool opposite = ((entry >> i ^ entry >> (i + 1)) & 1) != 0;
            y.data[entry] +=
                opposite ? x.data[entry ^ 3 << i] / 2 - x.data[entry] / 4 : x.data[entry] / 4;
        }
    }
    return y;
}

TEST(dmrg_finds_the_lowest_eigenvalue_of_the_heisenberg_chain) {
    double exact = creal(host_eigenvalues(apply_chain(6, host_identity(1 << 6))).data[0]);
    CHECK_BOUND("the error", fabs(run_example("dmrg --sites 6") - exact), 1e-11);
    CHECK_BOUND("the error", fabs(run_example("dmrg --sites 6 --dense") - exact), 1e-11);
}

TEST(dmrg_finds_the_critical_ising_energy_while_it_truncates) {
    double exact = 1 - 1 / sin(acos(-1) / (4 * 14 + 2));
    CHECK_BOUND("the error", fabs(run_example("dmrg --model ising --sites 14 --bond 20") - exact),
                1e-10);
    CHECK_BOUND("the error",
                fabs(run_example("dmrg --model ising --sites 14 --bond 20 --dense") - exact),
                1e-10);
}

/* H = S_2 . (S_1 + S_3) is lowest where a spin of 2 and one of 1 add up to 1. */
TEST(dmrg_finds_the_energy_of_three_spins_of_one) {
    CHECK_BOUND("the error", fabs(run_example("dmrg --model spin1 --sites 3") + 3), 1e-11);
}

/* Both cylinders have two rings of three sites. */
static const int prism[][2] = {{0, 1}, {1, 2}, {0, 2}, {3, 4}, {4, 5},
                               {3, 5}, {0, 3}, {1, 4}, {2, 5}};

TEST(dmrg_finds_the_lowest_eigenvalue_of_a_heisenberg_cylinder) {
    host_matrix h = host_zeros(1 << 6, 1 << 6);
    for (int spins = 0; spins < h.rows; spins++) {
        for (int bond = 0; bond < COUNT_OF(prism); bond++) {
            int both = 1 << prism[bond][0] | 1 << prism[bond][1];
            bool opposite = __builtin_popcount(spins & both) == 1;
            AT(h, spins, spins) += opposite ? -0.25 : 0.25;
            AT(h, spins ^ both, spins) += opposite ? 0.5 : 0;
        }
    }
    double exact = creal(host_eigenvalues(h).data[0]);
    CHECK_BOUND("the error", fabs(run_example("dmrg --width 3 --sites 6") - exact), 1e-11);
}

/* With two fermions of each spin on the prism. A state has the spins up in its six low bits. */
static host_matrix hubbard_matrix(void) {
    int numbers[1 << 12], count = 0;
    for (int bits = 0; bits < COUNT_OF(numbers); bits++) {
        bool held = __builtin_popcount(bits & 63) == 2 && __builtin_popcount(bits >> 6) == 2;
        numbers[bits] = held ? count++ : -1;
    }
    host_matrix h = host_zeros(count, count);
    for (int bits = 0; bits < COUNT_OF(numbers); bits++) {
        for (int hop = 0; hop < 2 * COUNT_OF(prism) && numbers[bits] >= 0; hop++) {
            int low = 1 << (prism[hop / 2][0] + hop % 2 * 6);
            int high = 1 << (prism[hop / 2][1] + hop % 2 * 6);
            AT(h, numbers[bits], numbers[bits]) = 8 * __builtin_popcount(bits & bits >> 6);
            if (__builtin_popcount(bits & (low | high)) == 1) {
                AT(h, numbers[bits ^ low ^ high], numbers[bits]) =
                    __builtin_parity(bits & (high - 2 * low)) ? 1 : -1;
            }
        }
    }
    return h;
}

/* From its start, sweeps that drop the states of no weight leave the two rings apart. */
TEST(dmrg_finds_the_lowest_eigenvalue_of_a_hubbard_cylinder) {
    double exact = creal(host_eigenvalues(hubbard_matrix()).data[0]);
    CHECK_BOUND("the error",
                fabs(run_example("dmrg --model hubbard --width 3 --sites 6 --steps 12") - exact),
                1e-11);
}

/* The energies are those of TeNPy 1.1 after the same sweeps. */
TEST(dmrg_grows_the_state_of_a_hubbard_cylinder_as_tenpy_does) {
    CHECK_BOUND(
        "the error",
        fabs(run_example("dmrg --model hubbard --width 4 --bond 16 --sweeps 1") + 10.4797830019),
        1e-9);
    CHECK_BOUND(
        "the error",
        fabs(run_example("dmrg --model hubbard --width 4 --bond 16,64 --sweeps 2") + 14.2635176399),
        1e-9);
}

TEST(exact_diagonalisation_gives_the_bethe_ansatz_energy) {
    CHECK_BOUND("the error", fabs(run_example("exact 16") + 7.142296360617), 2e-12);
}

/* At time 1, by Taylor's series. */
static double exact_staggered_spin(void) {
    const int64_t neel = 0x55;
    host_matrix term = host_zeros(1 << SITES, 1);
    term.data[neel] = 1;
    host_matrix state = term;
    for (int k = 1; k < 40; k++) {
        term = host_scaled(complex_of(0, -1.0 / k), apply_chain(SITES, term));
        state = host_sum(1, state, 1, term);
    }
    double staggered = 0;
    for (int64_t entry = 0; entry < state.rows; entry++) {
        staggered += pow(cabs(state.data[entry]), 2) *
                     (0.5 - (double)__builtin_popcountll(entry ^ neel) / SITES);
    }
    return staggered;
}

TEST(tebd_follows_the_exact_evolution_to_second_order) {
    double exact = exact_staggered_spin();
    double coarse = run_example("tebd --sites 8 --time 1 --steps 10") - exact;
    double fine = run_example("tebd --sites 8 --time 1 --steps 20") - exact;
    CHECK_BOUND("the error", fabs(fine), 1e-4);
    CHECK_BOUND("the error without its second order", fabs(4 * fine - coarse) / 3, 1e-7);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dmrg_finds_the_lowest_eigenvalue_of_the_heisenberg_chain),
        cmocka_unit_test(dmrg_finds_the_critical_ising_energy_while_it_truncates),
        cmocka_unit_test(dmrg_finds_the_energy_of_three_spins_of_one),
        cmocka_unit_test(dmrg_finds_the_lowest_eigenvalue_of_a_heisenberg_cylinder),
        cmocka_unit_test(dmrg_finds_the_lowest_eigenvalue_of_a_hubbard_cylinder),
        cmocka_unit_test(dmrg_grows_the_state_of_a_hubbard_cylinder_as_tenpy_does),
        cmocka_unit_test(exact_diagonalisation_gives_the_bethe_ansatz_energy),
        cmocka_unit_test(tebd_follows_the_exact_evolution_to_second_order),
    };
    return RUN_SUITE(argc, argv, tests);
}
