#include "tests/tensor/block_operands.h"

#include <ctype.h>

charge charge_sum(const ketla_symmetry *symmetry, charge x, int64_t sign, const int64_t *y) {
    for (int64_t i = 0; i < symmetry->count; i++) {
        int64_t modulus = symmetry->moduli[i];
        x.parts[i] += sign * y[i];
        if (modulus > 0) {
            x.parts[i] = (x.parts[i] + 1000 * modulus) % modulus;
        }
    }
    return x;
}

static charge charge_of(const ketla_symmetry *symmetry, int64_t modes, const ketla_leg *legs,
                        const int64_t *sectors) {
    charge sum = {{0}};
    for (int64_t i = 0; i < modes; i++) {
        sum = charge_sum(symmetry, sum, legs[i].direction,
                         legs[i].charges + sectors[i] * symmetry->count);
    }
    return sum;
}

leg_set sample_legs(int number, int64_t most_sectors, int64_t longest) {
    static const ketla_symmetry groups[] = {
        {.count = 1}, {1, .moduli = {2}}, {1, .moduli = {3}}, {2, .moduli = {0, 2}}, {.count = 0}};
    leg_set set = {.symmetry = &groups[number % COUNT_OF(groups)]};
    for (int i = 0; i < COUNT_OF(set.legs); i++) {
        int64_t sectors = sample_below(2) == 0 ? most_sectors : 1 + sample_below(most_sectors);
        int64_t *extents = case_allocate(3 * sectors, sizeof *extents);
        for (int64_t k = 0; k < 3 * sectors; k++) {
            extents[k] = k < sectors ? 1 + sample_below(longest) : sample_below(3) - 1;
        }
        set.legs[i] = (ketla_leg){sectors, extents + sectors, extents,
                                  sample_below(2) == 0 ? KETLA_LEG_IN : KETLA_LEG_OUT, 0};
    }
    return set;
}

leg_set sample_graded_legs(bool fermionic, int64_t most_sectors, int64_t longest) {
    static const ketla_symmetry graded[] = {{1, .fermionic = 1},
                                            {1, {2}, .fermionic = 1},
                                            {2, {0, 2}, .fermionic = 2},
                                            {2, {0, 4}, .fermionic = 3}};
    leg_set set = sample_legs((int)sample_below(5), most_sectors, longest);
    set.symmetry = fermionic ? &graded[sample_below(COUNT_OF(graded))] : set.symmetry;
    return set;
}

leg_set spin_legs(void) {
    static const ketla_symmetry u1 = {.count = 1};
    static const int64_t charges[] = {-1, 1}, extents[] = {1, 2};
    const ketla_leg leg = {2, charges, extents, KETLA_LEG_IN, 0};
    return (leg_set){&u1, {leg, leg}};
}

void run_block_trials(int count, void (*check)(setting at, const leg_set *set, int trial)) {
    for (setting at = {0}; each_type(&at);) {
        for (int trial = 0; trial < count; trial++) {
            begin_case("trial %d", trial);
            leg_set set = sample_graded_legs(sample_below(2) == 0, trial % 13 == 12 ? 1 : 3, 2);
            check(scattered(at), &set, trial);
            end_case();
        }
    }
}

const ketla_leg *legs_of(const leg_set *set, const char *term) {
    ketla_leg *legs = case_allocate((int64_t)strlen(term), sizeof *legs);
    for (int i = 0; term[i] != '\0'; i++) {
        legs[i] = set->legs[tolower(term[i]) - 'a'];
        legs[i].direction *= isupper(term[i]) ? -1 : 1;
    }
    return legs;
}

const char *in_small_letters(const char *text) {
    char *result = case_allocate((int64_t)strlen(text) + 1, 1);
    for (int i = 0; text[i] != '\0'; i++) {
        result[i] = (char)tolower(text[i]);
    }
    return result;
}

static int64_t start_of(const ketla_leg *leg, int64_t sector) {
    int64_t start = 0;
    for (int64_t k = 0; k < sector; k++) {
        start += leg->extents[k];
    }
    return start;
}

static host_tensor zeros_along(int64_t modes, const ketla_leg *legs) {
    int64_t shape[KETLA_MAX_MODES] = {0};
    for (int64_t i = 0; i < modes; i++) {
        shape[i] = start_of(&legs[i], legs[i].sectors);
    }
    return constant_tensor(0, modes, shape);
}

