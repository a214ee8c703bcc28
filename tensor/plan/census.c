#include "tensor/plan/census.h"

#include <string.h>

enum { MOST_LEGS = 64, MOST_CYCLIC_BITS = 24, MOST_HISTOGRAMS = 1024, MOST_PAIRS = 1 << 15 };

static const uint64_t golden = 0x9E3779B97F4A7C15U;

/* A key stands for a charge, so that keys add as charges do. Its low bits have a field for each
 * Z_n part, with room for a carry. The others have a linear hash of the U(1) parts; a collision,
 * which is as likely as guessing 40 bits, would only spoil an estimate. */
typedef struct coding {
    uint64_t units[KETLA_MAX_CHARGES]; /* the key of a 1 in each part */
    int cyclic_count;
    uint64_t fields[KETLA_MAX_CHARGES], moduli[KETLA_MAX_CHARGES]; /* both in place */
    uint64_t all_moduli;
} coding;

typedef struct bin {
    uint64_t key;
    double indices;
} bin;

typedef struct histogram {
    uint64_t legs;
    int32_t count, shift;
    bin *bins;
    uint16_t *slots; /* an open hash table: 0, or a bin's number from 1 */
} histogram;

struct kt_census {
    coding coding;
    const ketla_symmetry *symmetry;
    const ketla_leg *legs[MOST_LEGS];
    uint32_t partners[MOST_LEGS]; /* the set of the other operand with the leg's label, if any */
    uint64_t own_legs[KT_MOST_CENSUS_OPERANDS], totals[KT_MOST_CENSUS_OPERANDS];
    int32_t count;
    histogram histograms[MOST_HISTOGRAMS];
};

/* Returns false if the fields leave too few bits for the hash. */
static bool make_coding(const ketla_symmetry *symmetry, coding *self) {
    int bits = 0;
    self->cyclic_count = 0;
    self->all_moduli = 0;
    for (int64_t i = 0; i < symmetry->count; i++) {
        uint64_t modulus = (uint64_t)symmetry->moduli[i];
        int width = modulus > 0 ? 64 - __builtin_clzll(2 * modulus - 1) : 0;
        if (bits + width > MOST_CYCLIC_BITS) {
            return false;
        }
        if (modulus > 0) {
            self->units[i] = UINT64_C(1) << bits;
            self->fields[self->cyclic_count] = ((UINT64_C(1) << width) - 1) << bits;
            self->moduli[self->cyclic_count++] = modulus << bits;
            self->all_moduli |= modulus << bits;
            bits += width;
        }
    }
    uint64_t random = golden;
    for (int64_t i = 0; i < symmetry->count; i++) {
        random = (random ^ random >> 29) * golden;
        self->units[i] = symmetry->moduli[i] == 0 ? (random | 1) << bits : self->units[i];
    }
    return true;
}

static inline uint64_t reduce(const coding *self, uint64_t key) {
    for (int i = 0; i < self->cyclic_count; i++) {
        key -= (key & self->fields[i]) >= self->moduli[i] ? self->moduli[i] : 0;
    }
    return key;
}

static inline uint64_t subtract(const coding *self, uint64_t x, uint64_t y) {
    return reduce(self, x + self->all_moduli - y);
}

/* The charge's Z_n parts must run from 0 to n - 1, as those of a layout do. */
static uint64_t key_of(const coding *self, int64_t count, const int64_t *parts) {
    uint64_t key = 0;
    for (int64_t i = 0; i < count; i++) {
        key += self->units[i] * (uint64_t)parts[i];
    }
    return key;
}

static inline uint16_t *find_slot(const histogram *self, uint64_t key) {
    uint64_t slot = key * golden >> self->shift;
    while (self->slots[slot] != 0 && self->bins[self->slots[slot] - 1].key != key) {
        slot = (slot + 1) & UINT64_MAX >> self->shift;
    }
    return &self->slots[slot];
}

static inline void add_indices(histogram *self, uint64_t key, double indices) {
    uint16_t *slot = find_slot(self, key);
    if (*slot == 0) {
        self->bins[self->count++] = (bin){key, indices};
        *slot = (uint16_t)self->count;
    } else {
        self->bins[*slot - 1].indices += indices;
    }
}

