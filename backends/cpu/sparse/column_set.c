#include "backends/cpu/sparse/column_set.h"

enum { LONGEST_INSERTION = 6 };

/* A longer list is sorted by another set, of a 64th of the size, which follows this one in memory.
 */
static int64_t words_for(int64_t cols) {
    return (cols + 63) / 64;
}

/* The list has a spare place for the write that does not count. */
static int64_t own_bytes(int64_t words) {
    return (words * (int64_t)sizeof(uint64_t) + (words + 1) * (int64_t)sizeof(uint32_t) + 63) / 64 *
           64;
}

int64_t cpu_column_set_bytes(int64_t cols) {
    int64_t words = words_for(cols);
    return own_bytes(words) + (words > 1 ? cpu_column_set_bytes(words) : 0);
}

cpu_column_set cpu_column_set_in(void *memory, int64_t cols) {
    uint64_t *bits = memory;
    return (cpu_column_set){bits, (uint32_t *)(bits + words_for(cols)), words_for(cols)};
}

void cpu_column_set_sort(cpu_column_set set, int64_t count) {
    if (count <= LONGEST_INSERTION) {
        for (int64_t i = 1; i < count; i++) {
            uint32_t moved = set.used[i];
            int64_t k = i;
            for (; k > 0 && set.used[k - 1] > moved; k--) {
                set.used[k] = set.used[k - 1];
            }
            set.used[k] = moved;
        }
        return;
    }
    cpu_column_set words = cpu_column_set_in((char *)set.bits + own_bytes(set.words), set.words);
    int64_t groups = 0;
    for (int64_t i = 0; i < count; i++) {
        groups = cpu_column_set_add(words, groups, set.used[i]);
    }
    cpu_column_set_sort(words, groups);
    uint32_t *next = set.used;
    for (int64_t i = 0; i < groups; i++) {
        uint32_t group = words.used[i];
        for (uint64_t bits = words.bits[group]; bits != 0; bits &= bits - 1) {
            *next++ = group * 64 + (uint32_t)__builtin_ctzll(bits);
        }
        words.bits[group] = 0;
    }
}
