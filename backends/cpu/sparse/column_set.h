/* A set of columns that is filled in any order, and read in ascending order, in time proportional
 * to its size: a bitmap with a list of its words that are in use. */
#ifndef KETLA_BACKENDS_CPU_SPARSE_COLUMN_SET_H
#define KETLA_BACKENDS_CPU_SPARSE_COLUMN_SET_H

#include <stdint.h>

typedef struct cpu_column_set {
    uint64_t *bits;
    uint32_t *used;
    int64_t words;
} cpu_column_set;

/* A multiple of 64. */
int64_t cpu_column_set_bytes(int64_t cols);

/* An empty set, in so many bytes of zeros. */
cpu_column_set cpu_column_set_in(void *memory, int64_t cols);

/* `count` is the length of the list; gives the new one. Without a branch, which would be missed. */
static inline int64_t cpu_column_set_add(cpu_column_set set, int64_t count, uint32_t col) {
    uint64_t before = set.bits[col / 64];
    set.bits[col / 64] = before | UINT64_C(1) << col % 64;
    set.used[count] = col / 64;
    return count + (before == 0);
}

/* Sorts the list. The reader then empties the set, by zeroing the listed words. */
void cpu_column_set_sort(cpu_column_set set, int64_t count);

#endif