static double indices_with(const histogram *self, uint64_t key) {
    uint16_t number = *find_slot(self, key);
    return number != 0 ? self->bins[number - 1].indices : 0;
}

/* Returns false if it cannot have so many bins. */
static bool start_histogram(kt_lane *lane, uint64_t legs, int64_t most_bins, histogram *self) {
    if (most_bins > MOST_PAIRS) {
        return false;
    }
    int shift = __builtin_clzll((uint64_t)most_bins | 1) - 1;
    int64_t slots = INT64_C(1) << (64 - shift);
    *self = (histogram){legs, 0, shift, kt_host_scratch(lane, most_bins, sizeof(bin)),
                        kt_host_scratch(lane, slots, sizeof(uint16_t))};
    if (kt_ok(lane)) {
        memset(self->slots, 0, (size_t)slots * sizeof *self->slots);
    }
    return kt_ok(lane);
}

static void add_sectors(const coding *code, int64_t parts, const ketla_leg *leg, histogram *self) {
    for (int64_t sector = 0; sector < leg->sectors; sector++) {
        uint64_t key = parts > 0 ? key_of(code, parts, leg->charges + sector * parts) : 0;
        add_indices(self, leg->direction > 0 ? key : subtract(code, 0, key),
                    (double)leg->extents[sector]);
    }
}

double kt_leg_spread(kt_lane *lane, const ketla_symmetry *symmetry, const ketla_leg *leg) {
    if (leg->sectors <= 1) {
        return 1;
    }
    kt_mark mark = kt_scratch_mark(lane);
    coding code;
    histogram own;
    bool merged = make_coding(symmetry, &code) && start_histogram(lane, 0, leg->sectors, &own);
    if (merged) {
        add_sectors(&code, symmetry->count, leg, &own);
    }
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < (merged ? own.count : leg->sectors); i++) {
        double indices = merged ? own.bins[i].indices : (double)leg->extents[i];
        sum += indices;
        squares += indices * indices;
    }
    kt_scratch_release(lane, mark);
    return sum * sum / squares;
}

static int extreme_leg(const kt_census *self, uint64_t legs, int64_t sign) {
    int best = __builtin_ctzll(legs);
    for (; legs != 0; legs &= legs - 1) {
        int leg = __builtin_ctzll(legs);
        best = sign * self->legs[leg]->sectors > sign * self->legs[best]->sectors ? leg : best;
    }
    return best;
}

static void convolve(const coding *code, const histogram *x, const histogram *y, histogram *sum) {
    histogram own = *sum;
    for (const bin *i = y->bins; i < y->bins + y->count; i++) {
        for (const bin *k = x->bins; k < x->bins + x->count; k++) {
            add_indices(&own, reduce(code, i->key + k->key), i->indices * k->indices);
        }
    }
    *sum = own;
}

/* Returns the histogram of the charge that some legs bring in, or null if it is too large. The leg
 * with the fewest sectors is added last, which makes the fewest pairs. */
static const histogram *histogram_of(kt_lane *lane, kt_census *self, uint64_t legs) {
    for (int32_t i = 0; i < self->count; i++) {
        if (self->histograms[i].legs == legs) {
            return &self->histograms[i];
        }
    }
    int leg = extreme_leg(self, legs, -1);
    uint64_t rest = legs ^ UINT64_C(1) << leg;
    const histogram *x = rest != 0 ? histogram_of(lane, self, rest) : NULL;
    const histogram *y = x != NULL ? histogram_of(lane, self, legs ^ rest) : NULL;
    int64_t most_bins = y != NULL ? (int64_t)x->count * y->count : self->legs[leg]->sectors;
    histogram *own = &self->histograms[self->count];
    if ((rest != 0 && y == NULL) || self->count == MOST_HISTOGRAMS ||
        !start_histogram(lane, legs, most_bins, own)) {
        return NULL;
    }
    if (y != NULL) {
        convolve(&self->coding, x, y, own);
    } else {
        add_sectors(&self->coding, self->symmetry->count, self->legs[leg], own);
    }
    self->count++;
    return own;
}

