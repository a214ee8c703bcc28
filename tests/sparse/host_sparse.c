#include "tests/sparse/host_sparse.h"

#include <stdlib.h>

/* Between the modulus and 1.5 times it. */
static double size_of(double complex value) {
    return fabs(creal(value)) + fabs(cimag(value));
}

static void reserve(host_sparse *a, int64_t capacity) {
    host_entry *entries = case_allocate(capacity, sizeof *entries);
    if (a->count > 0) {
        memcpy(entries, a->entries, (size_t)a->count * sizeof *entries);
    }
    a->entries = entries;
    a->capacity = capacity;
}

static void push(host_sparse *a, host_entry entry) {
    if (a->count == a->capacity) {
        reserve(a, 4 * a->count + 16);
    }
    a->entries[a->count++] = entry;
}

static host_sparse copy_of(host_sparse a) {
    reserve(&a, a.count);
    return a;
}

void sparse_append(host_sparse *a, int64_t row, int64_t col, double complex value) {
    push(a, (host_entry){row, col, value, 0});
}

host_sparse sparse_identity(int64_t order) {
    host_sparse a = sparse_empty(order, order);
    reserve(&a, order);
    for (int64_t i = 0; i < order; i++) {
        sparse_append(&a, i, i, 1);
    }
    return a;
}

host_sparse sparse_of_dense(host_matrix a) {
    host_sparse kept = sparse_empty(a.rows, a.cols);
    for (int64_t i = 0; i < a.rows; i++) {
        for (int64_t j = 0; j < a.cols; j++) {
            if (AT(a, i, j) != 0) {
                sparse_append(&kept, i, j, AT(a, i, j));
            }
        }
    }
    return kept;
}

host_matrix dense_of_sparse(host_sparse a) {
    host_matrix dense = host_zeros(a.rows, a.cols);
    for (int64_t k = 0; k < a.count; k++) {
        AT(dense, a.entries[k].row, a.entries[k].col) += a.entries[k].value;
    }
    return dense;
}

static int compare_positions(const void *left, const void *right) {
    const host_entry *x = left;
    const host_entry *y = right;
    return x->row != y->row ? (x->row > y->row) - (x->row < y->row)
                            : (x->col > y->col) - (x->col < y->col);
}

/* Sorts the terms, and appends the sum at each position. */
static void append_sums(host_sparse *sums, host_sparse terms) {
    if (terms.count > 1) {
        qsort(terms.entries, (size_t)terms.count, sizeof(host_entry), compare_positions);
    }
    for (int64_t first = 0, end = 0; first < terms.count; first = end) {
        host_entry sum = terms.entries[first];
        double size = size_of(sum.value);
        for (end++; end < terms.count && compare_positions(&sum, &terms.entries[end]) == 0; end++) {
            sum.value += terms.entries[end].value;
            sum.slack += terms.entries[end].slack;
            size += size_of(terms.entries[end].value);
        }
        sum.slack += end - first > 1 ? (double)(end - first) * size : 0;
        push(sums, sum);
    }
}

host_sparse sparse_canonical(host_sparse a) {
    int64_t k = 1;
    while (k < a.count && compare_positions(&a.entries[k - 1], &a.entries[k]) < 0) {
        k++;
    }
    if (k >= a.count) {
        return a;
    }
    host_sparse sums = sparse_empty(a.rows, a.cols);
    reserve(&sums, a.count);
    append_sums(&sums, copy_of(a));
    return sums;
}

host_sparse sparse_exact(host_sparse a) {
    for (int64_t k = 0; k < a.count; k++) {
        a.entries[k].slack = 0;
    }
    return a;
}

host_sparse sparse_transposed(host_sparse a) {
    host_sparse turned = copy_of(a);
    turned.rows = a.cols;
    turned.cols = a.rows;
    for (int64_t k = 0; k < a.count; k++) {
        turned.entries[k].row = a.entries[k].col;
        turned.entries[k].col = a.entries[k].row;
    }
    return turned;
}

