#include "tests/tensor/block_networks.h"

#include <ctype.h>
#include <stdio.h>

enum { LONGEST_TERM = 16, LETTERS = 'z' - 'a' + 1 };

block_network sample_network(const leg_set *set, int count, int wires) {
    block_network network = {set, .count = count};
    char terms[MOST_OPERANDS + 1][LONGEST_TERM] = {""};
    for (int label = 'a'; label < 'a' + wires; label++) {
        int32_t *ends = sample_order(count + 1);
        ends[1] = ends[0] < count && sample_below(8) == 0 ? ends[0] : ends[1];
        bool open = ends[0] == count || ends[1] == count;
        terms[ends[0]][strlen(terms[ends[0]])] = (char)label;
        terms[ends[1]][strlen(terms[ends[1]])] = (char)(open ? label : toupper(label));
    }
    for (int t = 0; t <= count; t++) {
        network.terms[t] = shuffled(terms[t]);
    }
    return network;
}

static void store_operand(setting at, block_network *network, int number, bool conjugated) {
    host_blocks a = network->operands[number];
    at = sample_storage(at);
    at.mixed = false;
    const ketla_block_tensor stored = *block_input(at, conjugated ? conjugated_blocks(a) : a);
    network->tensors[number] = conjugated ? ketla_block_tensor_conjugate(stored) : stored;
}

void sample_operand(setting at, block_network *network, int number, double filled) {
    host_blocks a = sample_blocks(at.dtype, network->set, network->terms[number]);
    for (int64_t k = 0; k < a.dense.values.rows; k++) {
        a.dense.values.data[k] *= (double)sample_below(1000) < 1000 * filled;
    }
    network->operands[number] = a;
    store_operand(at, network, number, sample_below(3) == 0);
}

void resample_operand(setting at, block_network *network, int number) {
    const ketla_block_tensor *old = &network->tensors[number];
    at.dtype = old->values.dtype;
    network->operands[number] = blocks_with_total(at.dtype, network->set, network->terms[number],
                                                  network->operands[number].total);
    store_operand(at, network, number, (old->flags & KETLA_FLAG_CONJUGATE) != 0);
}

const char *equation_of(const block_network *network) {
    char text[(MOST_OPERANDS + 1) * (LONGEST_TERM + 2)];
    int length = 0;
    for (int t = 0; t <= network->count; t++) {
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%s",
                           t == network->count ? "->"
                           : t > 0             ? ","
                                               : "",
                           network->terms[t]);
    }
    return in_small_letters(text);
}

const int32_t *sample_contraction_order(int count) {
    int32_t *order = case_allocate(2 * (int64_t)count, sizeof *order);
    int32_t *live = sample_order(count);
    for (int32_t left = count, *next = order; left > 1; left--) {
        *next++ = live[left - 1];
        int64_t other = sample_below(left - 1);
        *next++ = live[other];
        live[other] = 2 * count - left;
        int64_t last = sample_below(left - 1);
        int32_t moved = live[last];
        live[last] = live[left - 2];
        live[left - 2] = moved;
    }
    return order;
}

/* Returns where a leg must come: the output's first, and then each pair, outgoing first. */
static int rank_of(const block_network *network, char letter) {
    const char *output = network->terms[network->count];
    const char *open = strchr(output, letter);
    int direction =
        network->set->legs[tolower(letter) - 'a'].direction * (isupper(letter) ? -1 : 1);
    return open != NULL ? (int)(open - output)
                        : LONGEST_TERM + 2 * tolower(letter) + (direction == KETLA_LEG_IN);
}

