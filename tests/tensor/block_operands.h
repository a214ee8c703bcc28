/* Block-sparse operands, whose reference is a dense tensor with zeros outside the blocks. They last
 * until the current case ends. */
#ifndef KETLA_TESTS_TENSOR_BLOCK_OPERANDS_H
#define KETLA_TESTS_TENSOR_BLOCK_OPERANDS_H

#include "tests/tensor/operands.h"

typedef struct charge {
    int64_t parts[KETLA_MAX_CHARGES];
} charge;

/* A leg for each small letter. In a term, its capital is the same leg the other way. */
typedef struct leg_set {
    const ketla_symmetry *symmetry;
    ketla_leg legs['z' - 'a' + 1];
} leg_set;

typedef struct host_blocks {
    const ketla_symmetry *symmetry;
    const ketla_leg *legs;
    charge total;
    host_tensor dense;
} host_blocks;

/* x + sign y, reduced by the moduli. */
charge charge_sum(const ketla_symmetry *symmetry, charge x, int64_t sign, const int64_t *y);

/* The number goes round U(1), Z_2, Z_3, U(1) x Z_2 and no charges. Charges may repeat. */
leg_set sample_legs(int number, int64_t most_sectors, int64_t longest);
leg_set sample_graded_legs(bool fermionic, int64_t most_sectors, int64_t longest);

/* The legs a and b come in, with the U(1) charge -1 once and the charge 1 twice. */
leg_set spin_legs(void);

/* Runs so many cases in each type. Each has its own group, which is fermionic half of the time. */
void run_block_trials(int count, void (*check)(setting at, const leg_set *set, int trial));

/* Returns a term of up to five letters. */
const char *some_letters(int count);
const ketla_leg *legs_of(const leg_set *set, const char *term);
const char *in_small_letters(const char *text);

host_blocks blocks_with_total(ketla_dtype dtype, const leg_set *set, const char *term,
                              charge total);

/* The total is mostly that of some block. */
host_blocks sample_blocks(ketla_dtype dtype, const leg_set *set, const char *term);

bool is_odd_index(const ketla_symmetry *symmetry, const ketla_leg *leg, int64_t index);

/* These apply the fermionic signs. */
host_blocks conjugated_blocks(host_blocks a);
host_blocks twisted_blocks(host_blocks a, int64_t number);

host_blocks scaled_blocks(host_blocks a, int64_t number, host_matrix factors);

/* Returns zeros that have a's total, and another leg in place of one of a's. */
host_blocks with_leg(host_blocks a, int64_t number, ketla_leg leg);

/* The stored entries, as a column. */
host_matrix stored_values(host_blocks a);

/* Under a mixed setting they are at times conjugate views, misaligned or on the host. */
const ketla_block_tensor *block_input(setting at, host_blocks a);
ketla_block_tensor *block_input_output(setting at, host_blocks a);
ketla_block_tensor *block_output(setting at, host_blocks a);

/* From ketla_block_tensor_new(), and freed with the case. */
ketla_block_tensor *new_blocks(int64_t modes);
ketla_block_tensor *new_or_given(setting at, host_blocks a);

ketla_block_tensor_info describe_blocks(const ketla_block_tensor *a);
host_blocks fetch_blocks(const ketla_block_tensor *a);

void check_leg(const ketla_symmetry *symmetry, const ketla_leg *actual, const ketla_leg *expected);

/* The legs, the total and the entries. */
void check_blocks(const ketla_block_tensor *actual, host_blocks expected);

#endif