host_sparse sparse_adjoint(host_sparse a) {
    a = sparse_transposed(a);
    for (int64_t k = 0; k < a.count; k++) {
        a.entries[k].value = conj(a.entries[k].value);
    }
    return a;
}

static host_entry times(int64_t row, int64_t col, host_entry x, host_entry y) {
    double slack = 3 * size_of(x.value) * size_of(y.value) + x.slack * size_of(y.value) +
                   size_of(x.value) * y.slack;
    return (host_entry){row, col, x.value * y.value, slack};
}

host_sparse sparse_scaled(double complex factor, host_sparse a) {
    a = copy_of(a);
    for (int64_t k = 0; k < a.count; k++) {
        host_entry entry = a.entries[k];
        a.entries[k] = times(entry.row, entry.col, (host_entry){.value = factor}, entry);
    }
    return a;
}

host_sparse sparse_stacked(host_sparse a, int64_t copies) {
    host_sparse stack = sparse_empty(copies * a.rows, a.cols);
    reserve(&stack, copies * a.count);
    for (int64_t k = 0; k < copies * a.count; k++) {
        host_entry entry = a.entries[k % a.count];
        entry.row += k / a.count * a.rows;
        push(&stack, entry);
    }
    return stack;
}

host_sparse sparse_sum(double complex alpha, host_sparse a, double complex beta, host_sparse b) {
    a = sparse_scaled(alpha, a);
    b = sparse_scaled(beta, b);
    for (int64_t k = 0; k < b.count; k++) {
        push(&a, b.entries[k]);
    }
    return sparse_canonical(a);
}

host_sparse sparse_kron(host_sparse a, host_sparse b) {
    host_sparse c = sparse_empty(a.rows * b.rows, a.cols * b.cols);
    a = sparse_canonical(a);
    b = sparse_canonical(b);
    for (int64_t k = 0; k < a.count * b.count; k++) {
        host_entry x = a.entries[k / b.count];
        host_entry y = b.entries[k % b.count];
        push(&c, times(x.row * b.rows + y.row, x.col * b.cols + y.col, x, y));
    }
    return sparse_canonical(c);
}

/* The entries of a canonical matrix before that row. */
static int64_t row_start(host_sparse a, int64_t row) {
    int64_t low = 0;
    for (int64_t high = a.count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (a.entries[middle].row < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

int64_t sparse_product_terms(host_sparse a, host_sparse b) {
    a = sparse_canonical(a);
    b = sparse_canonical(b);
    int64_t terms = 0;
    for (int64_t k = 0; k < a.count; k++) {
        terms += row_start(b, a.entries[k].col + 1) - row_start(b, a.entries[k].col);
    }
    return terms;
}

host_sparse sparse_product(host_sparse a, host_sparse b) {
    a = sparse_canonical(a);
    b = sparse_canonical(b);
    host_sparse c = sparse_empty(a.rows, b.cols);
    host_sparse terms = c;
    reserve(&c, sparse_product_terms(a, b));
    for (int64_t k = 0; k < a.count; k++) {
        host_entry x = a.entries[k];
        for (int64_t l = row_start(b, x.col); l < b.count && b.entries[l].row == x.col; l++) {
            push(&terms, times(x.row, b.entries[l].col, x, b.entries[l]));
        }
        if (k + 1 == a.count || a.entries[k + 1].row != x.row) {
            append_sums(&c, terms);
            terms.count = 0;
        }
    }
    return c;
}

host_matrix sparse_times_dense(host_sparse a, host_matrix x) {
    host_matrix y = host_zeros(a.rows, x.cols);
    for (int64_t j = 0; j < x.cols; j++) {
        for (int64_t k = 0; k < a.count; k++) {
            AT(y, a.entries[k].row, j) += a.entries[k].value * AT(x, a.entries[k].col, j);
        }
    }
    return y;
}