/* Returns the signed product of the operands' entries at one index for each letter. */
static double complex term_at(const block_network *network, const int64_t *index) {
    double complex product = 1;
    int ranks[MOST_OPERANDS * LONGEST_TERM];
    int odd = 0;
    for (int t = 0; t < network->count && product != 0; t++) {
        const host_tensor *a = &network->operands[t].dense;
        int64_t place = 0;
        for (int64_t i = 0; i < a->modes; i++) {
            int letter = tolower(network->terms[t][i]) - 'a';
            place = place * a->shape[i] + index[letter];
            if (is_odd_index(network->set->symmetry, &network->set->legs[letter], index[letter])) {
                ranks[odd++] = rank_of(network, network->terms[t][i]);
            }
        }
        product *= a->values.data[place];
    }
    for (int i = 0; i < odd; i++) {
        for (int j = 0; j < i; j++) {
            product *= ranks[j] > ranks[i] ? -1 : 1;
        }
    }
    return product;
}

host_blocks host_network(ketla_dtype dtype, const block_network *network) {
    int64_t extents[LETTERS] = {0};
    int64_t index[LETTERS] = {0};
    charge total = {{0}};
    int64_t letters = 0;
    for (int t = 0; t < network->count; t++) {
        total = charge_sum(network->set->symmetry, total, 1, network->operands[t].total.parts);
        for (int64_t i = 0; i < network->operands[t].dense.modes; i++) {
            int letter = tolower(network->terms[t][i]) - 'a';
            extents[letter] = network->operands[t].dense.shape[i];
            letters = larger(letters, letter + 1);
        }
    }
    const char *output = network->terms[network->count];
    host_blocks c = blocks_with_total(dtype, network->set, output, total);
    c.dense = constant_tensor(0, c.dense.modes, c.dense.shape);
    double *bulks = case_allocate(c.dense.values.rows, sizeof *bulks);
    for (int64_t i = 0; i < letters; i++) {
        if (extents[i] == 0) {
            return c;
        }
    }
    do {
        int64_t place = 0;
        for (int64_t i = 0; i < c.dense.modes; i++) {
            place = place * c.dense.shape[i] + index[output[i] - 'a'];
        }
        double complex term = term_at(network, index);
        c.dense.values.data[place] += term;
        bulks[place] += fabs(creal(term)) + fabs(cimag(term));
        c.dense.bulk = fmax(c.dense.bulk, bulks[place]);
    } while (next_index(letters, extents, index));
    return c;
}

static void check_same_leg(const ketla_symmetry *symmetry, const ketla_leg *x, const ketla_leg *y) {
    int64_t *charges = case_allocate(x->sectors + 1, sizeof(charge));
    for (int64_t k = 0; k < x->sectors; k++) {
        charge reduced = charge_sum(symmetry, (charge){{0}}, 1, x->charges + k * symmetry->count);
        memcpy(charges + k * symmetry->count, reduced.parts, sizeof reduced);
    }
    check_leg(symmetry, &(ketla_leg){x->sectors, charges, x->extents, x->direction, 0}, y);
}

host_blocks host_contraction(const char *equation, const host_blocks *operands) {
    leg_set *set = case_allocate(1, sizeof *set);
    block_network network = {.set = set};
    char seen[LETTERS + 1] = "";
    set->symmetry = operands->symmetry;
    for (const char *next = equation; network.count == 0 || next[-1] == ','; next++) {
        const host_blocks *a = &operands[network.count];
        char *term = case_allocate(LONGEST_TERM, 1);
        for (int i = 0; islower(*next); i++, next++) {
            bool again = strchr(seen, *next) != NULL;
            int64_t letter = again ? strchr(seen, *next) - seen : (int64_t)strlen(seen);
            ketla_leg leg = a->legs[i];
            if (again) {
                leg.direction *= -1;
                check_same_leg(set->symmetry, &leg, &set->legs[letter]);
            }
            seen[letter] = *next;
            set->legs[letter] = leg;
            term[i] = (char)((again ? 'A' : 'a') + letter);
        }
        network.terms[network.count] = term;
        network.operands[network.count++] = *a;
    }
    const char *output = strchr(equation, '>') + 1;
    char *term = case_allocate(LONGEST_TERM, 1);
    for (int i = 0; output[i] != '\0'; i++) {
        term[i] = (char)('a' + (strchr(seen, output[i]) - seen));
    }
    network.terms[network.count] = term;
    return host_network(KETLA_F64, &network);
}
