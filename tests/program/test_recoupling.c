/* A program applies an SU(2)-invariant gate to reduced blocks, and gives the dense result.
 *
 * Three legs a, b and c each hold copies of the spins 0, 1/2 and 1. A state of total spin J is kept
 * in the basis ((a b) e, c) J, and the gate acts on b and c. The first stage recouples the state to
 * (a, (b c) f) J, as one matrix for each f, and the second multiplies each by the gate's block. All
 * spins and projections here are doubled, so that they are integers. */
#include "tests/program/drafts.h"

enum { SPINS = 3, COUPLED = 2 * SPINS - 1, TOTAL = 2, DENSE = 2 * 1 + 3 * 2 + 2 * 3 };
enum { STATE, GATE, RESULT, RECOUPLED, BUFFERS };
static const int64_t copies[SPINS] = {2, 3, 2};

static double half_factorial(int doubled) {
    return doubled < 0 ? (double)INFINITY : tgamma(0.5 * doubled + 1);
}

static double half_sign(int doubled) {
    return doubled / 2 % 2 == 0 ? 1 : -1;
}

static bool couples(int a, int b, int c) {
    return (a + b + c) % 2 == 0 && c <= a + b && a <= b + c && b <= a + c;
}

static double triangle(int a, int b, int c) {
    return sqrt(half_factorial(a + b - c) * half_factorial(a - b + c) * half_factorial(b + c - a) /
                half_factorial(a + b + c + 2));
}

static double factorials(int count, const int *doubled) {
    double product = 1;
    for (int i = 0; i < count; i++) {
        product *= half_factorial(doubled[i]);
    }
    return product;
}

/* This and the 6j symbol are Racah's sums (Phys. Rev. 62, 438). */
static double clebsch_gordan(int a, int m, int b, int n, int c) {
    if (!couples(a, b, c) || m + n > c || m + n < -c) {
        return 0;
    }
    double sum = 0;
    for (int k = 0; k <= a + b; k += 2) {
        sum += half_sign(k) / factorials(6, (int[]){k, a + b - c - k, a - m - k, b + n - k,
                                                    c - b + m + k, c - a - n + k});
    }
    return sum * triangle(a, b, c) *
           sqrt((c + 1) * factorials(6, (int[]){a + m, a - m, b + n, b - n, c + m + n, c - m - n}));
}

/* Returns the overlap of ((a b) e, c) J with (a, (b c) f) J. */
static double recoupling(int a, int b, int c, int e, int f) {
    const int j = TOTAL;
    double sum = 0;
    for (int k = 0; k <= a + b + c + j; k += 2) {
        sum += half_sign(k) * half_factorial(k + 2) /
               factorials(7, (int[]){k - a - b - e, k - a - j - f, k - c - b - f, k - c - j - e,
                                     a + b + c + j - k, b + e + j + f - k, a + e + c + f - k});
    }
    return half_sign(a + b + c + j) * sqrt((e + 1) * (f + 1)) * sum * triangle(a, b, e) *
           triangle(a, j, f) * triangle(c, b, f) * triangle(c, j, e);
}

/* The matrix of f has the copies of (b, c) as its rows, and those of a as its columns. */
typedef struct sector {
    int64_t rows, cols, offset, gate_offset;
    int64_t first_row[SPINS][SPINS], first_col[SPINS];
} sector;

typedef struct layout {
    sector of[COUPLED];
    int64_t blocks[SPINS][SPINS][SPINS][COUPLED]; /* the state's offsets, by a, b, c and e */
} layout;

static void lay_out_sectors(draft *own, layout *at) {
    for (int f = 0; f < COUPLED; f++) {
        sector *s = &at->of[f];
        *s = (sector){.offset = own->lengths[RESULT], .gate_offset = own->lengths[GATE]};
        for (int b = 0; b < SPINS; b++) {
            s->first_col[b] = s->cols;
            s->cols += couples(b, f, TOTAL) * copies[b];
            for (int c = 0; c < SPINS; c++) {
                s->first_row[b][c] = s->rows;
                s->rows += couples(b, c, f) * copies[b] * copies[c];
            }
        }
        own->lengths[RECOUPLED] = own->lengths[RESULT] += s->rows * s->cols;
        own->lengths[GATE] += s->rows * s->rows;
    }
}

static void recouple_block(draft *own, layout *at, int a, int b, int c, int e) {
    static const int32_t a_last[] = {1, 2, 0};
    at->blocks[a][b][c][e] = own->lengths[STATE];
    own->lengths[STATE] += copies[a] * copies[b] * copies[c];
    for (int f = 0; f < COUPLED; f++) {
        const sector *s = &at->of[f];
        if (couples(b, c, f) && couples(a, f, TOTAL)) {
            int64_t corner = s->offset + s->first_row[b][c] * s->cols + s->first_col[a];
            add_move(own,
                     (ketla_program_move){
                         3, NUMBERS(copies[a], copies[b], copies[c]), a_last,
                         .source = {STATE, 0, at->blocks[a][b][c][e], NULL},
                         .target = {RECOUPLED, 0, corner, NUMBERS(copies[c] * s->cols, s->cols, 1)},
                         .coefficient = ketla_real(recoupling(a, b, c, e, f))});
        }
    }
}

