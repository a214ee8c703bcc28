/* The matrix is halved down to single entries. A tridiagonal one is torn between two rows, and a
 * bidiagonal one loses its middle row. The threads first take a subtree each, and then share the
 * merges above those, one after another. The last merge forms only the wanted vectors. */
#include "backends/cpu/conquer/conquer.h"

#include <math.h>
#include <string.h>

#include "backends/cpu/conquer/merge.h"
#include "backends/cpu/lapack.h"
#include "backends/cpu/slots.h"

enum { LEAST_SUBTREE = 24, LEAST_COPIED_BYTES = 64 << 10 };

typedef struct tree {
    kt_lane *lane;
    const cpu_conquest *conquest;
    int64_t order;
    char *lists; /* one after another */
    atomic_bool failed;
} tree;

_Static_assert(sizeof(double) == sizeof(int64_t), "all lists have entries of one size");

int64_t cpu_conquer_elements(int64_t order, int sides) {
    return kt_size_product(order, cpu_merge_elements(order, sides));
}

int64_t cpu_conquer_bytes(int64_t order) {
    return kt_bytes(KETLA_F64, order, CPU_LIST_COUNT);
}

static cpu_lists lists_from(const tree *all, int64_t first) {
#define LIST(number) (void *)(all->lists + ((number)*all->order + first) * (int64_t)sizeof(double))
    return (cpu_lists){LIST(0), LIST(1), LIST(2), LIST(3),  LIST(4),  LIST(5),  LIST(6),
                       LIST(7), LIST(8), LIST(9), LIST(10), LIST(11), LIST(12), LIST(13)};
#undef LIST
}

static cpu_span upper_half(cpu_span node) {
    return (cpu_span){node.first, node.count / 2};
}

static cpu_span lower_half(const tree *all, cpu_span node) {
    int64_t above = node.count / 2 + all->conquest->sides - 1;
    return (cpu_span){node.first + above, node.count - above};
}

static void merge_node(tree *all, cpu_crew *crew, cpu_span node) {
    const cpu_conquest *conquest = all->conquest;
    int64_t first = node.first;
    int64_t size = ketla_dtype_size(conquest->squares[0].dtype);
    cpu_merge merge = {all->lane,
                       &all->failed,
                       conquest->sides,
                       node.count,
                       lower_half(all, node).first - first,
                       .lists = lists_from(all, first),
                       .work = (char *)conquest->work +
                               first * cpu_merge_elements(all->order, conquest->sides) * size,
                       .wanted = node.count < all->order
                                     ? (cpu_span){0, node.count}
                                     : (cpu_span){conquest->first, conquest->wanted[0].cols}};
    for (int side = 0; side < conquest->sides; side++) {
        bool wide = conquest->sides == 2 && side == 0 && first + node.count < all->order;
        merge.vectors[side] = ketla_block(conquest->squares[side], first, first, node.count + wide,
                                          node.count + wide);
    }
    cpu_merge_halves(crew, &merge);
}

/* Makes the merges of the top `levels` of a subtree. */
static void merge_levels(tree *all, cpu_crew *crew, cpu_span node, int levels) {
    if (levels > 0 && node.count > 2 - all->conquest->sides) {
        merge_levels(all, crew, upper_half(node), levels - 1);
        merge_levels(all, crew, lower_half(all, node), levels - 1);
        merge_node(all, crew, node);
    }
}

/* The parts are a power of two, and a part's bits lead to its subtree. */
static void merge_subtree(void *argument, int part, int parts) {
    tree *all = argument;
    cpu_span node = {0, all->order};
    for (int bit = parts / 2; bit > 0; bit /= 2) {
        node = (part & bit) == 0 ? upper_half(node) : lower_half(all, node);
    }
    merge_levels(all, NULL, node, INT32_MAX);
}