/* Where the stored entries are in the dense tensor, in their order. Gives their number. */
static int64_t find_places(host_blocks a, int64_t **places) {
    int64_t modes = a.dense.modes;
    int64_t counts[KETLA_MAX_MODES] = {0};
    int64_t sectors[KETLA_MAX_MODES] = {0};
    int64_t stored = 0;
    *places = case_allocate(a.dense.values.rows, sizeof **places);
    for (int64_t i = 0; i < modes; i++) {
        counts[i] = a.legs[i].sectors;
    }
    for (bool more = a.dense.values.rows > 0; more; more = next_index(modes, counts, sectors)) {
        charge sum = charge_of(a.symmetry, modes, a.legs, sectors);
        int64_t shape[KETLA_MAX_MODES] = {0};
        int64_t index[KETLA_MAX_MODES] = {0};
        for (bool inside = memcmp(&sum, &a.total, sizeof sum) == 0; inside;
             inside = next_index(modes, shape, index)) {
            int64_t place = 0;
            for (int64_t i = 0; i < modes; i++) {
                shape[i] = a.legs[i].extents[sectors[i]];
                place = place * a.dense.shape[i] + start_of(&a.legs[i], sectors[i]) + index[i];
            }
            (*places)[stored++] = place;
        }
    }
    return stored;
}

host_matrix stored_values(host_blocks a) {
    int64_t *places = NULL;
    host_matrix values = host_zeros(find_places(a, &places), 1);
    for (int64_t i = 0; i < values.rows; i++) {
        values.data[i] = a.dense.values.data[places[i]];
    }
    return values;
}

static void spread(host_matrix values, host_blocks a) {
    int64_t *places = NULL;
    int64_t stored = find_places(a, &places);
    if (stored > values.rows) {
        STOP("the tensor stores too few entries");
    }
    for (int64_t i = 0; i < stored; i++) {
        a.dense.values.data[places[i]] = values.data[i];
    }
}

host_blocks blocks_with_total(ketla_dtype dtype, const leg_set *set, const char *term,
                              charge total) {
    const ketla_leg *legs = legs_of(set, term);
    host_blocks a = {set->symmetry, legs, total, zeros_along((int64_t)strlen(term), legs)};
    spread(sample_tensor(dtype, a.dense.modes, a.dense.shape).values, a);
    return a;
}

host_blocks sample_blocks(ketla_dtype dtype, const leg_set *set, const char *term) {
    const ketla_leg *legs = legs_of(set, term);
    int64_t sectors[KETLA_MAX_MODES] = {0};
    int64_t modes = (int64_t)strlen(term);
    for (int64_t i = 0; i < modes; i++) {
        sectors[i] = sample_below(legs[i].sectors);
    }
    charge total = charge_of(set->symmetry, modes, legs, sectors);
    const charge far = {{sample_below(20) == 0 ? 101 : 0}};
    return blocks_with_total(dtype, set, term, charge_sum(set->symmetry, total, 1, far.parts));
}

bool is_odd_index(const ketla_symmetry *symmetry, const ketla_leg *leg, int64_t index) {
    int64_t sector = 0;
    for (; index >= leg->extents[sector]; sector++) {
        index -= leg->extents[sector];
    }
    int64_t sum = 0;
    for (int64_t i = 0; i < symmetry->count; i++) {
        sum += (symmetry->fermionic >> i) % 2 * leg->charges[sector * symmetry->count + i];
    }
    return sum % 2 != 0;
}

/* Applies the signs of reversing the legs. */
static void reverse_signs(host_blocks a) {
    int64_t index[KETLA_MAX_MODES] = {0};
    for (int64_t k = 0; k < a.dense.values.rows && a.symmetry->fermionic != 0;
         k++, next_index(a.dense.modes, a.dense.shape, index)) {
        int odd = 0;
        for (int64_t i = 0; i < a.dense.modes; i++) {
            odd += is_odd_index(a.symmetry, &a.legs[i], index[i]);
        }
        a.dense.values.data[k] *= odd % 4 >= 2 ? -1 : 1;
    }
}

host_blocks conjugated_blocks(host_blocks a) {
    int64_t modes = a.dense.modes;
    ketla_leg *legs = case_allocate(modes, sizeof *legs);
    for (int64_t i = 0; i < modes; i++) {
        legs[i] = a.legs[i];
        legs[i].direction *= -1;
    }
    host_blocks result = {a.symmetry, legs,
                          charge_sum(a.symmetry, (charge){{0}}, -1, a.total.parts),
                          conjugated_tensor(a.dense)};
    reverse_signs(result);
    return result;
}

host_blocks with_leg(host_blocks a, int64_t number, ketla_leg leg) {
    ketla_leg *legs = case_allocate(a.dense.modes, sizeof *legs);
    for (int64_t i = 0; i < a.dense.modes; i++) {
        legs[i] = i == number ? leg : a.legs[i];
    }
    return (host_blocks){a.symmetry, legs, a.total, zeros_along(a.dense.modes, legs)};
}