static draft *write_program(ketla_dtype dtype, layout *at) {
    draft *own = new_draft(dtype, BUFFERS, 500);
    own->scratch_buffers = 1;
    lay_out_sectors(own, at);
    begin_stage(own, false);
    for (int i = 0; i < SPINS * SPINS * SPINS * COUPLED; i++) {
        int a = i % SPINS, b = i / SPINS % SPINS, c = i / SPINS / SPINS % SPINS;
        int e = i / SPINS / SPINS / SPINS;
        if (couples(a, b, e) && couples(e, c, TOTAL)) {
            recouple_block(own, at, a, b, c, e);
        }
    }
    begin_stage(own, false);
    for (const sector *s = at->of; s < at->of + COUPLED; s++) {
        add_product(own, (ketla_program_product){s->rows, s->cols, s->rows,
                                                 .a = {GATE, 0, s->gate_offset, s->rows, 1},
                                                 .b = {RECOUPLED, 0, s->offset, s->cols, 1},
                                                 .c = {RESULT, 0, s->offset, s->cols, 1},
                                                 .coefficient = ketla_real(1)});
    }
    return own;
}

/* A dense index of a leg names a spin, a projection and a copy. */
typedef struct level {
    int spin, m;
    int64_t copy;
} level;

static level level_of(int64_t index) {
    int spin = 0;
    for (; index >= (spin + 1) * copies[spin]; spin++) {
        index -= (spin + 1) * copies[spin];
    }
    return (level){spin, 2 * (int)(index % (spin + 1)) - spin, index / (spin + 1)};
}

static int64_t row_of(const sector *s, level b, level c) {
    return s->first_row[b.spin][c.spin] + b.copy * copies[c.spin] + c.copy;
}

/* These give dense entries of the state, of the result and of the gate. */
static double complex entry_of_state(const layout *at, host_matrix values, level a, level b,
                                     level c) {
    double complex sum = 0;
    for (int e = 0; e < COUPLED; e++) {
        double weight = clebsch_gordan(a.spin, a.m, b.spin, b.m, e);
        weight *= weight != 0 ? clebsch_gordan(e, a.m + b.m, c.spin, c.m, TOTAL) : 0;
        int64_t place = at->blocks[a.spin][b.spin][c.spin][e] +
                        (a.copy * copies[b.spin] + b.copy) * copies[c.spin] + c.copy;
        sum += weight != 0 ? weight * values.data[place] : 0;
    }
    return sum;
}

static double complex entry_of_result(const layout *at, host_matrix values, level a, level b,
                                      level c) {
    double complex sum = 0;
    for (int f = 0; f < COUPLED; f++) {
        const sector *s = &at->of[f];
        double weight = clebsch_gordan(b.spin, b.m, c.spin, c.m, f);
        weight *= weight != 0 ? clebsch_gordan(a.spin, a.m, f, b.m + c.m, TOTAL) : 0;
        int64_t place = s->offset + row_of(s, b, c) * s->cols + s->first_col[a.spin] + a.copy;
        sum += weight != 0 ? weight * values.data[place] : 0;
    }
    return sum;
}

static double complex entry_of_gate(const layout *at, host_matrix values, level b, level c,
                                    level old_b, level old_c) {
    double complex sum = 0;
    for (int f = 0; f < COUPLED && b.m + c.m == old_b.m + old_c.m; f++) {
        const sector *s = &at->of[f];
        double weight = clebsch_gordan(b.spin, b.m, c.spin, c.m, f) *
                        clebsch_gordan(old_b.spin, old_b.m, old_c.spin, old_c.m, f);
        int64_t place = s->gate_offset + row_of(s, b, c) * s->rows + row_of(s, old_b, old_c);
        sum += weight != 0 ? weight * values.data[place] : 0;
    }
    return sum;
}

TEST(a_gate_on_reduced_blocks_gives_the_dense_result) {
    for (setting at = {0}; each_type(&at);) {
        layout *where = case_allocate(1, sizeof *where);
        const draft *own = write_program(at.dtype, where);
        const host_matrix *given = sample_buffers(own);
        host_matrix reduced =
            run_draft(at, own, prepare_draft(own), ketla_real(1), ketla_real(0), given)[RESULT];

        host_matrix gate = host_zeros(DENSE * DENSE, DENSE * DENSE);
        host_matrix before = host_zeros(DENSE * DENSE, DENSE), after = host_copy(before);
        for (int64_t row = 0; row < DENSE * DENSE; row++) {
            level b = level_of(row / DENSE), c = level_of(row % DENSE);
            for (int64_t col = 0; col < DENSE; col++) {
                AT(before, row, col) = entry_of_state(where, given[STATE], level_of(col), b, c);
                AT(after, row, col) = entry_of_result(where, reduced, level_of(col), b, c);
            }
            for (int64_t col = 0; col < DENSE * DENSE; col++) {
                AT(gate, row, col) = entry_of_gate(where, given[GATE], b, c, level_of(col / DENSE),
                                                   level_of(col % DENSE));
            }
        }
        CHECK(host_norm_max(after) > 1);
        check_close("the state", after, host_product(gate, before), 300 * epsilon_of(at.dtype));
    }
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gate_on_reduced_blocks_gives_the_dense_result),
    };
    return RUN_SUITE(argc, argv, tests);
}
