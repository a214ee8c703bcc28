#include "tensor/plan/tuples.h"

#include <string.h>

enum { MOST_TUPLES = 1 << 30 };

int32_t *kt_unnumbered(kt_lane *lane, int64_t count) {
    int32_t *numbers = kt_host_scratch(lane, count, sizeof *numbers);
    return numbers != NULL ? memset(numbers, -1, (size_t)count * sizeof *numbers) : NULL;
}

kt_tuples kt_new_tuples(kt_lane *lane, int32_t width, int64_t most) {
    if (most > MOST_TUPLES) {
        kt_fail(lane, KETLA_ERROR_OVERFLOW, "a step would have more than 2^30 terms");
        return (kt_tuples){0};
    }
    int bits = 64 - __builtin_clzll((uint64_t)(most + most / 2 + 1));
    return (kt_tuples){width, 0, kt_host_scratch(lane, most * width, sizeof(int32_t)),
                       kt_unnumbered(lane, INT64_C(1) << bits), 64 - bits};
}

static inline int32_t number_tuple(kt_tuples *tuples, const int32_t *parts, bool adds) {
    const int32_t width = tuples->width;
    uint64_t hash = 0;
    for (int32_t i = 0; i < width; i++) {
        hash = (hash + (uint32_t)parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    for (uint64_t slot = hash >> tuples->shift;; slot = (slot + 1) & UINT64_MAX >> tuples->shift) {
        int32_t number = tuples->slots[slot];
        if (number < 0) {
            for (int32_t i = 0; i < width && adds; i++) {
                tuples->parts[(int64_t)tuples->count * width + i] = parts[i];
            }
            return adds ? tuples->slots[slot] = tuples->count++ : -1;
        }
        const int32_t *known = kt_tuple(tuples, number);
        int32_t differences = 0;
        for (int32_t i = 0; i < width; i++) {
            differences |= known[i] ^ parts[i];
        }
        if (differences == 0) {
            return number;
        }
    }
}

int32_t kt_number_tuple(kt_tuples *tuples, const int32_t *parts, bool adds) {
    return number_tuple(tuples, parts, adds);
}

int32_t *kt_number_keys(kt_lane *lane, kt_tuples *tuples, const kt_pattern *pattern,
                        const kt_choice *columns, const int32_t *wanted, bool adds) {
    int32_t *numbers = kt_host_scratch(lane, pattern->count, sizeof *numbers);
    int32_t parts[2 * KETLA_MAX_MODES] = {0};
    int32_t latest = -1; /* the number of `parts`; neighbouring keys often share it */
    for (int64_t block = 0; block < pattern->count && numbers != NULL; block++) {
        if (wanted != NULL && wanted[block] < 0) {
            numbers[block] = -1;
            continue;
        }
        const int32_t *key = kt_key_of(pattern, block);
        int32_t differences = latest < 0;
        for (int32_t i = 0; i < columns->count; i++) {
            differences |= parts[i] ^ key[columns->of[i]];
            parts[i] = key[columns->of[i]];
        }
        latest = numbers[block] = differences != 0 ? number_tuple(tuples, parts, adds) : latest;
    }
    return numbers;
}

kt_groups kt_group_by(kt_lane *lane, const int32_t *numbers, int64_t count, int64_t groups) {
    kt_groups result = {kt_host_scratch(lane, groups + 2, sizeof(int32_t)),
                        kt_host_scratch(lane, count, sizeof(int32_t))};
    if (!kt_ok(lane)) {
        return (kt_groups){0};
    }
    memset(result.starts, 0, (size_t)(groups + 2) * sizeof(int32_t));
    for (int64_t i = 0; i < count; i++) {
        result.starts[numbers[i] + 2] += numbers[i] >= 0;
    }
    for (int64_t group = 0; group < groups; group++) {
        result.starts[group + 2] += result.starts[group + 1];
    }
    for (int64_t i = 0; i < count; i++) {
        if (numbers[i] >= 0) {
            result.members[result.starts[numbers[i] + 1]++] = (int32_t)i;
        }
    }
    return result;
}