static void start_vectors(void *argument, int part, int parts) {
    const tree *all = argument;
    cpu_span own = cpu_span_of(all->order, 1, part, parts);
    for (int side = 0; side < all->conquest->sides; side++) {
        ketla_matrix columns = kt_columns(all->conquest->squares[side], own.first, own.count);
        for (int64_t j = 0; j < own.count; j++) {
            memset(kt_columns(columns, j, 1).data, 0,
                   (size_t)kt_bytes(columns.dtype, all->order, 1));
        }
        cpu_fill(all->lane, ketla_real(1), ketla_diagonal(kt_rows(columns, own.first, own.count)));
    }
}

static void copy_wanted(void *argument, int part, int parts) {
    const tree *all = argument;
    const cpu_conquest *conquest = all->conquest;
    const int64_t *order = lists_from(all, 0).order + conquest->first;
    cpu_span own = cpu_span_of(conquest->wanted[0].cols, 1, part, parts);
    for (int side = 0; side < conquest->sides; side++) {
        for (int64_t j = own.first; j < own.first + own.count; j++) {
            cpu_copy(all->lane, KT_ALL, 1.0, kt_columns(conquest->squares[side], order[j], 1),
                     kt_columns(conquest->wanted[side], j, 1));
        }
    }
}

/* Reads the matrix, scaled by a power of two, which it returns. It is 0 if an entry is not finite.
 */
static double load(const tree *all) {
    int64_t n = all->order;
    cpu_lists lists = lists_from(all, 0);
    cpu_copy(all->lane, KT_ALL, 1.0, all->conquest->diagonal,
             ketla_vector(KETLA_F64, lists.values, n));
    if (n > 1) {
        cpu_copy(all->lane, KT_ALL, 1.0, all->conquest->offdiagonal,
                 ketla_vector(KETLA_F64, lists.couplings, n - 1));
    }
    lists.couplings[n - 1] = 0;
    double largest = DBL_MIN;
    for (int64_t i = 0; i < n; i++) {
        if (!isfinite(lists.values[i]) || !isfinite(lists.couplings[i])) {
            return 0;
        }
        largest = fmax(largest, fmax(fabs(lists.values[i]), fabs(lists.couplings[i])));
    }
    double scale = ldexp(1, -ilogb(largest)), torn = 0;
    for (int64_t i = 0; i < n; i++) {
        lists.values[i] = lists.values[i] * scale - torn;
        lists.couplings[i] *= scale;
        torn = all->conquest->sides == 1 ? fabs(lists.couplings[i]) : 0;
        lists.values[i] -= torn;
        lists.order[i] = 0;
    }
    return scale;
}

bool cpu_conquer(kt_lane *lane, cpu_crew *crew, const cpu_conquest *conquest) {
    int64_t n = conquest->diagonal.rows;
    tree all = {lane, conquest, n,
                .lists = cpu_work_matrix(lane, KETLA_F64, n, CPU_LIST_COUNT).data};
    double scale = lane->status == KETLA_OK ? load(&all) : 0;
    if (scale == 0) {
        return false;
    }
    int copiers = cpu_parts(crew, kt_bytes(conquest->squares[0].dtype, n, n), LEAST_COPIED_BYTES);
    int levels = 0;
    while (1 << levels < cpu_parts(crew, n / 2, LEAST_SUBTREE)) {
        levels++;
    }
    cpu_share(crew, copiers, start_vectors, &all);
    cpu_share(crew, 1 << levels, merge_subtree, &all);
    merge_levels(&all, crew, (cpu_span){0, n}, levels);
    cpu_share(crew, copiers, copy_wanted, &all);
    cpu_lists lists = lists_from(&all, 0);
    for (int64_t i = 0; i < n; i++) {
        lists.z[i] = lists.values[lists.order[i]] / scale;
    }
    cpu_copy(lane, KT_ALL, 1.0, ketla_vector(KETLA_F64, lists.z, n), conquest->values);
    return !all.failed;
}
