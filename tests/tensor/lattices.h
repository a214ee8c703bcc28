/* Long networks without values, in which each label is on two operands, and plain orders for them.
 * They last until the current case ends. */
#ifndef KETLA_TESTS_TENSOR_LATTICES_H
#define KETLA_TESTS_TENSOR_LATTICES_H

#include "tests/tensor/operands.h"

enum { MOST_LATTICE_LEGS = 8, MOST_LATTICE_ROWS = 6 };

typedef struct lattice_node {
    int32_t modes, labels[MOST_LATTICE_LEGS];
    int64_t shape[MOST_LATTICE_LEGS];
} lattice_node;

/* The operands are numbered at random. `sweep` contracts the sites from the last to the first, each
 * with what is left of the sites that hang from it, and row by row. */
typedef struct lattice {
    int32_t count, label_count;
    lattice_node *nodes;
    int32_t *sweep;
} lattice;

/* Each site has a column of operands, which rungs join. Each row joins a site to an earlier one. */
typedef struct lattice_shape {
    const char *name;
    int32_t sites, rows;
    int64_t bonds[MOST_LATTICE_ROWS], rung;
    unsigned wrapped; /* a bit for each row that also joins the last site to the first */
    int32_t children; /* of a site; 0 stands for the 1 of a chain */
    bool uneven;      /* each extent is drawn from those down to an eighth of it */
} lattice_shape;

lattice make_lattice(const lattice_shape *shape);

#endif
