#include "tests/tensor/lattices.h"

static void join(lattice *net, const lattice_shape *shape, int32_t a, int32_t b, int64_t extent) {
    extent -= shape->uneven ? sample_below(extent - extent / 8) : 0;
    for (int end = 0; end < 2; end++) {
        lattice_node *node = &net->nodes[end == 0 ? a : b];
        node->labels[node->modes] = net->label_count;
        node->shape[node->modes++] = extent;
    }
    net->label_count++;
}

static void write_sweep(const lattice_shape *shape, const int32_t *numbers, const lattice *net) {
    int32_t children = (int32_t)larger(shape->children, 1);
    int32_t *results = case_allocate(shape->sites, sizeof *results);
    int64_t steps = 0;
    for (int32_t site = shape->sites - 1; site >= 0; site--) {
        results[site] = numbers[(int64_t)site * shape->rows];
        for (int32_t k = 1; k < children + shape->rows; k++) {
            int32_t child = site * children + k;
            if (k > children || child < shape->sites) {
                net->sweep[2 * steps] = results[site];
                net->sweep[2 * steps + 1] =
                    k > children ? numbers[site * shape->rows + k - children] : results[child];
                results[site] = net->count + (int32_t)steps++;
            }
        }
    }
}

lattice make_lattice(const lattice_shape *shape) {
    int32_t rows = shape->rows;
    int32_t count = shape->sites * rows;
    lattice net = {count, 0, case_allocate(count, sizeof(lattice_node)),
                   case_allocate(2 * (int64_t)count, sizeof(int32_t))};
    const int32_t *numbers = sample_order(count);
    for (int32_t t = 0; t < count; t++) {
        int32_t row = t % rows;
        int64_t earlier = t < rows ? shape->sites - 1 : (t / rows - 1) / larger(shape->children, 1);
        if (t >= rows || (shape->wrapped >> row & 1U) != 0) {
            join(&net, shape, numbers[earlier * rows + row], numbers[t], shape->bonds[row]);
        }
        if (row > 0) {
            join(&net, shape, numbers[t - 1], numbers[t], shape->rung);
        }
    }
    write_sweep(shape, numbers, &net);
    return net;
}