kt_census *kt_start_census(kt_lane *lane, const kt_network *network,
                           const kt_operand_costs *operands) {
    if (network->operands > KT_MOST_CENSUS_OPERANDS ||
        network->starts[network->operands] > MOST_LEGS) {
        return NULL;
    }
    kt_census *self = kt_host_scratch(lane, 1, sizeof *self);
    if (self == NULL || !make_coding(operands->structure->symmetry, &self->coding) ||
        !start_histogram(lane, 0, 1, self->histograms)) {
        return NULL;
    }
    self->symmetry = operands->structure->symmetry;
    self->count = 1;
    add_indices(self->histograms, 0, 1);
    uint32_t holders[MOST_LEGS] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t t = 0; t < network->operands; t++) {
            const kt_structure *structure = operands[t].structure;
            self->totals[t] = key_of(&self->coding, self->symmetry->count, structure->total.parts);
            self->own_legs[t] = 0;
            for (int32_t leg = network->starts[t]; leg < network->starts[t + 1]; leg++) {
                holders[network->labels[leg]] |= 1U << t;
                self->own_legs[t] |= UINT64_C(1) << leg;
                self->legs[leg] = &structure->legs[leg - network->starts[t]];
                self->partners[leg] = holders[network->labels[leg]] ^ 1U << t;
            }
        }
    }
    return self;
}

/* Returns the legs of a set's operands that do not lead to the operands of another set. */
static uint64_t legs_avoiding(const kt_census *self, uint32_t set, uint32_t avoided) {
    uint64_t found = 0;
    for (; set != 0; set &= set - 1) {
        for (uint64_t legs = self->own_legs[__builtin_ctz(set)]; legs != 0; legs &= legs - 1) {
            int leg = __builtin_ctzll(legs);
            found |= (uint64_t)((self->partners[leg] & avoided) == 0) << leg;
        }
    }
    return found;
}

static uint64_t total_of(const kt_census *self, uint32_t set) {
    uint64_t total = 0;
    for (; set != 0; set &= set - 1) {
        total = reduce(&self->coding, total + self->totals[__builtin_ctz(set)]);
    }
    return total;
}

static double count_matches(const kt_census *self, const histogram *x, const histogram *y,
                            uint64_t total) {
    double entries = 0;
    for (const bin *own = x->bins; own < x->bins + x->count; own++) {
        entries += own->indices * indices_with(y, subtract(&self->coding, total, own->key));
    }
    return entries;
}

/* The legs are dealt to two halves, from the one with the most sectors down. */
double kt_count_entries(kt_lane *lane, kt_census *census, uint32_t set) {
    uint64_t halves[2] = {0, 0};
    int turn = 0;
    for (uint64_t legs = legs_avoiding(census, set, set); legs != 0; turn ^= 1) {
        halves[turn] |= UINT64_C(1) << extreme_leg(census, legs, 1);
        legs &= ~halves[turn];
    }
    const histogram *x = histogram_of(lane, census, halves[0]);
    const histogram *y = histogram_of(lane, census, halves[1]);
    return x != NULL && y != NULL ? count_matches(census, x, y, total_of(census, set)) : -1;
}

kt_step_counts kt_count_step(kt_lane *lane, kt_census *census, uint32_t a, uint32_t b) {
    uint64_t row_legs = legs_avoiding(census, a, a | b);
    const histogram *rows = histogram_of(lane, census, row_legs);
    const histogram *inner = histogram_of(lane, census, legs_avoiding(census, a, a) ^ row_legs);
    const histogram *cols = histogram_of(lane, census, legs_avoiding(census, b, a | b));
    if (rows == NULL || inner == NULL || cols == NULL) {
        return (kt_step_counts){.products = -1};
    }
    const coding *code = &census->coding;
    const uint64_t totals[] = {total_of(census, a), total_of(census, b)};
    kt_step_counts counts = {0};
    for (const bin *k = inner->bins; k < inner->bins + inner->count; k++) {
        double m = indices_with(rows, subtract(code, totals[0], k->key));
        double n = indices_with(cols, reduce(code, totals[1] + k->key));
        counts.products += m * k->indices * n;
        counts.entries[KT_A] += m * k->indices;
        counts.entries[KT_B] += k->indices * n;
        counts.reached += m * n;
    }
    counts.entries[KT_C] = count_matches(census, rows, cols, total_of(census, a | b));
    return counts;
}