host_blocks scaled_blocks(host_blocks a, int64_t number, host_matrix factors) {
    int64_t index[KETLA_MAX_MODES] = {0};
    a.dense.values = host_copy(a.dense.values);
    for (int64_t k = 0; k < a.dense.values.rows;
         k++, next_index(a.dense.modes, a.dense.shape, index)) {
        a.dense.values.data[k] *= factors.data[index[number]];
    }
    a.dense.bulk = host_norm_max(a.dense.values);
    return a;
}

host_blocks twisted_blocks(host_blocks a, int64_t number) {
    host_matrix signs = host_zeros(a.dense.shape[number], 1);
    for (int64_t i = 0; i < signs.rows; i++) {
        signs.data[i] = is_odd_index(a.symmetry, &a.legs[number], i) ? -1 : 1;
    }
    return scaled_blocks(a, number, signs);
}

static void free_blocks(void *tensor) {
    CHECK_EQUAL(ketla_block_tensor_free(suite_context(), tensor), KETLA_OK);
}

ketla_block_tensor *new_blocks(int64_t modes) {
    ketla_block_tensor *tensor = case_allocate(1, sizeof *tensor);
    *tensor = ketla_block_tensor_new(modes);
    at_end_of_case(free_blocks, tensor);
    return tensor;
}

static ketla_block_tensor *make_operand(setting at, host_blocks a, bool writable) {
    bool conjugated = at.mixed && sample_below(3) == 0;
    a = conjugated ? conjugated_blocks(a) : a;
    ketla_block_tensor *owner = new_blocks(0);
    REQUIRE_OK(ketla_block_tensor_alloc(suite_context(), at.dtype, a.symmetry, a.dense.modes,
                                        a.legs, a.total.parts, owner));
    ketla_block_tensor *view = case_allocate(1, sizeof *view);
    *view = ketla_block_tensor_over(
        *owner, *(writable ? input_output : input)(sample_storage(at), stored_values(a)));
    *view = conjugated ? ketla_block_tensor_conjugate(*view) : *view;
    return view;
}

const ketla_block_tensor *block_input(setting at, host_blocks a) {
    return make_operand(at, a, false);
}

ketla_block_tensor *block_input_output(setting at, host_blocks a) {
    return make_operand(at, a, true);
}

ketla_block_tensor *block_output(setting at, host_blocks a) {
    a.dense = constant_tensor(NAN, a.dense.modes, a.dense.shape);
    return make_operand(at, a, true);
}

const char *some_letters(int count) {
    return &"abcde"[5 - count];
}

ketla_block_tensor *new_or_given(setting at, host_blocks a) {
    return sample_below(2) == 0 ? new_blocks(a.dense.modes) : block_output(at, a);
}

ketla_block_tensor_info describe_blocks(const ketla_block_tensor *a) {
    ketla_block_tensor_info info = KETLA_BLOCK_TENSOR_INFO_INIT;
    REQUIRE_OK(ketla_block_tensor_describe(suite_context(), a, &info));
    return info;
}

host_blocks fetch_blocks(const ketla_block_tensor *a) {
    ketla_block_tensor_info info = describe_blocks(a);
    host_blocks result = {info.symmetry, info.legs, {{0}}, zeros_along(a->modes, info.legs)};
    memcpy(result.total.parts, info.total, (size_t)info.symmetry->count * sizeof *info.total);
    spread(download(a->values), result);
    if ((a->flags & KETLA_FLAG_CONJUGATE) != 0) {
        reverse_signs(result);
    }
    return result;
}

void check_leg(const ketla_symmetry *symmetry, const ketla_leg *actual, const ketla_leg *expected) {
    CHECK_EQUAL(actual->direction, expected->direction);
    CHECK_EQUAL(actual->sectors, expected->sectors);
    for (int64_t k = 0; k < smaller(actual->sectors, expected->sectors); k++) {
        charge reduced =
            charge_sum(symmetry, (charge){{0}}, 1, expected->charges + k * symmetry->count);
        CHECK_EQUAL(actual->extents[k], expected->extents[k]);
        for (int64_t i = 0; i < symmetry->count; i++) {
            CHECK_EQUAL(actual->charges[k * symmetry->count + i], reduced.parts[i]);
        }
    }
}

void check_blocks(const ketla_block_tensor *actual, host_blocks expected) {
    host_blocks found = fetch_blocks(actual);
    CHECK(memcmp(&found.total, &expected.total, sizeof found.total) == 0);
    for (int64_t i = 0; i < smaller(actual->modes, expected.dense.modes); i++) {
        check_leg(expected.symmetry, &found.legs[i], &expected.legs[i]);
    }
    check_tensor(actual->values.dtype, found.dense, expected.dense);
}
